#include "daemon/solving/checking.h"

#include "daemon/system/times.h"
#include "daemon/verdicts/origin.h"

#include <math.h>
#include <stdlib.h>

/* These take under a millisecond, and the rest about as long as a solve or longer. */
static const unsigned QUICK = 1U << MARGIN_CHECK_BALLOONING | 1U << MARGIN_CHECK_VERTICAL;
static const int64_t QUICK_NEED_NS = MILLISECOND;

/* A snapshot comes alone when the solver has been idle for this long. */
static const int64_t ALONE_AFTER_NS = SECOND / 4;

/* Its verdict waits this long for the slow checks, and half the time that the solve took. */
static const int64_t ALONE_WAITS_NS = 10 * MILLISECOND;

/* In a stream: how often the slow checks start at most, and how long their figures are repeated. */
static const int64_t PERIOD_NS = SECOND / 10, REPEATED_FOR_NS = 2 * SECOND;

/* The slow checks' figures follow the pressure, so they are not repeated across such a change. */
static const double BETA_N_CHANGE_MOST = 0.5;

/* In a stream faster than this, ballooning is repeated while beta_N stays within this share. */
static const int64_t BALLOONING_PERIOD_NS = 8 * MILLISECOND;
static const double BALLOONING_BETA_N_SHARE = 0.03;

struct checked {
	struct origin origin;
	struct margin_verdict verdict;
};

struct checking {
	int64_t idle_since_mono_ns;
	struct checked known;	  /* the newest figures of the slow checks */
	struct checked ballooned; /* and of ballooning */

	struct spare_process *spare; /* NULL when every slow check is off */
	const struct spare_options *options;
	struct origin given; /* of its last job */
};

void checking_work(struct spare_job *job)
{
	static struct margin_solver *solver;
	static struct margin_checker *checker;
	char why[MARGIN_DETAIL_SIZE];
	if (job->options_changed || !checker) {
		margin_checker_destroy(checker);
		margin_solver_destroy(solver);
		solver = margin_solver_create(&job->options.solver, why);
		checker = solver ? margin_checker_create(solver, NULL, why) : NULL;
	}
	if (!checker) {
		margin_verdict_clear(&job->verdict);
		return;
	}
	struct margin_call solve = {.cancel = &job->cancel, .skip_refinement = true};
	struct margin_check_call check = {.time_s = job->time_s, .cancel = &job->cancel};
	margin_solve(solver, &job->snapshot, &solve, &job->verdict);
	margin_check(checker, &job->snapshot, &check, &job->verdict);
}

struct checking *checking_create(const struct margin_checker *checker, struct spare_process *spare,
				 const struct spare_options *options)
{
	struct checking *checking = calloc(1, sizeof *checking);
	if (checking) {
		checking->spare = margin_checker_list(checker) & ~QUICK ? spare : NULL;
		checking->options = options;
	}
	return checking;
}

static void run_checks(const struct solved *solved, struct margin_check_call call,
		       struct margin_verdict *verdict)
{
	call.time_s = solved->label->time_s;
	margin_check(solved->checker, solved->snapshot, &call, verdict);
}

void checking_mark_late(const struct solved *solved, struct margin_verdict *verdict)
{
	run_checks(solved, (struct margin_check_call){.deadline_mono_ns = 1}, verdict);
}

/* Takes what the spare process has finished, and gives it this snapshot if one is due. */
static void serve_spare(struct checking *checking, const struct solved *solved,
			const struct origin *origin)
{
	struct spare_job *job = spare_process_job(checking->spare, checking->options);
	if (!job) {
		return;
	}
	if (checking->given.mono_ns > checking->known.origin.mono_ns) {
		checking->known = (struct checked){checking->given, job->verdict};
	}
	if (origin->mono_ns >= checking->given.mono_ns + PERIOD_NS) {
		checking->given = *origin;
		job->time_s = origin->label.time_s;
		spare_process_give(checking->spare, checking->options, solved->snapshot);
	}
}

static bool still_holds(const struct checked *known, const struct origin *origin,
			const struct margin_verdict *verdict)
{
	double beta_n_change = verdict->equilibrium.beta_n - known->verdict.equilibrium.beta_n;
	return origin->mono_ns < known->origin.mono_ns + REPEATED_FOR_NS &&
	       origin_is_same_plasma(&known->origin, origin) &&
	       !(origin->label.time_s < known->origin.label.time_s) &&
	       fabs(beta_n_change) < BETA_N_CHANGE_MOST;
}

