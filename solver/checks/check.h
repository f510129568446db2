/* What a check is. To add one: a folder with a struct check, its name in enum margin_check, and its
 * row in checker.c's table. */
#ifndef SOLVER_CHECKS_CHECK_H
#define SOLVER_CHECKS_CHECK_H

#include "solver/checks/checker.h"
#include "solver/driver/solver.h"

/* One solved snapshot, as a check gets it. */
struct check_input {
	const struct margin_snapshot *snapshot;
	const struct margin_options *options;
	struct analysis *analysis; /* its equilibrium and surfaces */
	const struct schedule *schedule;
	struct deadline deadline;
	struct arena scratch;
	struct margin_verdict *verdict;	    /* takes the figures */
	struct margin_check_status *status; /* takes the cause when there are none */
};

struct check {
	/* Optional: makes what the check keeps from one snapshot to the next. False when memory
	 * runs out. It is not called for a check that is off. */
	bool (*create)(const struct margin_options *options, const struct margin_machine *machine,
		       void **self);
	void (*destroy)(void *self);

	/* True when it has written its figures; otherwise the result of check_refuse(). */
	bool (*run)(void *self, struct check_input *input);

	void (*copy)(const struct margin_verdict *from,
		     struct margin_verdict *to); /* its figures */
};

/* Says why there are no figures. Always returns false. */
bool check_refuse(struct check_input *input, enum margin_check_state state, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool check_refuse_late(struct check_input *input);
bool check_refuse_memory(struct check_input *input);

#endif
