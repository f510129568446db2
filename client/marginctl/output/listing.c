#include "client/marginctl/output/listing.h"

#include "client/library/instant.h"
#include "client/marginctl/time_argument.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_LIMIT = 0x100, KEY_SHOT, KEY_SINCE, KEY_UNTIL, KEY_VERDICT, KEY_N };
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

static unsigned parse_verdicts(const struct argp_state *state, const char *text)
{
	size_t length = strcspn(text, ",");
	int outcome = names_find(&outcome_names, text, length);
	if (outcome < 0) {
		argp_error(state, "--verdict should list stable, unstable, unknown or skipped");
		return 0;
	}
	return 1U << outcome | (text[length] ? parse_verdicts(state, text + length + 1) : 0);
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
		query->verdicts |= parse_verdicts(state, value);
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

static const struct argp_option filter_options[] = {
	{"shot", KEY_SHOT, "NUMBER", 0, "Only this shot", 0},
	{"since", KEY_SINCE, "TIME", 0,
	 "From an age (90s, 10m, 2h, 7d) or an ISO date (2027-01-31, 2027-01-31T14:05:00), local "
	 "unless it ends in Z or an offset",
	 0},
	{"until", KEY_UNTIL, "TIME", 0, "Up to and including this time", 0},
	{"verdict", KEY_VERDICT, "LIST", 0, "Any of stable, unstable, unknown, skipped", 0},
	{"n", KEY_N, "N", 0, "Only verdicts with this n; --verdict is then about that mode", 0},
	{0},
};

const struct argp listing_limit_argp = {.options = limit_options, .parser = parse_option};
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
