#include "daemon/system/spare_process.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "solver/snapshot_copy.h"

#include <assert.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* An older job is no longer held: a solver that never rests would starve it for ever. */
static const int64_t HELD_AT_MOST_NS = SECOND;
static const int64_t END_WITHIN_NS = 2 * SECOND;

struct spare_memory {
	sem_t posted;
	atomic_bool busy;
	struct spare_job job;
	double wall_r_m[MARGIN_OUTLINE_MAX], wall_z_m[MARGIN_OUTLINE_MAX];
	double snapshot_values[SNAPSHOT_VALUES_MAX];
};

/* Signals that are sent to the whole service, or from a terminal, are the daemon's to act on. */
static void leave_signals_to(pid_t daemon)
{
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != daemon) {
		_exit(0);
	}
}

static _Noreturn void serve(struct spare_memory *memory, void (*work)(struct spare_job *job))
{
	for (;;) {
		if (sem_wait(&memory->posted) == 0 && atomic_load(&memory->busy)) {
			work(&memory->job);
			atomic_store(&memory->busy, false);
		}
	}
}

bool spare_process_start(struct spare_process *spare, const char *name, const char *cpus,
			 void (*work)(struct spare_job *job))
{
	struct spare_memory *memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED || sem_init(&memory->posted, true, 0) != 0) {
		return false;
	}
	/* A child that ends must stay a zombie, or its number could go to another process. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
		  NULL);
	pid_t daemon = getpid(), pid = fork();
	if (pid == 0) {
		leave_signals_to(daemon);
		prctl(PR_SET_NAME, name);
		threads_pin(cpus);
		thread_take_role(ROLE_SPARE, 0);
		serve(memory, work);
	}
	if (pid > 0) {
		*spare = (struct spare_process){.pid = pid, .memory = memory};
	}
	return pid > 0;
}

void spare_process_stop(struct spare_process *spare)
{
	if (!spare->pid) {
		return;
	}
	/* Even ending takes a processor, which a busy machine is slow to give. */
	sched_setscheduler(spare->pid, SCHED_BATCH, &(struct sched_param){0});
	kill(spare->pid, SIGKILL);
	int64_t until = clock_mono_ns() + END_WITHIN_NS;
	while (waitpid(spare->pid, NULL, WNOHANG) == 0 && clock_mono_ns() < until) {
		sleep_for(MILLISECOND);
	}
	spare->pid = 0;
}

bool spare_process_is_lost(const struct spare_process *spare)
{
	siginfo_t ended = {0};
	return spare->pid && waitid(P_PID, spare->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       ended.si_pid;
}

const char *spare_process_ask(struct spare_process *spare, const void *bytes, size_t size,
			      const atomic_bool *cancel)
{
	struct spare_memory *memory = spare->memory;
	assert(size <= SPARE_MESSAGE_BYTES);
	if (atomic_load(&memory->busy)) {
		return NULL;
	}
	memcpy(memory->job.message, bytes, size);
	atomic_store(&memory->busy, true);
	sem_post(&memory->posted);
	while (atomic_load(&memory->busy)) {
		if (atomic_load(cancel) || spare_process_is_lost(spare)) {
			return NULL;
		}
		sleep_for(MILLISECOND);
	}
	return memory->job.message;
}

struct spare_job *spare_process_job(struct spare_process *spare,
				    const struct spare_options *options)
{
	struct spare_job *job = &spare->memory->job;
	if (!atomic_load(&spare->memory->busy)) {
		return job;
	}
	atomic_store(&job->cancel, job->options.serial != options->serial);
	return NULL;
}

static void copy_options(struct spare_memory *memory, const struct spare_options *options)
{
	struct margin_outline wall = options->solver.wall.outline;
	assert(wall.count <= MARGIN_OUTLINE_MAX);
	memory->job.options = *options;
	if (wall.count) {
		size_t bytes = wall.count * sizeof(double);
		memory->job.options.solver.wall.outline = (struct margin_outline){
			wall.count, memcpy(memory->wall_r_m, wall.r_m, bytes),
			memcpy(memory->wall_z_m, wall.z_m, bytes)};
	}
}

void spare_process_give(struct spare_process *spare, const struct spare_options *options,
			const struct margin_snapshot *snapshot)
{
	struct spare_memory *memory = spare->memory;
	struct spare_job *job = &memory->job;
	assert(!atomic_load(&memory->busy));
	job->options_changed = job->options.serial != options->serial;
	if (job->options_changed) {
		copy_options(memory, options);
	}
	job->snapshot = margin_snapshot_copy(snapshot, memory->snapshot_values);
	atomic_store(&job->cancel, false);
	atomic_store(&memory->busy, true);
	spare->unposted = true;
	spare->given_mono_ns = clock_mono_ns();
}

/* The idle class alone is not enough: the kernel still owes it a turn now and then, and a turn
 * lasts until the next tick, which can be 4 ms off. */
void spare_process_hold(struct spare_process *spare)
{
	if (!spare->pid || !atomic_load(&spare->memory->busy)) {
		return;
	}
	if (clock_mono_ns() > spare->given_mono_ns + HELD_AT_MOST_NS) {
		spare_process_release(spare);
	} else if (!spare->held && !spare->unposted) {
		spare->held = kill(spare->pid, SIGSTOP) == 0;
	}
}

void spare_process_release(struct spare_process *spare)
{
	if (spare->held) {
		kill(spare->pid, SIGCONT);
	}
	if (spare->unposted) {
		sem_post(&spare->memory->posted);
	}
	spare->held = spare->unposted = false;
}
