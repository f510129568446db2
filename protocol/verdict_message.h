/* What the daemon publishes: verdicts, with all that is needed to act on one alone, and heartbeats.
 */
#ifndef PROTOCOL_VERDICT_MESSAGE_H
#define PROTOCOL_VERDICT_MESSAGE_H

#include "protocol/names.h"
#include "protocol/snapshot_message.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ALARM_DETAIL_SIZE = MARGIN_DETAIL_SIZE + 40 }; /* it may quote the verdict's own */

/* Plain data. An integer that is 0, a NaN and an empty text are written as null. */
struct verdict_message {
	struct margin_verdict result; /* result.verdict may be MARGIN_SKIPPED */
	struct snapshot_label label;

	char run[WIRE_RUN_SIZE]; /* new at each start of the daemon */
	int64_t sequence; /* from 1 over the topics `verdict` and `skipped` together; 0 on `early`
			   */
	int64_t previous; /* sequence of the message before on `verdict`: any other means a gap */
	bool early;

	int64_t received_unix_ns, published_unix_ns, valid_until_unix_ns;
	double valid_for_ms; /* from publication: a bound that no step of a clock can move */
	double latency_ms;   /* from arrival to publication */

	enum alarm_level alarm;
	enum alarm_cause alarm_cause;
	char alarm_detail[ALARM_DETAIL_SIZE];
	double margin; /* the same as result.margin */
	double margin_rate_per_s, time_to_zero_s;
	double tearing_rise_per_s; /* of Delta', on the 2/1 or the 3/2 */

	/* From a snapshot of the same shot, solved this long before. */
	double beta_n_limit, beta_n_limit_error, beta_n_limit_age_ms;
	unsigned faults; /* 1 << enum fault */

	/* The settings that it was solved with, as they would be typed. */
	char wall[MARGIN_DETAIL_SIZE], sawtooth[16];
};

struct heartbeat {
	char run[WIRE_RUN_SIZE];
	int64_t previous; /* sequence of the last message on `verdict` */
	int64_t published_unix_ns;
	double interval_ms; /* until the next */
	unsigned faults;
};

/* Unknown, with everything else absent. */
void verdict_message_clear(struct verdict_message *message);

/* Sets result, and the margin that follows from it. */
void verdict_message_set_result(struct verdict_message *message,
				const struct margin_verdict *result);

enum wire_topic verdict_message_topic(const struct verdict_message *message);

/* Frames include their topic. None of these allocates. */
bool verdict_message_encode(const struct verdict_message *message, struct wire_buffer *frame);
bool verdict_message_decode(const void *frame, size_t size, struct verdict_message *message,
			    char why[MARGIN_DETAIL_SIZE]);
bool heartbeat_encode(const struct heartbeat *heartbeat, struct wire_buffer *frame);
bool heartbeat_decode(const void *frame, size_t size, struct heartbeat *heartbeat,
		      char why[MARGIN_DETAIL_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
