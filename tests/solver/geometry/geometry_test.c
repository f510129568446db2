#include "solver/geometry/gauss.h"
#include "solver/geometry/lagrange.h"
#include "solver/geometry/polygon.h"
#include "tests/support/check.h"

static void gauss_rules_integrate_their_polynomials(void)
{
	for (int count = 1; count <= GAUSS_POINTS_MAX; count++) {
		const struct quadrature *rule = gauss_rule(count);
		for (int degree = 0; degree < 2 * count; degree++) {
			double integral = 0;
			for (int k = 0; k < rule->count; k++) {
				integral += rule->weight[k] * pow(rule->at[k], degree);
			}
			check_case("%d points, degree %d", count, degree);
			CHECK_NEAR(integral, 1.0 / (degree + 1), 1e-15);
		}
	}
}

static void lagrange_weights_reproduce_a_polynomial_and_its_slope(void)
{
	const double nodes[LAGRANGE_STENCIL_MAX] = {0, 1, 2, 3, 4, 5, 6, 7}, x = 1.3;
	for (int count = 2; count <= LAGRANGE_STENCIL_MAX; count++) {
		double weights[LAGRANGE_STENCIL_MAX], slopes[LAGRANGE_STENCIL_MAX];
		double stencil[LAGRANGE_STENCIL_MAX], value = 0, slope = 0;
		int degree = count - 1;
		lagrange_weights(count, nodes, x, weights, slopes);
		lagrange_stencil(count, x, stencil);
		check_case("%d nodes", count);
		for (int i = 0; i < count; i++) {
			CHECK_NEAR(stencil[i], weights[i], 1e-14);
			value += weights[i] * pow(nodes[i], degree);
			slope += slopes[i] * pow(nodes[i], degree);
		}
		CHECK_NEAR(value, pow(x, degree), 1e-10);
		CHECK_NEAR(slope, degree * pow(x, degree - 1), 1e-10);
	}
}

static void an_outline_encloses_the_same_however_often_it_goes_round(void)
{
	/* An L, listed twice. */
	const double r_m[] = {1, 3, 3, 2, 2, 1, 1, 3, 3, 2, 2, 1};
	const double z_m[] = {0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2};
	for (int count = 6; count <= 12; count += 6) {
		struct margin_outline outline = {count, r_m, z_m};
		CHECK(outline_encloses(outline, (struct point){1.5, 1}));
		CHECK(outline_encloses(outline, (struct point){2.5, 0.5}));
		CHECK(!outline_encloses(outline, (struct point){2.5, 1.5}));
		CHECK(!outline_encloses(outline, (struct point){0.5, 1}));
		CHECK_NEAR(point_distance(box_centre(outline_box(outline)), (struct point){2, 1}),
			   0, 0);
	}
}

int main(void)
{
	RUN(gauss_rules_integrate_their_polynomials);
	RUN(lagrange_weights_reproduce_a_polynomial_and_its_slope);
	RUN(an_outline_encloses_the_same_however_often_it_goes_round);
	return check_finish();
}
