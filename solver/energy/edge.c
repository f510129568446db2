#include "solver/energy/edge.h"

#include "solver/eigen/dense.h"
#include "solver/energy/current.h"
#include "solver/support/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

/* Stiff enough to pass for a held edge, and soft enough to leave nine digits of the edge's own
 * energy. The pivot's eigenvalues are c margin / (c + margin). */
static const double SPRING = 1e6;

static const double complex ONE = 1, ZERO = 0;

struct edge_form edge_form_part(struct edge_form whole, int m_low, int size, struct arena *arena)
{
	struct edge_form part = {m_low, size, dense_take(arena, size, size)};
	int skipped = m_low - whole.m_low;
	for (int column = 0; part.entries && column < size; column++) {
		memcpy(&part.entries[size * column],
		       &whole.entries[skipped + whole.size * (skipped + column)],
		       size * sizeof *part.entries);
	}
	return part;
}

struct edge_form edge_form_for(struct edge_form whole, const struct mesh *mesh, struct arena *arena)
{
	struct harmonics edge = mesh_edge_harmonics(mesh);
	return edge_form_part(whole, edge.m_low, edge.count, arena);
}

static double complex *copy_form(struct edge_form form, struct arena *arena)
{
	return edge_form_part(form, form.m_low, form.size, arena).entries;
}

static bool span_edge(struct edge *edge)
{
	int size = edge->vacuum.size;
	for (int column = 0; column < size; column++) {
		for (int row = 0; row < size; row++) {
			int at = row + size * column;
			edge->probes[at] = row >= column ? edge->vacuum.entries[at] : 0;
		}
	}
	return LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', size, edge->probes, size) == 0;
}

/* V = W X L^-H, where L L^H = X^H W X. */
static bool span_displacements(struct edge *edge, const double complex *displacements)
{
	int size = edge->vacuum.size;
	double complex gram[TILE * (TILE + 1)];
	cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, TILE, size, &ONE,
		    edge->vacuum.entries, size, displacements, size, &ZERO, edge->probes, size);
	cblas_zgemm(CblasColMajor, CblasConjTrans, CblasNoTrans, TILE, TILE, size, &ONE,
		    displacements, size, edge->probes, size, &ZERO, gram, TILE);
	if (LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', TILE, gram, TILE) != 0) {
		return false;
	}
	cblas_ztrsm(CblasColMajor, CblasRight, CblasLower, CblasConjTrans, CblasNonUnit, size, TILE,
		    &ONE, gram, TILE, edge->probes, size);
	return true;
}

static bool make_blocks(struct edge *edge, const struct mesh *mesh, struct arena scratch)
{
	int size = edge->vacuum.size, count = edge->probe_count;
	double complex *stiff = copy_form(edge->vacuum, &scratch);
	if (!stiff) {
		return false;
	}
	const double complex spring = SPRING;
	cblas_zgemm(CblasColMajor, CblasNoTrans, CblasConjTrans, size, size, count, &spring,
		    edge->probes, size, edge->probes, size, &ONE, stiff, size);
	double rho = mesh->rho[mesh->count];
	double current = current_at(mesh, rho), nq = mesh->n * surfaces_q(mesh->surfaces, rho);
	for (int h = 0; h < size; h++) {
		stiff[h + size * h] += current / (edge->vacuum.m_low + h - nq);
	}
	block_clear(edge->edge_edge);
	block_clear(edge->edge_probe);
	block_clear(edge->probe_edge);
	block_clear(edge->probe_probe);
	for (int row = 0; row < size; row++) {
		for (int column = 0; column < size; column++) {
			block_set(edge->edge_edge, row, column, stiff[row + size * column]);
		}
		for (int probe = 0; probe < count; probe++) {
			double complex pull = -SPRING * edge->probes[row + size * probe];
			block_set(edge->edge_probe, row, probe, pull);
			block_set(edge->probe_edge, probe, row, conj(pull));
		}
	}
	for (int probe = 0; probe < TILE * tiles_for(count); probe++) {
		block_set(edge->probe_probe, probe, probe, SPRING);
	}
	return true;
}

bool edge_make(struct edge *edge, const struct mesh *mesh, struct edge_form vacuum,
	       const double complex *displacements, struct arena *arena)
{
	edge->vacuum = vacuum;
	edge->probe_count = displacements ? TILE : vacuum.size;
	int tiles = tiles_for(vacuum.size), probe_tiles = tiles_for(edge->probe_count);
	edge->probes = dense_take(arena, vacuum.size, edge->probe_count);
	edge->edge_edge = block_take_lower(arena, tiles);
	edge->probe_edge = block_take(arena, probe_tiles, tiles);
	edge->edge_probe = block_take(arena, tiles, probe_tiles);
	edge->probe_probe = block_take_lower(arena, probe_tiles);
	return !arena->exhausted &&
	       (displacements ? span_displacements(edge, displacements) : span_edge(edge)) &&
	       make_blocks(edge, mesh, *arena);
}

