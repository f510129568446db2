#include "solver/checks/tearing/sweep.h"

#include "solver/support/numeric.h"

#include <string.h>

/* On the diagonal, this holds an unknown at zero. */
static const double RIGID = 1e100;

/* All that lies outside a node, as that node feels it. */
struct front {
	struct block matrix;
	int first_m;
	struct strip *loads; /* [window][matrix.rows] */
	struct arena room;   /* for these two and the step that makes them */
};

static struct block copy_of(struct block block, struct arena *arena)
{
	struct block copy = block;
	copy.tiles = arena_take(arena, block_bytes(block));
	if (copy.tiles) {
		memcpy(copy.tiles, block.tiles, block_bytes(block));
	}
	return copy;
}

/* Of the lower triangle. */
static double complex entry(struct block block, int row, int column)
{
	const struct tile *tile = &block_row(block, row / TILE)[column / TILE];
	return strips_get(&tile->column[column % TILE], row % TILE);
}

/* Where two meshes meet, a node has only the harmonics that both have. */
static void add_front(const struct front *front, int first_m, struct block pivot)
{
	if (first_m == front->first_m && pivot.rows == front->matrix.rows) {
		block_add(pivot, front->matrix);
		return;
	}
	int shift = first_m - front->first_m;
	int start = int_max(-shift, 0);
	int end = int_min(TILE * pivot.rows, TILE * front->matrix.rows - shift);
	for (int row = 0; row < TILE * pivot.rows; row++) {
		if (row < start || row >= end) {
			block_set(pivot, row, row, RIGID);
			continue;
		}
		for (int column = start; column <= row; column++) {
			double complex sum = entry(pivot, row, column) +
					     entry(front->matrix, row + shift, column + shift);
			block_set(pivot, column, row, conj(sum));
			block_set(pivot, row, column, sum);
		}
	}
}

struct sweep {
	const struct kernels *kernels;
	int first_loaded, window_count; /* the windows that it has reached */
	double *released;
};

/* Takes each load from the piece's outer node to its inner one. */
static void carry_loads(struct sweep *sweep, const struct piece *piece, struct block pivot,
			struct block coupling, const struct strip *from, struct strip *to)
{
	int outer = pivot.rows, inner = coupling.rows, carried = sweep->first_loaded;
	sweep->first_loaded = piece->window >= 0 ? piece->window : carried;
	for (int window = sweep->first_loaded; window < sweep->window_count; window++) {
		struct strip load[STRIPS_MAX], *next = to + window * inner;
		memset(load, 0, outer * sizeof *load);
		memset(next, 0, inner * sizeof *next);
		if (window == piece->window) {
			memcpy(load, piece->outer_load, outer * sizeof *load);
			memcpy(next, piece->inner_load, inner * sizeof *next);
			sweep->released[window] += piece->released;
		}
		for (int s = 0; window >= carried && s < outer; s++) {
			strip_add(&load[s], 1, &from[window * outer + s]);
		}
		sweep->kernels->solve(pivot, load);
		sweep->kernels->apply(coupling, load, next);
		sweep->released[window] += strips_dot(outer, load, load);
	}
}

/* Removes the piece's outer node. Nothing lies outside the first. */
static enum factor_status step(struct sweep *sweep, const struct piece *piece,
			       const struct front *front, struct front *next)
{
	struct arena room = next->room;
	struct block pivot = copy_of(piece->outer, &room),
		     coupling = copy_of(piece->coupling, &room);
	next->matrix = copy_of(piece->inner, &room);
	next->first_m = piece->inner_m;
	next->loads = ARENA_ARRAY(&room, struct strip, sweep->window_count * piece->inner.rows);
	if (room.exhausted) {
		return FACTOR_FAILED;
	}
	if (front->matrix.rows > 0) {
		add_front(front, piece->outer_m, pivot);
	}
	if (!sweep->kernels->factor(pivot)) {
		return FACTOR_INDEFINITE;
	}
	sweep->kernels->divide(coupling, pivot);
	sweep->kernels->subtract(next->matrix, coupling, coupling, true);
	carry_loads(sweep, piece, pivot, coupling, front->loads, next->loads);
	return FACTOR_DONE;
}

size_t sweep_scratch_bytes(const struct pieces *pieces, int window_count)
{
	int tiles = 0;
	for (int i = 0; i < pieces->count; i++) {
		tiles = int_max(tiles, pieces->list[CORE_AS_SOLVED][i].outer.rows);
	}
	size_t blocks = block_bytes((struct block){.rows = 2 * tiles, .lower = true});
	return 2 * (blocks + window_count * tiles * sizeof(struct strip));
}

enum factor_status sweep_release(const struct pieces *pieces, enum core core, int window_count,
				 const struct deadline *deadline, struct arena scratch,
				 double *released)
{
	struct sweep sweep = {kernels_supported(0), window_count, window_count, released};
	struct front fronts[2] = {{.room = arena_split(&scratch, scratch.size / 2)}};
	fronts[1].room = scratch;
	memset(released, 0, window_count * sizeof *released);
	enum factor_status status = pieces->definite[core] ? FACTOR_DONE : FACTOR_INDEFINITE;
	for (int i = pieces->count - 1; i >= 0 && status == FACTOR_DONE; i--) {
		status = deadline_passed(deadline) ? FACTOR_LATE
						   : step(&sweep, &pieces->list[core][i],
							  &fronts[(i + 1) % 2], &fronts[i % 2]);
	}
	for (int window = 0; status != FACTOR_DONE && window < window_count; window++) {
		released[window] = NAN;
	}
	return status;
}
