/* What the page asks about earlier shots, answered from the log and the recordings. Any of it can
 * take a good part of a second. */
#ifndef DAEMON_PAGE_REVIEW_H
#define DAEMON_PAGE_REVIEW_H

#include "daemon/system/spare_process.h"
#include "protocol/settings/settings.h"
#include "protocol/store/log.h"

#include <jansson.h>

enum { REVIEW_SHOTS_LISTED = 30 };

enum review_subject { REVIEW_SHOTS, REVIEW_SHOT, REVIEW_MOMENT, REVIEW_MODE };

struct review_question {
	enum review_subject subject;
	struct log_query query;
	int64_t row_id;		      /* names a moment in a shot whose times cannot */
	struct status_pairs settings; /* the daemon's, when it was asked */
};

/* One thread's. All zero but for state_dir, cancel and drawer at the start. */
struct review {
	char state_dir[SETTINGS_PATH_SIZE];
	const atomic_bool *cancel;
	atomic_bool solving;	      /* set by another thread */
	struct spare_process *drawer; /* which does review_draw() */

	/* The list as last given, since each line of it may need a pass over its shot. */
	struct listed_shot {
		struct log_shot summary;
		bool amended;
	} listed[REVIEW_SHOTS_LISTED];
};

/* False unless the path is one of the review's, with a query that makes sense. That may be NULL. */
bool review_parse(const char *path, const char *query, struct review_question *question);

/* A new reference: the answer, or {error}. */
json_t *review_answer(struct review *review, const struct review_question *question);

/* Solves a recorded moment again, in the spare process. */
void review_draw(struct spare_job *job);

#endif
