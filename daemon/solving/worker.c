#include "daemon/solving/worker.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "solver/support/team.h"

#include <semaphore.h>
#include <stdlib.h>

static const int64_t PICTURE_PERIOD_NS = SECOND / 4;

struct worker {
	pthread_t thread;
	int priority;
	sem_t woken;
	_Atomic(struct task *) next; /* woken with none: stop */
	atomic_bool task_waits;
	struct task *task;
	pthread_mutex_t engine_lock;
	struct engine *engine;
	struct bell *bell;
	int cores;
	struct spare_process *spares;
	struct limit_search *limit_search;
	struct page *page;

	/* The last solve, which the solver may go on using until it has been drawn. */
	struct margin_verdict verdict;
	struct snapshot_label label;
	bool undrawn;
	int64_t draw_at_mono_ns;
};

static void on_unstable(const struct margin_verdict *so_far, void *context)
{
	struct worker *worker = context;
	if (!atomic_load(&worker->task->found_unstable)) {
		worker->task->so_far = *so_far;
		atomic_store(&worker->task->found_unstable, true);
		bell_ring(worker->bell);
	}
}

static void solve(struct worker *worker, struct task *task)
{
	struct margin_call call = {.deadline_mono_ns = task->deadline_mono_ns,
				   .cancel = &task->cancel,
				   .on_unstable = on_unstable,
				   .context = worker};
	task->solved_with = worker->engine->solved_with;
	struct solved solved = {.label = &worker->label,
				.started_mono_ns = clock_mono_ns(),
				.deadline_mono_ns = task->deadline_mono_ns,
				.next_waits = &task->next_waits};
	const struct spare_options *spare_options = &worker->engine->spare_options;
	if (worker->limit_search) {
		limit_search_collect(worker->limit_search, spare_options);
	}
	solved.snapshot = engine_solve(worker->engine, &task->snapshot, &call, &worker->verdict);
	worker->label = task->snapshot.label;
	worker->undrawn = solved.snapshot && worker->page;

	task->unchecked = worker->verdict;
	checking_mark_late(worker->engine->checking, &solved, &task->unchecked);
	atomic_store(&task->solved, true);
	checking_run(worker->engine->checking, &solved, &worker->verdict);
	if (solved.snapshot && worker->limit_search) {
		limit_search_offer(worker->limit_search, spare_options, solved.snapshot,
				   &worker->verdict, &worker->label);
	}
	task->verdict = worker->verdict;
}

/* Where the solver leaves them processors of their own, the spare processes run on. */
static void solve_undisturbed(struct worker *worker, struct task *task)
{
	bool crowded = worker->engine->facts.threads + SPARES_FED > worker->cores;
	for (int i = 0; i < SPARES_FED && crowded; i++) {
		spare_process_hold(&worker->spares[i]);
	}
	solve(worker, task);
	bool next_waits = atomic_load(&task->next_waits);
	atomic_store(&task->done, true);
	bell_ring(worker->bell);
	for (int i = 0; i < SPARES_FED && !(crowded && next_waits); i++) {
		spare_process_release(&worker->spares[i]);
	}
}

/* The page gets a few pictures a second, each drawn only while no snapshot is waiting. */
static void wait_for_task(struct worker *worker)
{
	struct timespec until = timespec_of(worker->draw_at_mono_ns);
	if (worker->undrawn) {
		if (sem_clockwait(&worker->woken, CLOCK_MONOTONIC, &until) == 0) {
			return;
		}
		pthread_mutex_lock(&worker->engine_lock);
		page_post_picture(worker->page, worker->engine->solver, &worker->verdict,
				  &worker->label, &worker->task_waits);
		pthread_mutex_unlock(&worker->engine_lock);
		worker->draw_at_mono_ns = clock_mono_ns() + PICTURE_PERIOD_NS;
	}
	while (sem_wait(&worker->woken) != 0) {
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	thread_take_role(ROLE_SOLVER, worker->priority);
	for (;;) {
		wait_for_task(worker);
		atomic_store(&worker->task_waits, false);
		worker->task = atomic_exchange(&worker->next, NULL);
		if (!worker->task) {
			return NULL;
		}
		pthread_mutex_lock(&worker->engine_lock);
		solve_undisturbed(worker, worker->task);
		pthread_mutex_unlock(&worker->engine_lock);
	}
}

struct worker *worker_create(struct engine *engine, int priority, struct bell *bell,
			     struct spare_process spares[SPARES], struct limit_search *limit_search,
			     struct page *page)
{
	struct worker *worker = malloc(sizeof *worker);
	if (worker) {
		*worker = (struct worker){.priority = priority,
					  .engine_lock = PTHREAD_MUTEX_INITIALIZER,
					  .engine = engine,
					  .bell = bell,
					  .cores = team_usable_cores(),
					  .spares = spares,
					  .limit_search = limit_search,
					  .page = page};
		if (sem_init(&worker->woken, 0, 0) == 0 &&
		    thread_start(&worker->thread, "solver", work, worker)) {
			return worker;
		}
	}
	engine_destroy(engine);
	free(worker);
	return NULL;
}

bool worker_destroy(struct worker *worker)
{
	if (!worker) {
		return true;
	}
	atomic_store(&worker->next, NULL);
	sem_post(&worker->woken);
	if (!thread_join_within(worker->thread, SECOND)) {
		return false;
	}
	engine_destroy(worker->engine);
	free(worker);
	return true;
}

void worker_start(struct worker *worker, struct task *task)
{
	page_post_solve(worker->page);
	atomic_store(&worker->task_waits, true);
	atomic_store(&worker->next, task);
	sem_post(&worker->woken);
}

bool worker_exchange_engine(struct worker *worker, struct engine **engine, int64_t patience_ns)
{
	struct timespec until = timespec_of(clock_unix_ns() + patience_ns);
	if (pthread_mutex_timedlock(&worker->engine_lock, &until) != 0) {
		return false;
	}
	struct engine *old = worker->engine;
	worker->engine = *engine;
	*engine = old;
	pthread_mutex_unlock(&worker->engine_lock);
	return true;
}
