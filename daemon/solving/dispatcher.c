#include "daemon/solving/dispatcher.h"

#include "daemon/solving/admission.h"
#include "daemon/solving/started.h"
#include "daemon/system/times.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* The newest snapshot wins. But where solves overlap, a few slow ones in a row hold up a stream for
 * only a moment, so one that is overtaken gets so many reprieves, within this share of its
 * deadline. */
enum { REPRIEVES_MAX = 2 };
static const double REPRIEVE_SHARE = 0.3;

/* The others that wait have falling standings, so there is at most one of each. One more is being
 * read. */
enum { WAITING_MAX = REPRIEVES_MAX + STANDING_COUNT, JOBS = STARTED_MAX + WAITING_MAX + 1 };

static const int64_t HUNG_AFTER_NS = SECOND, STOP_WITHIN_NS = 2 * SECOND;
static const int64_t DRAINED_AFTER_NS = 20 * MILLISECOND, DRAIN_WITHIN_NS = SECOND / 2;

/* The loop shows this often that it is running. A hold-up of two periods or less goes unseen. */
static const int64_t PULSE_MAX_NS = 50 * MILLISECOND, PULSE_MIN_NS = 5 * MILLISECOND;

struct dispatcher {
	struct dispatcher_parts parts;
	struct event *timer, *drain_timer, *pulse_timer;
	int64_t stop_asked_mono_ns, received_at_drain;
	bool stopping, heard_live;
	struct job jobs[JOBS], *waiting[WAITING_MAX];
	int waiting_count;
	struct started started;
	struct admission admission;
	struct margin_verdict own; /* for the answers that are not the solver's */
};

static const struct margin_verdict *unknown(struct dispatcher *dispatcher,
					    enum margin_reason reason, const char *detail)
{
	struct margin_verdict *verdict = &dispatcher->own;
	margin_verdict_clear(verdict);
	margin_verdict_refuse(verdict, reason, "%s", detail);
	verdict->elapsed_ms = NAN;
	if (reason == MARGIN_REASON_LATE) {
		const struct margin_options *options = &dispatcher->parts.settings->solver;
		verdict->mode_count = options->n_count;
		for (int i = 0; i < options->n_count; i++) {
			verdict->modes[i] = margin_mode_blank(options->n[i]);
			verdict->modes[i].reason = reason;
		}
	}
	return verdict;
}

static const struct margin_verdict *skipped(struct dispatcher *dispatcher, const char *detail)
{
	unknown(dispatcher, MARGIN_REASON_NONE, detail);
	dispatcher->own.verdict = MARGIN_SKIPPED;
	return &dispatcher->own;
}

/* Answers a snapshot that will not be solved or recorded. */
static void dismiss(struct dispatcher *dispatcher, struct job *job,
		    const struct margin_verdict *verdict)
{
	publisher_answer(dispatcher->parts.publisher, &job->arrival, verdict);
	job_release(job);
}

static void answer(struct dispatcher *dispatcher, struct job *job,
		   const struct margin_verdict *verdict)
{
	struct publisher *publisher = dispatcher->parts.publisher;
	struct wire_span sent = publisher_answer(publisher, &job->arrival, verdict);
	job->answered = true;

	/* A replay must not push a machine's own recordings off the disk. */
	bool unwanted = job->arrival.label.replayed && dispatcher->heard_live;
	if (verdict->verdict != MARGIN_SKIPPED && !unwanted) {
		struct recording_entry entry = {job->arrival.mono_ns, zmq_msg_data(&job->frame),
						zmq_msg_size(&job->frame), sent.bytes, sent.size};
		recorder_add(dispatcher->parts.recorder, &entry, publisher_last(publisher));
	}
}

/* Answers without waiting for the solver. From here on its time counts towards a hang. */
static void abandon(struct dispatcher *dispatcher, struct job *job,
		    const struct margin_verdict *verdict)
{
	atomic_store(&job->task.cancel, true);
	answer(dispatcher, job, verdict);
	job->answer_by_mono_ns = clock_mono_ns() + HUNG_AFTER_NS;
}

static struct job *take_waiting(struct dispatcher *dispatcher, int index)
{
	struct job *job = dispatcher->waiting[index];
	for (dispatcher->waiting_count--; index < dispatcher->waiting_count; index++) {
		dispatcher->waiting[index] = dispatcher->waiting[index + 1];
	}
	return job;
}

