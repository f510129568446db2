#include "solver/energy/energy.h"

#include "solver/energy/formulas.h"
#include "solver/support/numeric.h"

_Static_assert((int)BASIS_NODES_MAX <= SHARES_MAX, "one pass fills a tile for every node");

/* A node's function enters the energy in two forms. */
enum form { SLOPE, VALUE, FORMS };

/* By the form on its rows, then on its columns. */
static const int PART_OF[FORMS][FORMS] = {{DENSITY_SLOPE_SLOPE, DENSITY_SLOPE_X},
					  {DENSITY_X_SLOPE, DENSITY_X_X}};

/* Stored blocks have their rows later in this order than their columns. */
enum group { INTERIOR, NEAR, FAR };

/* Where one of the element's nodes lies in its blocks. */
struct place {
	enum group group;
	struct band band;
	int first_tile;
};

struct filling {
	const struct energy *energy;
	const struct element_blocks *blocks;
	const struct quadrature_point *points;
	int order;
	double shift;
	struct place places[BASIS_NODES_MAX];

	/* For each quadrature point, 1 / k over all harmonics. */
	_Alignas(64) double per_k[MARGIN_ORDER_MAX][MARGIN_HARMONICS_MAX];

	/* One tile of each part at each point, with X turned into y. */
	struct tile scaled[MARGIN_ORDER_MAX][DENSITY_PARTS];

	/* For the columns of each node, the parts that the rows' slopes and values weigh. */
	struct shared_pair pairs[BASIS_NODES_MAX][FORMS * MARGIN_ORDER_MAX];
};

static struct block block_of(const struct element_blocks *blocks, enum group rows,
			     enum group columns)
{
	switch (rows) {
	case INTERIOR:
		return blocks->interior;
	case NEAR:
		return columns == NEAR ? blocks->near : blocks->near_interior;
	default:
		return columns == FAR ? blocks->far
				      : (columns == NEAR ? blocks->far_near : blocks->far_interior);
	}
}

static void find_places(struct filling *filling, int element, bool outward)
{
	for (int node = 0; node <= filling->order; node++) {
		struct place *place = &filling->places[node];
		place->band = layout_node(filling->energy->layout, element, node).band;
		bool is_end = node == 0 || node == filling->order;
		place->group = is_end ? ((node == 0) == outward ? NEAR : FAR) : INTERIOR;
		place->first_tile = is_end ? 0 : (node - 1) * band_size(place->band);
	}
}

VECTORISED static void find_factors(struct filling *filling, int g, struct band band)
{
	const struct layout *layout = filling->energy->layout;
	const double *value = layout->basis.value[g], *slope = layout->basis.slope[g];
	double weight = layout->basis.weights[g], d_psi = filling->points[g].d_psi;
	double nq = filling->points[g].nq, per_d_psi = 1 / d_psi;
	int order = filling->order, m_low = layout->mesh.m_low;
	for (int h = TILE * band.first; h < TILE * band.end; h++) {
		filling->per_k[g][h] = 1 / (m_low + h - nq);
	}
	struct shared_pair by_rows[FORMS] = {0};
	for (int i = 0; i <= order; i++) {
		by_rows[SLOPE].shares[i] = weight * slope[i];
		by_rows[VALUE].shares[i] = weight * value[i] * d_psi;
	}
	for (enum form rows = SLOPE; rows < FORMS; rows++) {
		struct shared_pair *pair = &by_rows[rows];
		pair->tiles[SLOPE] = &filling->scaled[g][PART_OF[rows][SLOPE]];
		pair->tiles[VALUE] = &filling->scaled[g][PART_OF[rows][VALUE]];
		for (int j = 0; j <= order; j++) {
			pair->weights[SLOPE] = slope[j] * per_d_psi;
			pair->weights[VALUE] = value[j];
			filling->pairs[j][FORMS * g + rows] = *pair;
		}
	}
}

/* The terms in |y_m|^2 that belong to the point and not to the stations. */
INLINED void add_diagonal(struct filling *filling, int g, int tile)
{
	const struct layout *layout = filling->energy->layout;
	const struct quadrature_point *point = &filling->points[g];
	double weight = point->weight / (layout->basis.weights[g] * point->d_psi);
	for (int i = 0; i < TILE; i++) {
		double k = layout->mesh.m_low + TILE * tile + i - point->nq;
		filling->scaled[g][DENSITY_X_X].column[i].re[i] -=
			point->current_slope / k + filling->shift * formula_weight(weight, k);
	}
}

