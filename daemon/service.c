#include "daemon/service.h"

#include "daemon/control.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static const int64_t TICK_NS = 125 * MILLISECOND, REPORT_NS = 240 * MILLISECOND,
		     CHECK_NS = 490 * MILLISECOND;

/* Nobody can reach a daemon whose sockets' files have been removed. */
static void check_sockets(struct service *service)
{
	char why[MARGIN_DETAIL_SIZE];
	if (sockets_are_in_place(&service->sockets)) {
		return;
	}
	if (!sockets_restore(&service->sockets, why)) {
		faults_raise(&service->faults, FAULT_UNREACHABLE,
			     "the sockets have been removed, and cannot be made again: %s", why);
		return;
	}
	static const char restored[] = "the sockets had been removed, and have been made again";
	faults_clear(&service->faults, FAULT_UNREACHABLE);
	journal_say(service->journal, LOG_WARNING, "%s", restored);
	logger_add_event(service->logger, "sockets", restored);
}

static void check_spares(struct service *service)
{
	static const char *const jobs[SPARES] = {"slow checks", "beta limit", "page's drawings"};
	for (int i = 0; i < SPARES; i++) {
		if (spare_process_is_lost(&service->spares[i])) {
			faults_raise(&service->faults, FAULT_SPARE_LOST,
				     "the process for the %s has ended; verdicts go on without it",
				     jobs[i]);
		}
	}
}

/* Going without has systemd restart the daemon, which mends both of these faults. */
static void feed_watchdog(struct service *service, int64_t now)
{
	bool broken = faults_has(&service->faults, FAULT_SOLVER_HUNG) ||
		      faults_has(&service->faults, FAULT_UNREACHABLE);
	if (now >= service->next_ping_mono_ns && !broken) {
		journal_notify(service->journal, "WATCHDOG=1");
		service->next_ping_mono_ns = now + service->watchdog_ns / 4;
	}
}

static void on_tick(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor, (void)what;
	struct service *service = context;
	int64_t now = clock_mono_ns(), period = TICK_NS;
	logger_watch(service->logger, &service->counters);
	if (now >= service->next_check_mono_ns) {
		check_sockets(service);
		check_spares(service);
		service->next_check_mono_ns = now + CHECK_NS;
	}
	if (service_announce_faults(service)) {
		publisher_beat(service->publisher);
	}
	if (service->watchdog_ns) {
		period = lesser_ns(period, service->watchdog_ns / 4);
		feed_watchdog(service, now);
	}
	if (service->page && now >= service->next_report_mono_ns) {
		struct status status;
		service_describe(service, &status);
		page_post_status(service->page, &status);
		service->next_report_mono_ns = now + REPORT_NS;
	}
	timer_set(service->tick, now + period);
}

/* Only once the log can be read, and what was queued for an earlier run has come in, so that a
 * producer which waits for this is not taken for part of that. Snapshots are answered meanwhile. */
static void on_ready(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor, (void)what;
	struct service *service = context;
	int64_t backlog_until = dispatcher_backlog_until_mono_ns(service->dispatcher);
	if (clock_mono_ns() <= backlog_until || logger_is_opening(service->logger)) {
		timer_set(service->ready, greater_ns(backlog_until, clock_mono_ns() + MILLISECOND));
		return;
	}
	const struct settings *settings = &service->configuration.settings;
	const struct margin_solver_facts *facts = &service->solver_facts;
	journal_say(service->journal, LOG_INFO,
		    "ready: sockets in %s, log in %s, deadline %g ms, %d threads, %s and BLAS %s "
		    "kernels",
		    settings->runtime_dir, settings->state_dir, settings->deadline_ms,
		    facts->threads, facts->vector_kernels, facts->blas_kernels);
	journal_notify(service->journal, "READY=1");
	control_listen(service->control);
	timer_set(service->tick, 0);
}

static void on_hang_up(void *context)
{
	static const char detail[] = "a producer's TCP connection has ended: it left, was refused, "
				     "or was cut off for a frame of more than 20 MiB";
	struct service *service = context;
	journal_say(service->journal, LOG_WARNING, "%s", detail);
	logger_add_event(service->logger, "sockets", detail);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
	(void)what;
	struct service *service = context;
	if (number == SIGHUP) {
		control_reload(service->control, NULL);
		return;
	}
	journal_notify(service->journal, "STOPPING=1");
	dispatcher_stop(service->dispatcher);
}