/* Even when the process itself was held up, a `stable` past its deadline is not sent. */
static bool is_too_late(const struct job *job, const struct margin_verdict *verdict)
{
	return verdict->verdict == MARGIN_STABLE && clock_mono_ns() > job->arrival.deadline_mono_ns;
}

static void finish(struct dispatcher *dispatcher, struct job *job)
{
	const struct margin_verdict *verdict = &job->task.verdict;
	if (!job->answered) {
		answer(dispatcher, job,
		       is_too_late(job, verdict) ? unknown(dispatcher, MARGIN_REASON_LATE,
							   "the solve finished after the deadline")
						 : job_solved(job, verdict));
	}
	producer_judge(producers_find(&dispatcher->admission.producers, &job->arrival.peer),
		       verdict->reason);
	if (dispatcher->started.count == 0) {
		faults_clear(dispatcher->parts.faults, FAULT_SOLVER_HUNG);
	}
	job_release(job);
}

/* For a job whose time is up. A check that holds up the solver never costs the verdict. */
static const struct margin_verdict *best_so_far(struct dispatcher *dispatcher, struct job *job)
{
	struct task *task = &job->task;
	if (atomic_load(&task->solved) && !is_too_late(job, &task->unchecked)) {
		return job_solved(job, &task->unchecked);
	}
	return atomic_load(&task->found_unstable)
		       ? job_solved(job, &task->so_far)
		       : unknown(dispatcher, MARGIN_REASON_LATE,
				 "the solver had not finished by the deadline");
}

/* Returns when it next needs looking at. */
static int64_t watch_running(struct dispatcher *dispatcher, struct job *job)
{
	struct task *task = &job->task;
	bool unstable = atomic_load(&task->found_unstable);
	if (unstable && !job->answered && !job->told_early) {
		job->told_early = true;
		publisher_tell_early(dispatcher->parts.publisher, &job->arrival,
				     job_solved(job, &task->so_far));
	}
	if (clock_mono_ns() < job->answer_by_mono_ns) {
		return job->answer_by_mono_ns;
	}
	if (job->answered) {
		faults_raise(dispatcher->parts.faults, FAULT_SOLVER_HUNG,
			     "a solve did not stop within a second of its deadline");
		return INT64_MAX;
	}
	abandon(dispatcher, job, best_so_far(dispatcher, job));
	return job->answer_by_mono_ns;
}

/* Answers keep their order, so nothing behind a job that still owes one is looked at. */
static int64_t watch_started(struct dispatcher *dispatcher)
{
	struct started *started = &dispatcher->started;
	int64_t next = INT64_MAX;
	for (int i = 0; i < started->count;) {
		struct job *job = started->jobs[i];
		if (atomic_load(&job->task.done)) {
			started_remove(started, i);
			finish(dispatcher, job);
			continue;
		}
		next = lesser_ns(next, watch_running(dispatcher, job));
		if (!job->answered) {
			break;
		}
		i++;
	}
	return next;
}

static void skip_overtaken(struct dispatcher *dispatcher, int index)
{
	dismiss(dispatcher, take_waiting(dispatcher, index),
		skipped(dispatcher, "overtaken by a newer snapshot"));
}

static int64_t reprieve_end_mono_ns(const struct job *job)
{
	int64_t allowed_ns = job->arrival.deadline_mono_ns - job->arrival.mono_ns;
	int64_t reprieve_ns = (int64_t)(REPRIEVE_SHARE * (double)allowed_ns);
	return lesser_ns(job->arrival.mono_ns + reprieve_ns, job->answer_by_mono_ns);
}

static int64_t watch_waiting(struct dispatcher *dispatcher, int64_t now)
{
	/* Not while the other seat owes an answer, which would then replace a newer one. */
	bool hung = faults_has(dispatcher->parts.faults, FAULT_SOLVER_HUNG) &&
		    !started_owes_answer(&dispatcher->started);
	int64_t next = INT64_MAX;
	for (int i = 0; i < dispatcher->waiting_count;) {
		struct job *job = dispatcher->waiting[i];
		int64_t until = job->reprieves ? reprieve_end_mono_ns(job) : job->answer_by_mono_ns;
		if (!hung && now < until) {
			next = lesser_ns(next, until);
			i++;
		} else if (job->reprieves) {
			skip_overtaken(dispatcher, i);
		} else {
			answer(dispatcher, take_waiting(dispatcher, i),
			       unknown(dispatcher, MARGIN_REASON_LATE,
				       hung ? "the solver is hung"
					    : "the deadline passed before the solver could start"));
			job_release(job);
		}
	}
	return next;
}

