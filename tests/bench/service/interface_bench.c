/* Times what users call: send to verdict through the daemon, and `analyze` as a whole process.
 * Usage: interface_bench PROGRAM_DIR */
#include "client/marginctl/command.h"
#include "client/marginctl/streaming/local_daemon.h"
#include "client/marginctl/streaming/stream.h"
#include "solver/reconstruction/simulation.h"
#include "solver/support/clock.h"
#include "tests/support/yardstick.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SNAPSHOTS = 200, PROCESS_RUNS = 3 };

static const char measured_file[] = "../shared/equilibria/public/diiid-145419-efit.geqdsk";

struct bench {
	char margind[PATH_MAX], marginctl[PATH_MAX];
	double yardstick_ms;
};

static void need(bool done, const char *why)
{
	if (!done) {
		exit(command_fail("%s", why));
	}
}

static void time_daemon(const struct bench *bench, const char *name, struct stream_plan plan,
			const struct margin_machine *machine, const char *n)
{
	char why[MARGIN_DETAIL_SIZE];
	struct local_daemon daemon;
	struct stream_report report;
	need(local_daemon_start(&daemon, bench->margind, (const char *[]){"--n", n, NULL}, machine,
				why),
	     why);
	struct margin_submitter *submitter = margin_submitter_open(&daemon.address, why);
	plan.count = SNAPSHOTS;
	plan.burst = 1;
	plan.deadline_ms = NAN;
	need(submitter && stream_run(submitter, &plan, &report, why), why);
	margin_submitter_close(submitter);
	local_daemon_stop(&daemon);
	local_daemon_remove(&daemon);
	need(!report.bad_input, report.first_refusal);

	double p50 = stream_quantile_ms(&report, 0.5), p99 = stream_quantile_ms(&report, 0.99);
	printf("%-28s %-6s %4.0f %8.2f %8.2f %8.4f %8.4f %6ld %7ld\n", name, n, plan.rate_hz, p50,
	       p99, p50 / bench->yardstick_ms, p99 / bench->yardstick_ms,
	       (long)(report.stable + report.unstable), (long)report.skipped);
	fflush(stdout);
	free(report.latencies_ms);
}

static void time_for_both_n(const struct bench *bench, const char *name,
			    const struct playlist *playlist, const struct margin_machine *machine)
{
	struct stream_plan plan = {playlist, .steps = machine ? 1 : SNAPSHOTS, .rate_hz = 100};
	time_daemon(bench, name, plan, machine, "1");
	plan.rate_hz = 25;
	time_daemon(bench, name, plan, machine, "1,2,3");
}

/* From one file to the other, whose pressure is scaled first so that one file can serve as both. */
static void time_ramp(const struct bench *bench, const char *name, const char *from, const char *to,
		      double pressure_scale)
{
	char why[MARGIN_DETAIL_SIZE];
	struct playlist playlist = {.wanted = 2};
	need(playlist_add(&playlist, from, why) && playlist_add(&playlist, to, why), why);
	const struct margin_snapshot *last = &playlist.slices[1].message.equilibrium;
	for (int i = 0; i < last->profile_count; i++) {
		((double *)last->pressure_pa)[i] *= pressure_scale;
		((double *)last->p_prime)[i] *= pressure_scale;
	}
	time_for_both_n(bench, name, &playlist, NULL);
	playlist_free(&playlist);
}

static void time_sensors(const struct bench *bench)
{
	const double step_s = 0.01;
	struct simulation *simulation = command_need(simulation_create(7, 0.01));
	struct playlist playlist = {.slices =
					    command_need(calloc(SNAPSHOTS, sizeof(struct slice)))};
	for (int step = 1; playlist.count < SNAPSHOTS; step++) {
		struct margin_magnetics magnetics;
		simulation_step(simulation, step_s, simulation_default_heating(step * step_s),
				&magnetics);
		if (magnetics.time_s > SIMULATION_HEATING_S) {
			struct slice *slice = &playlist.slices[playlist.count++];
			slice->recorded = MARGIN_SKIPPED;
			slice->storage = command_need(malloc(WIRE_MESSAGE_BYTES_MAX));
			struct wire_buffer buffer = {slice->storage, WIRE_MESSAGE_BYTES_MAX, 0};
			margin_pack_magnetics(&magnetics, &buffer, &slice->message);
		}
	}
	time_for_both_n(bench, "sensors, simulated", &playlist, simulation_machine(simulation));
	playlist_free(&playlist);
	simulation_destroy(simulation);
}

