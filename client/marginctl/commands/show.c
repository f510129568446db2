/* marginctl show: one logged verdict in words. */
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/story/story.h"

enum { KEY_RUN = 0x200, KEY_AT };

static const struct argp_option options[] = {
	{"run", KEY_RUN, "ID", 0,
	 "The run of the daemon that SEQUENCE is from (default: the latest)", 0},
	{"at", KEY_AT, "SECONDS", 0,
	 "The verdict nearest to this time in the shot (default shot: the last)", 0},
	{"time", 0, NULL, OPTION_ALIAS, NULL, 0},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct listing *listing = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = state->child_inputs[1] = listing;
		return 0;
	}
	if (key == ARGP_KEY_ARG && state->arg_num == 0) {
		listing->query.sequence = command_integer(state, "SEQUENCE", value, 1, INT64_MAX);
		return 0;
	}
	if (key == KEY_RUN) {
		listing->query.run = value;
		return 0;
	}
	if (key == KEY_AT) {
		listing->query.at = listing_parse_shot_time(state, "--at", value);
		return 0;
	}
	if (key == ARGP_KEY_END && listing->query.run && !listing->query.sequence) {
		argp_error(state, "--run needs a SEQUENCE");
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp show_argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[SEQUENCE]",
	.doc = "Explain one logged verdict: which mode, where, and driven by what.\v"
	       "It shows the newest that matches. Given only a shot, it shows the first alarm, or "
	       "else the first warning, or else the least margin. SEQUENCE is the number that "
	       "'history' lists.\n\n"
	       "Examples:\n"
	       "  marginctl show 1742\n"
	       "  marginctl show --shot 145419 --at 2.1\n"
	       "  marginctl show --shot 145419 --verdict unstable",
	.children = (const struct argp_child[]){{.argp = &listing_shot_argp},
						{.argp = &listing_filter_argp},
						{0}},
};

static bool explain(const struct verdict_message *row, void *context)
{
	struct listing *listing = context;
	listing->rows++;
	if (listing->json) {
		json_print_line(stdout, verdict_message_to_json(row));
	} else {
		print_verdict(row);
	}
	return true;
}

static bool names_only_a_shot(const struct log_query *query)
{
	bool by_time = query->since_unix_ns || query->until_unix_ns || query->from.given ||
		       query->to.given || query->at.given;
	bool by_result = query->verdicts || query->n || query->levels || query->causes;
	return query->shot && !query->sequence && !by_time && !by_result;
}

static bool show_key_moment(struct listing *listing)
{
	struct log_query query = listing->query;
	query.limit = 0;
	struct story *story = story_read(listing->reader, &query, listing->why);
	const struct verdict_message *row = NULL;
	if (story) {
		row = log_read_row(listing->reader, story_key_moment(story)->row.row_id,
				   listing->why);
	}
	story_free(story);
	return row && explain(row, listing);
}

static bool show_newest(struct listing *listing)
{
	struct log_query *query = &listing->query;
	if (query->at.given && !query->shot && !listing_choose_last_shot(listing)) {
		return false;
	}
	if (!query->sequence && !query->verdicts) {
		query->verdicts = LOG_NOT_SKIPPED;
	}
	return log_read_verdicts(listing->reader, query, explain, listing, listing->why) &&
	       (listing->rows || text_fail(listing->why, "no verdict in the log matches"));
}

int command_show(struct invocation *invocation)
{
	struct listing listing = {.query.limit = 1, .limit_given = true};
	listing_open(&listing, invocation, &show_argp);
	bool found = names_only_a_shot(&listing.query) ? show_key_moment(&listing)
						       : show_newest(&listing);
	return listing_close(&listing, found);
}
