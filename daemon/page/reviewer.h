/* The idle thread that does the review's work, so that the live banner never waits behind it. These
 * calls are for the page's thread, on which the answers also come. */
#ifndef DAEMON_PAGE_REVIEWER_H
#define DAEMON_PAGE_REVIEWER_H

#include "daemon/page/review.h"

#include <event2/event.h>

struct reviewer;

/* Gets the JSON text, borrowed for the call, or NULL if there is to be no answer. */
typedef void reviewer_reply(void *asker, const char *text);

/* NULL, with errno set, on failure. */
struct reviewer *reviewer_start(struct event_base *base, const char *state_dir,
				struct spare_process *drawer);

/* Questions are answered in turn, each exactly once. One that finds too many waiting gets NULL. */
void reviewer_ask(struct reviewer *reviewer, const struct review_question *question,
		  reviewer_reply *reply, void *asker);

/* From any thread, when a solve begins and when its verdict is out. It takes no lock. */
void reviewer_step_aside(struct reviewer *reviewer, bool solving);

/* Once the page's thread has ended. Those who still wait get NULL. */
void reviewer_stop(struct reviewer *reviewer);

#endif
