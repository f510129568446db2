#include "protocol/story/telling.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/web/picture_json.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { SENTENCE_SIZE = 2 * MARGIN_DETAIL_SIZE, EVENTS_READ = 10000, EVENTS_TOLD = 5 };

/* Returned by value, so that it can go straight into a format. */
struct words {
	char text[SENTENCE_SIZE];
};

__attribute__((format(printf, 2, 3))) static void append(struct words *words, const char *format,
							 ...)
{
	size_t used = strlen(words->text);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
	va_end(arguments);
}

static json_t *words_to_json(const struct words *words)
{
	char clean[SENTENCE_SIZE];
	text_clean(clean, sizeof clean, words->text, strlen(words->text));
	return json_string(clean);
}

static struct words when(const struct log_brief *row)
{
	struct words words = {""};
	if (isnan(row->time_s)) {
		append(&words, "sequence %" PRId64, row->sequence);
	} else {
		append(&words, "%.3f s", row->time_s);
	}
	return words;
}

/* By the clock where the shot's own times do not say. */
static double seconds_between(const struct log_brief *from, const struct log_brief *to)
{
	double in_shot_s = to->time_s - from->time_s;
	return in_shot_s >= 0 ? in_shot_s
			      : 1e-9 * (double)(to->received_unix_ns - from->received_unix_ns);
}

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static void append_margin(struct words *words, const struct margin_verdict *result)
{
	int deciding = picture_choose_mode(result);
	if (deciding < 0) {
		return;
	}
	const struct margin_mode *mode = &result->modes[deciding];
	if (!isnan(mode->margin)) {
		append(words, "%+.3f ", mode->margin);
	}
	if (!isnan(mode->margin) && !isnan(mode->margin_error)) {
		append(words, "+- %.3f ", mode->margin_error);
	}
	append(words, "%sn = %d", isnan(mode->margin) ? "" : "for ", mode->n);
	if (mode->kind) {
		append(words, " (%s)", names_word(&kind_names, mode->kind));
	}
	if (!isnan(mode->peak_psi_n)) {
		append(words, ", mostly m = %d at psi_N %.2f", mode->dominant_m, mode->peak_psi_n);
	}
	if (!isnan(mode->drive_pressure)) {
		append(words, ", driven by the %s",
		       mode->drive_pressure > mode->drive_current ? "pressure" : "current");
	}
}

/* Release 0.1.0 logged no sentence, nor its thresholds: the figures that it judged must do. */
static struct words detail_of(const struct verdict_message *row)
{
	struct words words = {""};
	const struct margin_verdict *result = &row->result;
	if (row->alarm_detail[0]) {
		append(&words, "%s", row->alarm_detail);
	} else if (result->verdict == MARGIN_UNKNOWN) {
		const char *reason = names_word(&reason_names, result->reason);
		append(&words, "%s", result->detail[0] || !reason ? result->detail : reason);
	} else {
		append(&words, "%s", isnan(result->margin) ? "" : "margin ");
		append_margin(&words, result);
		if (row->time_to_zero_s > 0 && row->alarm > ALARM_OK) {
			append(&words, "; falling to zero in %.2f s", row->time_to_zero_s);
		}
	}
	return words;
}

static json_t *address_of(const struct log_brief *row)
{
	return json_pack("{so sI}", "time_s", json_real_or_null(row->time_s), "row_id",
			 (json_int_t)row->row_id);
}

json_t *telling_change(const struct story *story, struct log_reader *log, size_t index,
		       char why[MARGIN_DETAIL_SIZE])
{
	const struct log_brief *brief = &story->changes[index].row;
	const struct verdict_message *row = log_read_row(log, brief->row_id, why);
	if (!row) {
		return NULL;
	}
	struct words detail = detail_of(row);
	return json_pack("{so ss? ss? so sI}", "time_s", json_real_or_null(brief->time_s), "alarm",
			 names_word(&alarm_names, brief->alarm), "alarm_cause",
			 names_word(&alarm_cause_names, brief->alarm_cause), "alarm_detail",
			 words_to_json(&detail), "sequence", (json_int_t)brief->sequence);
}

