#include "solver/options.h"
#include "solver/vacuum/green.h"
#include "tests/support/check.h"

enum { DISTANCES = 89 };

/* Heine's integral, by the trapezoidal rule. */
static double integrate_q(double degree, double excess)
{
	double root = sqrt(excess * (2 + excess)), step = 0.1, sum = 0;
	for (int i = 0;; i++) {
		double term = pow(1 + excess + root * cosh(i * step), -degree - 1);
		sum += i ? term : term / 2;
		if (term <= 1e-17 * sum) {
			return sum * step;
		}
	}
}

/* Laplace's integral. */
static double integrate_p(double degree, double excess)
{
	enum { STEPS = 256 };
	double root = sqrt(excess * (2 + excess)), sum = 0;
	for (int i = 0; i < STEPS; i++) {
		sum += pow(1 + excess + root * cos(M_PI * (i + 0.5) / STEPS), degree);
	}
	return sum / STEPS;
}

static void q_matches_quadrature_at_every_distance(void)
{
	double excess[DISTANCES], value[DISTANCES], below[DISTANCES];
	for (int i = 0; i < DISTANCES; i++) {
		excess[i] = pow(10, -14 + 0.25 * i);
	}
	for (int n = 1; n <= MARGIN_N_MAX; n++) {
		green_legendre_q(n, DISTANCES, excess, value, below);
		for (int i = 0; i < DISTANCES; i++) {
			check_case("n = %d, excess = %g", n, excess[i]);
			double exact = integrate_q(n - 0.5, excess[i]), alone, alone_below;
			CHECK_NEAR(value[i] / exact, 1, 1e-8);
			CHECK_NEAR(below[i] / integrate_q(n - 1.5, excess[i]), 1, 1e-8);
			green_legendre_q(n, 1, &excess[i], &alone, &alone_below);
			CHECK_NEAR(alone / exact, 1, 1e-8);
		}
	}
}

static void p_matches_quadrature(void)
{
	for (int n = 1; n <= MARGIN_N_MAX; n++) {
		for (int power = -10; power <= 1; power++) {
			double excess = pow(10, power), value, below;
			check_case("n = %d, excess = %g", n, excess);
			green_legendre_p(n, 1, &excess, &value, &below);
			CHECK_NEAR(value / integrate_p(n - 0.5, excess), 1, 1e-11);
			CHECK_NEAR(below / integrate_p(n - 1.5, excess), 1, 1e-11);
		}
	}
}

static void slope_and_finite_part_match_limits(void)
{
	for (int n = 1; n <= MARGIN_N_MAX; n++) {
		check_case("n = %d", n);
		double excess = 0.3, step = 1e-6, value, below, touching = 1e-14;
		green_legendre_q(n, 1, &excess, &value, &below);
		double rise =
			integrate_q(n - 0.5, excess + step) - integrate_q(n - 0.5, excess - step);
		CHECK_NEAR(green_slope(n, excess, value, below) * 2 * step / rise, 1, 1e-7);
		CHECK_NEAR(integrate_q(n - 0.5, touching) + log(sqrt(2 * touching) / 8),
			   green_finite_part(n), 1e-8);
	}
}

int main(void)
{
	RUN(q_matches_quadrature_at_every_distance);
	RUN(p_matches_quadrature);
	RUN(slope_and_finite_part_match_limits);
	return check_finish();
}
