#include "client/marginctl/streaming/stream.h"

#include "client/marginctl/command.h"
#include "client/marginctl/output/progress.h"
#include "solver/support/clock.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { CONNECT_MS = 2000, BLOCKED_MS = 5000, RETRY_MS = 2, LAST_ANSWER_MS = 3000 };

/* At the original pace, where that is not known: between files, shots and passes. */
static const double usual_gap_s = 0.1;

struct stream {
	struct margin_submitter *submitter;
	const struct stream_plan *plan;
	struct stream_report *report;
	int64_t *due_mono_ns; /* by index; 0 once answered */
	int64_t first_id, answered;
};

/* Where a snapshot lies: `step` steps on from a slice. */
struct place {
	int64_t slice, step;
};

int64_t stream_pass_length(const struct stream_plan *plan)
{
	return (plan->playlist->count - 1) * plan->steps + 1;
}

static struct place place_of(const struct stream_plan *plan, int64_t index)
{
	index %= stream_pass_length(plan);
	return (struct place){index / plan->steps, index % plan->steps};
}

const struct snapshot_message *stream_snapshot(const struct stream_plan *plan, int64_t index,
					       struct snapshot_blend *blend)
{
	struct place place = place_of(plan, index);
	const struct slice *slice = &plan->playlist->slices[place.slice];
	return place.step ? blend_between(blend, &slice[0].message, &slice[1].message,
					  (double)place.step / plan->steps)
			  : &slice->message;
}

double stream_gap_before_s(const struct stream_plan *plan, int64_t index)
{
	if (plan->rate_hz > 0) {
		return index % plan->burst ? 0 : plan->burst / plan->rate_hz;
	}
	struct place place = place_of(plan, index);
	double gap_s = plan->playlist->slices[place.slice + (place.step > 0)].gap_s;
	return (isfinite(gap_s) ? fmin(gap_s, 86400) : usual_gap_s) / plan->steps;
}

static void compare_with_recording(struct stream *stream, int64_t index,
				   const struct verdict_message *answer)
{
	struct place place = place_of(stream->plan, index);
	const struct slice *slice = &stream->plan->playlist->slices[place.slice];
	if (place.step || slice->recorded == MARGIN_SKIPPED ||
	    slice->recorded == answer->result.verdict ||
	    answer->result.reason == MARGIN_REASON_LATE) {
		return;
	}
	struct stream_report *report = stream->report;
	if (report->differing++ < STREAM_DIFFERENCES_MAX) {
		report->differences[report->differing - 1] = (struct stream_difference){
			index, slice, answer->result.verdict, answer->margin};
	}
}

static void count_verdict(struct stream_report *report, const struct margin_verdict *verdict)
{
	report->stable += verdict->verdict == MARGIN_STABLE;
	report->unstable += verdict->verdict == MARGIN_UNSTABLE;
	report->unknown += verdict->verdict == MARGIN_UNKNOWN;
	report->skipped += verdict->verdict == MARGIN_SKIPPED;
	report->gave_way += strcmp(verdict->detail, WIRE_REPLAY_GAVE_WAY) == 0;
	if (verdict->verdict == MARGIN_UNKNOWN) {
		report->late += verdict->reason == MARGIN_REASON_LATE;
		if (verdict->reason == MARGIN_REASON_BAD_INPUT && report->bad_input++ == 0) {
			memcpy(report->first_refusal, verdict->detail,
			       sizeof report->first_refusal);
		}
	}
}

static void account(struct stream *stream, const struct verdict_message *answer)
{
	int64_t now_ns = clock_mono_ns(), index = answer->label.id - stream->first_id;
	struct stream_report *report = stream->report;
	if (index < 0 || index >= report->sent || !stream->due_mono_ns[index]) {
		return;
	}
	count_verdict(report, &answer->result);
	if (answer->result.verdict != MARGIN_SKIPPED) {
		report->latencies_ms[report->latency_count++] =
			(float)(1e-6 * (now_ns - stream->due_mono_ns[index]));
		report->overdue += answer->latency_ms > stream->plan->deadline_ms;
		compare_with_recording(stream, index, answer);
	}
	stream->due_mono_ns[index] = 0;
	stream->answered++;
	if (stream->plan->on_answer) {
		stream->plan->on_answer(answer, index, stream->plan->context);
	}
}

static bool take_answer(struct stream *stream, int timeout_ms)
{
	struct verdict_message answer;
	bool came = margin_submitter_answer(stream->submitter, timeout_ms, &answer);
	if (came) {
		account(stream, &answer);
	}
	return came;
}