/* Does whatever is due, after any event, and sets the timer for the next. */
static void advance(void *context)
{
	struct dispatcher *dispatcher = context;
	struct started *started = &dispatcher->started;
	int64_t next = watch_started(dispatcher);
	next = lesser_ns(next, watch_waiting(dispatcher, clock_mono_ns()));
	while (dispatcher->waiting_count &&
	       started_add(started, dispatcher->parts.worker, dispatcher->waiting[0])) {
		take_waiting(dispatcher, 0);
	}
	started_tell_of_next(started, dispatcher->waiting_count > 0);
	if (next < INT64_MAX) {
		timer_set(dispatcher->timer, next);
	} else {
		evtimer_del(dispatcher->timer);
	}
	bool owing = dispatcher->waiting_count || started_owes_answer(started);
	if (dispatcher->stopping && !owing) {
		event_base_loopbreak(dispatcher->parts.loop);
	}
}

static void on_timer(evutil_socket_t descriptor, short what, void *dispatcher)
{
	(void)descriptor, (void)what;
	advance(dispatcher);
}

void dispatcher_collect(struct dispatcher *dispatcher)
{
	advance(dispatcher);
}

static int64_t note_running(struct dispatcher *dispatcher, int64_t now)
{
	int64_t life_ns = ns_of_ms(dispatcher->parts.settings->stale_ms);
	int64_t period_ns = greater_ns(lesser_ns(life_ns / 8, PULSE_MAX_NS), PULSE_MIN_NS);
	holdups_note_running(&dispatcher->admission.holdups, now, period_ns);
	return now + period_ns;
}

static void on_pulse(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor, (void)what;
	struct dispatcher *dispatcher = context;
	timer_set(dispatcher->pulse_timer, note_running(dispatcher, clock_mono_ns()));
}

/* A live snapshot neither waits for a replay nor has its verdict replaced by one. */
static void drop_replays(struct dispatcher *dispatcher)
{
	for (int i = 0; i < dispatcher->started.count; i++) {
		struct job *job = dispatcher->started.jobs[i];
		if (!job->answered && job_gives_way(job)) {
			abandon(dispatcher, job, skipped(dispatcher, WIRE_REPLAY_GAVE_WAY));
		}
	}
	for (int i = dispatcher->waiting_count - 1; i >= 0; i--) {
		if (job_gives_way(dispatcher->waiting[i])) {
			dismiss(dispatcher, take_waiting(dispatcher, i),
				skipped(dispatcher, WIRE_REPLAY_GAVE_WAY));
		}
	}
}

static void enqueue(struct dispatcher *dispatcher, struct job *job)
{
	job->standing =
		producers_find(&dispatcher->admission.producers, &job->arrival.peer)->standing;
	for (int i = 0; i < dispatcher->waiting_count;) {
		struct job *older = dispatcher->waiting[i];
		bool is_same_stream = peer_equals(&older->arrival.peer, &job->arrival.peer);
		if (is_same_stream && older->reprieves < REPRIEVES_MAX &&
		    dispatcher->started.count > 1) {
			older->reprieves++;
			i++;
		} else if (is_same_stream || older->reprieves || older->standing <= job->standing) {
			skip_overtaken(dispatcher, i);
		} else {
			i++;
		}
	}
	assert(dispatcher->waiting_count < WAITING_MAX);
	job_take(job);
	dispatcher->waiting[dispatcher->waiting_count++] = job;
}

static void admit(struct dispatcher *dispatcher, struct job *job)
{
	const struct settings *settings = dispatcher->parts.settings;
	struct arrival *arrival = &job->arrival;
	int64_t life_ns = ns_of_ms(settings->stale_ms);
	char why[MARGIN_DETAIL_SIZE];
	admission_note_settings(
		(struct wire_span){zmq_msg_data(&job->frame), zmq_msg_size(&job->frame)}, arrival);
	enum admission_outcome outcome = admission_decide(
		&dispatcher->admission, &job->task.snapshot, arrival, life_ns, why);
	if (outcome == ADMISSION_SKIP) {
		dismiss(dispatcher, job, skipped(dispatcher, why));
		return;
	}
	if (!arrival->label.replayed) {
		dispatcher->heard_live = true;
		drop_replays(dispatcher);
	}
	if (outcome == ADMISSION_TOO_OLD) {
		arrival->age_ns = 0; /* the word that it was late is itself fresh */
		dismiss(dispatcher, job, unknown(dispatcher, MARGIN_REASON_LATE, why));
		return;
	}
	/* Or its verdict could be published expired. */
	job_set_deadlines(job,
			  lesser_ns(ns_of_ms(settings->deadline_ms), life_ns - arrival->age_ns));
	enqueue(dispatcher, job);
}

