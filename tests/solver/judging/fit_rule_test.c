/* What a fit's uncertainty does to a verdict. */
#include "solver/judging/fit_rule.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

static struct margin_verdict verdict;

static void start(enum margin_outcome outcome, double margin, double error)
{
	margin_verdict_clear(&verdict);
	verdict.mode_count = 1;
	verdict.modes[0] = margin_mode_blank(1);
	verdict.modes[0].verdict = outcome;
	verdict.modes[0].reason = outcome ? MARGIN_REASON_NONE : MARGIN_REASON_UNRESOLVED;
	verdict.modes[0].margin = margin;
	verdict.modes[0].margin_error = error;
	margin_verdict_combine(&verdict);
}

static void one_excursion_gives_these_verdicts(void)
{
	static const struct {
		const char *name;
		enum margin_outcome before;
		struct fit_excursion excursion;
		enum margin_outcome after;
		double error; /* NaN: not checked */
	} rows[] = {
		{"well clear", MARGIN_STABLE, {0.6, 0.4, true, 0.8}, MARGIN_STABLE, 0.298},
		{"mirrored", MARGIN_STABLE, {0.6, 0.8, false, NAN}, MARGIN_STABLE, 0.298},
		{"lopsided", MARGIN_STABLE, {0.6, 0.04, true, 0.8}, MARGIN_STABLE, 0.568},
		{"too steep", MARGIN_STABLE, {0.6, -0.2, true, 0.8}, MARGIN_UNKNOWN, 0.748},
		{"both ways down", MARGIN_STABLE, {0.6, 0.5, true, 0.4}, MARGIN_STABLE, 0.198},
		{"near the limit", MARGIN_STABLE, {0.2, 0.03, true, 0.3}, MARGIN_UNKNOWN, NAN},
		{"a cliff", MARGIN_STABLE, {1.2, NAN, true, 1.2}, MARGIN_UNKNOWN, 1.2},
		{"far past it", MARGIN_UNSTABLE, {-1, -0.5, true, -3}, MARGIN_UNSTABLE, NAN},
		{"just past it", MARGIN_UNSTABLE, {-0.1, -0.3, false, NAN}, MARGIN_UNKNOWN, NAN},
		{"internal", MARGIN_UNSTABLE, {NAN, NAN, true, -2}, MARGIN_UNSTABLE, NAN},
		{"internal or not", MARGIN_UNSTABLE, {NAN, NAN, true, 0.5}, MARGIN_UNKNOWN, NAN},
		{"undecided", MARGIN_UNKNOWN, {0.6, 0.6, true, 0.6}, MARGIN_UNKNOWN, 0.058},
		{"stable at two sigma",
		 MARGIN_UNSTABLE,
		 {-0.3, 0.01, true, -0.7},
		 MARGIN_UNSTABLE,
		 NAN},
		{"stable at one sigma",
		 MARGIN_UNSTABLE,
		 {-0.3, 0.25, true, -0.7},
		 MARGIN_UNKNOWN,
		 NAN},
		{"a cliff beyond", MARGIN_UNSTABLE, {-0.3, NAN, false, NAN}, MARGIN_UNSTABLE, NAN},
	};
	for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
		check_case("%s", rows[k].name);
		struct fit_spread spread = {0};
		fit_rule_add(&spread, rows[k].excursion);
		start(rows[k].before, rows[k].excursion.centre, 0.01);
		fit_rule_widen(&spread, &verdict);
		CHECK(verdict.verdict == rows[k].after);
		if (!isnan(rows[k].error)) {
			CHECK_NEAR(verdict.margin_error, rows[k].error, 5e-4);
		}
		if (rows[k].after != rows[k].before) {
			CHECK(verdict.reason == MARGIN_REASON_MARGINAL);
			CHECK_CONTAINS(verdict.detail, "n = 1: the measurements leave room for");
		}
	}
}

static void independent_excursions_add_in_quadrature(void)
{
	struct fit_spread spread = {0};
	fit_rule_add(&spread, (struct fit_excursion){.centre = 1, .forward = 0.88});
	fit_rule_add(&spread, (struct fit_excursion){.centre = 1, .forward = 1.16});
	start(MARGIN_STABLE, 1, 0.6);
	fit_rule_widen(&spread, &verdict);
	CHECK_NEAR(verdict.margin_error, 0.65 + 0.06, 1e-9);
}

