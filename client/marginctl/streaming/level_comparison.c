#include "client/marginctl/streaming/level_comparison.h"

#include "client/marginctl/output/print.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <string.h>

enum { STRETCHES_PRINTED = 20 };

void judged_from_verdict(struct judged *judged, const struct verdict_message *verdict)
{
	*judged = (struct judged){.level = verdict->alarm,
				  .cause = verdict->alarm_cause,
				  .shot = verdict->label.shot,
				  .time_s = verdict->label.time_s,
				  .refused = verdict->result.reason == MARGIN_REASON_BAD_INPUT};
	text_fail(judged->detail, "%s",
		  judged->refused ? verdict->result.detail : verdict->alarm_detail);
}

/* The snapshots of one shot, in both runs. */
struct shot_runs {
	const struct judged *before, *after;
	int64_t count;
};

/* Every shot starts with such warnings. They are news only once its level has been `ok`. */
static bool says_cannot_tell(enum alarm_cause cause)
{
	return cause == ALARM_CAUSE_NO_PLASMA || cause == ALARM_CAUSE_NO_VERDICT ||
	       cause == ALARM_CAUSE_DOUBT;
}

static json_t *first_time_at(struct shot_runs shot, const struct judged *run,
			     enum alarm_level level)
{
	bool has_been_ok = false;
	for (int64_t i = 0; i < shot.count; i++) {
		/* The first release recorded no cause. */
		enum alarm_cause cause = run[i].cause ? run[i].cause : shot.after[i].cause;
		has_been_ok =
			run[i].level == ALARM_OK || (has_been_ok && cause != ALARM_CAUSE_NO_PLASMA);
		bool is_news =
			run[i].level == ALARM_ALARM || has_been_ok || !says_cannot_tell(cause);
		if (run[i].level >= level && is_news) {
			return json_real_or_null(shot.after[i].time_s);
		}
	}
	return json_null();
}

static json_t *summary_of(struct shot_runs shot, const struct judged *run)
{
	json_int_t at_level[ALARM_ALARM + 1] = {0}, changes = 0;
	for (int64_t i = 0; i < shot.count; i++) {
		at_level[run[i].level]++;
		changes += i > 0 && run[i].level != run[i - 1].level;
	}
	return json_pack("{so so sI sI sI sI}", "first_warning_time_s",
			 first_time_at(shot, run, ALARM_WARNING), "first_alarm_time_s",
			 first_time_at(shot, run, ALARM_ALARM), "ok", at_level[ALARM_OK], "warning",
			 at_level[ALARM_WARNING], "alarm", at_level[ALARM_ALARM], "changes",
			 changes);
}

static json_t *level_to_json(const struct judged *judged)
{
	return json_pack("{ss? ss?}", "alarm", names_word(&alarm_names, judged->level),
			 "alarm_cause", names_word(&alarm_cause_names, judged->cause));
}

/* Each stretch over which the two runs keep the same two different levels. */
static json_t *stretches_of(struct shot_runs shot)
{
	json_t *stretches = json_array();
	for (int64_t first = 0, end; first < shot.count; first = end) {
		const struct judged *before = &shot.before[first], *after = &shot.after[first];
		end = first + 1;
		while (end < shot.count && shot.before[end].level == before->level &&
		       shot.after[end].level == after->level) {
			end++;
		}
		if (before->level == after->level) {
			continue;
		}
		json_t *stretch = json_pack(
			"{so so sI so so ss}", "from_time_s", json_real_or_null(after->time_s),
			"to_time_s", json_real_or_null(shot.after[end - 1].time_s), "count",
			(json_int_t)(end - first), "before", level_to_json(before), "after",
			level_to_json(after), "detail", after->detail);
		json_array_append_new(stretches, stretch);
	}
	return stretches;
}

