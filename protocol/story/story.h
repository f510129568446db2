/* What happened in one shot, gathered in one pass over its rows in the log. `marginctl explain`,
 * `shots` and `show`, the report and the page all read this. */
#ifndef PROTOCOL_STORY_STORY_H
#define PROTOCOL_STORY_STORY_H

#include "protocol/store/log.h"
#include "protocol/story/left_out.h"

enum { STORY_MARKS_MAX = 1200, STORY_GAPS_MAX = 5 };

/* A verdict of the shot. One whose row_id is 0 is absent. */
struct story_mark {
	struct log_brief row;
	int64_t ordinal; /* from 1 */
};

struct story_gap {
	struct story_mark before;
	double length_s;
};

struct story_tally {
	int64_t count;
	struct story_mark first;
};

struct story {
	struct log_query query;
	int64_t verdict_count; /* without the skipped */
	struct story_mark first, last, least;
	struct story_tally unstable, late, refused, skipped, time_reversals;

	/* Each change of the level, and within a level the first verdict of each cause. */
	struct story_mark *changes;
	size_t change_count, change_capacity;
	unsigned causes_in_level;

	/* Levels that the ramp-up raised and that cleared again are passed over in these. */
	struct story_mark first_warning, first_alarm;
	struct story_mark warning_before_alarm; /* from which the level stayed raised */
	struct story_mark unstable_after_alarm; /* the first, which may be the alarm itself */
	int ramp_up_warnings, ramp_up_alarms;

	/* For plotting: the worst of each `stride` verdicts in a row. */
	int mark_count;
	int64_t stride;
	struct story_mark marks[STORY_MARKS_MAX];

	int64_t gap_count;
	struct story_gap gaps[STORY_GAPS_MAX]; /* the first few */
	struct story_gap steps[2];	       /* the last two between snapshots, newest first */
	struct story_mark last_timed;

	struct left_out left_out;
};

/* Reads the rows that the query selects, which should be of one shot. NULL, saying why, when there
 * are none. */
struct story *story_read(struct log_reader *log, const struct log_query *query,
			 char why[MARGIN_DETAIL_SIZE]);
void story_free(struct story *story);

/* Whether the snapshots' times can serve as an axis and as addresses: they rise, and never fall. */
bool story_is_timed(const struct story *story);

/* The verdict to look at first: the first alarm, or else warning, or else the least margin. */
const struct story_mark *story_key_moment(const struct story *story);

/* The log's summary has the very first warning and alarm. This puts the story's in their place,
 * and counts the alarms passed over. */
bool story_amend_summary(struct log_reader *log, struct log_shot *shot, int *ramp_up_alarms,
			 char why[MARGIN_DETAIL_SIZE]);

#endif