void edge_stiffen(struct edge *edge, int m, double stiffness)
{
	int at = m - edge->vacuum.m_low;
	if (at >= 0 && at < edge->vacuum.size) {
		struct tile *tile = &block_row(edge->edge_edge, at / TILE)[at / TILE];
		tile->column[at % TILE].re[at % TILE] += stiffness;
	}
}

double edge_vacuum_energy(const struct edge *edge, const double complex *y)
{
	int size = edge->vacuum.size;
	double complex energy = 0;
	for (int column = 0; column < size; column++) {
		for (int row = 0; row < size; row++) {
			energy += conj(y[row]) * edge->vacuum.entries[row + size * column] *
				  y[column];
		}
	}
	return creal(energy);
}

void edge_fill(const struct edge *edge, bool outward, const struct element_blocks *blocks)
{
	struct block far = outward ? edge->probe_probe : edge->edge_edge;
	struct block far_near = outward ? edge->probe_edge : edge->edge_probe;
	block_add(blocks->near, outward ? edge->edge_edge : edge->probe_probe);
	memcpy(blocks->far.tiles, far.tiles, block_bytes(far));
	memcpy(blocks->far_near.tiles, far_near.tiles, block_bytes(far_near));
}

/* The pivot without the padding of its last tile. */
static double complex *trim_pivot(const struct edge *edge, const double complex *pivot,
				  struct arena *scratch)
{
	struct edge_form padded = {0, TILE * edge->probe_probe.rows, (double complex *)pivot};
	return edge_form_part(padded, 0, edge->probe_count, scratch).entries;
}

static double least(int size, double complex *energy, double complex *weight, struct arena scratch)
{
	double value = NAN;
	return !scratch.exhausted && dense_lowest(size, energy, weight, 1, &value, NULL, scratch)
		       ? value
		       : NAN;
}

double edge_margin(const struct edge *edge, const double complex *pivot, struct arena scratch)
{
	double complex *energy = trim_pivot(edge, pivot, &scratch);
	double value = least(edge->probe_count, energy, NULL, scratch);
	return value / (1 - value / SPRING);
}

double edge_next_margin(const struct edge *edge, const double complex *pivot, struct arena scratch)
{
	double complex *energy = trim_pivot(edge, pivot, &scratch);
	double values[2];
	return energy && dense_lowest(edge->probe_count, energy, NULL, 2, values, NULL, scratch)
		       ? values[1]
		       : NAN;
}

/* W_plasma + W_v = V pivot V^H, in the edge's harmonics. */
static double complex *total_energy(const struct edge *edge, const double complex *pivot,
				    struct arena *scratch)
{
	int size = edge->vacuum.size;
	double complex *energy = trim_pivot(edge, pivot, scratch);
	if (energy) {
		cblas_ztrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, size,
			    size, &ONE, edge->probes, size, energy, size);
		cblas_ztrmm(CblasColMajor, CblasRight, CblasLower, CblasConjTrans, CblasNonUnit,
			    size, size, &ONE, edge->probes, size, energy, size);
	}
	return energy;
}

double edge_margin_with(const struct edge *edge, const double complex *pivot,
			struct edge_form other, struct arena scratch)
{
	double complex *energy = total_energy(edge, pivot, &scratch);
	double complex *weight = copy_form(other, &scratch);
	for (int i = 0; energy && i < other.size * other.size; i++) {
		energy[i] += other.entries[i] - edge->vacuum.entries[i];
	}
	return least(other.size, energy, weight, scratch);
}

double edge_margin_less(const struct edge *edge, const double complex *pivot, int m,
			double stiffness, struct arena scratch)
{
	int size = edge->vacuum.size, at = m - edge->vacuum.m_low;
	double complex *energy = total_energy(edge, pivot, &scratch);
	double complex *weight = copy_form(edge->vacuum, &scratch);
	if (energy && at >= 0 && at < size) {
		energy[at + size * at] -= stiffness;
	}
	return least(size, energy, weight, scratch);
}

bool edge_weakest(const struct edge *edge, const double complex *pivot, int m_low, int size,
		  double complex *displacements, struct arena scratch)
{
	int own = edge->vacuum.size;
	double margins[TILE];
	double complex *energy = total_energy(edge, pivot, &scratch);
	double complex *weight = copy_form(edge->vacuum, &scratch);
	double complex *vectors = dense_take(&scratch, own, TILE);
	if (scratch.exhausted ||
	    !dense_lowest(own, energy, weight, TILE, margins, vectors, scratch)) {
		return false;
	}
	for (int column = 0; column < TILE; column++) {
		for (int row = 0; row < size; row++) {
			int from = row + m_low - edge->vacuum.m_low;
			displacements[row + size * column] =
				from >= 0 && from < own ? vectors[from + own * column] : 0;
		}
	}
	return true;
}
