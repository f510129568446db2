#include "daemon/system/threads.h"

#include "daemon/system/times.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static enum grant grant_of(bool granted)
{
	return granted ? GRANT_GRANTED : GRANT_REFUSED;
}

/* From Linux 6.12 a thread that wakes takes the processor at once from one with a longer slice.
 * Older kernels ignore these, and 0 is the kernel's own, of a millisecond or more. */
static const int64_t SLICES_NS[] = {[ROLE_LOOP] = MILLISECOND / 10,
				    [ROLE_SOLVER] = MILLISECOND / 2,
				    [ROLE_HELPER] = 0,
				    [ROLE_SPARE] = 0};

/* As in sched_setattr(2), which the C library does not wrap. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

static bool schedule(int policy, int priority)
{
	struct sched_param parameters = {.sched_priority = priority};
	return pthread_setschedparam(pthread_self(), policy, &parameters) == 0;
}

static void take_slice(enum thread_role role)
{
	struct scheduling own = {0};
	if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) == 0 &&
	    (own.policy == SCHED_OTHER || own.policy == SCHED_BATCH)) {
		own.slice_ns = SLICES_NS[role];
		syscall(SYS_sched_setattr, 0, &own, 0);
	}
}

enum grant thread_take_role(enum thread_role role, int priority)
{
	take_slice(role);
	if (role == ROLE_HELPER || role == ROLE_SPARE) {
		return grant_of(schedule(role == ROLE_SPARE ? SCHED_IDLE : SCHED_BATCH, 0));
	}
	if (!priority) {
		if (sched_getscheduler(0) == SCHED_BATCH) {
			schedule(SCHED_OTHER, 0); /* no longer a helper */
		}
		return GRANT_NOT_ASKED;
	}
	return grant_of(schedule(SCHED_FIFO, priority + (role == ROLE_LOOP)));
}

/* Some were started by libraries before main(). */
static bool pin_every_thread(const cpu_set_t *cpus)
{
	DIR *threads = opendir("/proc/self/task");
	if (!threads) {
		return false;
	}
	bool pinned = true;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (id > 0 && sched_setaffinity(id, sizeof *cpus, cpus) != 0 && errno != ESRCH) {
			pinned = false;
		}
	}
	closedir(threads);
	return pinned;
}

enum grant threads_pin(const char *cpus)
{
	if (!*cpus) {
		return GRANT_NOT_ASKED;
	}
	/* The kernel quietly leaves out processors that it will not give. */
	cpu_set_t asked, given;
	return grant_of(settings_read_cpus(cpus, &asked) && pin_every_thread(&asked) &&
			sched_getaffinity(0, sizeof given, &given) == 0 &&
			CPU_EQUAL(&asked, &given));
}

enum grant memory_lock(bool asked)
{
	if (!asked) {
		return GRANT_NOT_ASKED;
	}
	struct rlimit limit;
	if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_MEMLOCK, &limit);
	}
	/* The solver reserves far more than it touches, so pages are locked as they are first used.
	 * The limit is still held against all of it: a small one fails here, not in a later solve.
	 */
	return grant_of(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0);
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(thread, NULL, run, argument) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started) {
		pthread_setname_np(*thread, name);
	}
	return started;
}

bool thread_join_within(pthread_t thread, int64_t ns)
{
	int64_t until = clock_mono_ns() + ns;
	while (pthread_tryjoin_np(thread, NULL) != 0) {
		if (clock_mono_ns() > until) {
			return false;
		}
		sleep_for(MILLISECOND);
	}
	return true;
}

bool thread_join_while_counting(pthread_t thread, const _Atomic int64_t *count, int64_t patience_ns)
{
	for (int64_t before = -1; before != atomic_load(count);) {
		before = atomic_load(count);
		if (thread_join_within(thread, patience_ns)) {
			return true;
		}
	}
	return false;
}
