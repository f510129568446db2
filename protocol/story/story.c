#include "protocol/story/story.h"

#include "protocol/codec/text.h"
#include "protocol/story/ramp_up.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A step between snapshots is a gap when it is this many times both of its neighbours: at least two
 * snapshots are missing, and a mere change of rate is not one. */
static const double GAP_FACTOR = 2.5;

static void count(struct story_tally *tally, const struct story_mark *mark, bool applies)
{
	if (applies && tally->count++ == 0) {
		tally->first = *mark;
	}
}

/* Release 0.1.0 logged no cause. Where the verdict alone set the level, it is plain. */
static enum alarm_cause cause_of(const struct log_brief *row)
{
	if (row->alarm_cause) {
		return row->alarm_cause;
	}
	if (row->verdict == MARGIN_UNSTABLE) {
		return ALARM_CAUSE_UNSTABLE;
	}
	if (row->verdict == MARGIN_STABLE) {
		return row->alarm == ALARM_OK ? ALARM_CAUSE_STABLE : ALARM_CAUSE_NONE;
	}
	if (row->reason == MARGIN_REASON_NO_PLASMA) {
		return ALARM_CAUSE_NO_PLASMA;
	}
	return row->reason == MARGIN_REASON_MARGINAL ? ALARM_CAUSE_DOUBT : ALARM_CAUSE_NO_VERDICT;
}

static bool add_change(struct story *story, const struct story_mark *mark)
{
	const struct log_brief *row = &mark->row, *before = &story->last.row;
	bool plasma_came_or_went = (row->reason == MARGIN_REASON_NO_PLASMA) !=
				   (before->reason == MARGIN_REASON_NO_PLASMA);
	if (row->alarm != before->alarm || plasma_came_or_went) {
		story->causes_in_level = 0;
	}
	if (story->causes_in_level & 1U << row->alarm_cause) {
		return true;
	}
	story->causes_in_level |= 1U << row->alarm_cause;
	if (story->change_count == story->change_capacity) {
		size_t capacity = 2 * story->change_capacity + 16;
		struct story_mark *grown = reallocarray(story->changes, capacity, sizeof *grown);
		if (!grown) {
			return false;
		}
		story->changes = grown;
		story->change_capacity = capacity;
	}
	story->changes[story->change_count++] = *mark;
	return true;
}

static bool is_worse(const struct log_brief *a, const struct log_brief *b)
{
	if (a->alarm != b->alarm) {
		return a->alarm > b->alarm;
	}
	if (a->verdict != b->verdict) {
		return a->verdict == MARGIN_UNSTABLE || b->verdict == MARGIN_STABLE;
	}
	return a->margin < b->margin;
}

static void add_to_plot(struct story *story, const struct story_mark *mark)
{
	struct story_mark *marks = story->marks;
	bool starts_group = (mark->ordinal - 1) % story->stride == 0;
	if (starts_group && story->mark_count == STORY_MARKS_MAX) {
		story->mark_count /= 2;
		story->stride *= 2;
		for (int i = 0; i < story->mark_count; i++) {
			const struct story_mark *left = &marks[2 * i], *right = left + 1;
			marks[i] = is_worse(&right->row, &left->row) ? *right : *left;
		}
	}
	if (starts_group) {
		marks[story->mark_count++] = *mark;
	} else if (is_worse(&mark->row, &marks[story->mark_count - 1].row)) {
		marks[story->mark_count - 1] = *mark;
	}
}

/* Judges the last step, now that the one after it is known. A length of 0 is no step. */
static void add_step(struct story *story, struct story_gap next)
{
	const struct story_gap *step = &story->steps[0];
	double usual_s = fmax(story->steps[1].length_s, next.length_s);
	if (usual_s > 0 && step->length_s > GAP_FACTOR * usual_s &&
	    story->gap_count++ < STORY_GAPS_MAX) {
		story->gaps[story->gap_count - 1] = *step;
	}
	story->steps[1] = story->steps[0];
	story->steps[0] = next;
}

static void follow_time(struct story *story, const struct story_mark *mark)
{
	if (isnan(mark->row.time_s)) {
		return;
	}
	double step_s = mark->row.time_s - story->last_timed.row.time_s;
	count(&story->time_reversals, mark, step_s < 0);
	if (step_s > 0) {
		add_step(story, (struct story_gap){story->last_timed, step_s});
	}
	story->last_timed = *mark;
}

struct reading {
	struct story *story;
	bool out_of_memory;
};

static bool add_row(const struct log_brief *row, const char *assumed, void *context)
{
	struct reading *reading = context;
	struct story *story = reading->story;
	struct story_mark mark = {*row, story->verdict_count + 1};

	/* A skipped row is logged when the next arrives, ahead of the one that was being solved. */
	if (row->verdict == MARGIN_SKIPPED) {
		count(&story->skipped, &mark, true);
		return true;
	}
	mark.row.alarm_cause = cause_of(row);
	if (story->verdict_count++ == 0) {
		story->first = mark;
	}
	if (row->margin < (story->least.row.row_id ? story->least.row.margin : INFINITY)) {
		story->least = mark;
	}
	count(&story->unstable, &mark, row->verdict == MARGIN_UNSTABLE);
	count(&story->late, &mark, row->reason == MARGIN_REASON_LATE);
	count(&story->refused, &mark, row->reason == MARGIN_REASON_BAD_INPUT);
	follow_time(story, &mark);
	add_to_plot(story, &mark);
	left_out_add(&story->left_out, assumed, row);
	reading->out_of_memory = !add_change(story, &mark);
	story->last = mark;
	return !reading->out_of_memory;
}

