/* What the manual of release 0.1.0 told people to write. Do not bring it up to date.
 * Usage: manual_0_1_0 GEQDSK RUNTIME_DIR */
#include <margin.h>
#include <margin_client.h>
#include <math.h>
#include <poll.h>
#include <protocol/geqdsk.h>
#include <solver/cluster.h>
#include <solver/limit/limit.h>
#include <solver/reconstruction/reconstruction.h>
#include <solver/reconstruction/simulation.h>

enum { PATIENCE_MS = 60000 };

static char why[MARGIN_DETAIL_SIZE];
static const struct margin_options FIRST_MODE = {.n_count = 1, .n = {1}, .threads = 1};

static void solve_here(const struct margin_snapshot *snapshot)
{
	struct margin_options options = margin_options_default();
	struct margin_solver *solver = margin_solver_create(&options, why);
	struct margin_verdict verdict;
	margin_solve(solver, snapshot, NULL, &verdict);
	printf("solved %s %.2f %d\n", names_word(&outcome_names, verdict.verdict),
	       verdict.modes[0].margin, margin_cluster_size());
	margin_solver_destroy(solver);

	struct margin_limit_finder *finder = margin_limit_finder_create(&FIRST_MODE, why);
	struct margin_limits limits;
	margin_limit_find(finder, snapshot, NULL, &limits);
	printf("limit above %d\n", limits.beta_n_limit > limits.beta_n);
	margin_limit_finder_destroy(finder);
}

static void solve_sensors(void)
{
	struct simulation *simulation = simulation_create(1, 0.01);
	struct margin_magnetics magnetics = {0};
	while (magnetics.time_s < SIMULATION_HEATING_S) {
		simulation_step(simulation, 0.05, 0, &magnetics);
	}
	struct margin_reconstructor *reconstructor =
		margin_reconstructor_create(simulation_machine(simulation), why);
	struct margin_solver *solver = margin_solver_create(&FIRST_MODE, why);
	struct margin_verdict verdict;
	margin_solve_magnetics(reconstructor, solver, &magnetics, NULL, &verdict);
	printf("fitted %d\n", margin_reconstructor_fit(reconstructor)->snapshot != NULL);

	static char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer buffer = {bytes, sizeof bytes, 0};
	struct snapshot_message snapshot;
	printf("packed %d\n", margin_pack_magnetics(&magnetics, &buffer, &snapshot));
	margin_solver_destroy(solver);
	margin_reconstructor_destroy(reconstructor);
	simulation_destroy(simulation);
}

static void ask_the_daemon(const struct margin_snapshot *equilibrium, const char *runtime_dir)
{
	struct margin_address local = {.runtime_dir = runtime_dir};
	struct margin_subscriber *subscriber = margin_subscriber_open(&local, why);
	struct margin_submitter *submitter = margin_submitter_open(&local, why);
	struct snapshot_message snapshot = {.label.time_s = NAN, .equilibrium = *equilibrium};
	struct verdict_message verdict;
	margin_subscriber_latest(subscriber, &verdict);
	printf("before %d\n", verdict.result.verdict != MARGIN_STABLE && verdict.alarm != ALARM_OK);

	margin_ask(submitter, &snapshot, PATIENCE_MS, &verdict);
	printf("asked %s %.2f\n", names_word(&outcome_names, verdict.result.verdict),
	       verdict.margin);
	struct pollfd news = {margin_subscriber_fd(subscriber), POLLIN, 0};
	do {
		margin_subscriber_next(subscriber, 0, &verdict);
	} while (verdict.sequence == 0 && poll(&news, 1, PATIENCE_MS) > 0);
	printf("heard %d\n", verdict.result.verdict == MARGIN_STABLE);

	int64_t id = margin_submit(submitter, &snapshot, PATIENCE_MS, why);
	margin_submitter_answer(submitter, PATIENCE_MS, &verdict);
	static struct status status;
	margin_control(&local, CONTROL_STATUS, PATIENCE_MS, &status, why);
	printf("answered %d of %d\n", verdict.label.id == id, (int)status.counters.received);
	margin_submitter_close(submitter);
	margin_subscriber_close(subscriber);
}

int main(int argc, char **argv)
{
	struct geqdsk file;
	if (argc != 3 || !geqdsk_read(argv[1], &file, why)) {
		return 1;
	}
	solve_here(&file.snapshot);
	solve_sensors();
	ask_the_daemon(&file.snapshot, argv[2]);
	geqdsk_free(&file);
	return 0;
}