VECTORISED static void gather_point(struct filling *filling, int g, int row, int column)
{
	const struct energy *energy = filling->energy;
	const struct quadrature_point *point = &filling->points[g];
	for (int part = 0; part < DENSITY_PARTS; part++) {
		const struct tile *tiles[STENCIL] = {0};
		for (int s = 0; s < energy->layout->stencil; s++) {
			int station = point->first_station + s;
			int first = energy->layout->stations[station].band.first;
			struct block block = energy->densities[station].parts[part];
			tiles[s] = &block_row(block, row - first)[column - first];
		}
		bool x_rows = part == DENSITY_X_SLOPE || part == DENSITY_X_X;
		bool x_columns = part == DENSITY_SLOPE_X || part == DENSITY_X_X;
		struct blend blend = {energy->layout->stencil, tiles, point->station_weights,
				      x_rows ? &filling->per_k[g][TILE * row] : NULL,
				      x_columns ? &filling->per_k[g][TILE * column] : NULL};
		energy->kernels->blend(&blend, &filling->scaled[g][part]);
	}
	if (row == column) {
		add_diagonal(filling, g, row);
	}
}

static bool band_holds(struct band band, int tile)
{
	return tile >= band.first && tile < band.end;
}

static struct tile *tile_at(const struct filling *filling, const struct place *rows, int row,
			    const struct place *columns, int column)
{
	struct block block = block_of(filling->blocks, rows->group, columns->group);
	return &block_row(
		block,
		rows->first_tile + row -
			rows->band.first)[columns->first_tile + column - columns->band.first];
}

/* The tiles that couple harmonics `row` at every node to `column` at node j, where row >= column.
 * If the blocks do not store one they store its adjoint, which no other call writes. */
static void write_tiles(const struct filling *filling, int row, int j, int column)
{
	const struct place *columns = &filling->places[j];
	if (!band_holds(columns->band, column)) {
		return;
	}
	int nodes = filling->order + 1;
	struct tile spare[BASIS_NODES_MAX], *results[BASIS_NODES_MAX];
	struct tile *adjoints[BASIS_NODES_MAX] = {0}, *sum = NULL;
	for (int i = 0; i < nodes; i++) {
		const struct place *rows = &filling->places[i];
		bool stored = rows->group != columns->group ? rows->group > columns->group : i >= j;
		results[i] = &spare[i];
		if (!band_holds(rows->band, row)) {
			continue;
		}
		if (!stored) {
			adjoints[i] =
				row > column ? tile_at(filling, columns, column, rows, row) : NULL;
		} else if (i == j && rows->group == NEAR) { /* it holds the last element's part */
			sum = tile_at(filling, rows, row, columns, column);
		} else {
			results[i] = tile_at(filling, rows, row, columns, column);
		}
	}
	filling->energy->kernels->share_out(filling->pairs[j], FORMS * filling->order, results,
					    nodes);
	for (int i = 0; i < nodes; i++) {
		if (adjoints[i]) {
			tile_adjoint(&spare[i], adjoints[i]);
		}
	}
	if (sum) {
		block_add((struct block){.tiles = sum, .rows = 1, .columns = 1},
			  (struct block){.tiles = &spare[j], .rows = 1, .columns = 1});
	}
}

static void hold_unknown(void *context, int node, int index)
{
	const struct filling *filling = context;
	const struct place *place = &filling->places[node];
	int at = TILE * place->first_tile + index;
	for (enum group other = INTERIOR; other <= FAR; other++) {
		if (other <= place->group) {
			block_clear_row(block_of(filling->blocks, place->group, other), at);
		}
		if (other >= place->group) {
			block_clear_column(block_of(filling->blocks, other, place->group), at);
		}
	}
	block_set(block_of(filling->blocks, place->group, place->group), at, at, 1);
}

void energy_fill(const void *source, int element, double shift, bool outward,
		 const struct element_blocks *blocks)
{
	const struct energy *energy = source;
	const struct mesh *mesh = &energy->layout->mesh;
	if (element == mesh->count) {
		edge_fill(energy->edge, outward, blocks);
		return;
	}
	struct filling filling;
	filling.energy = energy;
	filling.blocks = blocks;
	filling.points = &energy->layout->points[element * mesh->order];
	filling.order = mesh->order;
	filling.shift = shift;
	struct band band = mesh->bands[element];
	find_places(&filling, element, outward);
	for (int g = 0; g < mesh->order; g++) {
		find_factors(&filling, g, band);
	}
	for (int row = band.first; row < band.end; row++) {
		for (int column = band.first; column <= row; column++) {
			for (int g = 0; g < mesh->order; g++) {
				gather_point(&filling, g, row, column);
			}
			for (int j = 0; j <= mesh->order; j++) {
				write_tiles(&filling, row, j, column);
			}
		}
	}
	layout_each_held(energy->layout, energy->pin, element, hold_unknown, &filling);
}
