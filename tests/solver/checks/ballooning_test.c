#include "solver/checks/ballooning/field_line.h"
#include "solver/support/numeric.h"
#include "tests/support/check.h"
#include "tests/support/checking.h"

static const struct margin_options N_1 = {.n_count = 1, .n = {1}};

/* Circles at large aspect ratio: ((1 + S^2) X')' + alpha (cos + S sin) X = 0, S = s theta - alpha
 * sin theta. */
static struct field_line s_alpha(double s, double alpha)
{
	struct field_line line = {.q_prime = s, .mercier = -0.25};
	double step = TAU / LINE_POINTS;
	for (int k = 0; k < LINE_POINTS; k++) {
		double theta = k * step;
		line.bending[k] = line.bending_per_s2[k] = (float)(1 / step);
		line.drive[k] = (float)(step * alpha * cos(theta));
		line.drive_per_s[k] = (float)(step * alpha * sin(theta));
		line.shear[k] = (float)(s * theta - alpha * sin(theta));
		line.shear_per_factor[k] = (float)(-alpha * sin(theta));
	}
	return line;
}

/* By brute force: whether the even solution has a zero within 500 turns. */
static bool s_alpha_has_zero(double s, double alpha)
{
	const double step = 0.02;
	double x = 1, pull = 0;
	for (int k = 0; k * step < 500 * TAU && x > 0; k++) {
		double theta = k * step, middle = theta + step / 2;
		double drive = alpha * (cos(theta) + (s * theta - alpha * sin(theta)) * sin(theta));
		pull -= (k ? step : step / 2) * drive * x;
		x += step * pull / (1 + square(s * middle - alpha * sin(middle)));
	}
	return x <= 0;
}

static bool is_unstable_at_angle_0(const struct field_line *line, double factor)
{
	struct line_trials trials = {.factor = {(float)factor}};
	return field_line_try(line, &trials) & 1;
}

/* Reached by the factor on p', from a line that was made for another alpha. */
static double border(double s, double stable_alpha, double unstable_alpha)
{
	struct field_line line = s_alpha(s, 0.25);
	for (int halving = 0; halving < 12; halving++) {
		double middle = (stable_alpha + unstable_alpha) / 2;
		if (is_unstable_at_angle_0(&line, middle / 0.25)) {
			unstable_alpha = middle;
		} else {
			stable_alpha = middle;
		}
	}
	return stable_alpha;
}

static void the_s_alpha_diagram_has_both_its_borders(void)
{
	for (int halves = 1; halves <= 4; halves++) {
		double s = halves / 2.0;
		check_case("s = %g", s);
		double first = border(s, 0, 0.5 + s), second = border(s, 8, 0.5 + s);
		CHECK(!s_alpha_has_zero(s, 0.98 * first) && s_alpha_has_zero(s, 1.02 * first));
		CHECK(s_alpha_has_zero(s, 0.98 * second) && !s_alpha_has_zero(s, 1.02 * second));
	}
	CHECK_NEAR(border(1, 0, 1.5), 0.61, 0.01);
}

static void an_interchange_is_unstable_however_weak(void)
{
	struct field_line line = s_alpha(1, 0.01);
	line.mercier = 0.01;
	CHECK(field_line_is_unstable(&line, 1) && !field_line_is_unstable(&line, 0.9));
}

static void the_ramp_balloons_where_dcon_says(void)
{
	struct margin_ballooning low =
		checking_file("tests/data/dshape_P0.80.geqdsk", N_1)->ballooning;
	struct margin_ballooning high =
		checking_file("tests/data/dshape_P1.10.geqdsk", N_1)->ballooning;
	CHECK(low.unstable_count == 0 && !low.core_unstable);
	CHECK(high.unstable_count == 1 && high.core_unstable);
	CHECK_NEAR(high.unstable[0].from, 0.306, 0.005);
	CHECK_NEAR(high.unstable[0].to, 0.583, 0.005);

	/* The two differ in their pressure alone, so they foretell the same limit. */
	CHECK(low.pressure_factor > 1 && high.pressure_factor < 1);
	CHECK_NEAR(0.80 * low.pressure_factor, 1.10 * high.pressure_factor, 0.02);
	CHECK_NEAR(low.psi_n, high.psi_n, 0.05);
}

static void a_sawtooth_and_rounding_are_not_the_core(void)
{
	check_needs_shared();
	const char *paths[] = {"../shared/equilibria/public/iter-test-tokamaker.geqdsk",
			       "../shared/discharges/diiid-145380/g145380.02050",
			       "../shared/discharges/made/four-digits.geqdsk"};
	for (int i = 0; i < 3; i++) {
		check_case("%s", paths[i]);
		const struct margin_ballooning *got = &checking_file(paths[i], N_1)->ballooning;
		CHECK(got->unstable_count > 0 && !got->core_unstable);
	}
}

int main(void)
{
	RUN(the_s_alpha_diagram_has_both_its_borders);
	RUN(an_interchange_is_unstable_however_weak);
	RUN(the_ramp_balloons_where_dcon_says);
	RUN(a_sawtooth_and_rounding_are_not_the_core);
	return check_finish();
}
