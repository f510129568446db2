#include "daemon/page/page.h"

#include "daemon/page/server.h"
#include "protocol/codec/text.h"
#include "protocol/web/picture_json.h"
#include "solver/support/clock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct page {
	struct feed feed;
	struct answers answers;
	struct event_base *base;
	struct server *server;
	struct cpu_throttle throttle;
	struct event *wake; /* for the stop, and now and then to keep up with the feed */
	pthread_t thread;
};

static void on_wake(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor;
	struct page *page = context;
	answers_refresh(&page->answers);
	if (what & EV_READ) {
		event_base_loopbreak(page->base);
	}
}

static void *serve(void *context)
{
	struct page *page = context;
	/* Any other thread that wakes takes the core from this one at once. */
	pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
	pthread_setname_np(pthread_self(), "margind-page");
	while (event_base_loop(page->base, EVLOOP_ONCE) == 0 && !event_base_got_break(page->base)) {
		cpu_throttle_wait(&page->throttle);
	}
	return NULL;
}

/* With every signal blocked, which includes SIGPIPE from a browser that has gone. */
static bool start_thread(struct page *page)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&page->thread, NULL, serve, page);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = error;
	return error == 0;
}

static bool prepare_loop(struct page *page)
{
	page->throttle.stop_descriptor = eventfd(0, EFD_CLOEXEC);
	page->base = page->throttle.stop_descriptor >= 0 ? event_base_new() : NULL;
	if (page->base) {
		page->wake = event_new(page->base, page->throttle.stop_descriptor,
				       EV_READ | EV_PERSIST, on_wake, page);
	}
	return page->wake && event_add(page->wake, &(struct timeval){.tv_usec = 250000}) == 0;
}

static void release(struct page *page)
{
	server_destroy(page->server);
	if (page->wake) {
		event_free(page->wake);
	}
	if (page->base) {
		event_base_free(page->base);
	}
	if (page->throttle.stop_descriptor >= 0) {
		close(page->throttle.stop_descriptor);
	}
	answers_release(&page->answers);
	free(page);
}

struct page *page_start(int port, const char *state_dir, char why[MARGIN_DETAIL_SIZE])
{
	struct page *page = calloc(1, sizeof *page);
	if (!page) {
		text_fail(why, "no memory for the page");
		return NULL;
	}
	feed_start(&page->feed);
	page->answers.feed = &page->feed;
	snprintf(page->answers.state_dir, sizeof page->answers.state_dir, "%s", state_dir);
	if (!prepare_loop(page)) {
		text_fail(why, "cannot start the page: %s", strerror(errno));
	} else if ((page->server = server_create(page->base, port, &page->answers, &page->throttle,
						 why))) {
		if (start_thread(page)) {
			return page;
		}
		text_fail(why, "cannot start the page's thread: %s", strerror(errno));
	}
	release(page);
	return NULL;
}

void page_stop(struct page *page)
{
	if (page) {
		eventfd_write(page->throttle.stop_descriptor, 1);
		pthread_join(page->thread, NULL);
		release(page);
	}
}

void page_post_verdict(struct page *page, const struct verdict_message *message)
{
	if (page) {
		feed_post_verdict(&page->feed, message);
	}
}

void page_post_status(struct page *page, const struct status *status)
{
	if (page) {
		feed_post_status(&page->feed, status);
	}
}

void page_post_picture(struct page *page, struct margin_solver *solver,
		       const struct margin_verdict *verdict, const struct snapshot_label *label,
		       const atomic_bool *snapshot_waits)
{
	if (!page) {
		return;
	}
	struct feed *feed = &page->feed;
	struct posted_picture *slot = &feed->pictures[feed->picture.writing];
	if (margin_solver_picture(solver, picture_choose_mode(verdict), snapshot_waits,
				  &slot->picture)) {
		slot->serial = ++feed->pictures_drawn;
		slot->mono_ns = clock_mono_ns();
		slot->label = *label;
		latest_give(&feed->picture);
	}
}
