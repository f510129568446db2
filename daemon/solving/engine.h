/* Everything that turns either kind of snapshot into a verdict. */
#ifndef DAEMON_SOLVING_ENGINE_H
#define DAEMON_SOLVING_ENGINE_H

#include "daemon/solving/checking.h"
#include "daemon/system/threads.h"
#include "daemon/verdicts/arrival.h"
#include "protocol/snapshot_message.h"
#include "solver/reconstruction/reconstruction.h"

/* The main seat has all the threads. The second borrows one, and takes only equilibria. */
enum seat { SEAT_MAIN, SEAT_SECOND, SEATS };

/* One thread uses each seat at a time. */
struct engine {
	struct margin_solver *solvers[SEATS]; /* the second is NULL where it would not pay */
	struct margin_checker *checkers[SEATS];
	struct margin_history *history;
	struct margin_solver_facts facts;
	struct solved_with solved_with;
	char warning[MARGIN_DETAIL_SIZE]; /* about the deadline; empty if it is ample */
	struct margin_machine *machine;	  /* NULL without --machine, as is the reconstructor */
	struct margin_reconstructor *reconstructor;
	struct margin_magnetics magnetics;
	struct spare_options spare_options; /* owns the outline of the wall */
	struct checking *checking;
};

/* Reads the wall and machine files, and calibrates the solver. The solver's threads get the
 * priority; the caller does the long work in its own role, which it is left in. */
struct engine *engine_create(const struct settings *settings, int priority,
			     enum thread_role own_role, struct spare_process *checks,
			     char why[MARGIN_DETAIL_SIZE]);

/* Changes when a wall or machine file that the settings name is changed or replaced. */
uint64_t engine_files_stamp(const struct settings *settings);

void engine_destroy(struct engine *engine);

/* Returns the equilibrium that was solved, borrowed until the next call, or NULL. */
const struct margin_snapshot *engine_solve(struct engine *engine, enum seat seat,
					   const struct snapshot_message *snapshot,
					   const struct margin_call *call,
					   struct margin_verdict *verdict);

#endif
