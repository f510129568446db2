/* Times what users call: streams from send to verdict through the daemon, and the slowest files as
 * whole processes. */
#include "client/marginctl/streaming/local_daemon.h"
#include "client/marginctl/streaming/stream.h"
#include "solver/support/clock.h"
#include "tests/bench/service/workloads.h"
#include "tests/support/yardstick.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHARED "../shared/"

static const char usage[] =
	"usage: interface_bench PROGRAM_DIR ROW SEED BASE [MARGIND_OPTION...]\n"
	"ROW is all, 1 to 4, or processes. BASE is usual, simulated, or a G-EQDSK file.";

enum { OPTIONS_MAX = 16, PROCESS_RUNS_MAX = 9 };
static const double PROCESS_BUDGET_MS = 500, MISSED_SHARE_MAX = 0.01, DEFAULT_DEADLINE_MS = 500;

struct bench {
	char margind[PATH_MAX], marginctl[PATH_MAX];
	double yardstick_ms;
	bool shared;
	struct ramp_recipe recipe;
	char **options; /* for the daemon; ends in NULL */
};

enum workload { MAPS, SENSORS, UNRELATED };

static const struct row {
	const char *name, *n; /* n is NULL for the default */
	enum workload workload;
	double rate_hz;
	int distinct, count;
	double median_parts, tail_parts; /* the targets, in parts of a yardstick */
} rows[] = {
	{"1 maps, --n 1", "1", MAPS, 500, 1000, 2000, 250, 120},
	{"2 maps", NULL, MAPS, 100, 500, 500, 75, 37},
	{"3 sensors, MSE", NULL, SENSORS, 50, 300, 300, 50, 25},
	{"4 unrelated", NULL, UNRELATED, 25, 120, 120, 37, 20},
};

static const struct process {
	const char *name;
	const char *arguments[5];
	double target_yardsticks; /* 0: none */
} processes[] = {
	{"DIII-D, n = 1",
	 {"analyze", "--n=1", SHARED "equilibria/public/diiid-145419-efit.geqdsk"},
	 0},
	{"DIII-D, n = 20",
	 {"analyze", "--n=20", SHARED "equilibria/public/diiid-145419-efit.geqdsk"},
	 0.44},
	{"q95 = 37", {"analyze", "tests/data/q95-37.geqdsk"}, 0.88},
	{"NSTX", {"analyze", SHARED "equilibria/public/nstx-139536-efit.geqdsk"}, 0.135},
	{"NSTX, n = 10",
	 {"analyze", "--n=10", SHARED "equilibria/public/nstx-139536-efit.geqdsk"},
	 2.97},
	{"C-Mod, 87 slices", {"analyze", SHARED "discharges/cmod-1120914027"}, 3.51},
	{"NSTX-U, 4 from sensors",
	 {"reconstruct", "--machine=" SHARED "magnetics/nstx-u/machine.json",
	  SHARED "magnetics/nstx-u/measurements.jsonl"},
	 0.81},
};

static struct stream_report stream_row(const struct bench *bench, const struct row *row,
				       const struct playlist *playlist,
				       const struct margin_machine *machine)
{
	const char *options[OPTIONS_MAX + 3] = {"--n", row->n};
	int count = row->n ? 2 : 0;
	for (char **option = bench->options; *option; option++) {
		options[count++] = *option;
	}
	options[count] = NULL;

	char why[MARGIN_DETAIL_SIZE];
	struct local_daemon daemon;
	struct stream_report report;
	need(local_daemon_start(&daemon, bench->margind, options, machine, why), why);
	struct margin_submitter *submitter = margin_submitter_open(&daemon.address, why);
	const struct stream_plan plan = {.playlist = playlist,
					 .steps = 1,
					 .count = row->count,
					 .rate_hz = row->rate_hz,
					 .burst = 1,
					 .deadline_ms = DEFAULT_DEADLINE_MS};
	need(submitter && stream_run(submitter, &plan, &report, why), why);
	margin_submitter_close(submitter);
	local_daemon_stop(&daemon);
	local_daemon_remove(&daemon);
	need(!report.bad_input, report.first_refusal);
	return report;
}

static void print_row(const struct bench *bench, const struct row *row,
		      const struct stream_report *report)
{
	double median_ms = stream_quantile_ms(report, 0.5);
	double tail_ms = stream_quantile_ms(report, 0.99);
	double median_parts = bench->yardstick_ms / median_ms;
	double tail_parts = bench->yardstick_ms / tail_ms;
	int64_t late = report->late > report->overdue ? report->late : report->overdue;
	double missed = (double)(report->skipped + report->lost + late) / (double)report->sent;
	bool met = median_parts >= row->median_parts && tail_parts >= row->tail_parts &&
		   missed <= MISSED_SHARE_MAX;
	printf("%-15s %3.0f %6.2f %6.2f  1/%-3.0f 1/%-3.0f  1/%-3.0f 1/%-3.0f %5.1f%% %-6s "
	       "%ld/%ld/%ld\n",
	       row->name, row->rate_hz, median_ms, tail_ms, median_parts, tail_parts,
	       row->median_parts, row->tail_parts, 100 * missed, met ? "met" : "MISSED",
	       (long)report->stable, (long)report->unknown, (long)report->unstable);
	fflush(stdout);
}