static void what_the_measurements_leave_open_needs_no_finer_solve(void)
{
	struct fit_spread spread = {0};
	fit_rule_add(&spread, (struct fit_excursion){.centre = 0.2, .forward = 0});
	start(MARGIN_UNKNOWN, 0.2, 0.3);
	fit_rule_widen(&spread, &verdict);
	CHECK(verdict.reason == MARGIN_REASON_MARGINAL);
	verdict.detail[0] = '\0';
	fit_rule_widen(&spread, &verdict); /* as if the solver had found it marginal */
	CHECK_CONTAINS(verdict.detail, "the measurements leave room");
	start(MARGIN_UNKNOWN, 0.4, 0.5);
	fit_rule_widen(&spread, &verdict);
	CHECK(verdict.reason == MARGIN_REASON_UNRESOLVED);
}

static void only_a_margin_with_room_to_spare_is_clear(void)
{
	static const struct {
		double margin, pushed;
		bool clear;
	} rows[] = {{1, 0.8, true},   {0.5, 0.3, false}, {1, NAN, false},
		    {-0.2, 0, false}, {-1, -0.6, true},	 {NAN, NAN, true}};
	for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
		check_case("row %zu", k);
		struct fit_spread spread = {0};
		fit_rule_add(&spread, (struct fit_excursion){.centre = rows[k].margin,
							     .forward = rows[k].pushed});
		start(rows[k].margin > 0 ? MARGIN_STABLE : MARGIN_UNSTABLE, rows[k].margin, 0.01);
		CHECK(fit_rule_is_clear(&spread, &verdict) == rows[k].clear);
	}
}

static void without_time_for_the_error_nothing_is_stable(void)
{
	start(MARGIN_STABLE, 1, 0.01);
	fit_rule_give_up(&verdict);
	CHECK(verdict.reason == MARGIN_REASON_LATE && isnan(verdict.margin_error));
	start(MARGIN_UNSTABLE, -1, 0.01);
	fit_rule_give_up(&verdict);
	CHECK(verdict.verdict == MARGIN_UNSTABLE && isnan(verdict.margin_error));
}

static double margin_near(uint64_t *random, double centre)
{
	return random_between(random, 0, 1) < 0.03 ? NAN : centre + 0.15 * random_normal(random);
}

static void added_doubt_never_makes_a_verdict_stable(void)
{
	uint64_t random = 1;
	int withheld = 0;
	for (int round = 0; round < 2000; round++) {
		check_case("round %d", round);
		double margin = margin_near(&random, random_between(&random, -1, 1.5));
		enum margin_outcome own = margin > 0.02 ? MARGIN_STABLE : MARGIN_UNSTABLE;
		own = round % 8 == 0 || fabs(margin) <= 0.02 ? MARGIN_UNKNOWN : own;
		enum margin_outcome last = own;
		double last_error = 0.02;
		struct fit_spread spread = {0};
		for (int k = 0; k < 6; k++) {
			struct fit_excursion excursion = {.centre = margin, .both_ways = k % 2};
			excursion.forward = margin_near(&random, margin);
			excursion.backward = margin_near(&random, margin);
			fit_rule_add(&spread, excursion);
			start(own, margin, 0.02);
			fit_rule_widen(&spread, &verdict);
			CHECK(verdict.verdict == last || verdict.verdict == MARGIN_UNKNOWN);
			CHECK(isnan(margin) || verdict.modes[0].margin_error >= last_error - 1e-12);
			withheld += last == MARGIN_STABLE && verdict.verdict == MARGIN_UNKNOWN;
			last = verdict.verdict;
			last_error = verdict.modes[0].margin_error;
		}
	}
	CHECK(withheld > 100);
}

int main(void)
{
	RUN(one_excursion_gives_these_verdicts);
	RUN(independent_excursions_add_in_quadrature);
	RUN(what_the_measurements_leave_open_needs_no_finer_solve);
	RUN(only_a_margin_with_room_to_spare_is_clear);
	RUN(without_time_for_the_error_nothing_is_stable);
	RUN(added_doubt_never_makes_a_verdict_stable);
	return check_finish();
}