static bool read_snapshot(void *context)
{
	struct dispatcher *dispatcher = context;
	struct job *job = dispatcher->jobs;
	while (job->taken) {
		job++;
	}
	assert(job < dispatcher->jobs + JOBS);
	int frames = job_receive(job, dispatcher->parts.submit);
	if (!frames) {
		return false;
	}
	int64_t now = job->arrival.mono_ns;
	dispatcher->parts.counters->received++;
	note_running(dispatcher, now);
	job_set_deadlines(job, ns_of_ms(dispatcher->parts.settings->deadline_ms));

	char why[MARGIN_DETAIL_SIZE];
	bool decoded = job_decode(job, frames, why);
	if (!admission_allows_replay(&dispatcher->admission, &job->task.snapshot, now, why)) {
		dismiss(dispatcher, job, skipped(dispatcher, why));
	} else if (!decoded) {
		dismiss(dispatcher, job, unknown(dispatcher, MARGIN_REASON_BAD_INPUT, why));
	} else if (dispatcher->stopping) {
		dismiss(dispatcher, job, skipped(dispatcher, "the daemon is stopping"));
	} else {
		admit(dispatcher, job);
	}
	return true;
}

/* Snapshots that were sent before the signal may still be in ZeroMQ's and the kernel's buffers. */
static void on_drain(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor, (void)what;
	struct dispatcher *dispatcher = context;
	channel_read(dispatcher->parts.submit);
	int64_t now = clock_mono_ns(), received = dispatcher->parts.counters->received;
	if (received != dispatcher->received_at_drain &&
	    now < dispatcher->stop_asked_mono_ns + DRAIN_WITHIN_NS) {
		dispatcher->received_at_drain = received;
		timer_set(dispatcher->drain_timer, now + DRAINED_AFTER_NS);
		return;
	}
	dispatcher->stopping = true;
	int64_t last = dispatcher->stop_asked_mono_ns + STOP_WITHIN_NS;
	for (struct job *job = dispatcher->jobs; job < dispatcher->jobs + JOBS; job++) {
		job->answer_by_mono_ns = lesser_ns(job->answer_by_mono_ns, last);
	}
	advance(dispatcher);
}

struct dispatcher *dispatcher_create(struct dispatcher_parts parts)
{
	struct dispatcher *dispatcher = calloc(1, sizeof *dispatcher);
	if (!dispatcher) {
		return NULL;
	}
	dispatcher->parts = parts;
	for (int i = 0; i < JOBS; i++) {
		job_init(&dispatcher->jobs[i]);
	}
	dispatcher->timer = evtimer_new(parts.loop, on_timer, dispatcher);
	dispatcher->drain_timer = evtimer_new(parts.loop, on_drain, dispatcher);
	dispatcher->pulse_timer = evtimer_new(parts.loop, on_pulse, dispatcher);
	if (!dispatcher->timer || !dispatcher->drain_timer || !dispatcher->pulse_timer) {
		dispatcher_destroy(dispatcher);
		return NULL;
	}
	dispatcher->admission.faults = parts.faults;
	dispatcher->admission.holdups = holdups_start(clock_mono_ns(), parts.absent_ns);
	timer_set(dispatcher->pulse_timer, 0);
	channel_listen(parts.submit, (struct channel_reader){read_snapshot, advance, dispatcher});
	return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
	if (!dispatcher) {
		return;
	}
	for (int i = 0; i < JOBS; i++) {
		job_destroy(&dispatcher->jobs[i]);
	}
	event_release(dispatcher->timer);
	event_release(dispatcher->drain_timer);
	event_release(dispatcher->pulse_timer);
	free(dispatcher);
}

int64_t dispatcher_backlog_until_mono_ns(const struct dispatcher *dispatcher)
{
	return dispatcher->admission.holdups.backlog_until_mono_ns;
}

void dispatcher_stop(struct dispatcher *dispatcher)
{
	if (!dispatcher->stop_asked_mono_ns) {
		dispatcher->stop_asked_mono_ns = clock_mono_ns();
		dispatcher->received_at_drain = -1;
		timer_set(dispatcher->drain_timer, 0);
	}
}
