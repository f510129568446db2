/* marginctl replay: streams snapshots through the daemon and reports how it kept up. */
#include "client/marginctl/command.h"
#include "client/marginctl/streaming/level_comparison.h"
#include "client/marginctl/streaming/replay_report.h"
#include "client/marginctl/streaming/trial.h"
#include "protocol/codec/json.h"
#include "protocol/store/recording.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { KEY_RATE = 0x100, KEY_COUNT, KEY_BURST, KEY_INTERPOLATE, KEY_DEADLINE, KEY_FIND_RATE };
enum { KEY_SHOT = 0x200, KEY_PRIVATE };
enum { EXIT_MISSED = 1, STATUS_TIMEOUT_MS = 1000, TRIAL_COUNT_MIN = 10 };

static const double rate_min_hz = 0.01, rate_max_hz = 1e6;

struct replay {
	char **paths;
	int path_count;
	int64_t shot;
	bool find_rate, json, is_private;
	struct trial_changes changes;
	struct stream_plan plan;
	struct margin_submitter *submitter;
};

static const struct argp_option options[] = {
	{"shot", KEY_SHOT, "NUMBER", 0,
	 "Play only this shot; with no SOURCE, from the daemon's recordings", 0},
	{"private", KEY_PRIVATE, NULL, 0,
	 "Use a daemon of one's own and compare the alarm levels, as any setting below implies", 0},
	{"rate", KEY_RATE, "HZ", 0,
	 "Snapshots a second (default: the original pace, or 10 where there is none)", 0},
	{"count", KEY_COUNT, "N", 0, "Send this many, cycling (default: each once)", 0},
	{"burst", KEY_BURST, "N", 0, "Send N at once, keeping --rate on average", 0},
	{"interpolate", KEY_INTERPOLATE, "STEPS", 0,
	 "Go from each slice to the next in this many steps, so that every snapshot differs", 0},
	{"deadline-ms", KEY_DEADLINE, "MS", 0,
	 "Count a verdict as overdue after this long in the daemon (default: its own deadline)", 0},
	{"find-rate", KEY_FIND_RATE, NULL, 0,
	 "Find the highest rate with nothing skipped, late or lost, from trials of a second each "
	 "or of --count snapshots",
	 0},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct replay *replay = state->input;
	struct stream_plan *plan = &replay->plan;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &replay->changes;
		return 0;
	case KEY_SHOT:
		replay->shot = command_integer(state, "--shot", value, 1, INT64_MAX);
		return 0;
	case KEY_PRIVATE:
		replay->is_private = true;
		return 0;
	case KEY_RATE:
		plan->rate_hz = command_real(state, "--rate", value, rate_min_hz, rate_max_hz);
		return 0;
	case KEY_COUNT:
		plan->count = command_integer(state, "--count", value, 1, STREAM_COUNT_MAX);
		return 0;
	case KEY_BURST:
		plan->burst = command_integer(state, "--burst", value, 1, STREAM_COUNT_MAX);
		return 0;
	case KEY_INTERPOLATE:
		plan->steps = command_integer(state, "--interpolate", value, 1, STREAM_COUNT_MAX);
		return 0;
	case KEY_DEADLINE:
		plan->deadline_ms = command_real(state, "--deadline-ms", value, 0.001, 3.6e6);
		return 0;
	case KEY_FIND_RATE:
		replay->find_rate = true;
		return 0;
	case ARGP_KEY_ARGS:
		replay->paths = state->argv + state->next;
		replay->path_count = state->argc - state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const char usage[] =
	"Stream snapshots through the daemon and report verdicts, misses and latency, or try "
	"other settings on them in a private daemon and show how the alarm levels would differ.\v"
	"A SOURCE is an equilibrium file, a measurement file, a recording, or a folder of them. "
	"While a live producer's verdict stands, the daemon skips them unless --force is given.\n\n"
	"Exit status: 0 all is well; 1 a verdict was late, overdue or lost, or a verdict or level "
	"differs; 2 a usage error or refused input; 3 the daemon took no more.\n\n"
	"Examples:\n"
	"  marginctl replay --shot 145419 --warning-margin 0.2\n"
	"  marginctl replay /var/lib/margind/recordings --config new.conf\n"
	"  marginctl replay scan/ --interpolate 50 --rate 100 --count 10000";

/* Returns what is wrong with the options together, or NULL. */
static const char *parse(struct invocation *invocation, struct replay *replay)
{
	const struct argp_child children[] = {
		{trial_changes_argp(), 0, "Settings to try, as margind takes them:", 1}, {0}};
	const struct argp argp = {.options = options,
				  .parser = parse_option,
				  .args_doc = "SOURCE...\n--shot NUMBER",
				  .doc = usage,
				  .children = children};
	struct stream_plan *plan = &replay->plan;
	command_parse(invocation, &argp, replay);
	replay->json = invocation->json;
	replay->is_private |= replay->changes.any;
	plan->force = invocation->force;
	if (!replay->shot && !replay->path_count) {
		return "name files, folders or recordings, or else give --shot";
	}
	if (plan->burst > 1 && (!plan->rate_hz || replay->find_rate)) {
		return "--burst needs --rate, and does not go with --find-rate";
	}
	if (replay->is_private && (plan->burst > 1 || replay->find_rate || plan->deadline_ms)) {
		return "--burst, --find-rate and --deadline-ms measure the running daemon, and do "
		       "not go with --private or a setting to try";
	}
	return NULL;
}

static bool missed(const struct stream_report *report)
{
	return report->late || report->overdue || report->lost;
}

static int play(const struct replay *replay)
{
	char why[MARGIN_DETAIL_SIZE];
	struct stream_report report;
	bool all_sent = stream_run(replay->submitter, &replay->plan, &report, why);
	if (replay->json) {
		json_print_line(stdout, replay_report_to_json(&report));
	} else if (report.sent) {
		replay_report_print(&report);
	}
	free(report.latencies_ms);
	if (!all_sent) {
		command_fail("%s", why);
		return EXIT_UNKNOWN;
	}
	if (report.bad_input || report.gave_way) {
		return EXIT_REFUSED;
	}
	return missed(&report) || report.differing ? EXIT_MISSED : 0;
}

struct search {
	double good_hz, bad_hz;
	struct stream_report best;
};

static const char *obstacle_in(const struct stream_report *report)
{
	if (report->bad_input) {
		return report->first_refusal;
	}
	if (report->gave_way) {
		return WIRE_REPLAY_GAVE_WAY;
	}
	return command_interrupted() ? "interrupted" : NULL;
}

/* Runs one trial and narrows the search. Returns the rate to try next, or 0 if it cannot go on. */
static double try_rate(const struct replay *replay, double rate_hz, struct search *search)
{
	char why[MARGIN_DETAIL_SIZE];
	struct stream_plan plan = replay->plan;
	plan.rate_hz = rate_hz;
	plan.count = plan.count ? plan.count : (int64_t)fmax(rate_hz, TRIAL_COUNT_MIN);
	struct stream_report report;
	bool all_sent = stream_run(replay->submitter, &plan, &report, why);
	const char *obstacle = all_sent ? obstacle_in(&report) : why;
	if (obstacle) {
		free(report.latencies_ms);
		command_fail("%s", obstacle);
		return 0;
	}
	bool sustained = !missed(&report) && !report.skipped;
	double p50_ms = stream_quantile_ms(&report, 0.5);
	fprintf(replay->json ? stderr : stdout,
		"%9.1f Hz: %-13s p50 %.2f ms, %" PRId64 " skipped, %" PRId64 " late\n", rate_hz,
		sustained ? "sustained," : "not sustained,", p50_ms, report.skipped, report.late);
	if (sustained) {
		free(search->best.latencies_ms);
		search->best = report;
		search->good_hz = rate_hz;
	} else {
		free(report.latencies_ms);
		search->bad_hz = rate_hz;
	}
	if (search->good_hz && search->bad_hz) {
		return sqrt(search->good_hz * search->bad_hz);
	}
	/* The latency tells roughly where the limit is, which saves most of the doublings. */
	return sustained ? fmin(fmax(1.5 * rate_hz, 1000 / p50_ms), rate_max_hz) : rate_hz / 3;
}

static bool is_settled(const struct search *search)
{
	return search->good_hz >= rate_max_hz ||
	       (search->bad_hz && search->bad_hz < fmax(1.05 * search->good_hz, 3));
}

static int find_rate(const struct replay *replay)
{
	struct search search = {0};
	double rate_hz = replay->plan.rate_hz ? replay->plan.rate_hz : 20;
	while (rate_hz && !is_settled(&search)) {
		rate_hz = try_rate(replay, rate_hz, &search);
	}
	if (rate_hz && replay->json) {
		json_t *object = replay_report_to_json(&search.best);
		json_object_set_new(object, "rate_hz", json_real(search.good_hz));
		json_print_line(stdout, object);
	} else if (rate_hz && search.good_hz) {
		printf("\nThe highest sustained rate is %.1f Hz.\n", search.good_hz);
		replay_report_print(&search.best);
	} else if (rate_hz) {
		puts("\nNo rate is sustained.");
	}
	free(search.best.latencies_ms);
	if (!rate_hz) {
		return EXIT_UNKNOWN;
	}
	return search.good_hz ? 0 : EXIT_MISSED;
}

/* A file is named after one of the shots in it, so all are searched. */
static bool add_recordings(const struct invocation *invocation, struct playlist *playlist,
			   char why[MARGIN_DETAIL_SIZE])
{
	char state_dir[SETTINGS_PATH_SIZE], folder[PATH_MAX];
	command_state_dir(invocation, state_dir, sizeof state_dir);
	snprintf(folder, sizeof folder, "%s/" RECORDING_FOLDER, state_dir);
	return playlist_add(playlist, folder, why);
}

static bool load(const struct invocation *invocation, const struct replay *replay,
		 struct playlist *playlist, char why[MARGIN_DETAIL_SIZE])
{
	const struct stream_plan *plan = &replay->plan;
	playlist->wanted =
		plan->count ? (plan->count + plan->steps - 2) / plan->steps + 1 : INT64_MAX;
	playlist->shot = replay->shot;
	if (!replay->path_count && !add_recordings(invocation, playlist, why)) {
		return false;
	}
	for (int i = 0; i < replay->path_count; i++) {
		if (!playlist_add(playlist, replay->paths[i], why)) {
			return false;
		}
	}
	if (playlist->passed_over) {
		command_fail("passing over %" PRId64 " recorded messages that were malformed",
			     playlist->passed_over);
	}
	for (int64_t i = 1; plan->steps > 1 && i < playlist->count; i++) {
		if (!blend_possible(&playlist->slices[i - 1].message, &playlist->slices[i].message,
				    why)) {
			return false;
		}
	}
	return true;
}

/* An endpoint names only the socket for snapshots, so a remote daemon cannot be asked. */
static double daemon_deadline_ms(const struct margin_address *address)
{
	char why[MARGIN_DETAIL_SIZE];
	struct status status;
	return !address->endpoint && margin_control(address, CONTROL_STATUS, STATUS_TIMEOUT_MS,
						    &status, why)
		       ? status.deadline_ms
		       : NAN;
}

static int try_settings(const struct replay *replay, const struct margin_address *address)
{
	char why[MARGIN_DETAIL_SIZE];
	json_t *comparison = trial_run(&replay->plan, &replay->changes, address, why);
	if (!comparison) {
		return command_fail("%s", why);
	}
	bool differs = json_integer_value(json_object_get(comparison, "differing"));
	bool refused = json_integer_value(json_object_get(comparison, "bad_input"));
	if (replay->json) {
		json_print_line(stdout, comparison);
	} else {
		level_comparison_print(comparison);
		json_decref(comparison);
	}
	if (refused) {
		return EXIT_REFUSED;
	}
	return differs ? EXIT_MISSED : 0;
}

static int use_running_daemon(struct replay *replay, const struct margin_address *address)
{
	char why[MARGIN_DETAIL_SIZE];
	replay->submitter = margin_submitter_open(address, why);
	if (!replay->submitter) {
		return command_fail("%s", why);
	}
	if (!replay->plan.deadline_ms) {
		replay->plan.deadline_ms = daemon_deadline_ms(address);
	}
	int status = replay->find_rate ? find_rate(replay) : play(replay);
	margin_submitter_close(replay->submitter);
	return status;
}

int command_replay(struct invocation *invocation)
{
	struct playlist playlist = {0};
	struct replay replay = {.plan = {.playlist = &playlist, .steps = 1, .burst = 1}};
	struct stream_plan *plan = &replay.plan;
	char why[MARGIN_DETAIL_SIZE];
	const char *mistake = parse(invocation, &replay);
	if (mistake || !load(invocation, &replay, &playlist, why)) {
		playlist_free(&playlist);
		return command_fail("%s", mistake ? mistake : why);
	}
	if (!plan->count && !replay.find_rate) {
		plan->count = (int64_t)fmin(stream_pass_length(plan), STREAM_COUNT_MAX);
	}
	command_catch_interrupts();
	int status = replay.is_private ? try_settings(&replay, &invocation->address)
				       : use_running_daemon(&replay, &invocation->address);
	playlist_free(&playlist);
	return status;
}
