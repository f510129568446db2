#include "solver/cluster.h"

#include "solver/backends/module.h"
#include "solver/backends/mpi/roles.h"
#include "solver/support/numeric.h"

#include <signal.h>
#include <stdio.h>

/* Longer than any rank takes over one order, since a rank that is given up stays lost. The daemon
 * keeps its deadline meanwhile. */
static const int64_t PATIENCE_NS = INT64_C(60000000000), LEAVING_PATIENCE_NS = 2000000000;

/* MPI starts once in a process and outlives each solver, so this cannot belong to one. */
static struct ranks world = {.turn = PTHREAD_MUTEX_INITIALIZER};

struct ranks *cluster_ranks(void)
{
	return world.transport ? &world : NULL;
}

int cluster_threads(int asked)
{
	return asked || !world.transport ? asked
					 : int_max(1, team_usable_cores() / world.place.sharers);
}

int margin_cluster_join(char why[MARGIN_DETAIL_SIZE])
{
	if (world.transport) {
		return world.place.rank;
	}
	/* Signals belong to the program's own threads, not to those that MPI starts. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	char path[PATH_MAX];
	struct module module = {"mpi", module_usual_path("mpi", path), TRANSPORT_SYMBOL, "mpicc",
				.global = true};
	const struct transport *transport = module_load(module, why);
	const char *error = transport ? transport->open(&world.place) : NULL;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error) {
		snprintf(why, MARGIN_DETAIL_SIZE, "%s", error);
	}
	if (error || !transport) {
		return -1;
	}
	world.transport = transport;
	world.patience_ns = world.place.rank == 0 ? PATIENCE_NS : 0;
	return world.place.rank;
}

int margin_cluster_size(void)
{
	return world.transport ? world.place.count : 1;
}

bool margin_cluster_serve(const struct margin_options *options, char why[MARGIN_DETAIL_SIZE])
{
	world.broken = !follower_serve(&world, options, why);
	return !world.broken;
}

void margin_cluster_leave(int exit_status)
{
	if (!world.transport) {
		return;
	}
	bool orderly = pthread_mutex_trylock(&world.turn) == 0 && !world.broken;
	if (orderly && world.place.rank == 0) {
		world.patience_ns = LEAVING_PATIENCE_NS;
		orderly = leader_dismiss(&world);
	}
	if (orderly) {
		world.transport->close();
		world.transport = NULL;
		pthread_mutex_unlock(&world.turn);
	} else {
		fflush(NULL);
		world.transport->abort(exit_status);
	}
}
