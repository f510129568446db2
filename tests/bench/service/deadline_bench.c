/* The long run: the ramp at a set rate against a deadline of 20 ms, with every verdict checked
 * against a finer solve and the machine's own stalls measured beside it. */
#include "client/marginctl/command.h"
#include "client/marginctl/streaming/local_daemon.h"
#include "client/marginctl/streaming/replay_report.h"
#include "protocol/store/log.h"
#include "solver/margin.h"
#include "tests/bench/service/stalls.h"
#include "tests/bench/service/workloads.h"

#include <math.h>
#include <stdlib.h>

enum { DISTINCT = 1000 };

static const double deadline_ms = 20, missed_share_max = 0.01;

struct miss {
	int64_t received_unix_ns, published_unix_ns;
	double latency_ms;
};

struct run {
	struct margin_mode truth[DISTINCT];
	long wrong, marginal, other_unknown, logged, miss_count;
	double worst_difference;
	struct miss *misses;
};

static void find_truth(const struct stream_plan *plan, struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	const struct margin_options fine = {
		.n_count = 1, .n = {1}, .elements = 48, .order = 4, .harmonics = 32};
	struct margin_solver *solver = margin_solver_create(&fine, why);
	need(solver, why);
	for (int i = 0; i < DISTINCT && i < plan->count; i++) {
		struct margin_verdict verdict;
		margin_solve(solver, &plan->playlist->slices[i].message.equilibrium, NULL,
			     &verdict);
		need(verdict.mode_count == 1 && isfinite(verdict.modes[0].margin), verdict.detail);
		run->truth[i] = verdict.modes[0];
	}
	margin_solver_destroy(solver);
}

static void check_answer(const struct verdict_message *answer, int64_t index, void *context)
{
	struct run *run = context;
	const struct margin_verdict *verdict = &answer->result;
	if (verdict->verdict == MARGIN_SKIPPED) {
		return;
	}
	if (answer->latency_ms > deadline_ms) {
		run->misses[run->miss_count++] = (struct miss){
			answer->received_unix_ns, answer->published_unix_ns, answer->latency_ms};
	}
	if (verdict->verdict == MARGIN_UNKNOWN) {
		run->marginal += verdict->reason == MARGIN_REASON_MARGINAL;
		run->other_unknown += verdict->reason != MARGIN_REASON_MARGINAL &&
				      verdict->reason != MARGIN_REASON_LATE;
		return;
	}
	/* A verdict that the deadline cut short can lack its margin. */
	const struct margin_mode *truth = &run->truth[index % DISTINCT], *mode = &verdict->modes[0];
	double difference = fabs(mode->margin - truth->margin);
	run->worst_difference = fmax(run->worst_difference, difference);
	run->wrong += (verdict->verdict == MARGIN_STABLE) != (truth->margin > 0) ||
		      difference > mode->margin_error + truth->margin_error;
}

static bool count_row(const struct verdict_message *row, void *context)
{
	((struct run *)context)->logged += row->label.id > 0;
	return true;
}

static void count_log(const char *directory, struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	struct log_reader *reader = log_reader_open(directory, why);
	need(reader && log_read_verdicts(reader, &(struct log_query){0}, count_row, run, why), why);
	log_reader_close(reader);
}

/* A stall explains a late publication when, without it, that would have been on time. */
static long count_unexplained(const struct run *run, const struct stalls *stalls)
{
	long unexplained = 0;
	for (const struct miss *miss = run->misses; miss < run->misses + run->miss_count; miss++) {
		double stalled_ms =
			stalls_within_ms(stalls, miss->received_unix_ns, miss->published_unix_ns);
		if (miss->latency_ms - stalled_ms > deadline_ms) {
			printf("Unexplained: published after %.2f ms, with %.2f ms stalled\n",
			       miss->latency_ms, stalled_ms);
			unexplained++;
		}
	}
	return unexplained;
}

static bool stream_and_judge(const char *program, const struct stream_plan *plan, struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	struct local_daemon daemon;
	const char *options[] = {"--n", "1", "--deadline-ms", "20", NULL};
	need(local_daemon_start(&daemon, program, options, NULL, why), why);
	struct margin_submitter *submitter = margin_submitter_open(&daemon.address, why);
	struct stalls *stalls = stalls_start();
	struct stream_report report;
	need(submitter && stream_run(submitter, plan, &report, why), why);
	replay_report_print(&report);
	stalls_stop(stalls);
	margin_submitter_close(submitter);
	need(local_daemon_stop(&daemon), "the daemon did not stop cleanly");
	count_log(daemon.directory, run);
	local_daemon_remove(&daemon);

	long unexplained = count_unexplained(run, stalls);
	printf("Published after the deadline: %ld, of which no stall explains %ld\n"
	       "Wrong: %ld; the margin differs from the finer solve's by at most %.4f\n"
	       "Unknown: %ld marginal, %ld late, %ld otherwise\nRows in the log: %ld\n",
	       run->miss_count, unexplained, run->wrong, run->worst_difference, run->marginal,
	       (long)report.late, run->other_unknown, run->logged);
	stalls_free(stalls);
	free(report.latencies_ms);
	return !unexplained && !run->wrong && !run->other_unknown && !report.lost &&
	       run->logged == plan->count && report.stable + report.unstable > plan->count / 2 &&
	       (double)(report.skipped + report.late) <= missed_share_max * (double)plan->count;
}

int main(int argc, char **argv)
{
	int64_t count = argc == 6 ? strtoll(argv[2], NULL, 10) : 0;
	double rate_hz = argc == 6 ? strtod(argv[5], NULL) : 0;
	need(count > 0 && count <= STREAM_COUNT_MAX && rate_hz > 0,
	     "usage: deadline_bench MARGIND COUNT SEED BASE HZ");
	struct ramp_recipe recipe = workload_recipe(argv[3], argv[4]);
	recipe.period = DISTINCT;
	struct playlist playlist = workload_maps(recipe);
	struct run run = {.misses = command_need(calloc(count, sizeof(struct miss)))};
	const struct stream_plan plan = {.playlist = &playlist,
					 .steps = 1,
					 .count = count,
					 .rate_hz = rate_hz,
					 .burst = 1,
					 .deadline_ms = deadline_ms,
					 .on_answer = check_answer,
					 .context = &run};
	printf("Solving the ramp's %d snapshots finely, then streaming for %.0f s.\n", DISTINCT,
	       count / plan.rate_hz);
	fflush(stdout);
	find_truth(&plan, &run);
	bool passed = stream_and_judge(argv[1], &plan, &run);
	puts(passed ? "Passed." : "FAILED.");
	free(run.misses);
	playlist_free(&playlist);
	return !passed;
}
