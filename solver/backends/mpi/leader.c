#include "solver/backends/mpi/roles.h"

#include "solver/backends/mpi/local_pencil.h"
#include "solver/backends/mpi/tracing.h"
#include "solver/blocks/cost.h"
#include "solver/support/numeric.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With fewer, joining a rank costs more than its elements do. */
enum { ELEMENTS_PER_RANK_MIN = 4 };

/* Of a dense elimination of b, for the metric's band and for the chance of a second factorisation,
 * which makes no stations. */
static const double STATION_SHARE = 0.5;

struct leader {
	struct backend backend;
	struct provision provision;
	struct local_pencil local;
	bool has_turn; /* the followers hold this solver's snapshot; for a mere plan they do not */

	/* Of the pencil that is loaded. Rank r has elements bounds[r] to bounds[r + 1] - 1. */
	const struct layout *layout;
	int active;
	int *bounds;
	struct core_pin pin;
};

static void issue(struct ranks *ranks, int active, struct order *order)
{
	order->active = active;
	ranks_tell_children(ranks, active, order, sizeof *order);
}

static int64_t time_left(const struct deadline *deadline)
{
	if (deadline_passed(deadline)) {
		return -1;
	}
	return deadline->mono_ns ? (deadline->mono_ns - clock_mono_ns()) | 1 : 0;
}

static enum factor_status factor(void *self, const struct factoring_request *request)
{
	struct leader *leader = self;
	struct order order = {ORDER_FACTOR, .left_ns = time_left(request->deadline),
			      .factoring = {request->shift, request->cut_every, leader->pin}};
	issue(leader->local.ranks, leader->active, &order);
	enum factor_status status = local_pencil_factor(&leader->local, &order, request->deadline);
	return status == FACTOR_DONE ? host_pencil_factor_last(leader->local.interface.top, request)
				     : status;
}

static void work_on_vectors(const struct leader *leader, struct order *order)
{
	issue(leader->local.ranks, leader->active, order);
	local_pencil_work_on_vectors(&leader->local, order);
}

static void solve(void *self, enum vector from, enum vector to)
{
	work_on_vectors(self, &(struct order){ORDER_SOLVE, .from = from, .to = to});
}

static void apply_a(void *self, enum vector from, enum vector to)
{
	work_on_vectors(self, &(struct order){ORDER_APPLY_A, .from = from, .to = to});
}

static void apply_b(void *self, enum vector from, enum vector to)
{
	work_on_vectors(self, &(struct order){ORDER_APPLY_B, .from = from, .to = to});
}

static void combine(void *self, int count, const struct vector_sum *sums)
{
	struct order order = {ORDER_COMBINE, .count = count};
	memcpy(order.sums, sums, count * sizeof *sums);
	work_on_vectors(self, &order);
}

static void dot(void *self, int count, const struct vector_pair *pairs, double complex *products)
{
	const struct leader *leader = self;
	struct order order = {ORDER_DOT, .count = count};
	memcpy(order.pairs, pairs, count * sizeof *pairs);
	issue(leader->local.ranks, leader->active, &order);
	local_pencil_dot(&leader->local, &order, products);
}

/* A rank's strips within a whole vector. */
static struct span span_of(const struct leader *leader, int rank)
{
	struct span first = leader->layout->nodes[leader->bounds[rank]];
	struct span last = leader->layout->nodes[leader->bounds[rank + 1]];
	return (struct span){first.offset, last.offset + last.size - first.offset};
}

static void write_vector(void *self, const struct strip *values, enum vector to)
{
	const struct leader *leader = self;
	const struct local_pencil *local = &leader->local;
	issue(local->ranks, leader->active, &(struct order){ORDER_WRITE, .to = to});
	for (int rank = 1; rank < leader->active; rank++) {
		struct span span = span_of(leader, rank);
		ranks_send(local->ranks, rank, values + span.offset, span.size * sizeof *values);
	}
	local->local.methods->write(local->local.self, values, to);
}

static void read_vector(void *self, enum vector from, struct strip *values)
{
	const struct leader *leader = self;
	const struct local_pencil *local = &leader->local;
	issue(local->ranks, leader->active, &(struct order){ORDER_READ, .from = from});
	local->local.methods->read(local->local.self, from, values);
	for (int rank = 1; rank < leader->active; rank++) {
		struct span span = span_of(leader, rank);
		ranks_receive(local->ranks, rank, values + span.offset, span.size * sizeof *values);
	}
}

static const struct pencil_methods METHODS = {
	.factor = factor,
	.solve = solve,
	.apply_a = apply_a,
	.apply_b = apply_b,
	.combine = combine,
	.dot = dot,
	.write = write_vector,
	.read = read_vector,
};

/* Stations crowd at the axis and the edge, and a rank makes all that its elements read. */
static const double *density_costs(const struct layout *layout, struct arena *arena)
{
	const struct mesh *mesh = &layout->mesh;
	double *costs = ARENA_ARRAY(arena, double, mesh->count + 1);
	if (!costs) {
		return NULL;
	}
	for (int e = 0, counted = 0; e < mesh->count; e++) {
		int end = layout->points[(e + 1) * mesh->order - 1].first_station + layout->stencil;
		double tiles = band_size(mesh->bands[e]);
		costs[e] = (end - counted) * STATION_SHARE * cost_of_step(tiles, 2 * tiles);
		counted = end;
	}
	costs[mesh->count] = 0;
	return costs;
}

