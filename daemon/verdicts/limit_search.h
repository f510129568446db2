/* Finds the beta limit of a recent snapshot, on a thread that runs only on an idle processor and
 * with a solver of its own. Nothing here makes another thread wait. */
#ifndef DAEMON_VERDICTS_LIMIT_SEARCH_H
#define DAEMON_VERDICTS_LIMIT_SEARCH_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"
#include "solver/limit/limit.h"

struct limit_search;

/* The finder for these settings. It starts no threads. */
struct margin_limit_finder *limit_search_make_finder(const struct settings *settings,
						     char why[MARGIN_DETAIL_SIZE]);

struct limit_search *limit_search_create(const struct settings *settings,
					 char why[MARGIN_DETAIL_SIZE]);
void limit_search_destroy(struct limit_search *search);

/* From the thread that reloads: takes the finder, and forgets the limit found with the old one. */
void limit_search_replace_finder(struct limit_search *search, struct margin_limit_finder *finder);

/* From the solving thread. Copies the snapshot and its verdict if a search is due and none is under
 * way. */
void limit_search_offer(struct limit_search *search, const struct margin_snapshot *snapshot,
			const struct margin_verdict *verdict, const struct snapshot_label *label);

/* From the event loop. Gives the message the limit of a recent snapshot of the same plasma, if any.
 */
void limit_search_annotate(struct limit_search *search, struct verdict_message *message);

#endif
