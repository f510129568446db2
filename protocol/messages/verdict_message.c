#include "protocol/verdict_message.h"

#include "protocol/codec/fields.h"
#include "protocol/codec/text.h"
#include "protocol/messages/check_fields.h"

#include <math.h>
#include <string.h>

/* A line added to these tables is a key on the wire and in JSON, and a column of the log. */

#define MODE(member, kind) FIELD(struct margin_mode, #member, member, kind)
static const struct field mode_list[] = {
	{MODE(n, INTEGER)},
	{MODE(verdict, NAME), .names = &outcome_names},
	{MODE(reason, NAME), .names = &reason_names},
	{MODE(kind, NAME), .names = &kind_names},
	{MODE(lambda, REAL)},
	{MODE(lambda_lower, REAL)},
	{MODE(margin, REAL)},
	{MODE(margin_error, REAL)},
	{MODE(margin_no_wall, REAL)},
	{MODE(margin_core_pinned, REAL)},
	{MODE(margin_core_free, REAL)},
	{MODE(dominant_m, INTEGER), .only_with = offsetof(struct margin_mode, peak_psi_n)},
	{MODE(peak_psi_n, REAL)},
	{MODE(drive_pressure, REAL)},
	{MODE(drive_current, REAL)},
	{MODE(mercier_worst, REAL)},
	{MODE(edge_psi_n, REAL)},
	{MODE(q_edge, REAL)},
	{MODE(blocks, INTEGER)},
	{MODE(block_size, INTEGER)},
	{MODE(order, INTEGER)},
	{MODE(iterations, INTEGER)},
	{MODE(wall_growth_rate_per_s, REAL)},
};

const struct fields mode_fields = {FIELDS(mode_list)};

#define EQUILIBRIUM(member, kind) FIELD(struct margin_equilibrium, #member, member, kind)
static const struct field equilibrium_list[] = {
	{EQUILIBRIUM(q0, REAL)},
	{EQUILIBRIUM(q_min, REAL)},
	{EQUILIBRIUM(q95, REAL)},
	{EQUILIBRIUM(beta_n, REAL)},
	{EQUILIBRIUM(beta_p, REAL)},
	{EQUILIBRIUM(li, REAL)},
	{EQUILIBRIUM(ip_a, REAL)},
	{EQUILIBRIUM(axis_r_m, REAL)},
	{EQUILIBRIUM(axis_z_m, REAL)},
	{EQUILIBRIUM(force_balance_error, REAL)},
	{EQUILIBRIUM(minor_radius_m, REAL)},
	{EQUILIBRIUM(assumed, TEXTS),
	 FIELD_COUNTED(struct margin_equilibrium, assumed, assumed_count)},
};
static const struct fields equilibrium_fields = {FIELDS(equilibrium_list)};

#define RATIONAL(member, kind) FIELD(struct margin_rational, #member, member, kind)
static const struct field rational_list[] = {
	{RATIONAL(n, INTEGER)},
	{RATIONAL(m, INTEGER)},
	{RATIONAL(psi_n, REAL)},
	{RATIONAL(mercier, REAL)},
};

static const struct fields rational_fields = {FIELDS(rational_list)};

