#include "daemon/solving/dispatcher.h"

#include "daemon/solving/producers.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Those that wait have falling standings, so there is at most one of each. One more is being solved
 * and one is being read. */
enum { JOBS = STANDING_COUNT + 2 };

static const int64_t HUNG_AFTER_NS = SECOND, STOP_WITHIN_NS = 2 * SECOND;
static const int64_t DRAINED_AFTER_NS = 20 * MILLISECOND, DRAIN_WITHIN_NS = SECOND / 2;

struct job {
	bool taken, told_early, answered;
	struct arrival arrival;
	enum standing standing;
	int64_t answer_by_mono_ns;
	zmq_msg_t frame;
	double *storage;
	size_t storage_size;
	struct task task;
};

struct dispatcher {
	struct dispatcher_parts parts;
	struct event *timer, *drain_timer;
	int64_t stop_asked_mono_ns, received_at_drain;
	bool stopping;
	struct job jobs[JOBS], *running, *waiting[STANDING_COUNT];
	int waiting_count;
	struct producers producers;
	struct margin_verdict own; /* for the answers that are not the solver's */
};

static void release(struct job *job)
{
	job->taken = false;
	zmq_msg_close(&job->frame);
	zmq_msg_init(&job->frame);
}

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

static void skip(struct dispatcher *dispatcher, struct job *job, const char *detail)
{
	unknown(dispatcher, MARGIN_REASON_NONE, detail);
	dispatcher->own.verdict = MARGIN_SKIPPED;
	publisher_answer(dispatcher->parts.publisher, &job->arrival, &dispatcher->own);
	release(job);
}

static void answer(struct dispatcher *dispatcher, struct job *job,
		   const struct margin_verdict *verdict)
{
	struct wire_span sent =
		publisher_answer(dispatcher->parts.publisher, &job->arrival, verdict);
	job->answered = true;
	struct recording_entry entry = {job->arrival.mono_ns, zmq_msg_data(&job->frame),
					zmq_msg_size(&job->frame), sent.bytes, sent.size};
	recorder_add(dispatcher->parts.recorder, &entry,
		     publisher_last(dispatcher->parts.publisher));
}

static struct job *take_waiting(struct dispatcher *dispatcher, int index)
{
	struct job *job = dispatcher->waiting[index];
	for (dispatcher->waiting_count--; index < dispatcher->waiting_count; index++) {
		dispatcher->waiting[index] = dispatcher->waiting[index + 1];
	}
	return job;
}

static void collect_running(struct dispatcher *dispatcher, struct job *job)
{
	struct task *task = &job->task;
	if (atomic_load(&task->done)) {
		/* Even when the process itself was held up, a `stable` past its deadline is not
		 * sent. */
		bool too_late = task->verdict.verdict == MARGIN_STABLE &&
				clock_mono_ns() > job->arrival.deadline_mono_ns;
		if (!job->answered) {
			answer(dispatcher, job,
			       too_late ? unknown(dispatcher, MARGIN_REASON_LATE,
						  "the solve finished after the deadline")
					: &task->verdict);
		}
		producer_judge(producers_find(&dispatcher->producers, &job->arrival.peer),
			       task->verdict.reason);
		faults_clear(dispatcher->parts.faults, FAULT_SOLVER_HUNG);
		dispatcher->running = NULL;
		release(job);
	} else if (!job->answered && !job->told_early && atomic_load(&task->found_unstable)) {
		job->told_early = true;
		publisher_tell_early(dispatcher->parts.publisher, &job->arrival, &task->so_far);
	}
}