static void on_solved(void *context)
{
	struct service *service = context;
	dispatcher_collect(service->dispatcher);
}

static bool start_loop(struct service *service)
{
	static const int numbers[SERVICE_SIGNALS] = {SIGTERM, SIGINT, SIGHUP};
	uint64_t random, watchdog_us = 0;
	if (getrandom(&random, sizeof random, 0) != sizeof random ||
	    !(service->loop = loop_create())) {
		return false;
	}
	snprintf(service->run, sizeof service->run, "%016" PRIx64, random);
	if (sd_watchdog_enabled(0, &watchdog_us) > 0) {
		service->watchdog_ns = (int64_t)watchdog_us * 1000;
	}
	for (int i = 0; i < SERVICE_SIGNALS; i++) {
		service->signals[i] = evsignal_new(service->loop, numbers[i], on_signal, service);
		if (!service->signals[i] || evsignal_add(service->signals[i], NULL) != 0) {
			return false;
		}
	}
	service->tick = evtimer_new(service->loop, on_tick, service);
	service->ready = evtimer_new(service->loop, on_ready, service);
	return service->tick && service->ready &&
	       bell_create(&service->solved, service->loop, on_solved, service);
}

static bool out_of_resources(char why[MARGIN_DETAIL_SIZE])
{
	return text_fail(why, "cannot start: out of memory, threads or descriptors");
}

/* Threads inherit their maker's role, so this one takes the solver's and then the loop's own, which
 * ZeroMQ's threads inherit in turn. A solver that the loop could not interrupt is not allowed. */
static bool start_solving(struct service *service, char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *settings = &service->configuration.settings;
	service->realtime.pinning = threads_pin(settings->cpus);
	service->realtime.priority = thread_take_role(ROLE_LOOP, settings->priority);
	service->priority = service->realtime.priority == GRANT_GRANTED ? settings->priority : 0;
	if (settings->limit_every_s > 0 &&
	    !(service->limit_search = limit_search_create(&service->spares[SPARE_LIMIT],
							  settings->limit_every_s))) {
		return out_of_resources(why);
	}
	if (settings->http_port &&
	    !(service->page = page_start(settings->http_port, settings->state_dir,
					 &service->spares[SPARE_DRAWER], why))) {
		return false;
	}
	service->files_stamp = engine_files_stamp(settings);
	struct engine *engine = engine_create(settings, service->priority, ROLE_SOLVER,
					      &service->spares[SPARE_CHECKS], why);
	thread_take_role(ROLE_LOOP, service->priority);
	if (!engine) {
		return false;
	}
	if (*engine->warning) {
		journal_say(service->journal, LOG_WARNING, "%s", engine->warning);
	}
	service->solver_facts = engine->facts;
	service->worker = worker_create(engine, service->priority, &service->solved,
					service->spares, service->limit_search, service->page);
	return service->worker || out_of_resources(why);
}

/* A new log, or a clock that has gone back, says nothing of how long ago the earlier run was. */
static int64_t time_absent_ns(const struct service *service)
{
	int64_t earlier_unix_ns = logger_earlier_run_unix_ns(service->logger);
	int64_t absent_ns = clock_unix_ns() - earlier_unix_ns;
	bool has_run_before = service->sockets.lock.used_before || service->state_lock.used_before;
	if (!earlier_unix_ns && !has_run_before) {
		return 0;
	}
	return absent_ns > 0 ? lesser_ns(absent_ns, DAY) : DAY;
}

