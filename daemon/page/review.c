#include "daemon/page/review.h"

#include "daemon/system/times.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/story/redraw.h"
#include "protocol/story/sample.h"
#include "protocol/story/telling.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHANGES_TOLD = 200 };

/* The list is given after this long, so that a shot that someone opens need not wait behind it. */
static const int64_t LISTING_NS = 50 * MILLISECOND;

/* For one solve, so that a long or a hung one does not keep the log from the page. */
static const int64_t STEP_ASIDE_MAX_NS = 20 * MILLISECOND;

static const struct names paths = NAMES("/shots", "/shot", "/moment", "/mode");

/* Each is true when the key is absent. */
static bool parse_count(const struct evkeyvalq *pairs, const char *key, int64_t *value)
{
	const char *text = evhttp_find_header(pairs, key);
	if (!text) {
		return true;
	}
	char *end;
	errno = 0;
	*value = strtoll(text, &end, 10);
	return !errno && !*end && *value > 0;
}

static bool parse_time(const struct evkeyvalq *pairs, const char *key, struct log_shot_time *time)
{
	const char *text = evhttp_find_header(pairs, key);
	if (!text) {
		return true;
	}
	char *end;
	*time = (struct log_shot_time){true, strtod(text, &end)};
	return end > text && !*end && isfinite(time->s);
}

bool review_parse(const char *path, const char *query, struct review_question *question)
{
	int subject = names_find(&paths, path, strlen(path));
	struct evkeyvalq pairs;
	if (subject < 0 || evhttp_parse_query_str(query ? query : "", &pairs) != 0) {
		return false;
	}
	struct log_query *rows = &question->query;
	question->subject = subject;
	question->row_id = 0;
	*rows = (struct log_query){.replayed = evhttp_find_header(&pairs, "replayed")};
	bool good = parse_count(&pairs, "shot", &rows->shot) &&
		    parse_count(&pairs, "row", &question->row_id) &&
		    parse_time(&pairs, "t", &rows->at) && parse_time(&pairs, "from", &rows->from) &&
		    parse_time(&pairs, "to", &rows->to);
	evhttp_clear_headers(&pairs);
	return good && (subject == REVIEW_SHOTS || rows->shot);
}

struct listing {
	const struct listed_shot *before;
	int count;
	struct listed_shot shots[REVIEW_SHOTS_LISTED];
};

static bool list_shot(const struct log_shot *shot, void *context)
{
	struct listing *listing = context;
	struct listed_shot *listed = &listing->shots[listing->count++];
	*listed = (struct listed_shot){.summary = *shot};
	for (int i = 0; i < REVIEW_SHOTS_LISTED; i++) {
		const struct log_shot *known = &listing->before[i].summary;
		if (known->shot == shot->shot && known->last_unix_ns == shot->last_unix_ns) {
			*listed = listing->before[i];
		}
	}
	return true;
}

/* Newest first. A line that is `pending` has yet to have its first alarm worked out. */
static json_t *list_shots(struct review *review, struct log_reader *log,
			  char why[MARGIN_DETAIL_SIZE])
{
	struct listing listing = {.before = review->listed};
	if (!log_read_shots(log, REVIEW_SHOTS_LISTED, list_shot, &listing, why)) {
		return NULL;
	}
	int64_t until_ns = clock_mono_ns() + LISTING_NS;
	json_t *rows = json_array();
	for (int i = listing.count - 1; i >= 0; i--) {
		struct listed_shot *listed = &listing.shots[i];
		int ramp_up_alarms;
		if (!listed->amended && listed->summary.first_alarm_unix_ns) {
			listed->amended =
				clock_mono_ns() < until_ns &&
				story_amend_summary(log, &listed->summary, &ramp_up_alarms, why);
		} else {
			listed->amended = true;
		}
		json_t *row = log_shot_to_json(&listed->summary);
		json_object_set_new(row, "pending", json_boolean(!listed->amended));
		json_array_append_new(rows, row);
	}
	memcpy(review->listed, listing.shots, sizeof listing.shots);
	return json_pack("{so}", "rows", rows);
}

