#include "daemon/solving/job.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <stdlib.h>

/* A tenth of the time, up to this, is kept for waking and publishing. */
static const int64_t RESERVE_MAX_NS = 10 * MILLISECOND;

void job_init(struct job *job)
{
	zmq_msg_init(&job->frame);
}

void job_destroy(struct job *job)
{
	zmq_msg_close(&job->frame);
	free(job->storage);
}

int job_receive(struct job *job, struct channel *submit)
{
	job->arrival = (struct arrival){.label.time_s = NAN};
	job->task.snapshot = (struct snapshot_message){0};
	int frames = channel_receive_from(submit, &job->arrival.peer, &job->frame);
	job->arrival.mono_ns = clock_mono_ns();
	job->arrival.unix_ns = clock_unix_ns();
	return frames;
}

bool job_decode(struct job *job, int frames, char why[MARGIN_DETAIL_SIZE])
{
	size_t size = zmq_msg_size(&job->frame);
	if (size > job->storage_size && size <= WIRE_SNAPSHOT_BYTES_MAX) {
		free(job->storage);
		job->storage = malloc(size);
		job->storage_size = job->storage ? size : 0;
		if (!job->storage) {
			return text_fail(why, "out of memory");
		}
	}
	bool good = snapshot_message_decode(zmq_msg_data(&job->frame), size, job->storage,
					    &job->task.snapshot, why);
	job->arrival.label = job->task.snapshot.label;
	if (frames > 1) {
		return text_fail(why, "the message has %d frames; a snapshot is one", frames);
	}
	return good;
}

/* The solver is asked to stop a little before the reserve, so that what it has proved can be sent.
 */
void job_set_deadlines(struct job *job, int64_t allowed_ns)
{
	int64_t reserve_ns = lesser_ns(allowed_ns / 10, RESERVE_MAX_NS);
	job->arrival.deadline_mono_ns = job->arrival.mono_ns + allowed_ns;
	job->answer_by_mono_ns = job->arrival.deadline_mono_ns - reserve_ns;
	job->task.deadline_mono_ns = job->answer_by_mono_ns - reserve_ns / 2;
}

bool job_gives_way(const struct job *job)
{
	return job->arrival.label.replayed && !job->task.snapshot.force;
}

const struct margin_verdict *job_solved(struct job *job, const struct margin_verdict *verdict)
{
	job->arrival.solved_with = &job->task.solved_with;
	return verdict;
}

void job_take(struct job *job)
{
	job->taken = true;
	job->told_early = false;
	job->answered = false;
	job->reprieves = 0;
	atomic_store(&job->task.cancel, false);
	atomic_store(&job->task.next_waits, false);
	atomic_store(&job->task.found_unstable, false);
	atomic_store(&job->task.solved, false);
	atomic_store(&job->task.done, false);
}

void job_release(struct job *job)
{
	job->taken = false;
	zmq_msg_close(&job->frame);
	zmq_msg_init(&job->frame);
}
