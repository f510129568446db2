/* Finds the beta limit of a recent snapshot, on a thread that runs only on an idle processor and
 * with a solver of its own. Nothing here makes another thread wait. */
#ifndef DAEMON_SOLVING_LIMITER_H
#define DAEMON_SOLVING_LIMITER_H

#include "protocol/settings.h"
#include "solver/limit/limit.h"

struct limiter;

/* The finder for these settings. It starts no threads. */
struct margin_limit_finder *limiter_make_finder(const struct settings *settings,
						char why[MARGIN_DETAIL_SIZE]);

struct limiter *limiter_create(const struct settings *settings, char why[MARGIN_DETAIL_SIZE]);
void limiter_destroy(struct limiter *limiter);

/* From the thread that reloads: takes the finder, and forgets the limit found with the old one. */
void limiter_replace_finder(struct limiter *limiter, struct margin_limit_finder *finder);

/* From the solving thread. Copies the snapshot if a search is due and none is under way. */
void limiter_offer(struct limiter *limiter, const struct margin_snapshot *snapshot, int64_t shot);

/* From the event loop. NaN unless a recent snapshot of this shot gave one. */
double limiter_latest(struct limiter *limiter, int64_t shot);

#endif