static void repeat_known(const struct checked *known, const struct origin *origin,
			 struct margin_verdict *verdict)
{
	const struct margin_check_status waiting = {
		MARGIN_CHECK_LATE, "it runs on spare time, and has no recent figures", NAN};
	bool holds = still_holds(known, origin, verdict);
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		if (verdict->checks[check].state != MARGIN_CHECK_NOT_RUN) {
			continue;
		}
		if (holds) {
			margin_check_copy(check, &known->verdict, verdict);
		} else {
			verdict->checks[check] = waiting;
		}
	}
}

static bool ballooning_holds(const struct checked *last, const struct origin *origin,
			     const struct margin_verdict *verdict)
{
	double beta_n = last->verdict.equilibrium.beta_n;
	double plasma_time_ns = SECOND * (origin->label.time_s - last->origin.label.time_s);
	return still_holds(last, origin, verdict) &&
	       origin->mono_ns < last->origin.mono_ns + BALLOONING_PERIOD_NS &&
	       !(plasma_time_ns >= BALLOONING_PERIOD_NS) &&
	       fabs(verdict->equilibrium.beta_n - beta_n) < BALLOONING_BETA_N_SHARE * beta_n &&
	       last->verdict.checks[MARGIN_CHECK_BALLOONING].state == MARGIN_CHECK_DONE;
}

static void run_quick(struct checking *checking, const struct solved *solved,
		      struct margin_check_call call, const struct origin *origin,
		      struct margin_verdict *verdict)
{
	if (ballooning_holds(&checking->ballooned, origin, verdict)) {
		call.deferred |= 1U << MARGIN_CHECK_BALLOONING;
		run_checks(solved, call, verdict);
		margin_check_copy(MARGIN_CHECK_BALLOONING, &checking->ballooned.verdict, verdict);
	} else {
		run_checks(solved, call, verdict);
		checking->ballooned = (struct checked){*origin, *verdict};
	}
}

/* Never more than half the time that is left. */
static int64_t wait_ns(const struct solved *solved, int64_t now_mono_ns)
{
	int64_t allowed_ns = ALONE_WAITS_NS + (now_mono_ns - solved->started_mono_ns) / 2;
	int64_t half_left_ns = (solved->deadline_mono_ns - QUICK_NEED_NS - now_mono_ns) / 2;
	return allowed_ns < half_left_ns ? allowed_ns : half_left_ns;
}

void checking_run(struct checking *checking, const struct solved *solved,
		  struct margin_verdict *verdict)
{
	struct margin_check_call quick = {
		.deadline_mono_ns = solved->deadline_mono_ns - QUICK_NEED_NS, .deferred = ~QUICK};
	struct origin origin = origin_now(solved->label, verdict);
	run_quick(checking, solved, quick, &origin, verdict);

	/* An `unstable` is urgent, and the slow checks have little to add to it. */
	bool alone = solved->started_mono_ns > checking->idle_since_mono_ns + ALONE_AFTER_NS &&
		     verdict->verdict != MARGIN_UNSTABLE;
	if (verdict->mode_count == 0 || isnan(origin.q95) || !checking->spare) {
		run_checks(solved, (struct margin_check_call){.deferred = QUICK}, verdict);
	} else if (alone) {
		struct margin_check_call slow = {
			.deadline_mono_ns = origin.mono_ns + wait_ns(solved, origin.mono_ns),
			.cancel = solved->next_waits,
			.deferred = QUICK};
		run_checks(solved, slow, verdict);
		checking->known = (struct checked){origin, *verdict};
	} else {
		/* Higher n that are not called for say so at once. */
		if (!verdict->ballooning.core_unstable || verdict->verdict == MARGIN_UNSTABLE) {
			quick.deferred = ~(1U << MARGIN_CHECK_HIGHER_N);
			run_checks(solved, quick, verdict);
		}
		serve_spare(checking, solved, &origin);
		repeat_known(&checking->known, &origin, verdict);
	}
	checking->idle_since_mono_ns = clock_mono_ns();
}
