#include "tests/solver/backends/mpi/forked_ranks.h"

#include "solver/backends/module.h"
#include "solver/backends/mpi/roles.h"
#include "solver/cluster.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct transport_place place;
static struct mishap planned;
static int sockets[FORKED_RANKS_MAX][FORKED_RANKS_MAX]; /* [owner][peer] */
static pid_t processes[FORKED_RANKS_MAX];
static atomic_int *messages; /* shared by the processes */

static struct {
	bool sending;
	int socket, bytes;
	void *data;
} message;

static const char *open_ranks(struct transport_place *out)
{
	*out = place;
	return NULL;
}

/* The receiver says how much it expects, and the sender then sends it. */
static bool start(bool sending, int peer, void *data, int bytes)
{
	if (++messages[place.rank] == planned.message && place.rank == planned.rank) {
		raise(planned.signal);
	}
	message.sending = sending;
	message.socket = sockets[place.rank][peer];
	message.bytes = bytes;
	message.data = data;
	return sending || send(message.socket, &bytes, sizeof bytes, MSG_NOSIGNAL) == sizeof bytes;
}

static enum transport_state poll_message(void)
{
	if (poll(&(struct pollfd){message.socket, POLLIN, 0}, 1, 5) <= 0) {
		return TRANSPORT_BUSY;
	}
	int expected = 0;
	if (message.sending && recv(message.socket, &expected, sizeof expected, MSG_WAITALL) <= 0) {
		return TRANSPORT_BROKEN;
	}
	if (message.sending && expected != message.bytes) {
		errx(1, "rank %d sent %d bytes, not %d", place.rank, message.bytes, expected);
	}
	ssize_t moved = message.sending
				? send(message.socket, message.data, message.bytes, MSG_NOSIGNAL)
				: recv(message.socket, message.data, message.bytes, MSG_WAITALL);
	return moved == message.bytes ? TRANSPORT_DONE : TRANSPORT_BROKEN;
}

static void close_ranks(void)
{
}

static void abort_ranks(int exit_status)
{
	if (place.rank > 0) {
		_exit(exit_status);
	}
	for (int rank = 1; rank < place.count; rank++) {
		kill(processes[rank], SIGKILL);
	}
	/* Unlike MPI's, this process goes on to the next test. */
	*cluster_ranks() = (struct ranks){.turn = PTHREAD_MUTEX_INITIALIZER};
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for a stand-in
const void *__wrap_module_load(struct module module, char why[MARGIN_DETAIL_SIZE])
{
	(void)module, (void)why;
	static const struct transport transport = {open_ranks, start, poll_message, close_ranks,
						   abort_ranks};
	return &transport;
}

static void close_sockets(bool own)
{
	for (int owner = 0; owner < place.count; owner++) {
		for (int peer = 0; peer < place.count; peer++) {
			if (peer != owner && (owner == place.rank) == own) {
				close(sockets[owner][peer]);
			}
		}
	}
}

void forked_ranks_start(int count, struct mishap mishap)
{
	place = (struct transport_place){0, count, count};
	planned = mishap;
	messages = mmap(NULL, FORKED_RANKS_MAX * sizeof *messages, PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (int a = 0; a < count; a++) {
		for (int b = 0; b < a; b++) {
			int pair[2];
			if (messages == MAP_FAILED ||
			    socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0) {
				err(1, "cannot join the ranks");
			}
			sockets[a][b] = pair[0];
			sockets[b][a] = pair[1];
		}
	}
	fflush(NULL);
	for (int rank = 1; rank < count && place.rank == 0; rank++) {
		if ((processes[rank] = fork()) < 0) {
			err(1, "cannot start a rank");
		}
		place.rank = processes[rank] == 0 ? rank : 0;
	}
	close_sockets(false);
	char why[MARGIN_DETAIL_SIZE];
	if (margin_cluster_join(why) > 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		struct margin_options options = margin_options_default();
		int status = !margin_cluster_serve(&options, why);
		margin_cluster_leave(status);
		_exit(status);
	}
}

int forked_ranks_stop(void)
{
	margin_cluster_leave(1);
	close_sockets(true);
	int failed = 0;
	for (int rank = 1; rank < place.count; rank++) {
		int status = -1;
		waitpid(processes[rank], &status, 0);
		failed += status != 0;
	}
	munmap(messages, FORKED_RANKS_MAX * sizeof *messages);
	return failed;
}

int forked_ranks_messages(int rank)
{
	return messages[rank];
}