static json_t *shots_of(const struct judged *before, const struct judged *after, int64_t count)
{
	json_t *shots = json_array();
	for (int64_t first = 0, end; first < count; first = end) {
		int64_t number = after[first].shot;
		end = first + 1;
		while (end < count && after[end].shot == number) {
			end++;
		}
		struct shot_runs shot = {before + first, after + first, end - first};
		json_array_append_new(shots, json_pack("{so so so so}", "shot",
						       number ? json_integer(number) : json_null(),
						       "before", summary_of(shot, shot.before),
						       "after", summary_of(shot, shot.after),
						       "differences", stretches_of(shot)));
	}
	return shots;
}

json_t *level_comparison(const struct judged *before, const struct judged *after, int64_t count)
{
	json_int_t differing = 0, refused = 0;
	const char *first_refusal = NULL;
	for (int64_t i = 0; i < count; i++) {
		differing += before[i].level != after[i].level;
		if (after[i].refused && refused++ == 0) {
			first_refusal = after[i].detail;
		}
	}
	return json_pack("{sI sI sI ss? so}", "sent", (json_int_t)count, "differing", differing,
			 "bad_input", refused, "first_refusal", first_refusal, "shots",
			 shots_of(before, after, count));
}

static double number_in(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_in(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "";
}

static void print_summaries(const json_t *before, const json_t *after)
{
	static const struct {
		const char *title, *key, *format;
	} rows[] = {
		{"first warning", "first_warning_time_s", "%.3f s"},
		{"first alarm", "first_alarm_time_s", "%.3f s"},
		{"snapshots at ok", "ok", "%.0f"},
		{"at warning", "warning", "%.0f"},
		{"at alarm", "alarm", "%.0f"},
		{"changes of level", "changes", "%.0f"},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		printf("  %-18s %10s %10s\n", rows[i].title,
		       cell_real(rows[i].format, number_in(before, rows[i].key)).text,
		       cell_real(rows[i].format, number_in(after, rows[i].key)).text);
	}
}

static void print_stretches(const json_t *stretches)
{
	size_t count = json_array_size(stretches);
	for (size_t i = 0; i < count && i < STRETCHES_PRINTED; i++) {
		const json_t *stretch = json_array_get(stretches, i);
		printf("  %.3f to %.3f s: %s instead of %s. %s\n",
		       number_in(stretch, "from_time_s"), number_in(stretch, "to_time_s"),
		       text_in(json_object_get(stretch, "after"), "alarm"),
		       text_in(json_object_get(stretch, "before"), "alarm"),
		       text_in(stretch, "detail"));
	}
	if (count > STRETCHES_PRINTED) {
		printf("  And %zu more, which --json lists.\n", count - STRETCHES_PRINTED);
	}
}

static void print_settings(json_t *comparison)
{
	const char *name;
	json_t *change;
	json_object_foreach(json_object_get(comparison, "settings"), name, change)
	{
		printf("Trying %s = %s, in place of %s.\n", name, text_in(change, "after"),
		       text_in(change, "before"));
	}
	bool recorded = strcmp(text_in(comparison, "before"), "recorded") == 0;
	bool of_daemon = strcmp(text_in(comparison, "base"), "daemon") == 0;
	printf("Other settings are %s%s.\n", of_daemon ? "the running daemon's" : "the defaults",
	       recorded ? ", with those that the recording names" : "");
}

void level_comparison_print(json_t *comparison)
{
	print_settings(comparison);
	const json_t *shots = json_object_get(comparison, "shots");
	for (size_t i = 0; i < json_array_size(shots); i++) {
		const json_t *shot = json_array_get(shots, i);
		printf("\nShot %-15s %10s %10s\n",
		       cell_count(json_integer_value(json_object_get(shot, "shot"))).text,
		       strcmp(text_in(comparison, "before"), "recorded") == 0 ? "recorded"
									      : "unchanged",
		       "tried");
		print_summaries(json_object_get(shot, "before"), json_object_get(shot, "after"));
		print_stretches(json_object_get(shot, "differences"));
	}
	printf("\nThe level differs for %.0f of %.0f snapshots.\n",
	       number_in(comparison, "differing"), number_in(comparison, "sent"));
	if (number_in(comparison, "bad_input") > 0) {
		printf("Refused as bad input: %.0f. The first: %s\n",
		       number_in(comparison, "bad_input"), text_in(comparison, "first_refusal"));
	}
}
