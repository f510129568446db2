/* HTTP on loopback, with a bound on everything that a peer can make it hold. */
#ifndef DAEMON_PAGE_SERVER_H
#define DAEMON_PAGE_SERVER_H

#include "daemon/page/answers.h"
#include "daemon/page/cpu_throttle.h"
#include "daemon/page/reviewer.h"

#include <event2/event.h>

struct server;

/* Borrows its arguments. On failure returns NULL and says why. */
struct server *server_create(struct event_base *base, int port, struct answers *answers,
			     struct reviewer *reviewer, struct cpu_throttle *throttle,
			     char why[MARGIN_DETAIL_SIZE]);
void server_destroy(struct server *server);

#endif
