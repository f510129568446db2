/* marginctl explain: what happened in a shot, when, and why it warned. */
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/report/shot_report.h"
#include "protocol/story/telling.h"

enum { KEY_REPORT = 0x200, KEY_MACHINE };
enum { CHANGES_PRINTED = 60 };

struct explanation {
	struct listing listing; /* first, as the parser's input is both */
	const char *report_path, *machine_path;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct explanation *explanation = state->input;
	switch (key) {
	case KEY_REPORT:
		explanation->report_path = value;
		return 0;
	case KEY_MACHINE:
		explanation->machine_path = value;
		return 0;
	default:
		return listing_pass_input(key, value, state);
	}
}

static const struct argp_option options[] = {
	{"report", KEY_REPORT, "FILE.html", 0, "Also write it as one self-contained page", 0},
	{"machine", KEY_MACHINE, "FILE", 0,
	 "The machine description, for the report to draw modes from recorded magnetics", 0},
	{0},
};

static const struct argp explain_argp = {
	.options = options,
	.parser = parse_option,
	.doc = "Tell a logged shot: each change of the alarm level with its cause, the least "
	       "margin, "
	       "and what was missing. The daemon need not be running.\v"
	       "Without --shot it tells the last shot. --json prints one object for each change of "
	       "the level.\n\n"
	       "Examples:\n"
	       "  marginctl explain\n"
	       "  marginctl explain --shot 145419 --report 145419.html",
	.children = (const struct argp_child[]){{.argp = &listing_shot_argp}, {0}},
};

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "-";
}

static void print_change(const json_t *change)
{
	const json_t *time_s = json_object_get(change, "time_s");
	struct cell when = json_is_number(time_s) ? cell_real("%.3f", json_number_value(time_s))
						  : (struct cell){"-"};
	printf("%8s %8" JSON_INTEGER_FORMAT "  %-7s  %-10s  %s\n", when.text,
	       json_integer_value(json_object_get(change, "sequence")), text_at(change, "alarm"),
	       text_at(change, "alarm_cause"), text_at(change, "alarm_detail"));
}

static bool print_story(struct listing *listing, const struct story *story)
{
	json_t *told = telling_story(story, listing->reader, CHANGES_PRINTED, listing->why), *item;
	if (!told) {
		return false;
	}
	size_t index;
	printf("%s, received %.19s.\n\n", text_at(told, "heading"),
	       cell_time(story->first.row.received_unix_ns).text);
	printf("%8s %8s  %-7s  %-10s  %s\n", "TIME_S", "SEQUENCE", "LEVEL", "CAUSE", "WHY");
	json_array_foreach(json_object_get(told, "changes"), index, item)
	{
		print_change(item);
	}
	putchar('\n');
	json_array_foreach(json_object_get(told, "remarks"), index, item)
	{
		puts(text_at(item, "text"));
	}
	json_decref(told);
	return true;
}

static bool print_level_changes(struct listing *listing, const struct story *story)
{
	for (size_t i = 0; i < story->change_count && !ferror(stdout); i++) {
		if (i > 0 && story->changes[i].row.alarm == story->changes[i - 1].row.alarm) {
			continue;
		}
		json_t *change = telling_change(story, listing->reader, i, listing->why);
		if (!change) {
			return false;
		}
		json_print_line(stdout, change);
	}
	return true;
}

int command_explain(struct invocation *invocation)
{
	struct explanation explanation = {.listing.limit_given = true};
	struct listing *listing = &explanation.listing;
	listing_open(listing, invocation, &explain_argp);
	struct story *story = NULL;
	if (listing->query.shot || listing_choose_last_shot(listing)) {
		story = story_read(listing->reader, &listing->query, listing->why);
	}
	bool told = story && (listing->json ? print_level_changes(listing, story)
					    : print_story(listing, story));
	bool written = !told || !explanation.report_path ||
		       shot_report_write(invocation, explanation.report_path,
					 explanation.machine_path, listing->reader, story);
	listing->rows = told;
	story_free(story);
	int status = listing_close(listing, told);
	return written ? status : EXIT_REFUSED;
}
