#include "daemon/solving/worker.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "solver/support/team.h"

#include <semaphore.h>
#include <stdlib.h>

static const int64_t PICTURE_PERIOD_NS = SECOND / 4;

/* A seat's last solve, which its solver may go on using until it has been drawn. */
struct sitting {
	struct worker *worker;
	struct task *task;
	struct margin_verdict verdict;
	struct snapshot_label label;
};

struct worker {
	pthread_t thread; /* of the main seat */
	int priority;
	sem_t woken;
	_Atomic(struct task *) next; /* woken with none: stop */
	atomic_bool task_waits;

	/* Either keeps the engine in place. The second is taken by the loop and given back by a
	 * borrowed thread, so it cannot be a mutex. */
	pthread_mutex_t main_lock;
	sem_t second_free;
	struct engine *engine;
	struct sitting sittings[SEATS];

	struct bell *bell;
	int cores;

	pthread_mutex_t shared_lock; /* of these three, and of the engine's checking */
	int solves_in_hand;
	struct spare_process *spares;
	struct limit_search *limit_search;

	struct page *page; /* it is shown the main seat's solves */
	bool undrawn;
	int64_t draw_at_mono_ns;
};

static void on_unstable(const struct margin_verdict *so_far, void *context)
{
	const struct sitting *sitting = context;
	if (!atomic_load(&sitting->task->found_unstable)) {
		sitting->task->so_far = *so_far;
		atomic_store(&sitting->task->found_unstable, true);
		bell_ring(sitting->worker->bell);
	}
}

/* Where the solver leaves them processors of their own, the spare processes run on. */
static bool is_crowded(const struct worker *worker)
{
	return worker->engine->facts.threads + SPARES_FED > worker->cores;
}

static void hold_spares(struct worker *worker)
{
	pthread_mutex_lock(&worker->shared_lock);
	worker->solves_in_hand++;
	for (int i = 0; i < SPARES_FED && is_crowded(worker); i++) {
		spare_process_hold(&worker->spares[i]);
	}
	if (worker->limit_search) {
		limit_search_collect(worker->limit_search, &worker->engine->spare_options);
	}
	pthread_mutex_unlock(&worker->shared_lock);
}

static void release_spares(struct worker *worker, bool next_needs_cores)
{
	pthread_mutex_lock(&worker->shared_lock);
	bool idle = --worker->solves_in_hand == 0 && !next_needs_cores;
	for (int i = 0; i < SPARES_FED && idle; i++) {
		spare_process_release(&worker->spares[i]);
	}
	pthread_mutex_unlock(&worker->shared_lock);
}

static void check(struct sitting *sitting, const struct solved *solved)
{
	struct worker *worker = sitting->worker;
	pthread_mutex_lock(&worker->shared_lock);
	checking_run(worker->engine->checking, solved, &sitting->verdict);
	if (solved->snapshot && worker->limit_search) {
		limit_search_offer(worker->limit_search, &worker->engine->spare_options,
				   solved->snapshot, &sitting->verdict, &sitting->label);
	}
	pthread_mutex_unlock(&worker->shared_lock);
}

/* Returns whether there was an equilibrium to solve. */
static bool solve(struct sitting *sitting)
{
	struct engine *engine = sitting->worker->engine;
	struct task *task = sitting->task;
	struct margin_call call = {.deadline_mono_ns = task->deadline_mono_ns,
				   .cancel = &task->cancel,
				   .on_unstable = on_unstable,
				   .context = sitting};
	task->solved_with = engine->solved_with;
	struct solved solved = {.checker = engine->checkers[task->seat],
				.label = &sitting->label,
				.started_mono_ns = clock_mono_ns(),
				.deadline_mono_ns = task->deadline_mono_ns,
				.next_waits = &task->next_waits};
	hold_spares(sitting->worker);
	solved.snapshot =
		engine_solve(engine, task->seat, &task->snapshot, &call, &sitting->verdict);
	sitting->label = task->snapshot.label;

	task->unchecked = sitting->verdict;
	checking_mark_late(&solved, &task->unchecked);
	atomic_store(&task->solved, true);
	check(sitting, &solved);
	task->verdict = sitting->verdict;
	return solved.snapshot;
}

/* The second seat is free before its task is done, or the next task might find it busy. */
static void hand_back(struct worker *worker, struct task *task)
{
	bool next_needs_cores = is_crowded(worker) && atomic_load(&task->next_waits);
	if (task->seat == SEAT_SECOND) {
		sem_post(&worker->second_free);
	}
	atomic_store(&task->done, true);
	bell_ring(worker->bell);
	release_spares(worker, next_needs_cores);
}

