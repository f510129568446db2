#include "solver/surfaces/surfaces.h"
#include "tests/support/check.h"
#include "tests/support/specimen.h"

#include <string.h>

enum { HARMONICS = 24, ANGLES = 1024 };
static const struct solovev LIMITED = {0.4, 2, 1.2, false, 129, 129};
static const struct solovev DIVERTED = {0.25, 1.1, 1.2, true, 129, 129};
static const double RADII[] = {0.03, 0.2, 0.55, 0.9, 0.98, 0.997};
enum { RADIUS_COUNT = sizeof RADII / sizeof *RADII };

static struct arena arena;
static struct equilibrium equilibrium;
static struct margin_verdict verdict;

static const struct surfaces *trace(struct solovev shape, double outer_psi_n, struct team *team)
{
	static struct specimen specimen;
	specimen_solovev(&specimen, shape);
	arena.used = 0;
	margin_verdict_clear(&verdict);
	CHECK(equilibrium_build(&specimen.snapshot, &arena, &equilibrium, &verdict));
	struct surfaces_request request = {outer_psi_n, 0, HARMONICS};
	return surfaces_trace(&equilibrium, request, team, &arena, &verdict);
}

static void q_matches_solovev(void)
{
	const struct surfaces *surfaces = trace(LIMITED, 1, NULL);
	CHECK(surfaces);
	for (int k = 0; k <= 50; k++) {
		double rho = k / 50.0, q = 0;
		for (int i = 0; i < ANGLES; i++) {
			q += pow(1 + 2 * LIMITED.epsilon * rho * cos(i * TAU / ANGLES), -1.5) /
			     ANGLES;
		}
		check_case("rho %g", rho);
		CHECK_NEAR(surfaces_q(surfaces, rho) / (LIMITED.q0 * q), 1, 1e-4);
	}
}

struct outline {
	double r[ANGLES], z[ANGLES], nu[ANGLES];
};

/* The metric from differences between outlines, which use none of the analytic derivatives. */
static void difference_metric(const struct surfaces *surfaces, double rho,
			      double complex expected[METRIC_TERMS][HARMONICS])
{
	static struct outline at, in, out;
	const double step = 2e-5, d_psi = 4 * rho * step * equilibrium.psi_span;
	surfaces_outline(surfaces, rho, ANGLES, at.r, at.z, at.nu);
	surfaces_outline(surfaces, rho - step, ANGLES, in.r, in.z, in.nu);
	surfaces_outline(surfaces, rho + step, ANGLES, out.r, out.z, out.nu);
	double jacobian = surfaces_profiles(surfaces, rho).jacobian, d_theta = 2 * TAU / ANGLES;
	for (int k = 0; k < ANGLES; k++) {
		int a = (k + ANGLES - 1) % ANGLES, b = (k + 1) % ANGLES;
		double e[3][3] = {
			{(out.r[k] - in.r[k]) / d_psi, (out.z[k] - in.z[k]) / d_psi,
			 at.r[k] * (out.nu[k] - in.nu[k]) / d_psi},
			{(at.r[b] - at.r[a]) / d_theta, (at.z[b] - at.z[a]) / d_theta,
			 at.r[k] * (at.nu[b] - at.nu[a]) / d_theta},
			{0, 0, at.r[k]},
		};
		for (int i = 0, term = 0; i < 3; i++) {
			for (int j = i; j < 3; j++, term++) {
				double dot =
					e[i][0] * e[j][0] + e[i][1] * e[j][1] + e[i][2] * e[j][2];
				for (int d = 0; d < HARMONICS; d++) {
					expected[term][d] += dot * cexp(-I * d * k * TAU / ANGLES) /
							     (jacobian * ANGLES);
				}
			}
		}
	}
}

static void check_metric(const struct surfaces *surfaces, double rho)
{
	double complex expected[METRIC_TERMS][HARMONICS] = {0}, actual[METRIC_TERMS][HARMONICS + 2];
	difference_metric(surfaces, rho, expected);
	surfaces_metric(surfaces, rho, HARMONICS + 2, actual[0]);
	for (int term = 0; term < METRIC_TERMS; term++) {
		double size = 0, error = 0;
		for (int d = 0; d < HARMONICS; d++) {
			size = fmax(size, cabs(expected[term][d]));
			error += cabs(actual[term][d] - expected[term][d]) / HARMONICS;
		}
		CHECK_NEAR(error / size, 0, 1e-3);
		CHECK(actual[term][HARMONICS + 1] == 0);
	}
}

static void metric_matches_differences(void)
{
	for (int diverted = 0; diverted < 2; diverted++) {
		const struct surfaces *surfaces = trace(diverted ? DIVERTED : LIMITED, 0.995, NULL);
		CHECK(surfaces);
		for (int k = 0; k < RADIUS_COUNT; k++) {
			check_case("diverted %d, rho %g", diverted, RADII[k]);
			check_metric(surfaces, RADII[k]);
		}
	}
}

/* <B . e_theta>: the enclosed current, times mu0 / 2 pi. */
static double enclosed_current(const struct surfaces *surfaces, double rho)
{
	double complex mean[METRIC_TERMS];
	surfaces_metric(surfaces, rho, 1, mean);
	return creal(mean[METRIC_THETA_THETA] +
		     surfaces_q(surfaces, rho) * mean[METRIC_THETA_ZETA]);
}

