#include "client/marginctl/streaming/trial.h"

#include "client/marginctl/command.h"
#include "client/marginctl/output/progress.h"
#include "client/marginctl/streaming/level_comparison.h"
#include "client/marginctl/streaming/local_daemon.h"
#include "protocol/codec/text.h"
#include "solver/support/clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONNECT_MS = 5000 };

/* The beta limit is found between snapshots, so the pace matters. A pause longer than this does
 * not.
 */
static const double PAUSE_MAX_S = 0.25;

static bool has_ended(const struct local_daemon *daemon)
{
	siginfo_t ending = {0};
	return waitid(P_PID, daemon->pid, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       ending.si_pid;
}

static bool ask(struct margin_submitter *submitter, const struct local_daemon *daemon,
		const struct snapshot_message *snapshot, struct verdict_message *answer,
		char why[MARGIN_DETAIL_SIZE])
{
	bool sent = !command_interrupted() && margin_submit(submitter, snapshot, CONNECT_MS, why);
	while (sent && !command_interrupted() && !has_ended(daemon)) {
		if (margin_submitter_answer(submitter, STREAM_WAKE_MS, answer)) {
			return true;
		}
	}
	return text_fail(why,
			 command_interrupted() ? "interrupted" : "the private daemon has failed");
}

static void pause_until(int64_t mono_ns)
{
	int64_t left_us = (mono_ns - clock_mono_ns()) / 1000;
	if (left_us > 0) {
		usleep(left_us);
	}
}

static bool judge_each(struct margin_submitter *submitter, const struct local_daemon *daemon,
		       const struct stream_plan *plan, struct judged *judged,
		       char why[MARGIN_DETAIL_SIZE])
{
	struct progress progress = progress_start(plan->count);
	struct snapshot_blend blend = {0};
	struct verdict_message answer;
	double elapsed_s = 0;
	int64_t sent_mono_ns = 0;
	bool sound = true;
	for (int64_t i = 0; sound && i < plan->count; i++) {
		double gap_s = i ? stream_gap_before_s(plan, i) : 0;
		elapsed_s += gap_s;
		struct snapshot_message snapshot = *stream_snapshot(plan, i, &blend);
		snapshot.label.replayed = true;

		/* Otherwise the trend would go by how fast this computer happens to solve. */
		if (isnan(snapshot.label.time_s)) {
			snapshot.label.time_s = elapsed_s;
		}
		pause_until(sent_mono_ns + (int64_t)(1e9 * fmin(gap_s, PAUSE_MAX_S)));
		sent_mono_ns = clock_mono_ns();
		sound = ask(submitter, daemon, &snapshot, &answer, why);
		if (sound) {
			judged_from_verdict(&judged[i], &answer);
		}
		progress_show(&progress, i + 1);
	}
	progress_clear(&progress);
	blend_free(&blend);
	return sound;
}

static bool judge_with(const struct settings *settings, const struct stream_plan *plan,
		       struct judged *judged, char why[MARGIN_DETAIL_SIZE])
{
	struct trial_options options;
	struct local_daemon daemon;
	trial_options_for(settings, &options);
	if (!local_daemon_start(&daemon, NULL, options.words, NULL, why)) {
		return false;
	}
	struct margin_submitter *submitter = margin_submitter_open(&daemon.address, why);
	bool sound = submitter && judge_each(submitter, &daemon, plan, judged, why);
	margin_submitter_close(submitter);
	local_daemon_stop(&daemon);
	local_daemon_remove(&daemon);
	return sound;
}

/* False unless every snapshot that is sent has a recorded level. */
static bool take_recorded(const struct stream_plan *plan, struct judged *judged)
{
	const struct playlist *playlist = plan->playlist;
	if (plan->steps > 1 || plan->count > playlist->count) {
		return false;
	}
	for (int64_t i = 0; i < plan->count; i++) {
		const struct slice *slice = &playlist->slices[i];
		if (slice->recorded_level == ALARM_NONE) {
			return false;
		}
		judged[i] = (struct judged){.level = slice->recorded_level,
					    .cause = slice->recorded_cause};
	}
	return true;
}

static bool lacks_machine(const struct playlist *playlist, const struct settings *settings)
{
	for (int64_t i = 0; i < playlist->count; i++) {
		if (playlist->slices[i].message.kind == SNAPSHOT_MAGNETICS) {
			return !*settings->machine;
		}
	}
	return false;
}

json_t *trial_run(const struct stream_plan *plan, const struct trial_changes *changes,
		  const struct margin_address *address, char why[MARGIN_DETAIL_SIZE])
{
	struct trial_base base;
	struct settings tried;
	if (!trial_find_base(address, &plan->playlist->fullest, &base, why) ||
	    !trial_apply(changes, &base.settings, &tried, why)) {
		return NULL;
	}
	if (lacks_machine(plan->playlist, &tried)) {
		text_fail(why, "raw magnetics need --machine FILE");
		return NULL;
	}
	/* Magnetics cannot be read without a machine, so one that is given serves both runs. */
	if (!*base.settings.machine) {
		snprintf(base.settings.machine, sizeof tried.machine, "%s", tried.machine);
	}
	struct judged *before = command_need(calloc(plan->count, sizeof *before));
	struct judged *after = command_need(calloc(plan->count, sizeof *after));
	bool recorded = take_recorded(plan, before);
	json_t *result = NULL;
	if (judge_with(&tried, plan, after, why) &&
	    (recorded || judge_with(&base.settings, plan, before, why))) {
		result = level_comparison(before, after, plan->count);
		json_object_set_new(result, "before",
				    json_string(recorded ? "recorded" : "solved"));
		json_object_set_new(result, "base", json_string(base.origin));
		json_object_set_new(result, "settings", trial_differences(&base.settings, &tried));
	}
	free(before);
	free(after);
	return result;
}
