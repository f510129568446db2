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
		struct tearing_figure figure;
	} rows[] = {
		{"quiet", {10, -0.3, 0, 0, 1, 0.01, 1, 2, 0}, {10, 0.4}},
		{"rough", {-10, -0.3, 0.5, 0.25, 1, 0.01, 1, 2, 0}, {-10, 1.9}},
		{"near the pole", {500, -0.3, 0, 0, 0.04, 0.02, 0.04, 2, 0}, {500, 260.1}},
		{"coarse rung", {10, -0.3, 0, 0, 1, 0.01, 1.04, 2, 0}, {10, 0.8}},
		{"high q", {-10, -0.3, 0, 0, 1, 0.01, 1, 9, 0}, {-10, 1.4}},
		{"stable core", {10, -0.3, 0, 0, 1, 0.01, 1, 2, 2}, {12, 2.4}},
		{"weak core", {10, -0.3, 0, 0, 1, 0.01, 1, 2, 9}, {14.5, 4.9}},
		{"core at its pole", {10, -0.3, 0, 0, 1, 0.01, 1, 2, 40}, {10, 40.4}},
		{"unstable core", {10, -0.3, 0, 0, 1, 0.01, 1, 2, NAN}, {10, 0.4}},
		{"pedestal", {100, -0.55, 50, 4, 0.2, 0.01, 0.2, 2, 0}, {NAN, NAN}},
		{"deep well", {10, -0.85, 0, 0, 1, 0.01, 1, 2, 0}, {NAN, NAN}},
		{"near interchange", {10, -0.01, 0, 0, 1, 0.01, 1, 2, 0}, {NAN, NAN}},
		{"no margin", {10, -0.3, 0, 0, NAN, NAN, NAN, 2, 0}, {NAN, NAN}},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("%s", rows[i].name);
		struct tearing_figure got = tearing_judge(rows[i].evidence),
				      wanted = rows[i].figure;
		if (isnan(wanted.error)) {
			CHECK(isnan(got.delta_prime) && isnan(got.error));
		} else {
			CHECK_NEAR(got.delta_prime, wanted.delta_prime, 1e-9);
			CHECK_NEAR(got.error, wanted.error, 1e-9);
		}
	}
}

static void the_first_rung_serves_only_where_it_agrees(void)
{
	CHECK(tearing_first_rung_serves((struct tearing_rungs){1.02, 1, false, false}));
	CHECK(!tearing_first_rung_serves((struct tearing_rungs){0.06, 0.05, false, false}));
	CHECK(!tearing_first_rung_serves((struct tearing_rungs){NAN, 1, false, false}));
	CHECK(!tearing_first_rung_serves((struct tearing_rungs){1, 1, true, false}));
	CHECK(!tearing_first_rung_serves((struct tearing_rungs){1, 1, false, true}));
}

int main(void)
{
	RUN(only_a_wide_band_between_sawtooth_and_pedestal_is_the_core);
	RUN(delta_prime_has_these_errors);
	RUN(the_first_rung_serves_only_where_it_agrees);
	return check_finish();
}
