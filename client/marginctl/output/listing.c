#include "client/marginctl/output/listing.h"

#include "client/library/instant.h"
#include "client/marginctl/time_argument.h"
#include "protocol/codec/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	KEY_LIMIT = 0x100,
	KEY_SHOT,
	KEY_SINCE,
	KEY_UNTIL,
	KEY_VERDICT,
	KEY_N,
	KEY_LEVEL,
	KEY_CAUSE,
	KEY_FROM,
	KEY_TO,
	KEY_REPLAYED
};
enum { TABLE_ROWS = 50 };

static struct moment parse_moment(const struct argp_state *state, const char *text)
{
	struct moment moment = {0};
	if (!time_argument_parse(text, instant_now().unix_ns, &moment)) {
		argp_error(state,
			   "'%s' is not a time: give an age such as 90s, 10m, 2h or 7d, or a date "
			   "such as 2027-01-31 or 2027-01-31T14:05:00",
			   text);
	}
	return moment;
}

/* A list with commas, as a mask of 1 << value. */
static unsigned parse_words(const struct argp_state *state, const char *option,
			    const struct names *names, const char *text)
{
	size_t length = strcspn(text, ",");
	int value = names_find(names, text, length);
	if (value < 0) {
		char words[MARGIN_DETAIL_SIZE];
		names_list(names, words, sizeof words);
		argp_error(state, "%s should list %s", option, words);
		return 0;
	}
	const char *rest = text + length + strspn(text + length, ", ");
	return 1U << value | (*rest ? parse_words(state, option, names, rest) : 0);
}

struct log_shot_time listing_parse_shot_time(const struct argp_state *state, const char *option,
					     const char *text)
{
	char *end;
	double value = strtod(text, &end);
	const char *unit = end + strspn(end, " ");
	bool in_ms = strcmp(unit, "ms") == 0;
	if (end == text || !isfinite(value) || !(in_ms || !*unit || strcmp(unit, "s") == 0)) {
		argp_error(state, "%s should be a time in the shot, such as 2.5, 2.5s or 2500ms",
			   option);
	}
	return (struct log_shot_time){true, in_ms ? value / 1000 : value};
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct listing *listing = state->input;
	struct log_query *query = &listing->query;
	switch (key) {
	case KEY_LIMIT:
		query->limit = command_integer(state, "--limit", value, 0, INT64_MAX);
		listing->limit_given = true;
		return 0;
	case KEY_SHOT:
		query->shot = command_integer(state, "--shot", value, 1, INT64_MAX);
		return 0;
	case KEY_SINCE:
		query->since_unix_ns = parse_moment(state, value).first_unix_ns;
		return 0;
	case KEY_UNTIL:
		query->until_unix_ns = parse_moment(state, value).last_unix_ns;
		return 0;
	case KEY_VERDICT:
		query->verdicts |= parse_words(state, "--verdict", &outcome_names, value);
		return 0;
	case KEY_LEVEL:
		query->levels |= parse_words(state, "--level", &alarm_names, value);
		return 0;
	case KEY_CAUSE:
		query->causes |= parse_words(state, "--cause", &alarm_cause_names, value);
		return 0;
	case KEY_FROM:
		query->from = listing_parse_shot_time(state, "--from", value);
		return 0;
	case KEY_TO:
		query->to = listing_parse_shot_time(state, "--to", value);
		return 0;
	case KEY_REPLAYED:
		query->replayed = true;
		return 0;
	case KEY_N:
		query->n = (int)command_integer(state, "--n", value, 1, MARGIN_N_MAX);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option limit_options[] = {
	{"limit", KEY_LIMIT, "ROWS", 0,
	 "Only the newest so many; 0 for all (default: 50 in a table, otherwise all)", 0},
	{0},
};

static const struct argp_option shot_options[] = {
	{"shot", KEY_SHOT, "NUMBER", 0, "Only this shot", 0},
	{"from", KEY_FROM, "SECONDS", 0, "From this time in the shot, such as 2.5 or 2500ms", 0},
	{"to", KEY_TO, "SECONDS", 0, "Up to and including this time in the shot", 0},
	{"replayed", KEY_REPLAYED, NULL, 0, "What 'replay' sent, in place of the live shot", 0},
	{0},
};

static const struct argp_option filter_options[] = {
	{"since", KEY_SINCE, "TIME", 0,
	 "From an age (90s, 10m, 2h, 7d) or an ISO date (2027-01-31, 2027-01-31T14:05:00), local "
	 "unless it ends in Z or an offset",
	 0},
	{"until", KEY_UNTIL, "TIME", 0, "Up to and including this time", 0},
	{"verdict", KEY_VERDICT, "LIST", 0, "Any of stable, unstable, unknown, skipped", 0},
	{"level", KEY_LEVEL, "LIST", 0, "Any of the alarm levels ok, warning, alarm", 0},
	{"alarm", 0, NULL, OPTION_ALIAS, NULL, 0},
	{"cause", KEY_CAUSE, "LIST", 0, "Any of these causes of the level, such as margin,trend",
	 0},
	{"n", KEY_N, "N", 0, "Only verdicts with this n; --verdict is then about that mode", 0},
	{0},
};

const struct argp listing_limit_argp = {.options = limit_options, .parser = parse_option};
const struct argp listing_shot_argp = {.options = shot_options, .parser = parse_option};
const struct argp listing_filter_argp = {.options = filter_options, .parser = parse_option};

error_t listing_pass_input(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = state->input;
	}
	return ARGP_ERR_UNKNOWN;
}

void listing_open(struct listing *listing, struct invocation *invocation, const struct argp *argp)
{
	command_parse(invocation, argp, listing);
	listing->json = invocation->json;
	if (listing->json && listing->csv) {
		exit(command_fail("choose one of --json and --csv"));
	}
	if (!listing->limit_given && !listing->json && !listing->csv) {
		listing->query.limit = TABLE_ROWS;
	}
	char directory[PATH_MAX];
	command_state_dir(invocation, directory, sizeof directory);
	listing->reader = log_reader_open(directory, listing->why);
	if (!listing->reader) {
		exit(command_fail("%s", listing->why));
	}
}

static bool keep_if_it_had_a_plasma(const struct log_shot *shot, void *kept)
{
	bool decided = shot->stable || shot->unstable;
	if (shot->shot && (decided || shot->first_warning_unix_ns)) {
		*(int64_t *)kept = shot->shot;
	}
	return true;
}

bool listing_choose_last_shot(struct listing *listing)
{
	return log_read_shots(listing->reader, 0, keep_if_it_had_a_plasma, &listing->query.shot,
			      listing->why) &&
	       (listing->query.shot ||
		text_fail(listing->why, "the log has no numbered shot with a plasma"));
}

int listing_close(struct listing *listing, bool read)
{
	log_reader_close(listing->reader);
	if (!read) {
		return command_fail("%s", listing->why);
	}
	if (!listing->rows && !listing->json && !listing->csv) {
		command_fail("nothing in the log matches");
	} else if (!listing->limit_given && listing->rows &&
		   listing->rows == listing->query.limit) {
		command_fail("these are the newest %d rows; --limit 0 shows all", TABLE_ROWS);
	}
	return 0;
}