static void time_row(const struct bench *bench, const struct row *row)
{
	struct ramp_recipe recipe = bench->recipe;
	struct simulation *simulation = NULL;
	struct playlist playlist;
	if (row->workload == SENSORS) {
		simulation = ramp_simulation(recipe.seed);
		playlist = workload_sensors(simulation, row->distinct);
	} else if (row->workload == UNRELATED && bench->shared) {
		playlist = workload_shuffled(SHARED "discharges/diiid-145380", recipe.seed,
					     row->distinct);
	} else {
		recipe.period = row->distinct;
		recipe.jump_share = row->workload == UNRELATED;
		playlist = workload_maps(recipe);
	}
	struct stream_report report = stream_row(
		bench, row, &playlist, simulation ? simulation_machine(simulation) : NULL);
	print_row(bench, row, &report);
	free(report.latencies_ms);
	playlist_free(&playlist);
	simulation_destroy(simulation);
}

static double run_process_ms(const struct bench *bench, const struct process *process)
{
	const char *arguments[2 + sizeof process->arguments / sizeof(char *)] = {bench->marginctl};
	memcpy(arguments + 1, process->arguments, sizeof process->arguments);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	pid_t pid;
	int status;
	int64_t start_ns = clock_mono_ns();
	need(!posix_spawn(&pid, *arguments, &actions, NULL, (char **)arguments, environ) &&
		     waitpid(pid, &status, 0) == pid && WIFEXITED(status),
	     "marginctl did not run to its end");
	double ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
	posix_spawn_file_actions_destroy(&actions);
	return ms;
}

static void time_process(const struct bench *bench, const struct process *process)
{
	for (const char *const *argument = process->arguments; *argument; argument++) {
		if (!bench->shared && strstr(*argument, SHARED)) {
			return;
		}
	}
	double times_ms[PROCESS_RUNS_MAX], spent_ms = 0;
	int runs = 0;
	while (runs < PROCESS_RUNS_MAX && spent_ms < PROCESS_BUDGET_MS) {
		times_ms[runs] = run_process_ms(bench, process);
		spent_ms += times_ms[runs++];
	}
	double ms = yardstick_quantile(times_ms, runs, 0.5), yardsticks = ms / bench->yardstick_ms;
	printf("%-24s %8.1f %10.3f", process->name, ms, yardsticks);
	if (process->target_yardsticks > 0) {
		printf(" %7.3f %s", process->target_yardsticks,
		       yardsticks <= process->target_yardsticks ? "met" : "MISSED");
	}
	putchar('\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	need(argc >= 5 && argc <= 5 + OPTIONS_MAX, usage);
	const char *wanted = argv[2];
	bool all = strcmp(wanted, "all") == 0, whole = strcmp(wanted, "processes") == 0;
	need(all || whole || (strlen(wanted) == 1 && strchr("1234", *wanted)), usage);
	struct bench bench = {.yardstick_ms = 1000 * yardstick_seconds(),
			      .shared = access(SHARED "discharges", R_OK) == 0,
			      .recipe = workload_recipe(argv[3], argv[4]),
			      .options = argv + 5};
	snprintf(bench.margind, sizeof bench.margind, "%s/margind", argv[1]);
	snprintf(bench.marginctl, sizeof bench.marginctl, "%s/marginctl", argv[1]);
	printf("Yardstick %.0f ms, seed %s, maps from %s%s\n", bench.yardstick_ms, argv[3],
	       bench.recipe.base_path ? basename(bench.recipe.base_path) : "the simulation",
	       bench.shared ? "" : "; ../shared is absent, so measured plasmas are left out");
	if (!whole) {
		puts("\n                     ms             yardsticks   target\n"
		     "send to verdict  Hz median    99%  med.  99%    med.  99%   missed        "
		     "stable/unknown/unstable");
	}
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		if (all || *wanted == *rows[i].name) {
			time_row(&bench, &rows[i]);
		}
	}
	if (all || whole) {
		printf("\n%-24s %8s %10s %7s\n", "whole processes", "ms", "yardsticks", "target");
		for (size_t i = 0; i < sizeof processes / sizeof *processes; i++) {
			time_process(&bench, &processes[i]);
		}
	}
	return 0;
}
