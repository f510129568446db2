/* The threads that solve, one snapshot in each seat, so that the event loop never does. */
#ifndef DAEMON_SOLVING_WORKER_H
#define DAEMON_SOLVING_WORKER_H

#include "daemon/page/page.h"
#include "daemon/solving/engine.h"
#include "daemon/system/loop.h"
#include "daemon/verdicts/limit_search.h"

/* Lent to the worker from worker_start() until `done` is set. Each flag is set once what it stands
 * for has been written, and then, but for `solved`, the bell rings. */
struct task {
	struct snapshot_message snapshot;
	int64_t deadline_mono_ns;
	enum seat seat;
	atomic_bool cancel;
	atomic_bool next_waits; /* another snapshot has come */

	atomic_bool found_unstable, solved, done;
	struct solved_with solved_with;
	struct margin_verdict so_far, unchecked, verdict; /* one for each flag */
};

/* The worker feeds the first two. */
enum spare { SPARE_CHECKS, SPARE_LIMIT, SPARE_DRAWER, SPARES, SPARES_FED = SPARE_DRAWER };

struct worker;

/* Takes the engine, even on failure. The rest are borrowed; limit_search and page may be NULL. */
struct worker *worker_create(struct engine *engine, int priority, struct bell *bell,
			     struct spare_process spares[SPARES], struct limit_search *limit_search,
			     struct page *page);

/* False when it is hung, and must be left to the end of the process. */
bool worker_destroy(struct worker *worker);

/* The main seat must be free. False if the task's is the second, and that is busy or missing. */
bool worker_start(struct worker *worker, struct task *task);

/* From any thread: waits for the solves in hand, and exchanges *engine with the one in use. */
bool worker_exchange_engine(struct worker *worker, struct engine **engine, int64_t patience_ns);

#endif
