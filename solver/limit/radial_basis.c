#include "solver/limit/radial_basis.h"

#include "solver/support/numeric.h"

#include <string.h>

static double knot(const struct radial_basis *basis, int index)
{
	return basis->breaks[int_clamp(index - RADIAL_DEGREE, 0, basis->elements)];
}

/* The Cox-de Boor recurrence, on polynomials. */
static void build_powers(struct radial_basis *basis, int element)
{
	double(*splines)[RADIAL_SUPPORT] = basis->powers[element];
	memset(splines, 0, sizeof basis->powers[element]);
	splines[0][0] = 1;
	double origin = basis->breaks[element];
	for (int degree = 1; degree <= RADIAL_DEGREE; degree++) {
		for (int k = degree - 1; k >= 0; k--) {
			int last = element + RADIAL_SUPPORT + k;
			double low = knot(basis, last - degree), high = knot(basis, last);
			for (int i = degree; i >= 0; i--) {
				double shifted = i > 0 ? splines[k][i - 1] : 0;
				double rising =
					((origin - low) * splines[k][i] + shifted) / (high - low);
				splines[k + 1][i] += rising;
				splines[k][i] -= rising;
			}
		}
	}
}

void radial_basis_build(struct radial_basis *basis, struct radial_grading grading)
{
	double depths[RADIAL_ELEMENTS_MAX + 1] = {0}, width = grading.edge_width;
	int count = 0;
	while (count < RADIAL_ELEMENTS_MAX && depths[count] + width / 2 < 1) {
		depths[count + 1] = depths[count] + width;
		width = fmin(width * grading.growth, grading.core_width);
		count++;
	}
	basis->elements = count;
	for (int i = 0; i <= count; i++) {
		basis->breaks[i] = 1 - depths[count - i] / depths[count];
	}
	for (int element = 0; element < count; element++) {
		build_powers(basis, element);
	}
}

struct radial_sample radial_basis_sample(const struct radial_basis *basis, double s)
{
	struct radial_sample sample = {.s = s};
	while (sample.first < basis->elements - 1 && s >= basis->breaks[sample.first + 1]) {
		sample.first++;
	}
	double x = s - basis->breaks[sample.first];
	for (int k = 0; k < RADIAL_SUPPORT; k++) {
		for (int i = RADIAL_DEGREE; i >= 0; i--) {
			sample.slope[k] = sample.slope[k] * x + sample.value[k];
			sample.value[k] = sample.value[k] * x + basis->powers[sample.first][k][i];
		}
	}
	return sample;
}

double radial_basis_centre(const struct radial_basis *basis, int spline)
{
	double sum = 0;
	for (int i = 1; i <= RADIAL_DEGREE; i++) {
		sum += knot(basis, spline + i);
	}
	return sum / RADIAL_DEGREE;
}
