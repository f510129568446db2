#include "daemon/control.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <stdlib.h>
#include <string.h>

enum { ASKERS_MAX = 16 };

/* Those who wait for one reload. */
struct askers {
	bool any;
	int count;
	struct peer peers[ASKERS_MAX];
};

struct control {
	struct service *service;
	struct channel *channel;
	struct bell reloaded;
	struct askers served, queued; /* a request made during a reload needs another */

	/* The reloading thread's, until it has been joined. */
	pthread_t thread;
	struct configuration next;
	struct margin_solver_facts facts;
	uint64_t files_stamp;
	char warning[MARGIN_DETAIL_SIZE];
	char why[MARGIN_DETAIL_SIZE]; /* empty: it worked */
};

static void answer(struct control *control, const struct peer *peer, const char *error)
{
	char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer frame = {.bytes = bytes, .capacity = sizeof bytes};
	struct status status;
	service_describe(control->service, &status);
	snprintf(status.error, sizeof status.error, "%s", error);
	if (status_encode(&status, &frame)) {
		channel_answer(control->channel, peer, (struct wire_span){bytes, frame.size});
	}
}

static bool replace_engine(struct control *control, const struct settings *next,
			   char why[MARGIN_DETAIL_SIZE])
{
	struct service *service = control->service;
	struct engine *engine = engine_create(next, service->priority, ROLE_HELPER,
					      &service->spares[SPARE_CHECKS], why);
	bool replaced = false;
	if (engine) {
		control->facts = engine->facts;
		memcpy(control->warning, engine->warning, sizeof control->warning);
		int64_t patience =
			ns_of_ms(service->configuration.settings.deadline_ms) + 2 * SECOND;
		replaced = worker_exchange_engine(service->worker, &engine, patience) ||
			   text_fail(why, "the solver is hung");
	}
	engine_destroy(engine);
	return replaced;
}

static bool prepare(struct control *control, char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *now = &control->service->configuration.settings;
	const struct settings *next = &control->next.settings;
	if (!configuration_load(&control->next, control->service->command_line, why)) {
		return false;
	}
	const char *fixed = settings_needing_restart(now, next);
	if (fixed) {
		return text_fail(why, "%s: %s: a change needs a restart", next->config, fixed);
	}
	control->next.own_key = control->service->configuration.own_key;
	control->files_stamp = engine_files_stamp(next);
	if (!settings_solver_differs(now, next) && strcmp(now->machine, next->machine) == 0 &&
	    control->files_stamp == control->service->files_stamp) {
		return true;
	}
	/* The other ranks can work for only one solver at a time. */
	if (next->solver.backend == MARGIN_BACKEND_MPI) {
		return text_fail(why,
				 "%s: with backend = mpi, a change to the solver's settings or "
				 "files needs a restart",
				 next->config);
	}
	return replace_engine(control, next, why);
}

static void *reload(void *argument)
{
	struct control *control = argument;
	thread_take_role(ROLE_HELPER, 0);
	if (prepare(control, control->why)) {
		control->why[0] = '\0';
	}
	bell_ring(&control->reloaded);
	return NULL;
}

static void conclude(struct control *control)
{
	struct service *service = control->service;
	if (*control->why) {
		faults_raise(&service->faults, FAULT_RELOAD_FAILED, "%s", control->why);
		service_announce_faults(service);
		journal_say(service->journal, LOG_WARNING, "the old configuration stays: %s",
			    control->why);
	} else {
		sockets_revoke_keys(&service->sockets, &control->next);
		service->configuration = control->next;
		service->solver_facts = control->facts;
		service->files_stamp = control->files_stamp;
		if (*control->warning) {
			journal_say(service->journal, LOG_WARNING, "%s", control->warning);
		}
		logger_set_retention(service->logger,
				     service->configuration.settings.retention_days);
		logger_add_event(service->logger, "reload", service->configuration.settings.config);
		faults_clear(&service->faults, FAULT_RELOAD_FAILED);
		faults_clear(&service->faults, FAULT_LOG_ROWS_LOST);
		publisher_beat(service->publisher);
		journal_say(service->journal, LOG_INFO, "reloaded");
	}
	journal_notify(service->journal, "READY=1");
	for (int i = 0; i < control->served.count; i++) {
		answer(control, &control->served.peers[i], control->why);
	}
	control->served.any = false;
}

static void begin(struct control *control)
{
	control->served = control->queued;
	control->queued = (struct askers){0};
	control->facts = control->service->solver_facts;
	control->warning[0] = '\0';
	journal_notify(control->service->journal, "RELOADING=1");
	if (!thread_start(&control->thread, "reload", reload, control)) {
		text_fail(control->why, "cannot start a thread");
		conclude(control);
	}
}

static void on_reloaded(void *context)
{
	struct control *control = context;
	pthread_join(control->thread, NULL);
	conclude(control);
	if (control->queued.any) {
		begin(control);
	}
}

void control_reload(struct control *control, const struct peer *peer)
{
	struct askers *queued = &control->queued;
	if (peer && queued->count == ASKERS_MAX) {
		answer(control, peer, "too many reloads are waiting");
		return;
	}
	if (peer) {
		queued->peers[queued->count++] = *peer;
	}
	queued->any = true;
	if (!control->served.any) {
		begin(control);
	}
}

static bool read_request(void *context)
{
	struct control *control = context;
	struct peer peer;
	zmq_msg_t frame;
	zmq_msg_init(&frame);
	bool received = channel_receive_from(control->channel, &peer, &frame);
	if (received) {
		char why[MARGIN_DETAIL_SIZE];
		enum control_command command;
		if (!control_request_decode(zmq_msg_data(&frame), zmq_msg_size(&frame), &command,
					    why)) {
			answer(control, &peer, why);
		} else if (command == CONTROL_RELOAD) {
			control_reload(control, &peer);
		} else {
			answer(control, &peer, "");
		}
	}
	zmq_msg_close(&frame);
	return received;
}

struct control *control_create(struct service *service)
{
	struct control *control = calloc(1, sizeof *control);
	if (!control || !bell_create(&control->reloaded, service->loop, on_reloaded, control)) {
		free(control);
		return NULL;
	}
	control->service = service;
	control->channel = &service->sockets.channels[WIRE_CONTROL];
	return control;
}

void control_listen(struct control *control)
{
	channel_listen(control->channel,
		       (struct channel_reader){.read_one = read_request, .context = control});
}

bool control_destroy(struct control *control)
{
	if (!control) {
		return true;
	}
	if (control->served.any && !thread_join_within(control->thread, 5 * SECOND)) {
		return false;
	}
	bell_destroy(&control->reloaded);
	free(control);
	return true;
}
