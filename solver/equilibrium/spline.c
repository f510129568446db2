#include "solver/equilibrium/spline.h"

#include <string.h>

/* The pivots of the (1, 4, 1) system reach their limit, to rounding, within this many rows. */
enum { PIVOTS = 16 };

VECTORISED void spline_fit(double *rows, int count, int width)
{
	double inverse_pivot[PIVOTS] = {0};
	for (int i = 1; i < PIVOTS; i++) {
		inverse_pivot[i] = 1 / (4 - inverse_pivot[i - 1]);
	}
	/* Not-a-knot makes the second difference exact one step in from each end. That fixes the
	 * coefficient there, and the two outside it follow once their neighbour is known. */
	double *ends[2] = {rows, rows + (count + 1) * width};
	for (int end = 0, step = width; end < 2; end++, step = -step) {
		for (double *c = ends[end]; c < ends[end] + width; c++) {
			c[0] = (8 * c[2 * step] - c[step] - c[3 * step]) * (1.0 / 6);
		}
	}
	for (int end = 0, step = width; end < 2; end++, step = -step) {
		for (double *c = ends[end]; c < ends[end] + width; c++) {
			double value = c[2 * step];
			c[2 * step] = c[0];
			c[0] = value;
		}
	}
	for (int i = 3; i <= count - 2; i++) {
		double *c = rows + i * width, factor = inverse_pivot[int_min(i - 2, PIVOTS - 1)];
		for (int k = 0; k < width; k++) {
			c[k] = (6 * c[k] - c[k - width]) * factor;
		}
	}
	for (int i = count - 2; i >= 3; i--) {
		double *c = rows + i * width, factor = inverse_pivot[int_min(i - 2, PIVOTS - 1)];
		for (int k = 0; k < width; k++) {
			c[k] -= factor * c[k + width];
		}
	}
	for (int end = 0, step = width; end < 2; end++, step = -step) {
		for (double *c = ends[end]; c < ends[end] + width; c++) {
			double outermost = c[step];
			c[step] = 6 * c[0] - 4 * c[2 * step] - c[3 * step];
			c[0] = 6 * outermost - 4 * c[step] - c[2 * step];
		}
	}
}

bool profile_fit(struct profile *profile, const double *values, int count, struct arena *arena)
{
	*profile = (struct profile){count, ARENA_ARRAY(arena, double, count + 2)};
	if (!profile->coefficients) {
		return false;
	}
	memcpy(profile->coefficients + 1, values, sizeof *values * count);
	spline_fit(profile->coefficients, count, 1);
	return true;
}

void profile_scale(struct profile *profile, double factor)
{
	for (int i = 0; i < profile->count + 2; i++) {
		profile->coefficients[i] *= factor;
	}
}
