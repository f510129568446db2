#include "solver/backends/mpi/roles.h"

#include "solver/backends/mpi/local_pencil.h"
#include "solver/backends/mpi/tracing.h"

#include <cblas.h>
#include <stdio.h>

/* More than the tables of surfaces that one snapshot can call for. */
enum { TABLES_MAX = 32 };

struct follower {
	struct ranks *ranks;
	struct provision provision;
	struct arena kept, work;
	struct local_pencil local;

	/* Of the snapshot in hand. Rank 0 finds the same faults, so the verdict is never read. */
	struct arena unused_kept;
	struct margin_verdict verdict;
	bool built;
	struct equilibrium equilibrium;
	int table_count;
	struct surfaces *tables[TABLES_MAX];
};

static void release(struct follower *follower)
{
	arena_destroy(&follower->work);
	arena_destroy(&follower->kept);
	team_destroy(follower->local.team);
	follower->local.team = NULL;
}

static bool provide(struct follower *follower, struct provision wanted,
		    char why[MARGIN_DETAIL_SIZE])
{
	const struct provision *has = &follower->provision;
	if (follower->local.team && has->threads == wanted.threads &&
	    has->memory.kept_bytes == wanted.memory.kept_bytes &&
	    has->memory.work_bytes == wanted.memory.work_bytes) {
		return true;
	}
	release(follower);
	follower->provision = wanted;
	follower->local.team = team_create(cluster_threads(wanted.threads));
	snprintf(why, MARGIN_DETAIL_SIZE, "there is no memory or no thread for the solver");
	return follower->local.team && memory_reserve(wanted.memory, follower->local.team,
						      &follower->kept, &follower->work, why);
}

static void take_snapshot(struct follower *follower)
{
	struct ranks *ranks = follower->ranks;
	follower->unused_kept = follower->kept;
	follower->table_count = 0;
	margin_verdict_clear(&follower->verdict);
	struct serialised packed =
		serialised_receive(ranks, ranks_parent(ranks), &follower->unused_kept);
	serialised_tell_children(ranks, packed);
	const struct margin_snapshot *snapshot = deserialise_snapshot(packed);
	follower->built = snapshot && equilibrium_build(snapshot, &follower->unused_kept,
							&follower->equilibrium, &follower->verdict);
}

/* The same table as rank 0's, in which only the surfaces that this rank reads are ever traced. */
static struct surfaces *table_for(struct follower *follower, struct surfaces_request request)
{
	for (int i = 0; i < follower->table_count; i++) {
		struct surfaces_request known = surfaces_request_of(follower->tables[i]);
		if (known.outer_psi_n == request.outer_psi_n &&
		    known.fineness == request.fineness && known.harmonics == request.harmonics) {
			return follower->tables[i];
		}
	}
	struct surfaces *table =
		follower->built && follower->table_count < TABLES_MAX
			? surfaces_reserve(&follower->equilibrium, request, &follower->unused_kept,
					   &follower->verdict)
			: NULL;
	if (table) {
		follower->tables[follower->table_count++] = table;
	}
	return table;
}

static bool trace(struct follower *follower, struct rank_slice *slice, struct arena scratch)
{
	struct layout *layout = &slice->layout;
	struct surfaces *table = table_for(follower, slice->tracing);
	layout->mesh.surfaces = table;
	return table && (layout->station_count == 0 ||
			 surfaces_trace_range(table, layout->stations[0].rho,
					      layout->stations[layout->station_count - 1].rho,
					      follower->local.team, &(struct deadline){0}, scratch,
					      &follower->verdict));
}

static void load(struct follower *follower, int active, const struct deadline *deadline)
{
	struct arena work = follower->work;
	struct rank_slice *slice = deserialise_slice(serialised_receive(follower->ranks, 0, &work));
	if (local_pencil_plan(&follower->local, active, slice, &work) &&
	    trace(follower, slice, work)) {
		local_pencil_make_densities(&follower->local, deadline, &work);
	}
}

static void obey(struct follower *follower, const struct order *order)
{
	struct ranks *ranks = follower->ranks;
	struct local_pencil *local = &follower->local;
	struct deadline deadline = {.mono_ns =
					    order->left_ns ? clock_mono_ns() + order->left_ns : 0};
	size_t vector_bytes = local->local.length * sizeof(struct strip);
	double complex products[PENCIL_DOTS_MAX];
	switch (order->kind) {
	case ORDER_ROLL_CALL:
		ranks_sum(ranks, order->active, 1, &(double){1});
		break;
	case ORDER_SNAPSHOT:
		take_snapshot(follower);
		break;
	case ORDER_TRACE:
		tracing_share(ranks, order->active, table_for(follower, order->tracing),
			      local->team, follower->work);
		break;
	case ORDER_LOAD:
		load(follower, order->active, &deadline);
		break;
	case ORDER_WRITE:
		ranks_receive(ranks, 0, local_pencil_vector(local, order->to), vector_bytes);
		break;
	case ORDER_READ:
		ranks_send(ranks, 0, local_pencil_vector(local, order->from), vector_bytes);
		break;
	case ORDER_FACTOR:
		local_pencil_factor(local, order, &deadline);
		break;
	case ORDER_DOT:
		local_pencil_dot(local, order, products);
		break;
	default:
		local_pencil_work_on_vectors(local, order);
	}
}

static bool follow(struct follower *follower, char why[MARGIN_DETAIL_SIZE])
{
	struct ranks *ranks = follower->ranks;
	for (;;) {
		struct order order;
		ranks_receive(ranks, ranks_parent(ranks), &order, sizeof order);
		if (ranks->broken) {
			snprintf(why, MARGIN_DETAIL_SIZE, "rank %d is lost", ranks->silent_rank);
			return false;
		}
		ranks_tell_children(ranks, order.active, &order, sizeof order);
		if (order.kind == ORDER_LEAVE) {
			return true;
		}
		if (order.kind == ORDER_SNAPSHOT && !provide(follower, order.provision, why)) {
			return false;
		}
		obey(follower, &order);
	}
}

bool follower_serve(struct ranks *ranks, const struct margin_options *options,
		    char why[MARGIN_DETAIL_SIZE])
{
	openblas_set_num_threads(1);
	struct follower follower = {.ranks = ranks, .local = {.ranks = ranks}};
	struct provision expected = {options->threads, memory_needs_for(options)};
	/* If the options cannot be met, rank 0 finds the same and is the one to say so. */
	if (!provide(&follower, expected, why)) {
		release(&follower);
	}
	bool dismissed = follow(&follower, why);
	release(&follower);
	return dismissed;
}