static json_t *tell_shot(struct log_reader *log, const struct log_query *query,
			 char why[MARGIN_DETAIL_SIZE])
{
	struct story *story = story_read(log, query, why);
	json_t *told = story ? telling_story(story, log, CHANGES_TOLD, why) : NULL;
	json_t *trace = told ? samples_of_story(story, log, why) : NULL;
	story_free(story);
	if (!trace) {
		json_decref(told);
		return NULL;
	}
	return json_pack("{so so}", "story", told, "trace", trace);
}

static bool keep_row_id(const struct log_brief *row, const char *assumed, void *row_id)
{
	(void)assumed;
	*(int64_t *)row_id = row->row_id;
	return false;
}

struct drawing_order {
	struct settings settings;
	struct verdict_message row;
};

void review_draw(struct spare_job *job)
{
	static struct redraw redraw;
	static struct drawing_order order;
	memcpy(&order, job->message, sizeof order);
	json_t *answer = redraw_mode(&redraw, &order.settings, &order.row, NULL);
	size_t size = json_dumpb(answer, job->message, SPARE_MESSAGE_BYTES, JSON_LINE_FLAGS);
	job->message[size < SPARE_MESSAGE_BYTES ? size : 0] = '\0';
	json_decref(answer);
}

static json_t *draw_mode(struct review *review, const struct status_pairs *described,
			 const struct verdict_message *row)
{
	char why[MARGIN_DETAIL_SIZE];
	struct drawing_order order = {.row = *row};
	struct settings *settings = &order.settings;
	settings_default(settings);
	for (int i = 0; i < described->count; i++) {
		/* Only a text that was never given is refused, and it stays empty. */
		settings_set(settings, described->pairs[i].name, described->pairs[i].value, why);
	}
	snprintf(settings->state_dir, sizeof settings->state_dir, "%s", review->state_dir);
	const char *text = spare_process_ask(review->drawer, &order, sizeof order, review->cancel);
	json_t *answer = text ? json_loads(text, 0, NULL) : NULL;
	return answer ? answer : json_pack("{ss}", "absent", "The daemon could not draw it.");
}

static json_t *show_moment(struct review *review, struct log_reader *log,
			   const struct review_question *question, char why[MARGIN_DETAIL_SIZE])
{
	struct log_query query = question->query;
	query.verdicts = LOG_NOT_SKIPPED;
	query.limit = 1;
	int64_t row_id = question->row_id;
	if (!row_id && !log_read_briefs(log, &query, keep_row_id, &row_id, why)) {
		return NULL;
	}
	const struct verdict_message *row = log_read_row(log, row_id, why);
	if (!row) {
		return NULL;
	}
	if (row->label.shot != query.shot) {
		text_fail(why, "that verdict is of another shot");
		return NULL;
	}
	if (question->subject == REVIEW_MODE) {
		return draw_mode(review, &question->settings, row);
	}
	return telling_moment(row, row_id);
}

/* An idle priority is not enough. Linux wakes the solver's threads on one core while anything at
 * all runs on the others, which makes a verdict half as slow again. */
static int step_aside(void *context)
{
	struct review *review = context;
	if (review->solving) {
		int64_t until_ns = clock_mono_ns() + STEP_ASIDE_MAX_NS;
		while (review->solving && clock_mono_ns() < until_ns) {
			sleep_for(MILLISECOND);
		}
		if (clock_mono_ns() >= until_ns) {
			review->solving = false;
		}
	}
	return 0;
}

json_t *review_answer(struct review *review, const struct review_question *question)
{
	char why[MARGIN_DETAIL_SIZE] = "out of memory";
	json_t *answer = NULL;
	struct log_reader *log = log_reader_open(review->state_dir, why);
	if (log) {
		log_reader_call_often(log, step_aside, review);
	}
	if (log && question->subject == REVIEW_SHOTS) {
		answer = list_shots(review, log, why);
	} else if (log && question->subject == REVIEW_SHOT) {
		answer = tell_shot(log, &question->query, why);
	} else if (log) {
		answer = show_moment(review, log, question, why);
	}
	log_reader_close(log);
	return answer ? answer : json_pack("{ss}", "error", why);
}
