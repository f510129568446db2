/* libmargin-client: send snapshots to margind and follow its verdicts.
 *
 * Every call that takes a verdict fills it, and what it holds is `unknown` unless a daemon vouches
 * for it at that moment, so a caller that ignores every return value is still safe. One thread uses
 * an object at a time. A timeout of 0 never blocks, and a negative one waits for ever. A signal
 * does not end a wait. */
#ifndef CLIENT_LIBRARY_MARGIN_CLIENT_H
#define CLIENT_LIBRARY_MARGIN_CLIENT_H

#include "protocol/control.h"
#include "protocol/verdict_message.h"
#include "solver/magnetics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where the daemon is. All NULL, or a NULL address: this user's daemon, or else the system's. */
struct margin_address {
	const char *runtime_dir;
	const char *endpoint;			       /* instead, such as "tcp://10.0.0.5:5601" */
	const char *server_key_file, *secret_key_file; /* both, for CURVE */
};

struct margin_subscriber;

/* The daemon need not be running yet. On failure returns NULL and says why. */
struct margin_subscriber *margin_subscriber_open(const struct margin_address *address,
						 char why[MARGIN_DETAIL_SIZE]);
void margin_subscriber_close(struct margin_subscriber *subscriber);

/* Readable, level-triggered, whenever there may be news, which includes a verdict's expiry. */
int margin_subscriber_fd(const struct margin_subscriber *subscriber);

/* Gives each verdict in turn, or without news the one still in force; true for news. Silence,
 * expiry, a gap and a restart are news too: `unknown`, reason `stale`, sequence 0. */
bool margin_subscriber_next(struct margin_subscriber *subscriber, int timeout_ms,
			    struct verdict_message *verdict);

/* For a loop with its own pace: passes over what has queued up, and never blocks. A gap or a
 * restart is not passed over. */
bool margin_subscriber_latest(struct margin_subscriber *subscriber,
			      struct verdict_message *verdict);

struct margin_submitter;

/* The daemon need not be running yet. On failure returns NULL and says why. */
struct margin_submitter *margin_submitter_open(const struct margin_address *address,
					       char why[MARGIN_DETAIL_SIZE]);
void margin_submitter_close(struct margin_submitter *submitter);

/* Readable, level-triggered, whenever an answer may be waiting. */
int margin_submitter_fd(const struct margin_submitter *submitter);

/* Sends a snapshot under the next id, from 1, and returns that id. Returns 0 and says why when no
 * daemon takes it in time: nothing is kept to be sent later, when it would be out of date. */
int64_t margin_submit(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		      int timeout_ms, char why[MARGIN_DETAIL_SIZE]);

/* Makes a snapshot of measurements, which borrows the buffer. False when that is too small; the
 * daemon would refuse the snapshot. */
bool margin_pack_magnetics(const struct margin_magnetics *magnetics, struct wire_buffer *buffer,
			   struct snapshot_message *snapshot);

/* The next answer, `skipped` ones too; label.id says to what. False when none came in time. */
bool margin_submitter_answer(struct margin_submitter *submitter, int timeout_ms,
			     struct verdict_message *verdict);

/* Sends a snapshot and waits for its own answer. False when none came in time. */
bool margin_ask(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		int timeout_ms, struct verdict_message *verdict);

/* One request on a connection of its own. False, saying why, when there is no reply. */
bool margin_control(const struct margin_address *address, enum control_command command,
		    int timeout_ms, struct status *status, char why[MARGIN_DETAIL_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
