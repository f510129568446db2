/* marginctl show: one logged verdict in words. */
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

enum { KEY_RUN = 0x200 };

static const struct argp_option options[] = {
	{"run", KEY_RUN, "ID", 0,
	 "The run of the daemon that SEQUENCE is from (default: the latest)", 0},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct listing *listing = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = listing;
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
	       "It shows the newest that matches. SEQUENCE is the number that 'history' lists.\n\n"
	       "Examples:\n"
	       "  marginctl show 1742\n"
	       "  marginctl show --shot 145419 --verdict unstable",
	.children = (const struct argp_child[]){{.argp = &listing_filter_argp}, {0}},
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

int command_show(struct invocation *invocation)
{
	struct listing listing = {.query.limit = 1, .limit_given = true};
	listing_open(&listing, invocation, &show_argp);
	if (!listing.query.sequence && !listing.query.verdicts) {
		listing.query.verdicts =
			1U << MARGIN_STABLE | 1U << MARGIN_UNSTABLE | 1U << MARGIN_UNKNOWN;
	}
	bool found =
		log_read_verdicts(listing.reader, &listing.query, explain, &listing, listing.why) &&
		(listing.rows || text_fail(listing.why, "no verdict in the log matches"));
	return listing_close(&listing, found);
}