/* Returns when it next needs looking at. */
static int64_t watch_running(struct dispatcher *dispatcher, struct job *job, int64_t now)
{
	if (now < job->answer_by_mono_ns) {
		return job->answer_by_mono_ns;
	}
	if (!job->answered) {
		atomic_store(&job->task.cancel, true);
		answer(dispatcher, job,
		       atomic_load(&job->task.found_unstable)
			       ? &job->task.so_far
			       : unknown(dispatcher, MARGIN_REASON_LATE,
					 "the solver had not finished by the deadline"));
		/* From here on the time counts towards a hang. */
		job->answer_by_mono_ns = now + HUNG_AFTER_NS;
		return job->answer_by_mono_ns;
	}
	faults_raise(dispatcher->parts.faults, FAULT_SOLVER_HUNG,
		     "a solve did not stop within a second of its deadline");
	return INT64_MAX;
}

static int64_t watch_waiting(struct dispatcher *dispatcher, int64_t now)
{
	bool hung = faults_has(dispatcher->parts.faults, FAULT_SOLVER_HUNG);
	int64_t next = INT64_MAX;
	for (int i = 0; i < dispatcher->waiting_count;) {
		struct job *job = dispatcher->waiting[i];
		if (!hung && now < job->answer_by_mono_ns) {
			next = job->answer_by_mono_ns < next ? job->answer_by_mono_ns : next;
			i++;
			continue;
		}
		answer(dispatcher, take_waiting(dispatcher, i),
		       unknown(dispatcher, MARGIN_REASON_LATE,
			       hung ? "the solver is hung"
				    : "the deadline passed before the solver could start"));
		release(job);
	}
	return next;
}

/* Does whatever is due, after any event, and sets the timer for the next. */
static void advance(void *context)
{
	struct dispatcher *dispatcher = context;
	if (dispatcher->running) {
		collect_running(dispatcher, dispatcher->running);
	}
	int64_t now = clock_mono_ns();
	int64_t next = dispatcher->running ? watch_running(dispatcher, dispatcher->running, now)
					   : INT64_MAX;
	int64_t next_waiting = watch_waiting(dispatcher, now);
	if (!dispatcher->running && dispatcher->waiting_count) {
		dispatcher->running = take_waiting(dispatcher, 0);
		worker_start(dispatcher->parts.worker, &dispatcher->running->task);
	}
	next = next_waiting < next ? next_waiting : next;
	if (next < INT64_MAX) {
		timer_set(dispatcher->timer, next);
	} else {
		evtimer_del(dispatcher->timer);
	}
	bool owing = dispatcher->waiting_count ||
		     (dispatcher->running && !dispatcher->running->answered);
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

/* A tenth of the time, up to 10 ms, is kept for waking and publishing. The solver is asked to stop
 * a little before that, so that what it has proved can still be sent. */
static void set_deadlines(struct job *job, int64_t allowed_ns)
{
	int64_t reserve = allowed_ns / 10 < 10 * MILLISECOND ? allowed_ns / 10 : 10 * MILLISECOND;
	job->arrival.deadline_mono_ns = job->arrival.mono_ns + allowed_ns;
	job->answer_by_mono_ns = job->arrival.deadline_mono_ns - reserve;
	job->task.deadline_mono_ns = job->answer_by_mono_ns - reserve / 2;
}

static bool decode(struct job *job, int frames, char why[MARGIN_DETAIL_SIZE])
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
	return frames == 1 ? good
			   : text_fail(why, "the message has %d frames; a snapshot is one", frames);
}

/* A snapshot can wait in the sockets for as long as this process or the network is held up, and
 * would then get a verdict that looks fresh. */
static bool check_age(struct job *job, double stale_ms, char why[MARGIN_DETAIL_SIZE])
{
	int64_t sent = job->task.snapshot.sent_unix_ns, received = job->arrival.unix_ns;
	int64_t age_ns = sent > 0 && sent < received ? received - sent : 0;
	int64_t life_ns = ns_of_ms(stale_ms) - age_ns;
	if (life_ns <= 0) {
		return text_fail(
			why, "the snapshot was %.0f ms old when it was read, or the clocks differ",
			ms_of_ns(age_ns));
	}
	job->arrival.age_ns = age_ns;
	if (job->arrival.mono_ns + life_ns < job->arrival.deadline_mono_ns) {
		set_deadlines(job, life_ns); /* or its verdict could be published expired */
	}
	return true;
}

