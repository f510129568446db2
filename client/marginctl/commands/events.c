/* marginctl events: what happened to the daemon itself. */
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

static const struct argp events_argp = {
	.parser = listing_pass_input,
	.doc = "List the daemon's starts, stops and reloads, and the gaps in its log.",
	.children = (const struct argp_child[]){{.argp = &listing_limit_argp}, {0}},
};

static bool print_event(const struct log_event *event, void *context)
{
	struct listing *listing = context;
	if (listing->rows++ == 0 && !listing->json) {
		printf("%-23s  %-16s  %-9s  %s\n", "TIME", "RUN", "EVENT", "DETAIL");
	}
	if (listing->json) {
		return json_print_line(stdout, log_event_to_json(event));
	}
	printf("%-23s  %-16s  %-9s  ", cell_time(event->unix_ns).text, event->run, event->event);
	print_text(event->detail, 0);
	putchar('\n');
	return true;
}

int command_events(struct invocation *invocation)
{
	struct listing listing = {0};
	listing_open(&listing, invocation, &events_argp);
	return listing_close(&listing, log_read_events(listing.reader, listing.query.limit,
						       print_event, &listing, listing.why));
}