static bool start_serving(struct service *service)
{
	const struct settings *settings = &service->configuration.settings;
	struct channel *channels = service->sockets.channels;
	service->logger = logger_create(settings, service->run, &service->faults);
	if (!service->logger) {
		return false;
	}
	service->recorder = recorder_create(settings, &service->faults);
	service->publisher = publisher_create((struct publisher_parts){
		.loop = service->loop,
		.settings = settings,
		.run = service->run,
		.publish = &channels[WIRE_PUBLISH],
		.submit = &channels[WIRE_SUBMIT],
		.logger = service->logger,
		.limit_search = service->limit_search,
		.page = service->page,
		.faults = &service->faults,
		.counters = &service->counters,
	});
	service->dispatcher = dispatcher_create((struct dispatcher_parts){
		.loop = service->loop,
		.settings = settings,
		.submit = &channels[WIRE_SUBMIT],
		.worker = service->worker,
		.publisher = service->publisher,
		.recorder = service->recorder,
		.absent_ns = time_absent_ns(service),
		.faults = &service->faults,
		.counters = &service->counters,
	});
	service->control = control_create(service);
	return service->recorder && service->publisher && service->dispatcher && service->control;
}

static void report_refusals(struct service *service)
{
	const struct status_realtime *got = &service->realtime;
	if (got->priority == GRANT_REFUSED || got->pinning == GRANT_REFUSED ||
	    got->locked_memory == GRANT_REFUSED) {
		faults_raise(&service->faults, FAULT_REALTIME_REFUSED, "the system refused%s%s%s",
			     got->priority == GRANT_REFUSED ? " priority (see ulimit -r)" : "",
			     got->pinning == GRANT_REFUSED ? " cpus (some are not available)" : "",
			     got->locked_memory == GRANT_REFUSED ? " lock-memory (see ulimit -l)"
								 : "");
	}
}

static bool start(struct service *service, char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *settings = &service->configuration.settings;
	struct sockets *sockets = &service->sockets;
	if (!directory_lock_take(&sockets->lock, settings->runtime_dir, "runtime", why) ||
	    !directory_lock_take(&service->state_lock, settings->state_dir, "state", why) ||
	    !(start_loop(service) || out_of_resources(why)) || !start_solving(service, why) ||
	    !sockets_open(sockets, service->loop, &service->configuration, service->journal, why) ||
	    !(sockets_watch_producers(sockets, service->loop, on_hang_up, service) ||
	      out_of_resources(why)) ||
	    !(start_serving(service) || out_of_resources(why))) {
		return false;
	}
	service->realtime.locked_memory = memory_lock(settings->lock_memory);
	report_refusals(service);
	timer_set(service->ready, 0);
	return true;
}

/* False if rows were lost or a thread had to be left behind. */
static bool stop(struct service *service)
{
	if (service->publisher) {
		publisher_tell_stale(service->publisher, "the daemon has stopped");
	}
	if (service->logger) {
		logger_add_event(service->logger, "stop", "");
	}
	sockets_close(&service->sockets);
	int64_t lost = logger_destroy(service->logger);
	service->logger = NULL;
	recorder_destroy(service->recorder);
	service_announce_faults(service);
	if (lost) {
		journal_say(service->journal, LOG_ERR, "%" PRId64 " rows never reached the log",
			    lost);
	}
	if (!control_destroy(service->control) || !worker_destroy(service->worker)) {
		journal_say(service->journal, LOG_ERR, "leaving a hung thread behind");
		return false;
	}
	dispatcher_destroy(service->dispatcher);
	publisher_destroy(service->publisher);
	limit_search_destroy(service->limit_search);
	page_stop(service->page);
	bell_destroy(&service->solved);
	event_release(service->tick);
	event_release(service->ready);
	for (int i = 0; i < SERVICE_SIGNALS; i++) {
		event_release(service->signals[i]);
	}
	if (service->loop) {
		event_base_free(service->loop);
	}
	return !lost;
}

int service_run(struct service *service)
{
	char why[MARGIN_DETAIL_SIZE];
	service->started_mono_ns = clock_mono_ns();
	faults_init(&service->faults);
	if (!(service->journal = journal_create())) {
		perror("margind: cannot start");
		return EXIT_FAILURE;
	}
	bool started = start(service, why);
	if (started) {
		event_base_dispatch(service->loop);
	} else {
		journal_say(service->journal, LOG_ERR, "%s", why);
	}
	bool clean = stop(service);
	if (started) {
		journal_say(service->journal, LOG_INFO, "stopped after %" PRId64 " snapshots",
			    service->counters.received);
	}
	journal_destroy(service->journal);
	return started && clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
