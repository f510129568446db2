#include "solver/backends/mpi/transport.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Like MPI's own state, this exists once in a process. */
static MPI_Request under_way = MPI_REQUEST_NULL;

static bool same_values(const char *name, const char *other_name)
{
	const char *value = getenv(name), *other = getenv(other_name);
	return value && other && strcmp(value, other) == 0;
}

/* Left alone, both MPIs listen on every network interface even when all ranks are on this host. */
static void keep_local_job_off_the_network(void)
{
	if (same_values("MPI_LOCALNRANKS", "PMI_SIZE") ||
	    same_values("OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_SIZE")) {
		setenv("UCX_TLS", "self,sm", 0);
		setenv("OMPI_MCA_pml", "ob1", 0);
		setenv("OMPI_MCA_btl", "self,vader", 0);
	}
}

static int count_sharers(void)
{
	MPI_Comm host;
	int count = 0, sharers = 0;
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
	MPI_Comm_size(host, &count);
	cpu_set_t own, other, *all = calloc(count, sizeof *all);
	if (!all || sched_getaffinity(0, sizeof own, &own) != 0) {
		free(all);
		return 0;
	}
	MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, host);
	for (int i = 0; i < count; i++) {
		CPU_AND(&other, &own, &all[i]);
		sharers += CPU_COUNT(&other) > 0;
	}
	free(all);
	MPI_Comm_free(&host);
	return sharers;
}

/* A launcher from the other MPI starts copies that each believe they are alone. */
static bool launcher_agrees(int count)
{
	const char *launched = getenv("PMI_SIZE");
	launched = launched ? launched : getenv("OMPI_COMM_WORLD_SIZE");
	return count > 1 || !launched || strcmp(launched, "1") == 0;
}

static const char *open_world(struct transport_place *place)
{
	int provided = MPI_THREAD_SINGLE;
	keep_local_job_off_the_network();
	if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS ||
	    provided < MPI_THREAD_SERIALIZED) {
		return "MPI cannot start with support for threads";
	}
	MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
	MPI_Comm_size(MPI_COMM_WORLD, &place->count);
	if (!launcher_agrees(place->count)) {
		return "this mpiexec belongs to another MPI than the one margind was built with";
	}
	place->sharers = count_sharers();
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	return place->sharers > 0 ? NULL : "cannot tell which cores the ranks run on";
}

static bool start(bool sending, int peer, void *data, int bytes)
{
	int code = sending ? MPI_Isend(data, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &under_way)
			   : MPI_Irecv(data, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &under_way);
	return code ==
	       MPI_SUCCESS; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): see poll_message
}

static enum transport_state poll_message(void)
{
	int done = 0;
	if (MPI_Test(&under_way, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
		return TRANSPORT_BROKEN;
	}
	return done ? TRANSPORT_DONE : TRANSPORT_BUSY;
}

static void close_world(void)
{
	MPI_Finalize();
}

static void abort_world(int exit_status)
{
	MPI_Abort(MPI_COMM_WORLD, exit_status);
}

const struct transport margind_transport_1 = {open_world, start, poll_message, close_world,
					      abort_world};
