/* A process that works on one snapshot at a time, and only on a processor that would be idle.
 *
 * A thread would not do. Preempted inside OpenBLAS or malloc, it would hold a lock that the solver
 * needs for as long as the machine is busy. A process shares no lock, and can be stopped. */
#ifndef DAEMON_SYSTEM_SPARE_PROCESS_H
#define DAEMON_SYSTEM_SPARE_PROCESS_H

#include "solver/limit/limit.h"

#include <sys/types.h>

enum { SPARE_MESSAGE_BYTES = 4 << 20 };

struct spare_options {
	int64_t serial; /* differs after each reload */
	struct margin_options solver;
};

/* In memory that both processes share. The spare one owns it while it is busy. */
struct spare_job {
	atomic_bool cancel;
	bool options_changed; /* since the job before */
	struct spare_options options;
	struct margin_snapshot snapshot;
	double time_s;
	struct margin_verdict verdict;
	struct margin_least_limit limit;
	_Alignas(64) char message[SPARE_MESSAGE_BYTES]; /* for a job of another kind */
};

/* All zero: not started, which every function but those that give it work accepts. */
struct spare_process {
	pid_t pid;
	struct spare_memory *memory;
	bool unposted, held;
	int64_t given_mono_ns;
};

/* Forks, so it must come before the daemon's threads, sockets and locks. The process calls `work`
 * for each job, and ends with the calling thread. */
bool spare_process_start(struct spare_process *spare, const char *name, const char *cpus,
			 void (*work)(struct spare_job *job));
void spare_process_stop(struct spare_process *spare);

/* It has been killed, or has crashed. */
bool spare_process_is_lost(const struct spare_process *spare);

/* For a thread that has the process to itself and may wait: sends the bytes as the job's message,
 * and returns the message that the job leaves. NULL, for good, once cancelled or lost. */
const char *spare_process_ask(struct spare_process *spare, const void *bytes, size_t size,
			      const atomic_bool *cancel);

/* The rest are for one solving thread at a time. */

/* The last job, or NULL while it is under way. One under other options is cancelled. */
struct spare_job *spare_process_job(struct spare_process *spare,
				    const struct spare_options *options);

/* Copies these into the job, which starts when the process is next released. */
void spare_process_give(struct spare_process *spare, const struct spare_options *options,
			const struct margin_snapshot *snapshot);

/* Keeps it off the processors during a solve, and lets it back. */
void spare_process_hold(struct spare_process *spare);
void spare_process_release(struct spare_process *spare);

#endif
