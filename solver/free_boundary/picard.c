#include "solver/free_boundary/picard.h"

#include "solver/support/numeric.h"

#include <lapacke.h>
#include <string.h>

/* Beyond this the problem is too far from linear to extrapolate. */
static const double LINEAR_CHANGE = 0.1;

/* In psi_N. Further out the differences would reach a pedestal, which the lattice does not resolve.
 */
static const double CORRECTED_UP_TO = 0.75;
static const double CORRECTION_TAPER = 0.15;

/* The change of psi in the plasma, less its mean, which moves nothing. Returns the largest. */
INLINED double find_residual(const struct picard *picard, float *residual)
{
	const struct plasma *plasma = &picard->plasma;
	double total = 0;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		int node = plasma->node[cell];
		total += plasma->cell_area_m2[cell] * (picard->next[node] - picard->psi[node]);
	}
	double mean = total / plasma->area_m2, largest = 0;
	double scale = (double)plasma->cell_count / plasma->area_m2;
	memset(residual, 0, LATTICE_NODES * sizeof *residual);
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		int node = plasma->node[cell];
		double change = (picard->next[node] - picard->psi[node] - mean) * scale *
				plasma->cell_area_m2[cell];
		residual[node] = (float)change;
		largest = fabs(change) > largest ? fabs(change) : largest;
	}
	return isfinite(mean) ? largest / plasma_span(plasma) : INFINITY;
}

INLINED double map_dot(const float *a, const float *b)
{
	float sum = 0;
#pragma omp simd reduction(+ : sum)
	for (int node = 0; node < LATTICE_NODES; node++) {
		sum += a[node] * b[node];
	}
	return sum;
}

/* Subtracts from psi the combination of past steps that best cancels the residual. */
INLINED void extrapolate(struct picard *picard, const float *residual)
{
	int slot = (picard->steps - 1) % PICARD_DEPTH, depth = int_min(picard->steps, PICARD_DEPTH);
	for (int node = 0; node < LATTICE_NODES; node++) {
		picard->next_change[slot][node] =
			(float)(picard->next[node] - picard->last_next[node]);
		picard->residual_change[slot][node] = residual[node] - picard->last_residual[node];
	}
	double normal[PICARD_DEPTH][PICARD_DEPTH], mix[PICARD_DEPTH];
	for (int k = 0; k < depth; k++) {
		picard->products[k][slot] = picard->products[slot][k] =
			map_dot(picard->residual_change[k], picard->residual_change[slot]);
		mix[k] = map_dot(picard->residual_change[k], residual);
	}
	memcpy(normal, picard->products, sizeof normal);
	for (int k = 0; k < depth; k++) {
		normal[k][k] *= 1 + 1e-5;
	}
	if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', depth, 1, normal[0], PICARD_DEPTH, mix,
			       PICARD_DEPTH) != 0) {
		return;
	}
	for (int k = 0; k < depth; k++) {
		for (int node = 0; node < LATTICE_NODES; node++) {
			picard->psi[node] -= mix[k] * picard->next_change[k][node];
		}
	}
}

VECTORISED enum picard_status picard_advance(struct picard *picard, const struct tables *tables,
					     double tolerance)
{
	float residual[LATTICE_NODES];
	double change = find_residual(picard, residual);
	if (!isfinite(change)) {
		return PICARD_LOST;
	}
	memcpy(picard->psi, picard->next, sizeof picard->psi);
	if (change > LINEAR_CHANGE) {
		picard_forget(picard);
	} else if (change > tolerance) {
		if (picard->steps > 0) {
			extrapolate(picard, residual);
		}
		picard->steps++;
		memcpy(picard->last_next, picard->next, sizeof picard->next);
		memcpy(picard->last_residual, residual, sizeof residual);
	}
	if (!plasma_find(tables, picard->psi, &picard->plasma)) {
		return PICARD_LOST;
	}
	return change > tolerance ? PICARD_MOVING : PICARD_CONVERGED;
}

static double bend(const double *at, int step)
{
	return at[-step] - 2 * at[0] + at[step];
}

void picard_correct_core(const struct picard *picard, const struct lattice *lattice,
			 float *current_a)
{
	const struct plasma *plasma = &picard->plasma;
	const int up = LATTICE_SIDE;
	double aspect = lattice->dz_m / lattice->dr_m, dr = lattice->dr_m;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		double share = (CORRECTED_UP_TO - plasma->psi_n[cell]) / CORRECTION_TAPER;
		if (share > 0) {
			const double *at = picard->psi + plasma->node[cell];
			double r = plasma->r_m[cell];
			double across = bend(at - 1, 1) / (r - dr) - 2 * bend(at, 1) / r +
					bend(at + 1, 1) / (r + dr);
			double along =
				(bend(at - up, up) - 2 * bend(at, up) + bend(at + up, up)) / r;
			double error_a = (aspect * across + along / aspect) / (12 * MU0);
			current_a[cell] -= (float)((share < 1 ? share : 1) * error_a);
		}
	}
}

/* The largest circle about the centre that clears the limiter, once heights are divided by the
 * elongation. */
static double clear_radius(const struct tables *tables, struct point centre, double elongation)
{
	double radius = INFINITY;
	for (int k = 0; k < tables->limiter_count; k++) {
		struct point wall = tables->limiter[k];
		radius = fmin(radius, square(wall.r_m - centre.r_m) +
					      square((wall.z_m - centre.z_m) / elongation));
	}
	return fmax(sqrt(radius), 3 * tables->lattice.dr_m);
}

void picard_seed(struct picard *picard, const struct tables *tables, enum seed seed,
		 struct point centre, double ip_a, struct shapes *shapes)
{
	double elongation = box_half_height_m(tables->box) / box_half_width_m(tables->box);
	elongation = seed == SEED_BROAD ? elongation : sqrt(elongation);
	double radius = clear_radius(tables, centre, elongation), total = 0;
	shapes->cell_count = 0;
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point point = lattice_point(&tables->lattice, node);
		double density = square(radius) - square(point.r_m - centre.r_m) -
				 square((point.z_m - centre.z_m) / elongation);
		if (density > 0 && lattice_nearest_node(&tables->lattice, point) == node) {
			density = seed == SEED_BROAD ? sqrt(density) : square(density);
			shapes->node[shapes->cell_count] = node;
			shapes->current_a[0][shapes->cell_count++] = (float)density;
			total += density;
		}
	}
	tables_plasma_flux(tables, shapes, 1, &(double){ip_a / total}, picard->psi);
	picard_forget(picard);
	picard->plasma.axis = centre;
}
