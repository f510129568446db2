/* Puts each result in its envelope and sends it to the subscribers, its producer, the log and the
 * status page. Also speaks when there are no results. Runs on the event loop. */
#ifndef DAEMON_VERDICTS_PUBLISHER_H
#define DAEMON_VERDICTS_PUBLISHER_H

#include "daemon/network/channel.h"
#include "daemon/page/page.h"
#include "daemon/storage/logger.h"
#include "daemon/verdicts/arrival.h"
#include "daemon/verdicts/limit_search.h"

/* All borrowed; limit_search and page may be NULL. */
struct publisher_parts {
	struct event_base *loop;
	const struct settings *settings;
	const char *run;
	struct channel *publish, *submit;
	struct logger *logger;
	struct limit_search *limit_search;
	struct page *page;
	struct faults *faults;
	struct status_counters *counters;
};

struct publisher;

struct publisher *publisher_create(struct publisher_parts parts);
void publisher_destroy(struct publisher *publisher);

/* The snapshot's one answer, which may be MARGIN_SKIPPED. Returns the frame that was sent, borrowed
 * until the publisher is next used. */
struct wire_span publisher_answer(struct publisher *publisher, const struct arrival *arrival,
				  const struct margin_verdict *result);

/* The last answer that was not skipped, borrowed likewise. */
const struct verdict_message *publisher_last(const struct publisher *publisher);

/* `unstable`, ahead of the answer. */
void publisher_tell_early(struct publisher *publisher, const struct arrival *arrival,
			  const struct margin_verdict *so_far);

/* Withdraws the last verdict, if one stands. */
void publisher_tell_stale(struct publisher *publisher, const char *detail);
void publisher_beat(struct publisher *publisher);

/* Fills `last` and `latency_ms`. */
void publisher_describe(const struct publisher *publisher, struct status *status);

#endif
