/* What the event loop needs beyond libevent's own calls. */
#ifndef DAEMON_SYSTEM_LOOP_H
#define DAEMON_SYSTEM_LOOP_H

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

/* With timers as fine as the system has. */
struct event_base *loop_create(void);

/* Sets a timer; a time that has passed means the loop's next turn. */
void timer_set(struct event *timer, int64_t mono_ns);

/* Lets another thread have a function run on the loop. Rings close together may run it once. */
struct bell {
	int descriptor;
	struct event *event;
	void (*answer)(void *context);
	void *context;
};

bool bell_create(struct bell *bell, struct event_base *loop, void (*answer)(void *), void *context);
void bell_ring(struct bell *bell);

/* These accept what was never made, if it is zero. */
void bell_destroy(struct bell *bell);
void event_release(struct event *event);

#endif
