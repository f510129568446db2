/* Linked around the real daemon to make margind-rigged, whose solver, disk and wall clock can be
 * made to misbehave. A snapshot scripts the solver (see `scripted` in wire.py); files in the folder
 * $MARGIND_RIG script the rest. */
#include "daemon/system/times.h"
#include "solver/checks/checker.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap
void __real_margin_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
			 const struct margin_call *call, struct margin_verdict *verdict);
void __real_margin_check(struct margin_checker *checker, const struct margin_snapshot *snapshot,
			 const struct margin_check_call *call, struct margin_verdict *verdict);
int __real_clock_gettime(clockid_t clock, struct timespec *time);

static bool rigged(const char *name)
{
	char path[PATH_MAX];
	const char *folder = getenv("MARGIND_RIG");
	snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
	return folder && access(path, F_OK) == 0;
}

void __wrap_margin_check(struct margin_checker *checker, const struct margin_snapshot *snapshot,
			 const struct margin_check_call *call, struct margin_verdict *verdict)
{
	while (call->deadline_mono_ns > 1 && rigged("checks-hang")) {
		sleep_for(5 * MILLISECOND);
	}
	__real_margin_check(checker, snapshot, call, verdict);
}

/* The script takes the place of the q profile. */
enum { SCRIPT_MARK, SCRIPT_MARGIN, SCRIPT_SECONDS, SCRIPT_HANGS, SCRIPT_EARLY };

void __wrap_margin_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
			 const struct margin_call *call, struct margin_verdict *verdict)
{
	const double *script = snapshot->q;
	if (!script || script[SCRIPT_MARK] != -12345) {
		__real_margin_solve(solver, snapshot, call, verdict);
		return;
	}
	margin_verdict_clear(verdict);
	struct margin_mode *mode = &verdict->modes[verdict->mode_count++];
	*mode = margin_mode_blank(1);
	mode->margin = script[SCRIPT_MARGIN];
	mode->verdict = mode->margin > 0 ? MARGIN_STABLE : MARGIN_UNSTABLE;
	margin_verdict_combine(verdict);
	if (isnan(mode->margin)) {
		verdict->mode_count = 0;
		margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT, "scripted nonsense");
	}
	if (script[SCRIPT_EARLY] != 0) {
		call->on_unstable(verdict, call->context);
	}
	sleep_for((int64_t)(script[SCRIPT_SECONDS] * 1e9));
	while (script[SCRIPT_HANGS] != 0 && !rigged("release")) {
		sleep_for(5 * MILLISECOND);
	}
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = __real_clock_gettime(clock, time);
	if (clock == CLOCK_REALTIME) {
		time->tv_sec += INT64_C(86400) * 365 * (rigged("year-ahead") - rigged("year-back"));
	}
	return result;
}
// NOLINTEND(bugprone-reserved-identifier)

/* SQLite finds this one before the C library's. */
int fdatasync(int descriptor) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	while (rigged("stall")) {
		sleep_for(5 * MILLISECOND);
	}
	return (int)syscall(SYS_fdatasync, descriptor);
}

/* Each recording ends with this one. */
int fsync(int descriptor) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	if (rigged("slow-disk")) {
		sleep_for(SECOND);
	}
	return (int)syscall(SYS_fsync, descriptor);
}
