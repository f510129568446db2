/* One snapshot in the dispatcher's hands, from its frame to its answer. */
#ifndef DAEMON_SOLVING_JOB_H
#define DAEMON_SOLVING_JOB_H

#include "daemon/solving/producers.h"
#include "daemon/solving/worker.h"

struct job {
	bool taken, told_early, answered;
	int reprieves; /* how many newer ones have come while it waits */
	struct arrival arrival;
	enum standing standing;
	int64_t answer_by_mono_ns;
	zmq_msg_t frame;
	double *storage; /* the frame's arrays, aligned */
	size_t storage_size;
	struct task task;
};

/* The job must be zero. */
void job_init(struct job *job);
void job_destroy(struct job *job);

/* Takes the next message and notes when it came. Returns its number of frames: 0 if there is none.
 */
int job_receive(struct job *job, struct channel *submit);

/* On failure says why, and the label holds as much as could be read. */
bool job_decode(struct job *job, int frames, char why[MARGIN_DETAIL_SIZE]);

/* The time allowed runs from its arrival. */
void job_set_deadlines(struct job *job, int64_t allowed_ns);

/* It is a replay that must make way for a live snapshot. */
bool job_gives_way(const struct job *job);

/* Returns the verdict, which is its task's, and notes the settings that it was solved with. */
const struct margin_verdict *job_solved(struct job *job, const struct margin_verdict *verdict);

/* It is kept, to be solved; and it is free again. */
void job_take(struct job *job);
void job_release(struct job *job);

#endif
