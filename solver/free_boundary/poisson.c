/* A sine transform along Z leaves a tridiagonal system along R for each wave number. Following
 * Lackner (Comput. Phys. Commun. 12, 33, 1976), the problem is first solved inside a conducting
 * box; the box's screening currents give the true flux on the border; and a second sweep adds that.
 * Both share one pair of transforms. */
#include "solver/free_boundary/poisson.h"

#include "solver/free_boundary/rings.h"
#include "solver/support/numeric.h"

#include <string.h>

enum {
	CELLS = LATTICE_SIDE - 1,
	BORDER = 4 * CELLS,
	/* Padding keeps a column's rows out of each other's cache sets. */
	PITCH = CELLS + 8,
	COLUMNS_AT_ONCE = 32,
};
_Static_assert((CELLS & (CELLS - 1)) == 0, "the sine transform halves its length down to 1");

enum side { BOTTOM, TOP, INNER, OUTER };

struct poisson {
	/* [j][i] in space and [k][i] in wave number; the transform goes either way. */
	_Alignas(64) double rows[CELLS][PITCH], transformed[CELLS][PITCH];
	double source[LATTICE_SIDE][PITCH], solution[LATTICE_SIDE][PITCH]; /* [i][k] */
	double pivot_inverse[CELLS][CELLS];				   /* [i][k] */
	double sine[CELLS][CELLS];
	double inward[CELLS], outward[CELLS]; /* the stencil's weights at R_i */
	double vertical[CELLS];
	float border_flux[BORDER][BORDER]; /* [neighbour of a border node][border node] */
	double corner_flux[4][BORDER];
};

static int border_node(int index)
{
	int along = index % CELLS;
	const int nodes[] = {[BOTTOM] = along,
			     [TOP] = along + LATTICE_SIDE * CELLS,
			     [INNER] = LATTICE_SIDE * along,
			     [OUTER] = CELLS + LATTICE_SIDE * along};
	return nodes[index / CELLS];
}

static const int CORNERS[4] = {0, CELLS, LATTICE_NODES - LATTICE_SIDE, LATTICE_NODES - 1};

/* The equation is scaled so that its right-hand side is the cell's current. */
static void factor(struct poisson *poisson, const struct lattice *lattice)
{
	double aspect = lattice->dz_m / lattice->dr_m;
	for (int i = 1; i < CELLS; i++) {
		double r = lattice_point(lattice, i).r_m;
		poisson->inward[i] = aspect / (MU0 * (r - lattice->dr_m / 2));
		poisson->outward[i] = aspect / (MU0 * (r + lattice->dr_m / 2));
		poisson->vertical[i] = 1 / (aspect * MU0 * r);
		for (int k = 0; k < CELLS; k++) {
			double pivot =
				poisson->inward[i] + poisson->outward[i] +
				poisson->vertical[i] * (2 - 2 * cos(M_PI * k / CELLS)) -
				square(poisson->inward[i]) * poisson->pivot_inverse[i - 1][k];
			poisson->pivot_inverse[i][k] = 1 / pivot;
			poisson->sine[i][k] = sin(M_PI * i * k / CELLS);
		}
	}
}

static void tabulate_border(struct poisson *poisson, const struct lattice *lattice)
{
	for (int from = 0; from < BORDER; from++) {
		int side = from / CELLS;
		double screening = side == INNER   ? poisson->inward[1]
				   : side == OUTER ? poisson->outward[CELLS - 1]
						   : poisson->vertical[from % CELLS];
		/* At this distance a node's own term makes the trapezoid rule third order. */
		double core = (side >= INNER ? lattice->dz_m : lattice->dr_m) / TAU;
		struct point source = lattice_point(lattice, border_node(from));
		for (int to = 0; to < BORDER; to++) {
			struct point target = lattice_point(lattice, border_node(to));
			poisson->border_flux[from][to] =
				screening * rings_flux(source, target, core);
		}
		for (int c = 0; c < 4; c++) {
			poisson->corner_flux[c][from] =
				screening *
				rings_flux(source, lattice_point(lattice, CORNERS[c]), core);
		}
	}
}

struct poisson *poisson_create(const struct lattice *lattice, struct arena *arena)
{
	struct poisson *poisson = ARENA_ARRAY(arena, struct poisson, 1);
	if (!poisson) {
		return NULL;
	}
	memset(poisson, 0, sizeof *poisson);
	factor(poisson, lattice);
	tabulate_border(poisson, lattice);
	return poisson;
}

/* Leaves x_j + x_(n - j) in row n - j, and x_j - x_(n - j) in row j, for 0 < j < n / 2. */
INLINED void fold(double (*rows)[PITCH], int n)
{
	for (int j = 1; j < n / 2; j++) {
#pragma omp simd
		for (int i = 0; i < CELLS; i++) {
			double near = rows[j][i], far = rows[n - j][i];
			rows[j][i] = near - far;
			rows[n - j][i] = near + far;
		}
	}
}

/* Wave number k's sums over rows n / 2 to n - 1, for as many columns as the registers hold. */
INLINED void sum_sines(struct poisson *poisson, int n, int k, int first_column, double scale)
{
	double sums[COLUMNS_AT_ONCE] = {0};
	for (int j = n / 2; j < n; j++) {
		const double *row = poisson->rows[j] + first_column;
		for (int i = 0; i < COLUMNS_AT_ONCE; i++) {
			sums[i] += poisson->sine[k][j] * row[i];
		}
	}
	for (int i = 0; i < COLUMNS_AT_ONCE; i++) {
		poisson->transformed[k][first_column + i] = scale * sums[i];
	}
}