static void refuse(struct dispatcher *dispatcher, struct job *job, enum margin_reason reason,
		   const char *detail)
{
	publisher_answer(dispatcher->parts.publisher, &job->arrival,
			 unknown(dispatcher, reason, detail));
	release(job);
}

static void enqueue(struct dispatcher *dispatcher, struct job *job)
{
	for (int i = 0; i < dispatcher->waiting_count;) {
		struct job *older = dispatcher->waiting[i];
		if (older->standing <= job->standing ||
		    peer_equals(&older->arrival.peer, &job->arrival.peer)) {
			skip(dispatcher, take_waiting(dispatcher, i),
			     "overtaken by a newer snapshot");
		} else {
			i++;
		}
	}
	job->taken = true;
	job->told_early = job->answered = false;
	atomic_store(&job->task.cancel, false);
	atomic_store(&job->task.found_unstable, false);
	atomic_store(&job->task.done, false);
	dispatcher->waiting[dispatcher->waiting_count++] = job;
}

static bool read_snapshot(void *context)
{
	struct dispatcher *dispatcher = context;
	struct job *job = dispatcher->jobs;
	while (job->taken) {
		job++;
	}
	int frames =
		channel_receive_from(dispatcher->parts.submit, &job->arrival.peer, &job->frame);
	if (!frames) {
		return false;
	}
	dispatcher->parts.counters->received++;
	job->arrival.mono_ns = clock_mono_ns();
	job->arrival.unix_ns = clock_unix_ns();
	job->arrival.age_ns = 0;
	job->arrival.label = (struct snapshot_label){.time_s = NAN};
	set_deadlines(job, ns_of_ms(dispatcher->parts.settings->deadline_ms));

	char why[MARGIN_DETAIL_SIZE];
	struct producer *producer = producers_find(&dispatcher->producers, &job->arrival.peer);
	job->standing = producer->standing;
	if (!decode(job, frames, why)) {
		refuse(dispatcher, job, MARGIN_REASON_BAD_INPUT, why);
	} else if (dispatcher->stopping) {
		skip(dispatcher, job, "the daemon is stopping");
	} else if (!producer_accept(producer, &job->arrival.label, why)) {
		skip(dispatcher, job, why);
	} else if (!check_age(job, dispatcher->parts.settings->stale_ms, why)) {
		refuse(dispatcher, job, MARGIN_REASON_LATE, why);
	} else {
		enqueue(dispatcher, job);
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
		job->answer_by_mono_ns =
			job->answer_by_mono_ns < last ? job->answer_by_mono_ns : last;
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
		zmq_msg_init(&dispatcher->jobs[i].frame);
	}
	dispatcher->timer = evtimer_new(parts.loop, on_timer, dispatcher);
	dispatcher->drain_timer = evtimer_new(parts.loop, on_drain, dispatcher);
	if (!dispatcher->timer || !dispatcher->drain_timer) {
		dispatcher_destroy(dispatcher);
		return NULL;
	}
	channel_listen(parts.submit, (struct channel_reader){read_snapshot, advance, dispatcher});
	return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
	if (!dispatcher) {
		return;
	}
	for (int i = 0; i < JOBS; i++) {
		zmq_msg_close(&dispatcher->jobs[i].frame);
		free(dispatcher->jobs[i].storage);
	}
	event_release(dispatcher->timer);
	event_release(dispatcher->drain_timer);
	free(dispatcher);
}

void dispatcher_stop(struct dispatcher *dispatcher)
{
	if (!dispatcher->stop_asked_mono_ns) {
		dispatcher->stop_asked_mono_ns = clock_mono_ns();
		dispatcher->received_at_drain = -1;
		timer_set(dispatcher->drain_timer, 0);
	}
}