static bool is_raised(const struct story_mark *mark, enum alarm_level level)
{
	return mark->row.alarm >= level && mark->row.reason != MARGIN_REASON_NO_PLASMA;
}

/* The index of the change at which the level was first reached, or change_count. Counts the times
 * before it that were the ramp-up's doing. */
static size_t find_first(const struct story *story, const struct ramp_up *ramp_up,
			 enum alarm_level level, int *passed_over)
{
	const struct story_mark *changes = story->changes;
	for (size_t start = 0; start < story->change_count; start++) {
		size_t end = start;
		while (end < story->change_count && is_raised(&changes[end], level)) {
			end++;
		}
		if (end == start) {
			continue;
		}
		if (end == story->change_count ||
		    !ramp_up_explains(ramp_up, &changes[start], &changes[end])) {
			return start;
		}
		++*passed_over;
		start = end;
	}
	return story->change_count;
}

static void find_firsts(struct story *story)
{
	struct ramp_up ramp_up = ramp_up_find(story->marks, story->mark_count);
	size_t warning = find_first(story, &ramp_up, ALARM_WARNING, &story->ramp_up_warnings);
	size_t alarm = find_first(story, &ramp_up, ALARM_ALARM, &story->ramp_up_alarms);
	if (warning < story->change_count) {
		story->first_warning = story->changes[warning];
	}
	if (alarm < story->change_count) {
		story->first_alarm = story->changes[alarm];
		size_t raised = alarm;
		while (raised > 0 && is_raised(&story->changes[raised - 1], ALARM_WARNING)) {
			raised--;
		}
		story->warning_before_alarm = story->changes[raised];
	}
	for (size_t i = alarm; i < story->change_count; i++) {
		if (story->changes[i].row.alarm_cause == ALARM_CAUSE_UNSTABLE) {
			story->unstable_after_alarm = story->changes[i];
			break;
		}
	}
}

struct story *story_read(struct log_reader *log, const struct log_query *query,
			 char why[MARGIN_DETAIL_SIZE])
{
	struct story *story = calloc(1, sizeof *story);
	if (!story) {
		text_fail(why, "out of memory");
		return NULL;
	}
	story->query = *query;
	story->stride = 1;
	story->last_timed.row.time_s = NAN;
	struct reading reading = {story, false};
	bool good = log_read_briefs(log, query, add_row, &reading, why);
	if (reading.out_of_memory) {
		good = text_fail(why, "out of memory");
	} else if (good && !story->verdict_count) {
		good = text_fail(why, "the log has no %sverdict of shot %" PRId64 "%s",
				 query->replayed ? "replayed " : "", query->shot,
				 query->from.given || query->to.given ? " at those times" : "");
	}
	if (!good) {
		story_free(story);
		return NULL;
	}
	add_step(story, (struct story_gap){0});
	find_firsts(story);
	return story;
}

void story_free(struct story *story)
{
	if (story) {
		free(story->changes);
		free(story);
	}
}

bool story_is_timed(const struct story *story)
{
	bool rises = story->steps[1].length_s > 0;
	bool has_one_time = story->last_timed.ordinal == 1;
	return (rises || has_one_time) && !story->time_reversals.count;
}

const struct story_mark *story_key_moment(const struct story *story)
{
	if (story->first_alarm.row.row_id) {
		return &story->first_alarm;
	}
	if (story->first_warning.row.row_id) {
		return &story->first_warning;
	}
	return story->least.row.row_id ? &story->least : &story->last;
}

static void put_first(const struct story_mark *mark, int64_t *unix_ns, double *time_s)
{
	*unix_ns = mark->row.received_unix_ns;
	*time_s = mark->row.row_id ? mark->row.time_s : NAN;
}

bool story_amend_summary(struct log_reader *log, struct log_shot *shot, int *ramp_up_alarms,
			 char why[MARGIN_DETAIL_SIZE])
{
	*ramp_up_alarms = 0;
	bool has_verdicts = shot->stable + shot->unstable + shot->unknown > 0;
	if (!shot->shot || !shot->first_warning_unix_ns || !has_verdicts) {
		return true;
	}
	struct story *story = story_read(log, &(struct log_query){.shot = shot->shot}, why);
	if (!story) {
		return false;
	}
	put_first(&story->first_warning, &shot->first_warning_unix_ns, &shot->first_warning_time_s);
	put_first(&story->first_alarm, &shot->first_alarm_unix_ns, &shot->first_alarm_time_s);
	*ramp_up_alarms = story->ramp_up_alarms;
	story_free(story);
	return true;
}
