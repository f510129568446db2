/* The other ways to lose a plasma: vertical, resistive wall, tearing, ballooning and density.
 * margin_solve() pays for none of them. They follow it, and add their figures to its verdict. */
#ifndef SOLVER_CHECKS_CHECKER_H
#define SOLVER_CHECKS_CHECKER_H

#include "solver/machine.h"
#include "solver/margin.h"

/* Owns all the memory that the checks need. One thread uses it at a time. */
struct margin_checker;

/* Borrows the solver, whose options it follows, and the machine, which may be NULL. On failure
 * returns NULL and says why. */
struct margin_checker *margin_checker_create(struct margin_solver *solver,
					     const struct margin_machine *machine,
					     char why[MARGIN_DETAIL_SIZE]);
void margin_checker_destroy(struct margin_checker *checker);

/* 1 << check for each that is not off. */
unsigned margin_checker_list(const struct margin_checker *checker);

/* What belongs to one run of the checks. */
struct margin_check_call {
	double time_s;		  /* the snapshot's, or NaN; stamped on each result */
	int64_t deadline_mono_ns; /* 0: none. It and `cancel` are as in struct margin_call. */
	const atomic_bool *cancel;
	unsigned deferred; /* 1 << check for each that is left as not run */
};

/* Checks the snapshot that the solver solved last, whose verdict this is, and leaves the solver
 * able to draw it. After margin_solve_magnetics() the snapshot is the fit's, which may be NULL.
 * Changes no verdict or margin, and never allocates. call may be NULL. */
void margin_check(struct margin_checker *checker, const struct margin_snapshot *snapshot,
		  const struct margin_check_call *call, struct margin_verdict *verdict);

/* Repeats one check's status and figures in a later verdict with the same list of n. */
void margin_check_copy(enum margin_check check, const struct margin_verdict *from,
		       struct margin_verdict *to);

#endif
