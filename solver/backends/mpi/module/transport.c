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

static bool is_several(const char *name)
{
	const char *value = getenv(name);
	return value && strcmp(value, "1") != 0;
}

/* Each such copy would believe that it is rank 0, and all would answer. */
static bool started_alone(int count)
{
	return count == 1 && (is_several("PMI_SIZE") || is_several("OMPI_COMM_WORLD_SIZE"));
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
	if (started_alone(place->count)) {
		return "mpiexec started several ranks, but MPI sees each one alone: either this "
		       "mpiexec is not from the MPI that margind was built with, or that MPI "
		       "cannot "
		       "talk to its own, as with Ubuntu 24.04's MPICH (use Open MPI there)";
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
