#include "solver/backends/mpi/serialise.h"

#include "solver/snapshot_copy.h"
#include "solver/support/numeric.h"

#include <string.h>

/* Packing and opening take the same pieces from an arena in the same order, so one list of a
 * structure's arrays serves both. */
struct carrier {
	struct arena arena;
	bool packing;
};

static void *carry(struct carrier *carrier, const void *from, size_t bytes)
{
	void *to = from ? arena_take(&carrier->arena, bytes) : NULL;
	return to && carrier->packing ? memcpy(to, from, bytes) : to;
}

#define CARRY(carrier, array, count) ((array) = carry(carrier, array, sizeof *(array) * (count)))

static struct carrier start_packing(struct arena *arena)
{
	char *base = arena_take(arena, 0);
	return (struct carrier){{.base = base, .size = base ? arena->size - arena->used : 0}, true};
}

static struct serialised finish_packing(const struct carrier *carrier, struct arena *arena)
{
	if (carrier->arena.exhausted) {
		return (struct serialised){0};
	}
	return (struct serialised){arena_take(arena, carrier->arena.used), carrier->arena.used};
}

static struct carrier start_opening(struct serialised packed, size_t contents_bytes)
{
	return (struct carrier){
		.arena = {.base = packed.contents, .size = packed.bytes, .used = contents_bytes}};
}

/* The snapshot has not been checked yet. Each rank will refuse a count of 0 or go without. */
static void bound(int *count, int most)
{
	*count = *count >= 0 && *count <= most ? *count : 0;
}

static void carry_snapshot(struct carrier *carrier, struct margin_snapshot *snapshot)
{
	bound(&snapshot->r_count, MARGIN_GRID_MAX);
	bound(&snapshot->z_count, MARGIN_GRID_MAX);
	bound(&snapshot->profile_count, MARGIN_GRID_MAX);
	bound(&snapshot->boundary.count, MARGIN_OUTLINE_MAX);
	bound(&snapshot->limiter.count, MARGIN_OUTLINE_MAX);
	struct snapshot_array arrays[SNAPSHOT_ARRAYS];
	snapshot_list_arrays(snapshot, arrays);
	for (int i = 0; i < SNAPSHOT_ARRAYS; i++) {
		CARRY(carrier, *arrays[i].values, arrays[i].count);
	}
}

struct serialised serialise_snapshot(const struct margin_snapshot *snapshot, struct arena *arena)
{
	struct carrier carrier = start_packing(arena);
	struct margin_snapshot *copy = carry(&carrier, snapshot, sizeof *snapshot);
	if (copy) {
		carry_snapshot(&carrier, copy);
	}
	return finish_packing(&carrier, arena);
}

struct margin_snapshot *deserialise_snapshot(struct serialised packed)
{
	struct carrier carrier = start_opening(packed, sizeof(struct margin_snapshot));
	if (packed.contents) {
		carry_snapshot(&carrier, packed.contents);
	}
	return packed.contents;
}

static void carry_slice(struct carrier *carrier, struct rank_slice *slice)
{
	struct layout *layout = &slice->layout;
	struct mesh *mesh = &layout->mesh;
	CARRY(carrier, mesh->rho, mesh->count + 1);
	CARRY(carrier, mesh->resonant_m, mesh->count + 1);
	CARRY(carrier, mesh->bands, mesh->count);
	CARRY(carrier, layout->nodes, mesh->count + 2);
	CARRY(carrier, layout->interiors, mesh->count + 1);
	CARRY(carrier, layout->node_bands, mesh->count + 1);
	CARRY(carrier, layout->points, mesh->count * mesh->order);
	CARRY(carrier, layout->stations, layout->station_count);
	struct edge *edge = &slice->edge;
	struct block *blocks[] = {&edge->edge_edge, &edge->probe_edge, &edge->edge_probe,
				  &edge->probe_probe};
	for (int b = 0; b < 4; b++) {
		blocks[b]->tiles = carry(carrier, blocks[b]->tiles, block_bytes(*blocks[b]));
	}
}

/* Its arrays are still the whole layout's, and so are the offsets and stations that they hold. */
static struct layout view_of(const struct layout *whole, int first, int end)
{
	struct layout view = *whole;
	struct mesh *mesh = &view.mesh;
	mesh->count = int_min(end, mesh->count) - first;
	mesh->rho += first;
	mesh->resonant_m += first;
	mesh->bands += first;
	view.nodes += first;
	view.interiors += first;
	view.node_bands += first;
	view.points += first * mesh->order;
	view.length = whole->nodes[end].offset + whole->nodes[end].size - view.nodes[0].offset;
	view.station_count = 0;
	if (mesh->count > 0) {
		int inner = view.points[0].first_station;
		int outer = view.points[mesh->count * mesh->order - 1].first_station;
		view.stations += inner;
		view.station_count = outer + view.stencil - inner;
	}
	return view;
}

static void count_from_first_node(struct layout *layout)
{
	int count = layout->mesh.count, offset = layout->nodes[0].offset;
	for (int e = 0; e <= count; e++) {
		layout->nodes[e].offset -= offset;
		layout->interiors[e].offset -= offset;
	}
	layout->nodes[count + 1].offset -= offset;
	for (int p = count * layout->mesh.order - 1; p >= 0; p--) {
		layout->points[p].first_station -= layout->points[0].first_station;
	}
}

struct serialised serialise_slice(const struct backend_problem *problem, int first, int end,
				  bool cyclic, struct arena *arena)
{
	const struct layout *whole = problem->layout;
	struct rank_slice view = {
		.first_element = first,
		.outermost = end > whole->mesh.count,
		.cyclic = cyclic,
		.tracing = surfaces_request_of(whole->mesh.surfaces),
		.layout = view_of(whole, first, end),
	};
	if (view.outermost) {
		view.edge = *problem->edge;
	}
	struct carrier carrier = start_packing(arena);
	struct rank_slice *slice = carry(&carrier, &view, sizeof view);
	if (slice) {
		carry_slice(&carrier, slice);
	}
	if (slice && !carrier.arena.exhausted) {
		count_from_first_node(&slice->layout);
	}
	return finish_packing(&carrier, arena);
}

struct rank_slice *deserialise_slice(struct serialised packed)
{
	struct carrier carrier = start_opening(packed, sizeof(struct rank_slice));
	if (packed.contents) {
		carry_slice(&carrier, packed.contents);
	}
	return packed.contents;
}

void serialised_send(struct ranks *ranks, int to, struct serialised packed)
{
	ranks_send(ranks, to, &packed.bytes, sizeof packed.bytes);
	ranks_send(ranks, to, packed.contents, packed.bytes);
}

void serialised_tell_children(struct ranks *ranks, struct serialised packed)
{
	ranks_tell_children(ranks, ranks->place.count, &packed.bytes, sizeof packed.bytes);
	ranks_tell_children(ranks, ranks->place.count, packed.contents, packed.bytes);
}

struct serialised serialised_receive(struct ranks *ranks, int from, struct arena *arena)
{
	size_t bytes = 0;
	ranks_receive(ranks, from, &bytes, sizeof bytes);
	void *contents = bytes ? arena_take(arena, bytes) : NULL;
	if (bytes && !contents) {
		/* The message cannot be taken, so nothing after it can. */
		ranks->broken = true;
		ranks->silent_rank = from;
	}
	ranks_receive(ranks, from, contents, bytes);
	return ranks->broken ? (struct serialised){0} : (struct serialised){contents, bytes};
}
