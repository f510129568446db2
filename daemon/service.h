/* The daemon's parts, joined up.
 *
 *   network   sockets ─► solving  dispatcher ─► worker ─► engine
 *                                     │
 *                        verdicts  publisher ─► subscribers and the producer
 *                                     │
 *                        storage   logger, recorder    page
 *
 * The event loop owns the sockets and every decision. Whatever can take long or block has a thread.
 */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "daemon/network/sockets.h"
#include "daemon/solving/dispatcher.h"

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

	struct event_base *loop;
	struct event *tick, *signals[3];
	int64_t watchdog_ns, next_ping_mono_ns, next_report_mono_ns;
	struct sockets sockets;
	struct bell solved;
	struct worker *worker;
	struct dispatcher *dispatcher;
	struct publisher *publisher;
	struct logger *logger;
	struct recorder *recorder;
	struct limit_search *limit_search;
	struct page *page;
	struct control *control;
};

/* The service must be zero but for its command line and configuration, and must outlive the
 * process: a thread that hangs keeps pointers into it. Returns the exit status. */
int service_run(struct service *service);

void service_describe(struct service *service, struct status *status);

#endif
