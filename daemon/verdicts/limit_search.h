/* Finds the beta limit of a recent snapshot, in a spare process with a solver of its own. */
#ifndef DAEMON_VERDICTS_LIMIT_SEARCH_H
#define DAEMON_VERDICTS_LIMIT_SEARCH_H

#include "daemon/system/spare_process.h"
#include "protocol/verdict_message.h"

struct limit_search;

/* What the spare process does. */
void limit_search_work(struct spare_job *job);

/* Borrows the process. NULL when memory runs out. */
struct limit_search *limit_search_create(struct spare_process *spare, double period_s);
void limit_search_destroy(struct limit_search *search);

/* From a solving thread, before a solve. Takes a limit that has been found, and forgets one that
 * was found under other options. */
void limit_search_collect(struct limit_search *search, const struct spare_options *options);

/* From a solving thread. Copies the snapshot and its verdict if a search is due and none is under
 * way. */
void limit_search_offer(struct limit_search *search, const struct spare_options *options,
			const struct margin_snapshot *snapshot,
			const struct margin_verdict *verdict, const struct snapshot_label *label);

/* From the event loop. Gives the message the limit of a recent snapshot of the same plasma, if any.
 */
void limit_search_annotate(struct limit_search *search, struct verdict_message *message);

#endif
