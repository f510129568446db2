#include "protocol/control.h"

#include "protocol/codec/fields.h"
#include "protocol/codec/text.h"

#include <math.h>

const struct names grant_names = NAMES("not_asked", "granted", "refused");
static const struct names command_names = NAMES("status", "reload");

static const struct field request_list[] = {
	{.key = "command", .type = FIELD_NAME, .size = sizeof(int), .names = &command_names}};
static const struct fields request_fields = {FIELDS(request_list)};

static const struct field pair_list[] = {
	{FIELD(struct status_pair, "name", name, TEXT)},
	{FIELD(struct status_pair, "value", value, TEXT)},
};
static const struct fields pair_fields = {FIELDS(pair_list)};

#define LAST(member, kind) FIELD(struct status_last, #member, member, kind)
static const struct field last_list[] = {
	{LAST(verdict, NAME), .names = &outcome_names},
	{LAST(reason, NAME), .names = &reason_names},
	{LAST(alarm, NAME), .names = &alarm_names},
	{LAST(sequence, ID)},
	{LAST(shot, ID)},
	{LAST(time_s, REAL)},
	{LAST(margin, REAL)},
	{LAST(age_ms, REAL)},
};
static const struct fields last_fields = {FIELDS(last_list)};

#define COUNTER(member) FIELD(struct status_counters, #member, member, INTEGER)
static const struct field counter_list[] = {
	{COUNTER(received)}, {COUNTER(stable)},	  {COUNTER(unstable)},	    {COUNTER(unknown)},
	{COUNTER(skipped)},  {COUNTER(late)},	  {COUNTER(bad_input)},	    {COUNTER(overdue)},
	{COUNTER(early)},    {COUNTER(stale)},	  {COUNTER(logged)},	    {COUNTER(log_waiting)},
	{COUNTER(log_lost)}, {COUNTER(recorded)}, {COUNTER(peers_refused)},
};
static const struct fields counter_fields = {FIELDS(counter_list)};

#define LATENCY(member) FIELD(struct status_latency, #member, member, REAL)
static const struct field latency_list[] = {{LATENCY(p50)}, {LATENCY(p99)}, {LATENCY(max)}};
static const struct fields latency_fields = {FIELDS(latency_list)};

#define GRANT(member) FIELD(struct status_realtime, #member, member, NAME), .names = &grant_names
static const struct field realtime_list[] = {
	{GRANT(priority)}, {GRANT(pinning)}, {GRANT(locked_memory)}};
static const struct fields realtime_fields = {FIELDS(realtime_list)};

#define STATUS(member, kind) FIELD(struct status, #member, member, kind)
#define PAIRS(key, list, count) \
	FIELD(struct status, key, list, PAIRS), FIELD_COUNTED(struct status, list, count), \
		.inner = &pair_fields
static const struct field status_list[] = {
	{STATUS(error, TEXT)},
	{STATUS(release, TEXT)},
	{STATUS(run, TEXT)},
	{STATUS(pid, INTEGER)},
	{STATUS(uptime_s, REAL)},
	{STATUS(healthy, BOOL)},
	{STATUS(faults, FLAGS), .names = &fault_names},
	{PAIRS("fault_details", fault_details.pairs, fault_details.count)},
	{STATUS(last, GROUP), .inner = &last_fields},
	{STATUS(counters, GROUP), .inner = &counter_fields},
	{STATUS(latency_ms, GROUP), .inner = &latency_fields},
	{STATUS(deadline_ms, REAL)},
	{STATUS(realtime, GROUP), .inner = &realtime_fields},
	{STATUS(threads, INTEGER)},
	{STATUS(vector_kernels, TEXT)},
	{STATUS(blas_kernels, TEXT)},
	{PAIRS("settings", settings.pairs, settings.count)},
};
const struct fields status_fields = {FIELDS(status_list)};

bool control_request_encode(enum control_command command, struct wire_buffer *frame)
{
	return fields_encode(&request_fields, &command, WIRE_TOPIC_UNKNOWN, frame);
}

bool control_request_decode(const void *frame, size_t size, enum control_command *command,
			    char why[MARGIN_DETAIL_SIZE])
{
	int found = -1;
	if (!fields_decode(&request_fields, &found, (struct wire_span){frame, size}, WIRE_VERSION,
			   why)) {
		return false;
	}
	*command = found;
	return found >= 0 || text_fail(why, "\"command\" is missing");
}

bool status_encode(const struct status *status, struct wire_buffer *frame)
{
	return fields_encode(&status_fields, status, WIRE_TOPIC_UNKNOWN, frame);
}

bool status_decode(const void *frame, size_t size, struct status *status,
		   char why[MARGIN_DETAIL_SIZE])
{
	*status = (struct status){
		.last = {.time_s = NAN, .margin = NAN, .age_ms = NAN},
		.latency_ms = {NAN, NAN, NAN},
	};
	return fields_decode(&status_fields, status, (struct wire_span){frame, size}, WIRE_VERSION,
			     why);
}
