/* The golden messages were packed by Python's msgpack, not by our encoder. */
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/store/recording.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GOLDEN "tests/data/golden/"

static char why[MARGIN_DETAIL_SIZE], bytes[WIRE_MESSAGE_BYTES_MAX];
static struct wire_buffer frame = {.bytes = bytes, .capacity = sizeof bytes};
static double storage[1024];

static bool frame_equals(struct wire_span golden)
{
	return frame.size == golden.size && memcmp(frame.bytes, golden.bytes, golden.size) == 0;
}

/* Later releases add keys, and change none. */
static bool holds_all_of(json_t *now, json_t *golden)
{
	bool held = json_is_object(golden) || json_equal(now, golden);
	if (json_is_array(golden) && json_array_size(now) == json_array_size(golden)) {
		held = true;
		for (size_t i = 0; i < json_array_size(golden); i++) {
			held &= holds_all_of(json_array_get(now, i), json_array_get(golden, i));
		}
	}
	for (void *at = json_object_iter(golden); at; at = json_object_iter_next(golden, at)) {
		held &= holds_all_of(json_object_get(now, json_object_iter_key(at)),
				     json_object_iter_value(at));
	}
	return held;
}

static json_t *verdict_as_json(struct wire_span sent)
{
	size_t topic = strlen(wire_topic_prefix(WIRE_TOPIC_VERDICT));
	return json_from_packed(
		(struct wire_span){(const char *)sent.bytes + topic, sent.size - topic});
}

static void golden_snapshot(void)
{
	struct wire_span golden = scratch_read(GOLDEN "snapshot.bin");
	struct snapshot_message message;
	CHECK(snapshot_message_decode(golden.bytes, golden.size, storage, &message, why));
	const struct margin_snapshot *got = &message.equilibrium;
	CHECK(message.label.id == 17 && message.label.shot == 145419 &&
	      message.label.time_s == 2.125);
	CHECK(got->r_count == 17 && got->z_count == 18 && got->psi[305] == 76.25);
	CHECK(got->profile_count == 17 && got->f_tm[1] == 100.25 && got->pressure_pa[0] == 200);
	CHECK(!got->p_prime && isnan(got->axis_r_m) && !got->boundary.count);
	CHECK(got->limiter.count == 3 && got->limiter.z_m[2] == -0.5);
	CHECK(snapshot_message_encode(&message, &frame) && frame_equals(golden));
	CHECK(snapshot_message_size(&message) >= golden.size);
	CHECK(!snapshot_message_encode(&message, &(struct wire_buffer){bytes, golden.size - 1, 0}));
	for (size_t size = 0; size < golden.size; size++) {
		CHECK(!snapshot_message_decode(golden.bytes, size, storage, &message, why));
	}
}

static void golden_magnetics(void)
{
	struct wire_span golden = scratch_read(GOLDEN "magnetics.bin");
	struct snapshot_message message;
	CHECK(snapshot_message_decode(golden.bytes, golden.size, storage, &message, why));
	CHECK(message.kind == SNAPSHOT_MAGNETICS);
	json_t *slice = json_from_packed(message.measurements);
	CHECK(json_real_value(json_object_get(slice, "ip")) == 1e6);
	CHECK(json_to_packed(slice, &frame) && frame_equals(message.measurements));
	json_decref(slice);
	CHECK(snapshot_message_encode(&message, &frame) && frame_equals(golden));

	message.label = (struct snapshot_label){.time_s = NAN};
	CHECK(snapshot_message_encode(&message, &frame));
	CHECK(snapshot_message_decode(frame.bytes, frame.size, storage, &message, why));
	CHECK(message.label.shot == 7 && message.label.time_s == 0.5);
}

static void golden_verdict(void)
{
	struct wire_span golden = scratch_read(GOLDEN "verdict.bin");
	struct verdict_message message;
	CHECK(verdict_message_decode(golden.bytes, golden.size, &message, why));
	CHECK(message.result.verdict == MARGIN_STABLE && message.alarm == ALARM_WARNING);
	CHECK(message.valid_until_unix_ns == INT64_C(1800000002000000001));
	CHECK(message.faults == 1U << FAULT_LOG_FAILING && isnan(message.beta_n_limit));
	CHECK(message.result.mode_count == 1 && message.result.modes[0].lambda == 0.875);
	CHECK(message.margin == 0.0625 && message.result.margin == 0.0625);
	CHECK(verdict_message_encode(&message, &frame));
	json_t *now = verdict_as_json((struct wire_span){bytes, frame.size});
	json_t *then = verdict_as_json(golden);
	CHECK(then && holds_all_of(now, then));
	json_decref(now);
	json_decref(then);

	json_t *object = verdict_message_to_json(&message);
	CHECK(json_integer_value(json_object_get(object, "received_unix_ns")) ==
	      1800000000000000001);
	CHECK(json_is_null(json_object_get(object, "reason")));
	json_decref(object);

	*(char *)memmem(bytes, frame.size, "stable", strlen("stable")) = 'S';
	CHECK(!verdict_message_decode(bytes, frame.size, &message, why));
	CHECK(message.result.verdict == MARGIN_UNKNOWN);
}