static void profiles_obey_force_balance(void)
{
	const struct surfaces *surfaces = trace(DIVERTED, 0.995, NULL);
	CHECK(surfaces);
	for (int k = 0; k < RADIUS_COUNT; k++) {
		check_case("rho %g", RADII[k]);
		double rho = RADII[k], step = 1e-5, d_psi = 4 * rho * step * equilibrium.psi_span;
		struct surface_profiles at = surfaces_profiles(surfaces, rho);
		struct surface_profiles in = surfaces_profiles(surfaces, rho - step);
		struct surface_profiles out = surfaces_profiles(surfaces, rho + step);
		double current_prime = (enclosed_current(surfaces, rho + step) -
					enclosed_current(surfaces, rho - step)) /
				       d_psi;
		double pressure = at.mu0_p_prime * at.jacobian;
		CHECK_NEAR((current_prime + at.f_prime * at.q) / pressure, -1, 1e-3);
		CHECK_NEAR((out.q - in.q) / d_psi / at.q_prime, 1, 0.01);
		/* J' is nearly zero on the axis, so it cannot be its own measure. */
		double scale = fabs(at.jacobian_prime) + at.jacobian / equilibrium.psi_span;
		CHECK_NEAR((out.jacobian - in.jacobian) / d_psi, at.jacobian_prime, 0.005 * scale);
	}
}

/* Near the axis of a circular plasma, D_I + 1/4 = -2 mu0 r (dp/dr) (1 - q^2) / (B s)^2. */
static void mercier_matches_the_axis_limit(void)
{
	static const double q0[] = {0.5, 0.9, 1.1, 2};
	for (size_t k = 0; k < sizeof q0 / sizeof *q0; k++) {
		check_case("q0 %g", q0[k]);
		const struct surfaces *surfaces =
			trace((struct solovev){0.1, 1, q0[k], false, 161, 161}, 0.99, NULL);
		CHECK(surfaces);
		double rho = 0.15, r_d_dr = 2 * rho * rho * equilibrium.psi_span, field = 2;
		struct surface_profiles at = surfaces_profiles(surfaces, rho);
		double shear = r_d_dr * at.q_prime / at.q;
		double drive =
			-2 * r_d_dr * at.mu0_p_prime * (1 - at.q * at.q) / square(field * shear);
		CHECK_NEAR((surfaces_mercier(surfaces, rho) + 0.25) / drive, 1, 0.03);
	}
}

static void separatrix_is_refused_and_its_neighbour_traced(void)
{
	CHECK(!trace(DIVERTED, 1, NULL));
	CHECK_CONTAINS(verdict.detail, "separatrix");
	CHECK_CONTAINS(verdict.detail, "0.999 or less");
	const struct surfaces *surfaces = trace(DIVERTED, 0.999, NULL);
	CHECK(surfaces);
	check_metric(surfaces, sqrt(0.9989));
}

static void threads_change_nothing(void)
{
	static double complex metric[2][RADIUS_COUNT][METRIC_TERMS * HARMONICS];
	struct team *team = team_create(3);
	CHECK(team);
	for (int run = 0; run < 2; run++) {
		memset(arena.base, 0xff * run, 4 << 20);
		const struct surfaces *surfaces = trace(DIVERTED, 0.995, run ? team : NULL);
		CHECK(surfaces);
		for (int k = 0; k < RADIUS_COUNT; k++) {
			surfaces_metric(surfaces, RADII[k], HARMONICS, metric[run][k]);
		}
	}
	team_destroy(team);
	for (int k = 0; k < RADIUS_COUNT; k++) {
		for (int i = 0; i < METRIC_TERMS * HARMONICS; i++) {
			CHECK(metric[0][k][i] == metric[1][k][i]);
		}
	}
}

static void tracing_stops_at_the_deadline_and_can_go_on(void)
{
	double q = surfaces_q(trace(LIMITED, 1, NULL), 0.9);
	struct surfaces_request request = {1, 0, HARMONICS};
	struct surfaces *surfaces = surfaces_reserve(&equilibrium, request, &arena, &verdict);
	struct deadline passed = {.mono_ns = 1}, never = {0};
	CHECK(!surfaces_trace_range(surfaces, 0, 1, NULL, &passed, arena, &verdict));
	CHECK(verdict.reason == MARGIN_REASON_LATE);
	CHECK(surfaces_trace_range(surfaces, 0, 1, NULL, &never, arena, &verdict));
	CHECK(surfaces_q(surfaces, 0.9) == q);
}

int main(void)
{
	if (!arena_create(&arena, 64 << 20)) {
		return 1;
	}
	RUN(q_matches_solovev);
	RUN(metric_matches_differences);
	RUN(profiles_obey_force_balance);
	RUN(mercier_matches_the_axis_limit);
	RUN(separatrix_is_refused_and_its_neighbour_traced);
	RUN(threads_change_nothing);
	RUN(tracing_stops_at_the_deadline_and_can_go_on);
	return check_finish();
}
