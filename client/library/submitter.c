#include "client/library/link.h"
#include "client/library/trust.h"
#include "protocol/codec/text.h"

#include <stdlib.h>

struct margin_submitter {
	struct link link;
	int64_t last_id;
	char frame[WIRE_SNAPSHOT_BYTES_MAX]; /* only the pages that are used take up memory */
};

struct margin_submitter *margin_submitter_open(const struct margin_address *address,
					       char why[MARGIN_DETAIL_SIZE])
{
	struct margin_submitter *submitter = malloc(sizeof *submitter);
	if (!submitter) {
		text_fail(why, "out of memory");
		return NULL;
	}
	if (!link_open(&submitter->link, address, WIRE_SUBMIT, why)) {
		free(submitter);
		return NULL;
	}
	submitter->last_id = 0;
	link_arm(&submitter->link, LINK_NEVER);
	return submitter;
}

void margin_submitter_close(struct margin_submitter *submitter)
{
	if (submitter) {
		link_close(&submitter->link);
		free(submitter);
	}
}

int margin_submitter_fd(const struct margin_submitter *submitter)
{
	return submitter->link.fd;
}

static bool encode(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		   struct wire_buffer *frame, char why[MARGIN_DETAIL_SIZE])
{
	struct snapshot_message numbered = *snapshot;
	numbered.label.id = submitter->last_id + 1;
	numbered.sent_unix_ns = instant_now().unix_ns;
	*frame = (struct wire_buffer){submitter->frame, sizeof submitter->frame, 0};
	return snapshot_message_encode(&numbered, frame) ||
	       text_fail(why, "the snapshot does not fit in a message of %d MiB",
			 WIRE_SNAPSHOT_BYTES_MAX >> 20);
}

static int64_t send_frame(struct margin_submitter *submitter, const struct wire_buffer *frame,
			  int64_t until_mono_ns, char why[MARGIN_DETAIL_SIZE])
{
	bool sent = link_send(&submitter->link, frame, until_mono_ns, why);
	link_arm(&submitter->link, LINK_NEVER);
	return sent ? ++submitter->last_id : 0;
}

int64_t margin_submit(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		      int timeout_ms, char why[MARGIN_DETAIL_SIZE])
{
	struct wire_buffer frame;
	return encode(submitter, snapshot, &frame, why)
		       ? send_frame(submitter, &frame, link_until(timeout_ms), why)
		       : 0;
}

static bool receive_answer(struct link *link, int64_t until_mono_ns,
			   struct verdict_message *verdict)
{
	char why[MARGIN_DETAIL_SIZE] = "the daemon did not answer in time";
	bool answered = link_receive(link, until_mono_ns) &&
			verdict_message_decode(link->frame, link->size, verdict, why);
	if (answered) {
		trust_check_age(verdict, instant_now());
	} else {
		trust_unknown(verdict, MARGIN_REASON_LATE, why);
	}
	link_arm(link, LINK_NEVER);
	return answered;
}

bool margin_submitter_answer(struct margin_submitter *submitter, int timeout_ms,
			     struct verdict_message *verdict)
{
	return receive_answer(&submitter->link, link_until(timeout_ms), verdict);
}

bool margin_ask(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		int timeout_ms, struct verdict_message *verdict)
{
	char why[MARGIN_DETAIL_SIZE];
	int64_t until_mono_ns = link_until(timeout_ms);
	struct wire_buffer frame;
	if (!encode(submitter, snapshot, &frame, why)) {
		trust_unknown(verdict, MARGIN_REASON_BAD_INPUT, why);
		return false;
	}
	int64_t id = send_frame(submitter, &frame, until_mono_ns, why);
	if (!id) {
		trust_unknown(verdict, MARGIN_REASON_STALE, why);
		return false;
	}
	while (receive_answer(&submitter->link, until_mono_ns, verdict)) {
		/* A snapshot that was refused before its id could be read is answered with none. */
		if (verdict->label.id == id ||
		    (!verdict->label.id && verdict->result.verdict == MARGIN_UNKNOWN)) {
			return true;
		}
	}
	return false;
}
