#include "daemon/solving/checking.h"

#include "daemon/system/spare_thread.h"
#include "daemon/system/times.h"
#include "daemon/verdicts/origin.h"
#include "protocol/codec/text.h"
#include "solver/checks/checker.h"
#include "solver/snapshot_copy.h"

#include <math.h>
#include <stdlib.h>

/* These take under a millisecond, and the rest about as long as a solve or longer. */
static const unsigned QUICK = 1U << MARGIN_CHECK_BALLOONING | 1U << MARGIN_CHECK_VERTICAL;
static const int64_t QUICK_NEED_NS = MILLISECOND;

/* A snapshot comes alone when the solver has been idle for this long. */
static const int64_t ALONE_AFTER_NS = SECOND / 4;

/* In a stream: how often the slow checks start at most, and how long their figures are repeated. */
static const int64_t PERIOD_NS = SECOND / 10, REPEATED_FOR_NS = 2 * SECOND;

/* The slow checks' figures follow the pressure, so they are not repeated across such a change. */
static const double BETA_N_CHANGE_MOST = 0.5;

struct checked {
	struct origin origin;
	struct margin_verdict verdict;
};

struct checking {
	struct margin_checker *checker;
	int64_t idle_since_mono_ns;
	struct checked known; /* the newest figures of the slow checks */

	/* NULL, with no thread, when every slow check is off. */
	struct margin_solver *spare_solver;
	struct margin_checker *spare_checker;
	struct spare_thread spare;

	/* The spare thread's while it is busy. */
	struct checked job;
	struct margin_snapshot snapshot;
	double storage[SNAPSHOT_VALUES_MAX];
};

static void check_on_spare_time(void *context)
{
	struct checking *checking = context;
	struct checked *job = &checking->job;
	const atomic_bool *cancel = &checking->spare.cancel;
	struct margin_call solve = {.cancel = cancel, .skip_refinement = true};
	struct margin_check_call check = {.time_s = job->origin.label.time_s, .cancel = cancel};
	margin_solve(checking->spare_solver, &checking->snapshot, &solve, &job->verdict);
	margin_check(checking->spare_checker, &checking->snapshot, &check, &job->verdict);
}

static bool start_spare(struct checking *checking, const struct settings *settings,
			char why[MARGIN_DETAIL_SIZE])
{
	struct settings plain = *settings;
	plain.solver = margin_options_plain(settings->solver);
	plain.solver.threads = 1;
	struct margin_solver *solver = settings_create_solver(&plain, why);
	struct margin_checker *checker = solver ? margin_checker_create(solver, NULL, why) : NULL;
	if (checker &&
	    spare_thread_start(&checking->spare, "checks", check_on_spare_time, checking)) {
		checking->spare_solver = solver;
		checking->spare_checker = checker;
		return true;
	}
	if (checker) {
		text_fail(why, "cannot start the thread for the checks");
	}
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	return false;
}

struct checking *checking_create(const struct settings *settings, struct margin_solver *solver,
				 const struct margin_machine *machine, char why[MARGIN_DETAIL_SIZE])
{
	struct checking *checking = calloc(1, sizeof *checking);
	if (!checking) {
		text_fail(why, "out of memory");
		return NULL;
	}
	checking->checker = margin_checker_create(solver, machine, why);
	if (!checking->checker || (margin_checker_list(checking->checker) & ~QUICK &&
				   !start_spare(checking, settings, why))) {
		checking_destroy(checking);
		return NULL;
	}
	return checking;
}

void checking_destroy(struct checking *checking)
{
	if (!checking) {
		return;
	}
	margin_checker_destroy(checking->checker);
	if (!checking->spare_solver || spare_thread_stop(&checking->spare)) {
		margin_checker_destroy(checking->spare_checker);
		margin_solver_destroy(checking->spare_solver);
		free(checking);
	}
}

static void run_checks(struct checking *checking, const struct solved *solved,
		       struct margin_check_call call, struct margin_verdict *verdict)
{
	call.time_s = solved->label->time_s;
	margin_check(checking->checker, solved->snapshot, &call, verdict);
}

void checking_mark_late(struct checking *checking, const struct solved *solved,
			struct margin_verdict *verdict)
{
	run_checks(checking, solved, (struct margin_check_call){.deadline_mono_ns = 1}, verdict);
}

/* Takes what the spare thread has finished, and gives it this snapshot if one is due. */
static void serve_spare(struct checking *checking, const struct solved *solved,
			const struct origin *origin)
{
	struct checked *job = &checking->job;
	if (atomic_load(&checking->spare.busy)) {
		return;
	}
	if (job->origin.mono_ns > checking->known.origin.mono_ns) {
		checking->known = *job;
	}
	if (origin->mono_ns >= job->origin.mono_ns + PERIOD_NS) {
		job->origin = *origin;
		checking->snapshot = margin_snapshot_copy(solved->snapshot, checking->storage);
		spare_thread_wake(&checking->spare);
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

void checking_run(struct checking *checking, const struct solved *solved,
		  struct margin_verdict *verdict)
{
	struct margin_check_call quick = {
		.deadline_mono_ns = solved->deadline_mono_ns - QUICK_NEED_NS, .deferred = ~QUICK};
	run_checks(checking, solved, quick, verdict);
	struct origin origin = origin_now(solved->label, verdict);

	/* An `unstable` is urgent, and the slow checks have little to add to it. */
	bool alone = solved->started_mono_ns > checking->idle_since_mono_ns + ALONE_AFTER_NS &&
		     verdict->verdict != MARGIN_UNSTABLE;
	if (verdict->mode_count == 0 || isnan(origin.q95) || !checking->spare_solver) {
		run_checks(checking, solved, (struct margin_check_call){.deferred = QUICK},
			   verdict);
	} else if (alone) {
		int64_t half_way_ns =
			origin.mono_ns + (quick.deadline_mono_ns - origin.mono_ns) / 2;
		struct margin_check_call slow = {.deadline_mono_ns = half_way_ns,
						 .cancel = solved->next_waits,
						 .deferred = QUICK};
		run_checks(checking, solved, slow, verdict);
		checking->known = (struct checked){origin, *verdict};
	} else {
		/* Higher n that are not called for say so at once. */
		if (!verdict->ballooning.core_unstable || verdict->verdict == MARGIN_UNSTABLE) {
			quick.deferred = ~(1U << MARGIN_CHECK_HIGHER_N);
			run_checks(checking, solved, quick, verdict);
		}
		serve_spare(checking, solved, &origin);
		repeat_known(&checking->known, &origin, verdict);
	}
	checking->idle_since_mono_ns = clock_mono_ns();
}
