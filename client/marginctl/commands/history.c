/* marginctl history: lists verdicts from the log. */
#include "client/marginctl/output/csv.h"
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

#include <string.h>

enum { KEY_CSV = 0x200, EVENTS_CHECKED = 10000 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	struct listing *listing = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = state->child_inputs[2] = listing;
		return 0;
	case KEY_CSV:
		listing->csv = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp history_argp = {
	.options = (const struct argp_option[]){{"csv", KEY_CSV, NULL, 0,
						 "Print CSV: a row a verdict, with the mode that "
						 "decided it or the one that --n names",
						 0},
						{0}},
	.parser = parse_option,
	.doc = "List logged verdicts, oldest first. The daemon need not be running.\v"
	       "Examples:\n"
	       "  marginctl history --since 10m --verdict unstable,unknown\n"
	       "  marginctl history --shot 145419 --level warning,alarm --from 2 --to 2.5\n"
	       "  marginctl history --shot 145419 --n 1 --csv > shot.csv",
	.children = (const struct argp_child[]){{.argp = &listing_shot_argp},
						{.argp = &listing_filter_argp},
						{.argp = &listing_limit_argp},
						{0}},
};

static bool print_one(const struct verdict_message *row, void *context)
{
	struct listing *listing = context;
	if (listing->json) {
		json_print_line(stdout, verdict_message_to_json(row));
	} else if (listing->csv) {
		csv_print_row(row, listing->query.n);
	} else {
		if (!listing->rows) {
			print_heading();
		}
		print_row(row);
	}
	if (listing->rows++ == 0) {
		listing->first_unix_ns = row->received_unix_ns;
	}
	listing->last_unix_ns = row->received_unix_ns;
	return !ferror(stdout);
}

static bool warn_of_gap(const struct log_event *event, void *context)
{
	const struct listing *listing = context;
	if (event->unix_ns >= listing->first_unix_ns && event->unix_ns <= listing->last_unix_ns &&
	    (strcmp(event->event, "gap") == 0 || strcmp(event->event, "rows_lost") == 0)) {
		command_fail("the log has a gap at %s: %s", cell_time(event->unix_ns).text,
			     event->detail);
	}
	return true;
}

int command_history(struct invocation *invocation)
{
	struct listing listing = {0};
	listing_open(&listing, invocation, &history_argp);
	if (listing.csv) {
		csv_print_heading();
	}
	bool read =
		log_read_verdicts(listing.reader, &listing.query, print_one, &listing,
				  listing.why) &&
		log_read_events(listing.reader, EVENTS_CHECKED, warn_of_gap, &listing, listing.why);
	return listing_close(&listing, read);
}
