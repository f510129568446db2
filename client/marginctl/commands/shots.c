/* marginctl shots: one line for each shot in the log. */
#include "client/marginctl/output/listing.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"
#include "protocol/story/story.h"

#include <inttypes.h>
#include <math.h>

static const struct argp shots_argp = {
	.parser = listing_pass_input,
	.doc = "List each logged shot with its least margin, first warning and first alarm.\v"
	       "Times are seconds into the shot, or the time of day where the snapshots gave none. "
	       "A warning or alarm that began in the ramp-up and cleared again is not the first.",
	.children = (const struct argp_child[]){{.argp = &listing_limit_argp}, {0}},
};

static struct cell cell_first(int64_t unix_ns, double time_s)
{
	struct cell cell = cell_real("%.3f s", unix_ns ? time_s : NAN);
	if (unix_ns && isnan(time_s)) {
		snprintf(cell.text, sizeof cell.text, "%.12s",
			 cell_time(unix_ns).text + sizeof "2027-01-31");
	}
	return cell;
}

static void print_notes(const struct log_shot *shot, int ramp_up_alarms)
{
	if (ramp_up_alarms) {
		printf("  (%d cleared in the ramp-up)", ramp_up_alarms);
	}
	puts(shot->replayed ? "  (replayed)" : "");
}

static bool print_shot(const struct log_shot *summary, void *context)
{
	struct listing *listing = context;
	struct log_shot amended = *summary, *shot = &amended;
	int ramp_up_alarms;
	if (!story_amend_summary(listing->reader, shot, &ramp_up_alarms, listing->why)) {
		return false;
	}
	if (listing->rows++ == 0 && !listing->json) {
		printf("%10s  %-19s %7s %8s %7s %7s %12s %9s %13s %12s\n", "SHOT", "STARTED",
		       "STABLE", "UNSTABLE", "UNKNOWN", "SKIPPED", "LEAST MARGIN", "AT",
		       "FIRST WARNING", "FIRST ALARM");
	}
	if (listing->json) {
		json_t *object = log_shot_to_json(shot);
		json_object_set_new(object, "ramp_up_alarms", json_integer(ramp_up_alarms));
		return json_print_line(stdout, object);
	}
	printf("%10s  %-19.19s %7" PRId64 " %8" PRId64 " %7" PRId64 " %7" PRId64
	       " %12s %9s %13s %12s",
	       cell_count(shot->shot).text, cell_time(shot->first_unix_ns).text, shot->stable,
	       shot->unstable, shot->unknown, shot->skipped,
	       cell_real("%+.3f", shot->least_margin).text,
	       cell_real("%.3f s", shot->least_margin_time_s).text,
	       cell_first(shot->first_warning_unix_ns, shot->first_warning_time_s).text,
	       cell_first(shot->first_alarm_unix_ns, shot->first_alarm_time_s).text);
	print_notes(shot, ramp_up_alarms);
	return true;
}

int command_shots(struct invocation *invocation)
{
	struct listing listing = {0};
	listing_open(&listing, invocation, &shots_argp);
	bool read = log_read_shots(listing.reader, listing.query.limit, print_shot, &listing,
				   listing.why);
	return listing_close(&listing, read && !listing.why[0]);
}