json_t *telling_moment(const struct verdict_message *row, int64_t row_id)
{
	struct words detail = detail_of(row);
	json_t *object = verdict_message_to_json(row);
	json_object_set_new(object, "alarm_detail", words_to_json(&detail));
	json_object_set_new(object, "row_id", json_integer(row_id));
	return object;
}

struct teller {
	const struct story *story;
	json_t *remarks;
	int events_told;
};

/* `about` is the verdict to which the remark leads, if any. */
__attribute__((format(printf, 3, 4))) static void
remark(struct teller *teller, const struct log_brief *about, const char *format, ...)
{
	struct words words;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(words.text, sizeof words.text, format, arguments);
	va_end(arguments);
	json_t *object = about ? address_of(about) : json_object();
	json_object_set_new(object, "text", words_to_json(&words));
	json_array_append_new(teller->remarks, object);
}

static void tell_tally(struct teller *teller, const struct story_tally *tally, const char *noun,
		       const char *what)
{
	if (tally->count) {
		const struct log_brief *first = &tally->first.row;
		remark(teller, first, "%" PRId64 " %s%s %s, %sat %s.", tally->count, noun,
		       plural(tally->count), what, tally->count > 1 ? "first " : "",
		       when(first).text);
	}
}

static void tell_alarm(struct teller *teller)
{
	const struct story *story = teller->story;
	const struct log_brief *alarm = &story->first_alarm.row,
			       *warning = &story->first_warning.row;
	const struct log_brief *raised = &story->warning_before_alarm.row;
	if (alarm->row_id && raised->row_id != alarm->row_id) {
		remark(teller, alarm, "First alarm at %s. The warning came %.3f s before it.",
		       when(alarm).text, seconds_between(raised, alarm));
	} else if (alarm->row_id) {
		remark(teller, alarm, "First alarm at %s, with no warning leading up to it.",
		       when(alarm).text);
	} else if (warning->row_id) {
		remark(teller, warning, "No alarm%s. First warning at %s.",
		       story->ramp_up_alarms ? " after the ramp-up" : "", when(warning).text);
	} else if (story->least.row.row_id) {
		remark(teller, NULL, "No warning or alarm%s.",
		       story->ramp_up_warnings ? " after the ramp-up" : "");
	}
	if (story->ramp_up_alarms) {
		remark(teller, NULL, "%d alarm%s began in the ramp-up and cleared again.",
		       story->ramp_up_alarms, plural(story->ramp_up_alarms));
	}
}

static void tell_instability(struct teller *teller)
{
	const struct story *story = teller->story;
	const struct log_brief *alarm = &story->first_alarm.row;
	const struct log_brief *unstable = &story->unstable_after_alarm.row;
	if (unstable->row_id > alarm->row_id) {
		remark(teller, unstable, "The plasma was unstable %.3f s after the alarm.",
		       seconds_between(alarm, unstable));
	}
	tell_tally(teller, &story->unstable, "verdict", "found the plasma unstable");
}

static bool tell_least_margin(struct teller *teller, struct log_reader *log,
			      char why[MARGIN_DETAIL_SIZE])
{
	const struct log_brief *least = &teller->story->least.row;
	if (!least->row_id) {
		remark(teller, NULL, "No verdict has a margin.");
		return true;
	}
	const struct verdict_message *row = log_read_row(log, least->row_id, why);
	if (row) {
		struct words margin = {""};
		append_margin(&margin, &row->result);
		remark(teller, least, "Least margin at %s: %s.", when(least).text, margin.text);
	}
	return row;
}

static void tell_sensors(struct teller *teller)
{
	const struct left_out *left_out = &teller->story->left_out;
	for (int i = 0; i < left_out->count; i++) {
		const struct left_out_sensor *sensor = &left_out->sensors[i];
		struct words until = {""};
		if (sensor->count > 1 && !isnan(sensor->last_time_s)) {
			append(&until, " to %.3f s", sensor->last_time_s);
		}
		remark(teller, &sensor->first, "Left out: %s, in %" PRId64 " fit%s %s %s%s.",
		       sensor->name, sensor->count, plural(sensor->count),
		       sensor->count > 1 ? "from" : "at", when(&sensor->first).text, until.text);
	}
	if (left_out->has_more) {
		remark(teller, NULL, "More sensors were left out: 'marginctl show' names them.");
	}
}