/* Cuts the chain as for all the ranks' threads in one process, and gives each rank a run of the
 * parts. The two end ranks get most, since their sweeps carry little or no anchor. */
static bool divide(struct leader *leader, bool cyclic, struct arena *arena)
{
	const struct local_pencil *local = &leader->local;
	struct energy whole = {.layout = leader->layout};
	struct elements elements = energy_elements(&whole);
	int active =
		int_clamp(elements.count / ELEMENTS_PER_RANK_MIN, 1, local->ranks->place.count);
	int threads = int_min(team_size(local->team), elements.count / active);
	leader->active = active;
	leader->bounds = ARENA_ARRAY(arena, int, active *threads + 1);
	if (!leader->bounds) {
		return false;
	}
	chain_divide(&elements, density_costs(leader->layout, arena), active * threads,
		     leader->bounds);
	for (int rank = 0; rank <= active; rank++) {
		leader->bounds[rank] =
			cyclic ? elements.count * rank / active : leader->bounds[rank * threads];
	}
	return true;
}

static enum factor_status load(struct backend *self, const struct backend_problem *problem,
			       struct arena *arena, struct pencil *pencil)
{
	struct leader *leader = (struct leader *)self;
	struct local_pencil *local = &leader->local;
	const struct layout *layout = leader->layout = problem->layout;
	bool cyclic = problem->parts > layout->mesh.count;
	leader->pin = (struct core_pin){0};
	if (local->ranks->broken || !divide(leader, cyclic, arena)) {
		return FACTOR_FAILED;
	}
	const int *bounds = leader->bounds;
	issue(local->ranks, leader->active,
	      &(struct order){ORDER_LOAD, .left_ns = time_left(problem->deadline)});
	for (int rank = leader->active - 1; rank > 0; rank--) {
		struct arena scratch = *arena;
		serialised_send(
			local->ranks, rank,
			serialise_slice(problem, bounds[rank], bounds[rank + 1], cyclic, &scratch));
	}
	struct serialised own = serialise_slice(problem, 0, bounds[1], cyclic, arena);
	if (!local_pencil_plan(local, leader->active, own.contents, arena)) {
		return FACTOR_FAILED;
	}
	local_pencil_make_densities(local, problem->deadline, arena);
	*pencil = (struct pencil){&METHODS, leader, layout->mesh.count + 1, layout->length};
	return local->readiness;
}

static void set_pin(struct backend *self, struct core_pin pin)
{
	((struct leader *)self)->pin = pin;
}

/* The followers hold one snapshot, so the solvers of a program take turns. */
static void begin(struct backend *self, const struct margin_snapshot *snapshot,
		  struct arena scratch)
{
	struct leader *leader = (struct leader *)self;
	struct ranks *ranks = leader->local.ranks;
	pthread_mutex_lock(&ranks->turn);
	leader->has_turn = true;
	issue(ranks, ranks->place.count,
	      &(struct order){ORDER_SNAPSHOT, .provision = leader->provision});
	serialised_tell_children(ranks, serialise_snapshot(snapshot, &scratch));
}

static void trace(struct backend *self, struct surfaces *table, struct arena scratch)
{
	const struct leader *leader = (struct leader *)self;
	const struct local_pencil *local = &leader->local;
	if (leader->has_turn) {
		int active = tracing_rank_count(local->ranks, local->team);
		issue(local->ranks, active,
		      &(struct order){ORDER_TRACE, .tracing = surfaces_request_of(table)});
		tracing_share(local->ranks, active, table, local->team, scratch);
	}
}

static bool call_roll(struct ranks *ranks)
{
	double present = 1;
	issue(ranks, ranks->place.count, &(struct order){.kind = ORDER_ROLL_CALL});
	ranks_sum(ranks, ranks->place.count, 1, &present);
	return present == ranks->place.count;
}

/* Every rank must answer, also those that had no work for this snapshot. */
static void review(struct backend *self, struct margin_verdict *verdict)
{
	struct leader *leader = (struct leader *)self;
	struct ranks *ranks = leader->local.ranks;
	if (!call_roll(ranks)) {
		verdict->mode_count = verdict->rational_count = 0;
		margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
				      "MPI rank %d, or one that it waits for, is lost: start the "
				      "ranks again",
				      ranks->silent_rank);
	}
	leader->has_turn = false;
	pthread_mutex_unlock(&ranks->turn);
}

static void destroy(struct backend *self)
{
	free(self);
}

struct backend *leader_create(const struct margin_options *options, struct team *team,
			      char why[MARGIN_DETAIL_SIZE])
{
	struct ranks *ranks = cluster_ranks();
	if (!ranks || ranks->place.rank > 0) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "the mpi back end is for margind, marginctl's analyze and reconstruct, "
			 "and rank 0 of a program that has called margin_cluster_join()");
		return NULL;
	}
	struct leader *leader = malloc(sizeof *leader);
	if (!leader) {
		snprintf(why, MARGIN_DETAIL_SIZE, "out of memory");
		return NULL;
	}
	*leader = (struct leader){
		.backend = {.load = load,
			    .pin = set_pin,
			    .destroy = destroy,
			    .begin = begin,
			    .trace = trace,
			    .review = review},
		.provision = {options->threads, memory_needs_for(options)},
		.local = {.ranks = ranks, .team = team},
	};
	return &leader->backend;
}

bool leader_dismiss(struct ranks *ranks)
{
	if (!call_roll(ranks)) {
		return false;
	}
	issue(ranks, ranks->place.count, &(struct order){.kind = ORDER_LEAVE});
	return !ranks->broken;
}
