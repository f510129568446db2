/* The solvers and machines that the package holds. */
#ifndef CLIENT_PYTHON_BINDING_SOLVER_H
#define CLIENT_PYTHON_BINDING_SOLVER_H

#include "client/python/binding/reply.h"
#include "protocol/files/wall_file.h"
#include "protocol/settings/settings.h"
#include "solver/checks/checker.h"
#include "solver/reconstruction/reconstruction.h"

struct binding_solver {
	struct settings settings;
	struct wall_file wall_file; /* holds the outline that the settings point to */
	struct margin_solver *solver;
	struct margin_checker *checker;
	struct margin_verdict verdict; /* the last */
};

struct binding_machine {
	struct margin_machine *machine;
	struct margin_reconstructor *reconstructor; /* made for the first slice */

	/* Of the last slice. */
	struct margin_magnetics magnetics;
	struct snapshot_label label;
	bool fitted; /* it reached the reconstructor, whose fit is otherwise an older slice's */
};

/* Starts a verdict. False, with the verdict refused, when there is an objection. */
bool solver_accept(struct binding_solver *solver, const char *objection);

/* Runs the checks on what was solved, which may be NULL. */
void solver_check(struct binding_solver *solver, const struct margin_snapshot *solved,
		  double time_s);

/* The last verdict, under that label. */
struct binding_reply solver_reply(const struct binding_solver *solver,
				  const struct snapshot_label *label);

#endif