static void tell_gaps(struct teller *teller)
{
	const struct story *story = teller->story;
	for (int i = 0; i < story->gap_count && i < STORY_GAPS_MAX; i++) {
		const struct story_gap *gap = &story->gaps[i];
		remark(teller, &gap->before.row, "Gap: no verdict for %.3f s after %s.",
		       gap->length_s, when(&gap->before.row).text);
	}
	if (story->gap_count > STORY_GAPS_MAX) {
		remark(teller, NULL, "There are %" PRId64 " gaps in all.", story->gap_count);
	}
	tell_tally(teller, &story->late, "verdict", "came late");
	tell_tally(teller, &story->skipped, "snapshot", "skipped for a newer one");
	tell_tally(teller, &story->refused, "snapshot", "refused as bad input");
	tell_tally(teller, &story->time_reversals, "step",
		   "back in time, as when a shot is sent again");
}

static bool tell_event(const struct log_event *event, void *context)
{
	struct teller *teller = context;
	const struct story *story = teller->story;
	if (event->unix_ns <= story->first.row.received_unix_ns ||
	    event->unix_ns >= story->last.row.received_unix_ns) {
		return true;
	}
	const struct story_mark *before = story->marks;
	while (before + 1 < story->marks + story->mark_count &&
	       before[1].row.received_unix_ns <= event->unix_ns) {
		before++;
	}
	remark(teller, &before->row, "After %s the daemon logged '%s'%s%s.",
	       when(&before->row).text, event->event, event->detail[0] ? ": " : "", event->detail);
	return ++teller->events_told < EVENTS_TOLD;
}

static json_t *list_changes(struct teller *teller, struct log_reader *log, size_t most,
			    char why[MARGIN_DETAIL_SIZE])
{
	size_t count = teller->story->change_count;
	size_t omitted = count > most ? count - most : 0;
	json_t *changes = json_array();
	for (size_t i = 0; i < count - omitted; i++) {
		size_t index = i < most / 2 ? i : i + omitted;
		json_t *change = telling_change(teller->story, log, index, why);
		json_object_update_new(change, address_of(&teller->story->changes[index].row));
		if (json_array_append_new(changes, change) != 0) {
			json_decref(changes);
			return NULL;
		}
	}
	if (omitted) {
		const struct log_brief *first = &teller->story->changes[most / 2].row;
		remark(teller, first,
		       "%zu change%s from %s on not listed: 'marginctl explain --json' has each "
		       "change of level.",
		       omitted, plural((int64_t)omitted), when(first).text);
	}
	return changes;
}

static json_t *heading_of(const struct story *story, bool replayed)
{
	const struct story_mark *last = story_is_timed(story) ? &story->last_timed : &story->last;
	struct words words = {""};
	append(&words, "Shot %" PRId64 "%s: %" PRId64 " verdict%s from %s to %s", story->query.shot,
	       replayed ? ", replayed" : "", story->verdict_count, plural(story->verdict_count),
	       when(&story->first.row).text, when(&last->row).text);
	return words_to_json(&words);
}

json_t *telling_story(const struct story *story, struct log_reader *log, size_t most,
		      char why[MARGIN_DETAIL_SIZE])
{
	const struct verdict_message *first = log_read_row(log, story->first.row.row_id, why);
	bool replayed = first && first->label.replayed;
	struct teller teller = {.story = story, .remarks = json_array()};
	tell_alarm(&teller);
	tell_instability(&teller);
	bool good = first && tell_least_margin(&teller, log, why);
	tell_sensors(&teller);
	tell_gaps(&teller);
	good = good && log_read_events(log, EVENTS_READ, tell_event, &teller, why);
	json_t *changes = good ? list_changes(&teller, log, most, why) : NULL;
	if (!changes) {
		json_decref(teller.remarks);
		return NULL;
	}
	return json_pack("{sI sb sI sI so so so so}", "shot", (json_int_t)story->query.shot,
			 "replayed", replayed, "began_unix_ns",
			 (json_int_t)story->first.row.received_unix_ns, "ended_unix_ns",
			 (json_int_t)story->last.row.received_unix_ns, "heading",
			 heading_of(story, replayed), "changes", changes, "remarks", teller.remarks,
			 "key", address_of(&story_key_moment(story)->row));
}