/* The library's timeouts are in whole milliseconds, which is too coarse for a timetable. */
static void take_answers_until(struct stream *stream, int64_t until_mono_ns)
{
	struct pollfd answers = {margin_submitter_fd(stream->submitter), POLLIN, 0};
	while (!command_interrupted()) {
		if (take_answer(stream, 0)) {
			continue;
		}
		int64_t left_ns = until_mono_ns - clock_mono_ns();
		struct timespec left = {left_ns / 1000000000, left_ns % 1000000000};
		if (left_ns <= 0 || ppoll(&answers, 1, &left, NULL) == 0) {
			return;
		}
	}
}

/* The first is due when the connection is up. Later ones keep reading answers while they wait. */
static int64_t send_one(struct stream *stream, const struct snapshot_message *snapshot,
			char why[MARGIN_DETAIL_SIZE])
{
	if (!stream->report->sent) {
		stream->first_id = margin_submit(stream->submitter, snapshot, CONNECT_MS, why);
		return stream->first_id;
	}
	int64_t id = 0;
	for (int waited_ms = 0; !id && waited_ms < BLOCKED_MS && !command_interrupted();
	     waited_ms += RETRY_MS) {
		id = margin_submit(stream->submitter, snapshot, RETRY_MS, why);
		if (!id) {
			take_answers_until(stream, 0);
		}
	}
	return id;
}

static bool send_all(struct stream *stream, char why[MARGIN_DETAIL_SIZE])
{
	const struct stream_plan *plan = stream->plan;
	struct stream_report *report = stream->report;
	struct progress progress = progress_start(plan->count);
	struct snapshot_blend blend = {0};
	int64_t start_ns = 0;
	double offset_s = 0;
	while (report->sent < plan->count) {
		struct snapshot_message snapshot = *stream_snapshot(plan, report->sent, &blend);
		snapshot.label.replayed = true;
		snapshot.force = plan->force;
		offset_s += report->sent ? stream_gap_before_s(plan, report->sent) : 0;
		take_answers_until(stream, start_ns + (int64_t)(1e9 * offset_s));
		if (command_interrupted() || !send_one(stream, &snapshot, why)) {
			break;
		}
		start_ns = start_ns ? start_ns : clock_mono_ns();
		stream->due_mono_ns[report->sent++] = start_ns + (int64_t)(1e9 * offset_s);
		report->seconds = 1e-9 * (clock_mono_ns() - start_ns);
		progress_show(&progress, report->sent);
	}
	progress_clear(&progress);
	blend_free(&blend);
	return report->sent == plan->count || command_interrupted();
}

/* After Ctrl-C it does not wait out a long deadline. */
static void take_last_answers(struct stream *stream)
{
	for (int waited_ms = 0; stream->answered < stream->report->sent;) {
		double deadline_ms = command_interrupted() ? 0 : fmax(stream->plan->deadline_ms, 0);
		if (waited_ms >= LAST_ANSWER_MS + deadline_ms) {
			return;
		}
		waited_ms = take_answer(stream, STREAM_WAKE_MS) ? 0 : waited_ms + STREAM_WAKE_MS;
	}
}

static int compare_floats(const void *left, const void *right)
{
	float a = *(const float *)left, b = *(const float *)right;
	return (a > b) - (a < b);
}

bool stream_run(struct margin_submitter *submitter, const struct stream_plan *plan,
		struct stream_report *report, char why[MARGIN_DETAIL_SIZE])
{
	prctl(PR_SET_TIMERSLACK, 1); /* or waking up adds 50 microseconds to each latency */
	*report = (struct stream_report){.latencies_ms =
						 command_need(calloc(plan->count, sizeof(float)))};
	struct stream stream = {submitter, plan, report,
				.due_mono_ns = command_need(calloc(plan->count, sizeof(int64_t)))};
	bool all_sent = send_all(&stream, why);
	take_last_answers(&stream);
	report->lost = report->sent - stream.answered;
	qsort(report->latencies_ms, report->latency_count, sizeof(float), compare_floats);
	free(stream.due_mono_ns);
	return all_sent;
}

double stream_quantile_ms(const struct stream_report *report, double share)
{
	int64_t rank = (int64_t)fmax(ceil(share * report->latency_count), 1);
	return report->latency_count ? report->latencies_ms[rank - 1] : NAN;
}