static double run_analyze_ms(const struct bench *bench, const char *path, const char *n)
{
	const char *arguments[] = {bench->marginctl, "analyze", "--json", "--n", n, path, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	pid_t pid;
	int status;
	int64_t start_ns = clock_mono_ns();
	need(!posix_spawn(&pid, *arguments, &actions, NULL, (char **)arguments, environ) &&
		     waitpid(pid, &status, 0) == pid && WIFEXITED(status),
	     "marginctl did not run to its end");
	double ms = 1e-6 * (clock_mono_ns() - start_ns);
	posix_spawn_file_actions_destroy(&actions);
	return ms;
}

static double median_analyze_ms(const struct bench *bench, const char *path, const char *n)
{
	double sum = 0, least = INFINITY, most = 0;
	_Static_assert(PROCESS_RUNS == 3, "the median is what is left without the extremes");
	for (int i = 0; i < PROCESS_RUNS; i++) {
		double ms = run_analyze_ms(bench, path, n);
		sum += ms;
		least = fmin(least, ms);
		most = fmax(most, ms);
	}
	return sum - least - most;
}

static void time_processes(const struct bench *bench, const char *pattern)
{
	glob_t files;
	need(glob(pattern, 0, NULL, &files) == 0, "no equilibria to time");
	printf("\nmarginctl analyze, as a whole process (median of %d)\n%-44s %8s %10s %10s %10s\n",
	       PROCESS_RUNS, "file", "n=1 ms", "yardsticks", "n=1,2,3 ms", "yardsticks");
	double log_sum[2] = {0};
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];
		double one = median_analyze_ms(bench, path, "1");
		double all = median_analyze_ms(bench, path, "1,2,3");
		printf("%-44s %8.2f %10.4f %10.2f %10.4f\n", basename(path), one,
		       one / bench->yardstick_ms, all, all / bench->yardstick_ms);
		log_sum[0] += log(one);
		log_sum[1] += log(all);
	}
	double one = exp(log_sum[0] / files.gl_pathc), all = exp(log_sum[1] / files.gl_pathc);
	printf("%-44s %8.2f %10.4f %10.2f %10.4f\n", "geometric mean", one,
	       one / bench->yardstick_ms, all, all / bench->yardstick_ms);
	globfree(&files);
}

int main(int argc, char **argv)
{
	need(argc == 2, "usage: interface_bench PROGRAM_DIR");
	struct bench bench = {.yardstick_ms = 1000 * yardstick_seconds()};
	snprintf(bench.margind, sizeof bench.margind, "%s/margind", argv[1]);
	snprintf(bench.marginctl, sizeof bench.marginctl, "%s/marginctl", argv[1]);
	bool shared = access(measured_file, R_OK) == 0;

	printf("Send to verdict through the daemon: %d snapshots that each differ; yardstick %.0f "
	       "ms\n"
	       "%-28s %-6s %4s %8s %8s %17s %6s %7s\n",
	       SNAPSHOTS, bench.yardstick_ms, "input", "n", "Hz", "p50 ms", "p99 ms",
	       "in yardsticks", "judged", "skipped");
	if (shared) {
		time_ramp(&bench, "DIII-D 145419, measured", measured_file, measured_file, 0.98);
	} else {
		puts("(../shared is absent, so the measured equilibria are left out)");
	}
	time_ramp(&bench, "D shape, through its limit", "tests/data/dshape_P1.10.geqdsk",
		  "tests/data/dshape_P1.35.geqdsk", 1);
	time_sensors(&bench);
	time_processes(&bench, shared ? "../shared/equilibria/*/*.geqdsk" : "tests/data/*.geqdsk");
	return 0;
}
