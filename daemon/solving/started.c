#include "daemon/solving/started.h"

#include "daemon/system/times.h"

/* Longer solves share cores well. And two at once may each take twice as long, with finer rungs
 * twice that again, which the deadline must allow for. */
static const int64_t QUICK_NS = 8 * MILLISECOND;
enum { QUICK_SOLVES_PER_DEADLINE = 3 };

static bool is_done(const struct job *job)
{
	return atomic_load(&job->task.done);
}

/* A job that is due sooner would have to be answered out of turn. One that has been answered and is
 * still here may be hung. A fit to sensors starts from the one before. */
static bool may_overlap(const struct job *older, const struct job *job)
{
	return !older->answered && older->answer_by_mono_ns <= job->answer_by_mono_ns &&
	       older->task.snapshot.kind == SNAPSHOT_EQUILIBRIUM &&
	       job->task.snapshot.kind == SNAPSHOT_EQUILIBRIUM;
}

bool started_add(struct started *started, struct worker *worker, struct job *job)
{
	bool main_is_free = true;
	for (int i = 0; i < started->count; i++) {
		const struct job *older = started->jobs[i];
		if (!started->last_was_quick || !may_overlap(older, job)) {
			return false;
		}
		main_is_free &= older->task.seat != SEAT_MAIN || is_done(older);
	}
	job->task.seat = main_is_free ? SEAT_MAIN : SEAT_SECOND;
	if (started->count == STARTED_MAX || !worker_start(worker, &job->task)) {
		return false;
	}
	started->jobs[started->count++] = job;
	return true;
}

void started_remove(struct started *started, int index)
{
	const struct job *job = started->jobs[index];
	int64_t allowed_ns = job->arrival.deadline_mono_ns - job->arrival.mono_ns;
	int64_t quick_ns = lesser_ns(QUICK_NS, allowed_ns / QUICK_SOLVES_PER_DEADLINE);
	const struct margin_verdict *verdict = &job->task.verdict;
	bool was_solved = verdict->mode_count > 0 && !atomic_load(&job->task.cancel);
	started->last_was_quick =
		was_solved && verdict->elapsed_ms * MILLISECOND < (double)quick_ns;
	for (started->count--; index < started->count; index++) {
		started->jobs[index] = started->jobs[index + 1];
	}
}

void started_tell_of_next(struct started *started, bool one_waits)
{
	bool one_follows = one_waits;
	for (int i = started->count - 1; i >= 0; i--) {
		atomic_store(&started->jobs[i]->task.next_waits, one_follows);
		one_follows |= !is_done(started->jobs[i]);
	}
}

bool started_owes_answer(const struct started *started)
{
	for (int i = 0; i < started->count; i++) {
		if (!started->jobs[i]->answered) {
			return true;
		}
	}
	return false;
}
