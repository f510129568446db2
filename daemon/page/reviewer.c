#include "daemon/page/reviewer.h"

#include "daemon/page/cpu_throttle.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/json.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { WAITING_MAX = 16 };

/* Three seconds of work at once: enough to look through a long shot without a pause. */
static const int64_t CREDIT_NS = 30 * SECOND;

struct job {
	struct review_question question;
	reviewer_reply *reply;
	void *asker;
	char *answer;
};

struct reviewer {
	pthread_t thread;
	bool started;
	atomic_bool stopping;
	int asked_bell, answered_bell;
	struct event *on_answered;
	struct cpu_throttle throttle;
	struct review review;

	/* Counts since the start. A job is the reviewer's between the first two. */
	_Atomic int64_t asked, answered;
	int64_t replied;
	struct job jobs[WAITING_MAX];
};

static void wait_for_question(struct reviewer *reviewer)
{
	struct pollfd bell = {.fd = reviewer->asked_bell, .events = POLLIN};
	poll(&bell, 1, -1);
	eventfd_read(reviewer->asked_bell, &(eventfd_t){0});
}

static void *run(void *context)
{
	struct reviewer *reviewer = context;
	thread_take_role(ROLE_SPARE, 0);
	while (!reviewer->stopping && cpu_throttle_wait(&reviewer->throttle)) {
		if (reviewer->answered == reviewer->asked) {
			wait_for_question(reviewer);
			continue;
		}
		struct job *job = &reviewer->jobs[reviewer->answered % WAITING_MAX];
		json_t *answer = review_answer(&reviewer->review, &job->question);
		job->answer = json_dumps(answer, JSON_LINE_FLAGS | JSON_COMPACT);
		json_decref(answer);
		reviewer->answered++;
		eventfd_write(reviewer->answered_bell, 1);
	}
	return NULL;
}

static void reply_up_to(struct reviewer *reviewer, int64_t end)
{
	for (; reviewer->replied < end; reviewer->replied++) {
		struct job *job = &reviewer->jobs[reviewer->replied % WAITING_MAX];
		job->reply(job->asker, job->answer);
		free(job->answer);
	}
}

static void on_answered(evutil_socket_t bell, short what, void *context)
{
	(void)what;
	struct reviewer *reviewer = context;
	eventfd_read(bell, &(eventfd_t){0});
	reply_up_to(reviewer, reviewer->answered);
}

struct reviewer *reviewer_start(struct event_base *base, const char *state_dir,
				struct spare_process *drawer)
{
	struct reviewer *reviewer = calloc(1, sizeof *reviewer);
	if (!reviewer) {
		return NULL;
	}
	snprintf(reviewer->review.state_dir, sizeof reviewer->review.state_dir, "%s", state_dir);
	reviewer->review.cancel = &reviewer->stopping;
	reviewer->review.drawer = drawer;
	reviewer->asked_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	reviewer->answered_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	reviewer->throttle = (struct cpu_throttle){.stop_descriptor = eventfd(0, EFD_CLOEXEC),
						   .credit_ns = CREDIT_NS};
	reviewer->on_answered = event_new(base, reviewer->answered_bell, EV_READ | EV_PERSIST,
					  on_answered, reviewer);
	reviewer->started = reviewer->asked_bell >= 0 && reviewer->answered_bell >= 0 &&
			    reviewer->throttle.stop_descriptor >= 0 && reviewer->on_answered &&
			    event_add(reviewer->on_answered, NULL) == 0 &&
			    thread_start(&reviewer->thread, "margind-review", run, reviewer);
	if (!reviewer->started) {
		reviewer_stop(reviewer);
		return NULL;
	}
	return reviewer;
}

void reviewer_ask(struct reviewer *reviewer, const struct review_question *question,
		  reviewer_reply *reply, void *asker)
{
	if (reviewer->asked - reviewer->replied == WAITING_MAX) {
		reply(asker, NULL);
		return;
	}
	reviewer->jobs[reviewer->asked % WAITING_MAX] = (struct job){*question, reply, asker, NULL};
	reviewer->asked++;
	eventfd_write(reviewer->asked_bell, 1);
}

void reviewer_step_aside(struct reviewer *reviewer, bool solving)
{
	reviewer->review.solving = solving;
}

void reviewer_stop(struct reviewer *reviewer)
{
	if (!reviewer) {
		return;
	}
	if (reviewer->started) {
		reviewer->stopping = true;
		eventfd_write(reviewer->throttle.stop_descriptor, 1);
		eventfd_write(reviewer->asked_bell, 1);

		/* On a busy machine an idle thread might never get far enough to see the stop. */
		pthread_setschedparam(reviewer->thread, SCHED_BATCH, &(struct sched_param){0});
		pthread_join(reviewer->thread, NULL);
	}
	reply_up_to(reviewer, reviewer->asked);
	if (reviewer->on_answered) {
		event_free(reviewer->on_answered);
	}
	close(reviewer->asked_bell);
	close(reviewer->answered_bell);
	close(reviewer->throttle.stop_descriptor);
	free(reviewer);
}