static void work_in_second_seat(void *context)
{
	struct sitting *sitting = context;
	solve(sitting);
	hand_back(sitting->worker, sitting->task);
}

/* The page gets a few pictures a second, each drawn only while no snapshot is waiting. */
static void wait_for_task(struct worker *worker)
{
	struct timespec until = timespec_of(worker->draw_at_mono_ns);
	if (worker->undrawn) {
		if (sem_clockwait(&worker->woken, CLOCK_MONOTONIC, &until) == 0) {
			return;
		}
		pthread_mutex_lock(&worker->main_lock);
		const struct sitting *last = &worker->sittings[SEAT_MAIN];
		page_post_picture(worker->page, worker->engine->solvers[SEAT_MAIN], &last->verdict,
				  &last->label, &worker->task_waits);
		pthread_mutex_unlock(&worker->main_lock);
		worker->draw_at_mono_ns = clock_mono_ns() + PICTURE_PERIOD_NS;
	}
	while (sem_wait(&worker->woken) != 0) {
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct sitting *sitting = &worker->sittings[SEAT_MAIN];
	thread_take_role(ROLE_SOLVER, worker->priority);
	for (;;) {
		wait_for_task(worker);
		atomic_store(&worker->task_waits, false);
		sitting->task = atomic_exchange(&worker->next, NULL);
		if (!sitting->task) {
			return NULL;
		}
		pthread_mutex_lock(&worker->main_lock);
		worker->undrawn = solve(sitting) && worker->page;
		hand_back(worker, sitting->task);
		pthread_mutex_unlock(&worker->main_lock);
	}
}

struct worker *worker_create(struct engine *engine, int priority, struct bell *bell,
			     struct spare_process spares[SPARES], struct limit_search *limit_search,
			     struct page *page)
{
	struct worker *worker = malloc(sizeof *worker);
	if (worker) {
		*worker = (struct worker){.priority = priority,
					  .main_lock = PTHREAD_MUTEX_INITIALIZER,
					  .shared_lock = PTHREAD_MUTEX_INITIALIZER,
					  .engine = engine,
					  .sittings = {{.worker = worker}, {.worker = worker}},
					  .bell = bell,
					  .cores = team_usable_cores(),
					  .spares = spares,
					  .limit_search = limit_search,
					  .page = page};
		if (sem_init(&worker->woken, 0, 0) == 0 &&
		    sem_init(&worker->second_free, 0, 1) == 0 &&
		    thread_start(&worker->thread, "solver", work, worker)) {
			return worker;
		}
	}
	engine_destroy(engine);
	free(worker);
	return NULL;
}

static bool wait_for_second_seat(struct worker *worker, const struct timespec *until_unix)
{
	return sem_timedwait(&worker->second_free, until_unix) == 0;
}

bool worker_destroy(struct worker *worker)
{
	if (!worker) {
		return true;
	}
	atomic_store(&worker->next, NULL);
	sem_post(&worker->woken);
	struct timespec until = timespec_of(clock_unix_ns() + SECOND);
	if (!wait_for_second_seat(worker, &until) || !thread_join_within(worker->thread, SECOND)) {
		return false;
	}
	engine_destroy(worker->engine);
	free(worker);
	return true;
}

static bool start_in_second_seat(struct worker *worker, struct task *task)
{
	if (sem_trywait(&worker->second_free) != 0) {
		return false;
	}
	struct margin_solver *const *solvers = worker->engine->solvers;
	if (!solvers[SEAT_SECOND]) {
		sem_post(&worker->second_free);
		return false;
	}
	worker->sittings[SEAT_SECOND].task = task;
	margin_solver_lend(solvers[SEAT_MAIN], work_in_second_seat, &worker->sittings[SEAT_SECOND]);
	return true;
}

bool worker_start(struct worker *worker, struct task *task)
{
	page_post_solve(worker->page);
	if (task->seat == SEAT_SECOND) {
		return start_in_second_seat(worker, task);
	}
	atomic_store(&worker->task_waits, true);
	atomic_store(&worker->next, task);
	sem_post(&worker->woken);
	return true;
}

bool worker_exchange_engine(struct worker *worker, struct engine **engine, int64_t patience_ns)
{
	struct timespec until = timespec_of(clock_unix_ns() + patience_ns);
	if (!wait_for_second_seat(worker, &until)) {
		return false;
	}
	bool both_free = pthread_mutex_timedlock(&worker->main_lock, &until) == 0;
	if (both_free) {
		struct engine *old = worker->engine;
		worker->engine = *engine;
		*engine = old;
		pthread_mutex_unlock(&worker->main_lock);
	}
	sem_post(&worker->second_free);
	return both_free;
}
