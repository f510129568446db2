/* Reading the daemon's SQLite log, whether or not the daemon is running. */
#ifndef PROTOCOL_STORE_LOG_H
#define PROTOCOL_STORE_LOG_H

#include "protocol/verdict_message.h"

#include <jansson.h>

#define LOG_FILE_NAME "margind.sqlite" /* in the state directory */

/* All zero: every row. */
struct log_query {
	int64_t shot;
	int64_t since_unix_ns, until_unix_ns; /* on received_unix_ns, both ends included */
	unsigned verdicts; /* 1 << outcome for each one wanted; with n, that mode's outcome */
	int n;		   /* rows that have this n; they still come with all their modes */
	int64_t sequence;  /* one message, of the latest run that has it unless run is given */
	const char *run;
	int64_t limit; /* the newest so many */

	unsigned levels, causes; /* 1 << alarm level, and 1 << cause, for each one wanted */
	struct log_shot_time {
		bool given;
		double s;
	} from, to, at; /* on time_s: both ends included; `at` keeps only the nearest row */

	/* Only replayed rows. Otherwise a shot means its live rows, if it has any. */
	bool replayed;
};

#define LOG_NOT_SKIPPED (1U << MARGIN_STABLE | 1U << MARGIN_UNSTABLE | 1U << MARGIN_UNKNOWN)

/* The few columns of a row that a pass over a long shot can afford. */
struct log_brief {
	int64_t row_id, sequence, received_unix_ns;
	double time_s, margin, ip_a;
	enum margin_outcome verdict;
	enum margin_reason reason;
	enum alarm_level alarm;
	enum alarm_cause alarm_cause;
};

struct log_shot {
	int64_t shot; /* 0: the snapshots that named none */
	int64_t first_unix_ns, last_unix_ns;
	int64_t stable, unstable, unknown, skipped;
	double least_margin, least_margin_time_s;
	int64_t first_warning_unix_ns, first_alarm_unix_ns; /* 0: never */
	double first_warning_time_s, first_alarm_time_s;
	bool replayed; /* the shot has only replayed rows; otherwise those are left out of this */
};

/* What happened to the daemon: docs/log.md lists the events. */
struct log_event {
	int64_t unix_ns;
	char run[WIRE_RUN_SIZE], event[16], detail[MARGIN_DETAIL_SIZE];
};

/* New references. */
json_t *log_shot_to_json(const struct log_shot *shot);
json_t *log_event_to_json(const struct log_event *event);

struct log_reader;

/* Read-only. NULL, saying why, when the log is absent, damaged or from a newer release. */
struct log_reader *log_reader_open(const char *state_dir, char why[MARGIN_DETAIL_SIZE]);
void log_reader_close(struct log_reader *reader);

/* Has the function called every few rows of all that is read. It must return 0. */
void log_reader_call_often(struct log_reader *reader, int (*call)(void *context), void *context);

/* Each visits its rows oldest first, until the visitor returns false, and fails only on an error,
 * saying why. A limit keeps the newest so many; 0 keeps all. */
bool log_read_verdicts(struct log_reader *reader, const struct log_query *query,
		       bool (*visit)(const struct verdict_message *row, void *context),
		       void *context, char why[MARGIN_DETAIL_SIZE]);
/* `assumed` is the row's JSON array of what was assumed, or NULL, borrowed for the call. */
bool log_read_briefs(struct log_reader *reader, const struct log_query *query,
		     bool (*visit)(const struct log_brief *row, const char *assumed, void *context),
		     void *context, char why[MARGIN_DETAIL_SIZE]);
bool log_read_shots(struct log_reader *reader, int64_t limit,
		    bool (*visit)(const struct log_shot *row, void *context), void *context,
		    char why[MARGIN_DETAIL_SIZE]);
bool log_read_events(struct log_reader *reader, int64_t limit,
		     bool (*visit)(const struct log_event *row, void *context), void *context,
		     char why[MARGIN_DETAIL_SIZE]);

/* The whole of a brief's row, borrowed until the reader is next used. NULL, saying why, if there is
 * none. */
const struct verdict_message *log_read_row(struct log_reader *reader, int64_t row_id,
					   char why[MARGIN_DETAIL_SIZE]);

#endif
