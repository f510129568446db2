#include "daemon/system/loop.h"

#include "daemon/system/times.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct event_base *loop_create(void)
{
	struct event_config *config = event_config_new();
	if (!config) {
		return NULL;
	}
	event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER |
					      EVENT_BASE_FLAG_NO_CACHE_TIME |
					      EVENT_BASE_FLAG_NOLOCK);
	struct event_base *loop = event_base_new_with_config(config);
	event_config_free(config);
	return loop;
}

void timer_set(struct event *timer, int64_t mono_ns)
{
	int64_t wait = mono_ns - clock_mono_ns();
	int64_t microseconds = wait > 0 ? wait / 1000 + 1 : 0;
	evtimer_add(timer, &((struct timeval){microseconds / 1000000, microseconds % 1000000}));
}

static void on_ring(evutil_socket_t descriptor, short what, void *context)
{
	(void)what;
	struct bell *bell = context;
	eventfd_t rings;
	if (eventfd_read(descriptor, &rings) == 0) {
		bell->answer(bell->context);
	}
}

bool bell_create(struct bell *bell, struct event_base *loop, void (*answer)(void *), void *context)
{
	*bell = (struct bell){eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), NULL, answer, context};
	if (bell->descriptor < 0) {
		return false;
	}
	bell->event = event_new(loop, bell->descriptor, EV_READ | EV_PERSIST, on_ring, bell);
	return bell->event && event_add(bell->event, NULL) == 0;
}

void bell_ring(struct bell *bell)
{
	eventfd_write(bell->descriptor, 1);
}

void bell_destroy(struct bell *bell)
{
	if (bell->event) {
		event_free(bell->event);
		close(bell->descriptor);
	}
}

void event_release(struct event *event)
{
	if (event) {
		event_free(event);
	}
}
