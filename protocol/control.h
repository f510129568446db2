/* Requests on the control socket, and the status that answers each of them. */
#ifndef PROTOCOL_CONTROL_H
#define PROTOCOL_CONTROL_H

#include "protocol/names.h"
#include "protocol/wire.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STATUS_PAIRS_MAX = 64, STATUS_NAME_SIZE = 32 };

/* A reload is answered when it has been carried out or refused. */
enum control_command { CONTROL_STATUS, CONTROL_RELOAD };

enum grant { GRANT_NOT_ASKED, GRANT_GRANTED, GRANT_REFUSED };
extern const struct names grant_names;

/* Written as one map of texts. */
struct status_pairs {
	int count;
	struct status_pair {
		char name[STATUS_NAME_SIZE], value[MARGIN_DETAIL_SIZE];
	} pairs[STATUS_PAIRS_MAX];
};

/* Plain data. */
struct status {
	char error[MARGIN_DETAIL_SIZE]; /* why the request failed; empty when it did not */
	char release[STATUS_NAME_SIZE], run[WIRE_RUN_SIZE];
	int pid;
	double uptime_s;
	bool healthy; /* no faults */
	unsigned faults;
	struct status_pairs fault_details; /* each fault's name, and its cause in words */

	/* The last message on the topic `verdict`. */
	struct status_last {
		enum margin_outcome verdict;
		enum margin_reason reason;
		enum alarm_level alarm;
		int64_t sequence, shot;
		double time_s, margin, age_ms;
	} last;

	/* received = stable + unstable + unknown + skipped + those in hand. late and bad_input are
	 * parts of unknown. overdue counts verdicts that were published after their deadline. */
	struct status_counters {
		int64_t received, stable, unstable, unknown, skipped, late, bad_input, overdue;
		int64_t early, stale, logged, log_waiting, log_lost, recorded, peers_refused;
	} counters;

	/* From arrival to publication: p50 and p99 over recent verdicts, max over the run. */
	struct status_latency {
		double p50, p99, max;
	} latency_ms;
	double deadline_ms;

	struct status_realtime {
		enum grant priority, pinning, locked_memory;
	} realtime;
	int threads;
	char vector_kernels[STATUS_NAME_SIZE], blas_kernels[STATUS_NAME_SIZE];
	struct status_pairs settings;
};

bool control_request_encode(enum control_command command, struct wire_buffer *frame);
bool control_request_decode(const void *frame, size_t size, enum control_command *command,
			    char why[MARGIN_DETAIL_SIZE]);
bool status_encode(const struct status *status, struct wire_buffer *frame);
bool status_decode(const void *frame, size_t size, struct status *status,
		   char why[MARGIN_DETAIL_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
