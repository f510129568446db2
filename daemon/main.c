/* margind: the stability monitor. */
#include "daemon/page/review.h"
#include "daemon/service.h"
#include "daemon/system/threads.h"
#include "solver/cluster.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static void prepare_process(void)
{
	/* Sockets, log and recordings are closed to other users, whatever the caller's mask. */
	umask(umask(0) | S_IRWXO);

	/* Both come back as errors from the call that caused them. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* Memory that held one snapshot is kept for the next: fresh pages cost more than decoding.
	 */
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);

	struct rlimit descriptors;
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
}

static bool start_spares(struct service *service)
{
	const struct settings *settings = &service->configuration.settings;
	return spare_process_start(&service->spares[SPARE_CHECKS], "margind-checks", settings->cpus,
				   checking_work) &&
	       (settings->limit_every_s == 0 ||
		spare_process_start(&service->spares[SPARE_LIMIT], "margind-limit", settings->cpus,
				    limit_search_work)) &&
	       (!settings->http_port ||
		spare_process_start(&service->spares[SPARE_DRAWER], "margind-draw", settings->cpus,
				    review_draw));
}

/* mpiexec passes signals on to every rank. Only rank 0 acts on them, and it ends the others. */
static bool serve_rank_0(const struct settings *settings, char why[MARGIN_DETAIL_SIZE])
{
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	thread_take_role(ROLE_SOLVER, settings->priority);
	memory_lock(settings->lock_memory);
	return margin_cluster_serve(&settings->solver, why);
}

static int run_as_rank(struct service *service)
{
	char why[MARGIN_DETAIL_SIZE];
	const struct settings *settings = &service->configuration.settings;
	threads_pin(settings->cpus);
	int rank = margin_cluster_join(why), status = EXIT_SUCCESS;
	if (rank == 0) {
		status = service_run(service);
	} else if (rank < 0 || !serve_rank_0(settings, why)) {
		fprintf(stderr, "margind: %s\n", why);
		status = EXIT_FAILURE;
	}
	margin_cluster_leave(status);
	return status;
}

int main(int count, char **words)
{
	static struct service service;
	char why[MARGIN_DETAIL_SIZE];
	argp_err_exit_status = EXIT_USAGE;
	service.command_line = (struct command_line){count, words};
	if (!configuration_load(&service.configuration, service.command_line, why)) {
		fprintf(stderr, "margind: %s\n", why);
		return EXIT_USAGE;
	}
	prepare_process();
	if (!start_spares(&service)) {
		perror("margind: cannot start");
		return EXIT_FAILURE;
	}
	bool ranked = service.configuration.settings.solver.backend == MARGIN_BACKEND_MPI;
	int status = ranked ? run_as_rank(&service) : service_run(&service);
	for (int i = 0; i < SPARES; i++) {
		spare_process_stop(&service.spares[i]);
	}
	return status;
}
