#include "daemon/page/page.h"

#include "daemon/page/server.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"
#include "protocol/web/picture_json.h"
#include "solver/support/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct page {
	struct feed feed;
	struct answers answers;
	struct event_base *base;
	struct server *server;
	struct reviewer *reviewer;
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
	thread_take_role(ROLE_SPARE, 0);
	while (event_base_loop(page->base, EVLOOP_ONCE) == 0 && !event_base_got_break(page->base)) {
		cpu_throttle_wait(&page->throttle);
	}
	return NULL;
}

static bool prepare_loop(struct page *page)
{
	page->throttle.credit_ns = SECOND; /* so that a page opens without a pause */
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
	reviewer_stop(page->reviewer);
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

struct page *page_start(int port, const char *state_dir, struct spare_process *drawer,
			char why[MARGIN_DETAIL_SIZE])
{
	struct page *page = calloc(1, sizeof *page);
	if (!page) {
		text_fail(why, "no memory for the page");
		return NULL;
	}
	feed_start(&page->feed);
	page->answers.feed = &page->feed;
	if (!prepare_loop(page) ||
	    !(page->reviewer = reviewer_start(page->base, state_dir, drawer))) {
		text_fail(why, "cannot start the page: %s", strerror(errno));
	} else if ((page->server = server_create(page->base, port, &page->answers, page->reviewer,
						 &page->throttle, why))) {
		/* It has every signal blocked, SIGPIPE from a browser that has gone included. */
		if (thread_start(&page->thread, "margind-page", serve, page)) {
			return page;
		}
		text_fail(why, "cannot start the page's thread");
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

void page_post_solve(struct page *page)
{
	if (page) {
		reviewer_step_aside(page->reviewer, true);
	}
}

void page_post_verdict(struct page *page, const struct verdict_message *message)
{
	if (page) {
		feed_post_verdict(&page->feed, message);
		if (verdict_message_topic(message) == WIRE_TOPIC_VERDICT) {
			reviewer_step_aside(page->reviewer, false);
		}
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