static void golden_heartbeat_and_request(void)
{
	struct wire_span golden = scratch_read(GOLDEN "heartbeat.bin");
	struct heartbeat heartbeat;
	CHECK(heartbeat_decode(golden.bytes, golden.size, &heartbeat, why) &&
	      heartbeat.previous == 42);
	CHECK(heartbeat_encode(&heartbeat, &frame) && frame_equals(golden));
	CHECK(control_request_encode(CONTROL_RELOAD, &frame));
	CHECK(frame_equals(scratch_read(GOLDEN "request.bin")));
}

static void largest_messages_fit(void)
{
	static struct verdict_message message;
	struct margin_equilibrium *equilibrium = &message.result.equilibrium;
	message.result.mode_count = MARGIN_MODES_MAX;
	message.result.rational_count = MARGIN_RATIONALS_MAX;
	for (; equilibrium->assumed_count < MARGIN_ASSUMED_MAX; equilibrium->assumed_count++) {
		memset(equilibrium->assumed[equilibrium->assumed_count], 'x',
		       MARGIN_ASSUMED_SIZE - 1);
	}
	CHECK(verdict_message_encode(&message, &frame) && frame.size < sizeof bytes / 2);
	CHECK(verdict_message_decode(bytes, frame.size, &message, why));

	static struct status status;
	for (; status.settings.count < STATUS_PAIRS_MAX; status.settings.count++) {
		struct status_pair *pair = &status.settings.pairs[status.settings.count];
		memset(pair->value, 'x', sizeof pair->value - 1);
	}
	CHECK(status_encode(&status, &frame) && status_decode(bytes, frame.size, &status, why));
	CHECK(status.settings.count == STATUS_PAIRS_MAX);
}

static void integers_of_every_width_survive(void)
{
	for (int bit = 0; bit < 63; bit++) {
		for (int case_ = 0; case_ < 4; case_++) {
			int64_t value = ((INT64_C(1) << bit) - case_ % 2) * (case_ < 2 ? 1 : -1);
			struct heartbeat heartbeat = {.previous = value};
			CHECK(heartbeat_encode(&heartbeat, &frame));
			CHECK(heartbeat_decode(bytes, frame.size, &heartbeat, why));
			CHECK(heartbeat.previous == value);
		}
	}
}

static void cleaned_text_is_printable_utf8(void)
{
	char text[12], clean[10];
	text_clean(clean, sizeof clean, "a\x1bψ\xc2\x9b€😀", 13);
	CHECK(strcmp(clean, "a?ψ??€") == 0);
	uint64_t seed = 1;
	for (int round = 0; round < 20000; round++) {
		for (size_t i = 0; i < sizeof text; i++) {
			text[i] = (char)(int)random_between(&seed, round % 2 ? 0x80 : 0, 0x100);
		}
		text_clean(clean, sizeof clean, text, sizeof text);
		json_t *checked_by_jansson = json_string(clean);
		CHECK(checked_by_jansson && !strpbrk(clean, "\n\r\t\x1b\x7f"));
		json_decref(checked_by_jansson);
	}
}

static int count_entries(const char *path, enum recording_step *last)
{
	struct recording_reader *reader = recording_open(path, why);
	struct recording_entry entry;
	CHECK(reader);
	int count = 0;
	while ((*last = recording_next(reader, &entry, why)) == RECORDING_ENTRY) {
		struct verdict_message verdict;
		CHECK(verdict_message_decode(entry.verdict, entry.verdict_size, &verdict, why));
		CHECK(entry.received_mono_ns == ++count && verdict.sequence == 42);
	}
	recording_close(reader);
	return count;
}

static void recordings_survive_a_cut_and_show_damage(void)
{
	enum recording_step last;
	CHECK(count_entries(GOLDEN "version-1" RECORDING_SUFFIX, &last) == 3 &&
	      last == RECORDING_END);
	scratch_folder();
	struct wire_span verdict = scratch_read(GOLDEN "verdict.bin");
	struct recording_writer *writer = recording_create(scratch_path("new"), why);
	CHECK(writer && !recording_create(scratch_path("new"), why));
	for (int i = 1; i <= 3; i++) {
		struct recording_entry entry = {i, "snapshot", 8, verdict.bytes, verdict.size};
		CHECK(recording_append(writer, &entry, why));
	}
	recording_finish(writer);
	struct wire_span file = scratch_read(scratch_path("new"));
	CHECK(count_entries(scratch_path("new"), &last) == 3 && last == RECORDING_END);
	CHECK(count_entries(scratch_write("cut", file.bytes, file.size - 9), &last) == 2);
	CHECK(last == RECORDING_END);
	((char *)file.bytes)[file.size / 2] ^= 1;
	CHECK(count_entries(scratch_write("damaged", file.bytes, file.size), &last) == 1);
	CHECK(last == RECORDING_FAILED);
	CHECK_CONTAINS(why, "entry 2 is damaged");
	CHECK(!recording_open(GOLDEN "verdict.bin", why));
}

int main(void)
{
	RUN(golden_snapshot);
	RUN(golden_magnetics);
	RUN(golden_verdict);
	RUN(golden_heartbeat_and_request);
	RUN(largest_messages_fit);
	RUN(integers_of_every_width_survive);
	RUN(cleaned_text_is_printable_utf8);
	RUN(recordings_survive_a_cut_and_show_damage);
	return check_finish();
}