#define ENVELOPE(member, kind) FIELD(struct verdict_message, #member, member, kind)
#define RESULT(member, kind) FIELD(struct verdict_message, #member, result.member, kind)
#define LABEL(member, kind) FIELD(struct verdict_message, #member, label.member, kind)
#define FROM_CHECK(check) \
	.only_if_done = offsetof(struct verdict_message, result.checks[MARGIN_CHECK_##check].state)
static const struct field verdict_list[] = {
	{RESULT(verdict, NAME), .names = &outcome_names},
	{RESULT(reason, NAME), .names = &reason_names},
	{RESULT(detail, TEXT)},
	{ENVELOPE(alarm, NAME), .names = &alarm_names},
	{ENVELOPE(alarm_cause, NAME), .names = &alarm_cause_names},
	{ENVELOPE(alarm_detail, TEXT)},
	{ENVELOPE(margin, REAL)},
	{RESULT(margin_error, REAL)},
	{ENVELOPE(margin_rate_per_s, REAL)},
	{ENVELOPE(time_to_zero_s, REAL)},
	{ENVELOPE(tearing_rise_per_s, REAL)},
	{ENVELOPE(beta_n_limit, REAL)},
	{ENVELOPE(beta_n_limit_error, REAL)},
	{ENVELOPE(beta_n_limit_age_ms, REAL)},
	{ENVELOPE(wall, TEXT)},
	{ENVELOPE(sawtooth, TEXT)},
	{ENVELOPE(run, TEXT)},
	{ENVELOPE(sequence, ID)},
	{ENVELOPE(previous, ID)},
	{LABEL(source, TEXT)},
	{LABEL(id, ID)},
	{LABEL(shot, ID)},
	{LABEL(time_s, REAL)},
	{LABEL(replayed, BOOL)},
	{ENVELOPE(received_unix_ns, ID)},
	{ENVELOPE(published_unix_ns, ID)},
	{ENVELOPE(valid_until_unix_ns, ID)},
	{ENVELOPE(valid_for_ms, REAL)},
	{ENVELOPE(latency_ms, REAL)},
	{RESULT(elapsed_ms, REAL)},
	{ENVELOPE(faults, FLAGS), .names = &fault_names},
	{RESULT(modes, LIST), .inner = &mode_fields, .storage = STORED_ELSEWHERE,
	 FIELD_COUNTED(struct verdict_message, result.modes, result.mode_count)},
	{RESULT(equilibrium, GROUP), .inner = &equilibrium_fields, .storage = STORED_FLAT},
	{RESULT(vertical, GROUP), .inner = &vertical_fields, FROM_CHECK(VERTICAL)},
	{RESULT(tearing, LIST), .inner = &tearing_fields, FROM_CHECK(TEARING),
	 FIELD_COUNTED(struct verdict_message, result.tearing, result.tearing_count)},
	{RESULT(ballooning, GROUP), .inner = &ballooning_fields, FROM_CHECK(BALLOONING)},
	{RESULT(higher_modes, LIST), .inner = &mode_fields,
	 FIELD_COUNTED(struct verdict_message, result.higher_modes, result.higher_mode_count)},
	{RESULT(greenwald_fraction, REAL)},
	{RESULT(checks, GROUP), .inner = &check_status_fields},
	{RESULT(rationals, LIST), .inner = &rational_fields, .omit_empty = true,
	 .storage = STORED_ELSEWHERE,
	 FIELD_COUNTED(struct verdict_message, result.rationals, result.rational_count)},
};
const struct fields verdict_fields = {FIELDS(verdict_list)};

#define HEARTBEAT(member, kind) FIELD(struct heartbeat, #member, member, kind)
static const struct field heartbeat_list[] = {
	{HEARTBEAT(run, TEXT)},
	{HEARTBEAT(previous, ID)},
	{HEARTBEAT(published_unix_ns, ID)},
	{HEARTBEAT(interval_ms, REAL)},
	{HEARTBEAT(faults, FLAGS), .names = &fault_names},
};
const struct fields heartbeat_fields = {FIELDS(heartbeat_list)};

void verdict_message_clear(struct verdict_message *message)
{
	fields_clear(&verdict_fields, message, sizeof *message);
	margin_verdict_clear(&message->result);
	message->result.elapsed_ms = NAN;
}

void verdict_message_set_result(struct verdict_message *message,
				const struct margin_verdict *result)
{
	message->result = *result;
	message->margin = result->margin;
}

enum wire_topic verdict_message_topic(const struct verdict_message *message)
{
	if (message->result.verdict == MARGIN_SKIPPED) {
		return WIRE_TOPIC_SKIPPED;
	}
	return message->early ? WIRE_TOPIC_EARLY : WIRE_TOPIC_VERDICT;
}

bool verdict_message_encode(const struct verdict_message *message, struct wire_buffer *frame)
{
	return fields_encode(&verdict_fields, message, verdict_message_topic(message), frame);
}

static struct wire_span after_topic(const void *frame, size_t size, enum wire_topic topic)
{
	size_t length = strlen(wire_topic_prefix(topic));
	return (struct wire_span){(const char *)frame + length, size - length};
}

bool verdict_message_decode(const void *frame, size_t size, struct verdict_message *message,
			    char why[MARGIN_DETAIL_SIZE])
{
	enum wire_topic topic = wire_topic_of(frame, size);
	verdict_message_clear(message);
	if (topic == WIRE_TOPIC_UNKNOWN || topic == WIRE_TOPIC_HEARTBEAT) {
		return text_fail(why, "the message is not a verdict");
	}
	message->early = topic == WIRE_TOPIC_EARLY;
	if (!fields_decode(&verdict_fields, message, after_topic(frame, size, topic), WIRE_VERSION,
			   why)) {
		message->result.verdict = MARGIN_UNKNOWN;
		return false;
	}
	message->result.margin = message->margin;
	return true;
}

bool heartbeat_encode(const struct heartbeat *heartbeat, struct wire_buffer *frame)
{
	return fields_encode(&heartbeat_fields, heartbeat, WIRE_TOPIC_HEARTBEAT, frame);
}

bool heartbeat_decode(const void *frame, size_t size, struct heartbeat *heartbeat,
		      char why[MARGIN_DETAIL_SIZE])
{
	*heartbeat = (struct heartbeat){.interval_ms = NAN};
	if (wire_topic_of(frame, size) != WIRE_TOPIC_HEARTBEAT) {
		return text_fail(why, "the message is not a heartbeat");
	}
	return fields_decode(&heartbeat_fields, heartbeat,
			     after_topic(frame, size, WIRE_TOPIC_HEARTBEAT), WIRE_VERSION, why);
}