/* transformed[k] = scale * sum over j of sin(pi j k / CELLS) rows[j], which spoils `rows`.
 * Odd waves are even about the middle row, so they see only the folded sums. Even waves see only
 * the differences, and are the same transform at half the length. That leaves a third of the
 * plain product's work. */
INLINED void sine_transform(struct poisson *poisson, double scale)
{
	for (int n = CELLS; n > 1; n /= 2) {
		fold(poisson->rows, n);
		int lowest = CELLS / n;
		for (int column = 0; column < CELLS; column += COLUMNS_AT_ONCE) {
			for (int k = lowest; k < CELLS; k += 2 * lowest) {
				sum_sines(poisson, n, k, column, scale);
			}
		}
	}
}

/* Rows 0 and CELLS of the solution stay zero. */
INLINED void sweep(struct poisson *poisson)
{
	double(*x)[PITCH] = poisson->solution;
	for (int i = 1; i < CELLS; i++) {
#pragma omp simd
		for (int k = 0; k < CELLS; k++) {
			x[i][k] = (poisson->source[i][k] + poisson->inward[i] * x[i - 1][k]) *
				  poisson->pivot_inverse[i][k];
		}
	}
	for (int i = CELLS - 2; i > 0; i--) {
#pragma omp simd
		for (int k = 0; k < CELLS; k++) {
			x[i][k] += poisson->outward[i] * poisson->pivot_inverse[i][k] * x[i + 1][k];
		}
	}
}

INLINED double row_dot(const double *a, const double *b)
{
	double sum = 0;
#pragma omp simd reduction(+ : sum)
	for (int k = 0; k < CELLS; k++) {
		sum += a[k] * b[k];
	}
	return sum;
}

/* Writes the border of psi, and the same values side by side to `border`. */
INLINED void find_border(const struct poisson *poisson, double border[BORDER], double *psi)
{
	double beside[BORDER] = {0};
	for (int n = 1; n < CELLS; n++) {
		beside[BOTTOM * CELLS + n] = row_dot(poisson->solution[n], poisson->sine[1]);
		beside[TOP * CELLS + n] = row_dot(poisson->solution[n], poisson->sine[CELLS - 1]);
		beside[INNER * CELLS + n] = row_dot(poisson->solution[1], poisson->sine[n]);
		beside[OUTER * CELLS + n] = row_dot(poisson->solution[CELLS - 1], poisson->sine[n]);
	}
	memset(border, 0, BORDER * sizeof *border);
	for (int from = 0; from < BORDER; from += 2) {
#pragma omp simd
		for (int to = 0; to < BORDER; to++) {
			border[to] += (float)beside[from] * poisson->border_flux[from][to] +
				      (float)beside[from + 1] * poisson->border_flux[from + 1][to];
		}
	}
	for (int to = 0; to < BORDER; to++) {
		psi[border_node(to)] = border[to];
	}
	for (int c = 0; c < 4; c++) {
		psi[CORNERS[c]] = 0;
		for (int first = 0; first < BORDER; first += CELLS) {
			psi[CORNERS[c]] += row_dot(poisson->corner_flux[c] + first, beside + first);
		}
	}
}

INLINED void add_border_to_source(struct poisson *poisson, const double border[BORDER])
{
	double scale = 2.0 / CELLS;
	for (int n = 1; n < CELLS; n++) {
		double bottom = scale * poisson->vertical[n] * border[BOTTOM * CELLS + n];
		double top = scale * poisson->vertical[n] * border[TOP * CELLS + n];
#pragma omp simd
		for (int k = 0; k < CELLS; k++) {
			poisson->source[n][k] +=
				bottom * poisson->sine[1][k] + top * poisson->sine[CELLS - 1][k];
		}
	}
	for (int k = 1; k < CELLS; k++) {
		poisson->source[1][k] += scale * poisson->inward[1] *
					 row_dot(border + INNER * CELLS, poisson->sine[k]);
		poisson->source[CELLS - 1][k] += scale * poisson->outward[CELLS - 1] *
						 row_dot(border + OUTER * CELLS, poisson->sine[k]);
	}
}

INLINED void transpose(double (*restrict from)[PITCH], double (*restrict to)[PITCH])
{
	for (int a = 1; a < CELLS; a++) {
		for (int b = 0; b < CELLS; b++) {
			to[a][b] = from[b][a];
		}
	}
}

VECTORISED void poisson_solve(struct poisson *poisson, const double *current_a, double *psi)
{
	for (int j = 1; j < CELLS; j++) {
		memcpy(poisson->rows[j], current_a + LATTICE_SIDE * j, CELLS * sizeof *current_a);
	}
	sine_transform(poisson, 2.0 / CELLS);
	transpose(poisson->transformed, poisson->source);
	sweep(poisson);

	double border[BORDER];
	find_border(poisson, border, psi);
	add_border_to_source(poisson, border);
	sweep(poisson);

	transpose(poisson->solution, poisson->rows);
	sine_transform(poisson, 1);
	for (int j = 1; j < CELLS; j++) {
		memcpy(psi + LATTICE_SIDE * j + 1, poisson->transformed[j] + 1,
		       (CELLS - 1) * sizeof *psi);
	}
}
