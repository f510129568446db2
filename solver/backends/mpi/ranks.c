#include "solver/backends/mpi/ranks.h"

#include "solver/support/clock.h"

#include <limits.h>
#include <math.h>
#include <sched.h>

/* MPI's own waits spin for ever. This one stays awake through the serial gaps of a solve, and then
 * naps for a small share of what it has waited so far. */
static const int64_t SPIN_NS = 2000000, NAP_SHARE = 64, NAP_MAX_NS = 500000;

/* A longer gap between two polls means that this rank was held up itself. */
static const int64_t GAP_MAX_NS = 100000000;

/* On a crowded core a yield gives away a whole time slice, whereas a sleeper is soon run again. */
static const int64_t SLOW_YIELD_NS = 1000000, CROWDED_FOR_NS = 50000000;

static void pause_briefly(struct ranks *ranks, int64_t now, int64_t waited)
{
	if (waited < SPIN_NS && now > ranks->crowded_until_mono_ns) {
		sched_yield();
		if (clock_mono_ns() - now > SLOW_YIELD_NS) {
			ranks->crowded_until_mono_ns = now + CROWDED_FOR_NS;
		}
	} else {
		int64_t nap = 1 + waited / NAP_SHARE;
		nanosleep(&(struct timespec){0, nap < NAP_MAX_NS ? nap : NAP_MAX_NS}, NULL);
	}
}

static bool await(struct ranks *ranks)
{
	enum transport_state state;
	int64_t waited = 0, before = clock_mono_ns();
	while ((state = ranks->transport->poll()) == TRANSPORT_BUSY) {
		if (ranks->patience_ns && waited > ranks->patience_ns) {
			return false;
		}
		pause_briefly(ranks, before, waited);
		int64_t now = clock_mono_ns();
		waited += now - before < GAP_MAX_NS ? now - before : GAP_MAX_NS;
		before = now;
	}
	return state == TRANSPORT_DONE;
}

static void transfer(struct ranks *ranks, bool sending, int peer, void *data, size_t bytes)
{
	if (ranks->broken || bytes == 0) {
		return;
	}
	if (bytes > INT_MAX || !ranks->transport->start(sending, peer, data, (int)bytes) ||
	    !await(ranks)) {
		ranks->broken = true;
		ranks->silent_rank = peer;
	}
}

void ranks_send(struct ranks *ranks, int to, const void *data, size_t bytes)
{
	transfer(ranks, true, to, (void *)data, bytes);
}

void ranks_receive(struct ranks *ranks, int from, void *data, size_t bytes)
{
	transfer(ranks, false, from, data, bytes);
}

int ranks_child_count(const struct ranks *ranks, int active)
{
	int count = 0;
	while (!(ranks->place.rank & 1 << count) && ranks_child(ranks, count) < active) {
		count++;
	}
	return count;
}

/* The largest subtree goes first, since it has furthest to pass the message on. */
void ranks_tell_children(struct ranks *ranks, int active, const void *data, size_t bytes)
{
	for (int i = ranks_child_count(ranks, active) - 1; i >= 0; i--) {
		ranks_send(ranks, ranks_child(ranks, i), data, bytes);
	}
}

void ranks_sum(struct ranks *ranks, int active, int count, double *values)
{
	for (int i = 0; i < ranks_child_count(ranks, active); i++) {
		double terms[RANKS_SUMS_MAX] = {0};
		ranks_receive(ranks, ranks_child(ranks, i), terms, count * sizeof *terms);
		for (int k = 0; k < count; k++) {
			values[k] += ranks->broken ? NAN : terms[k];
		}
	}
	if (ranks->place.rank > 0) {
		ranks_send(ranks, ranks_parent(ranks), values, count * sizeof *values);
	}
}
