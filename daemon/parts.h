/* What the daemon is made of, and what it says of itself. For the event loop. */
#ifndef DAEMON_PARTS_H
#define DAEMON_PARTS_H

#include "daemon/network/sockets.h"
#include "daemon/solving/dispatcher.h"

enum { SERVICE_SIGNALS = 3 };

struct control;

struct service {
	struct command_line command_line;
	struct configuration configuration;
	char run[WIRE_RUN_SIZE];
	int64_t started_mono_ns;
	struct status_realtime realtime;
	int priority; /* the setting, if it was granted */
	struct margin_solver_facts solver_facts;
	uint64_t files_stamp; /* of the engine in use */
	struct status_counters counters;
	struct faults faults;
	struct journal *journal;
	struct directory_lock state_lock;

	struct event_base *loop;
	struct event *tick, *ready, *signals[SERVICE_SIGNALS];
	int64_t watchdog_ns, next_ping_mono_ns, next_report_mono_ns, next_check_mono_ns;
	struct sockets sockets;
	struct bell solved;
	struct worker *worker;
	struct dispatcher *dispatcher;
	struct publisher *publisher;
	struct logger *logger;
	struct recorder *recorder;
	struct spare_process spares[SPARES];
	struct limit_search *limit_search;
	struct page *page;
	struct control *control;
};

void service_describe(struct service *service, struct status *status);

/* Journals the faults that have been raised or cleared since the last call, and logs those raised.
 * Says if there were any. */
bool service_announce_faults(struct service *service);

#endif
