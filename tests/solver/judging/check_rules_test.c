/* When ballooning is news, and when a Delta' is given. */
#include "solver/judging/ballooning.h"
#include "solver/judging/tearing.h"
#include "tests/support/check.h"

#include <math.h>
#include <stddef.h>

static void only_a_wide_band_between_sawtooth_and_pedestal_is_the_core(void)
{
	CHECK(ballooning_is_in_core(0.4, 1.3));
	CHECK(!ballooning_is_in_core(0.05, 1.1));
	CHECK(!ballooning_is_in_core(0.2, 0.95) && !ballooning_is_in_core(0.95, 4));
	CHECK(ballooning_core_is_unstable(0.2) && !ballooning_core_is_unstable(0.02));
}

static void delta_prime_has_these_errors(void)
{
	static const struct {
		const char *name;
		struct tearing_evidence evidence;
		double error;
	} rows[] = {
		{"quiet", {10, -0.3, 0, 0, 1, 0.01}, 0.4},
		{"rough", {-10, -0.3, 0.5, 0.25, 1, 0.01}, 1.9},
		{"near the pole", {500, -0.3, 0, 0, 0.04, 0.02}, 260.1},
		{"pedestal", {100, -0.55, 50, 4, 0.2, 0.01}, NAN},
		{"deep well", {10, -0.85, 0, 0, 1, 0.01}, NAN},
		{"near interchange", {10, -0.01, 0, 0, 1, 0.01}, NAN},
		{"no margin", {10, -0.3, 0, 0, NAN, NAN}, NAN},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("%s", rows[i].name);
		double error = tearing_error(rows[i].evidence);
		CHECK(isnan(rows[i].error) ? isnan(error) : fabs(error - rows[i].error) < 1e-9);
	}
}

int main(void)
{
	RUN(only_a_wide_band_between_sawtooth_and_pedestal_is_the_core);
	RUN(delta_prime_has_these_errors);
	return check_finish();
}
