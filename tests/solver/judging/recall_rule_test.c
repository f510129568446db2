/* When a first rung stands alone on what finer rungs showed before. */
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/cross_checks.h"

#include <math.h>

static void a_verdict_stands_only_if_what_was_carried_cannot_change_it(void)
{
	const struct {
		double margin, doubt_before, doubt_now;
		bool estimated, stands;
		enum margin_outcome verdict;
	} rows[] = {
		{0.3, 0, 0.02, true, true, MARGIN_STABLE},
		{-0.3, 0, 0.02, true, true, MARGIN_UNSTABLE},
		{0.03, 0, 0, false, false, MARGIN_UNKNOWN},   /* finer rungs could decide it */
		{0.03, 0, 0.1, false, true, MARGIN_UNKNOWN},  /* they could not */
		{0.35, 0, 0.11, true, false, MARGIN_UNKNOWN}, /* an estimate may be a third of it */
		{0.3, 0, 0.2, false, true, MARGIN_STABLE},
		{0.3, 0.3, 0.02, true, false, MARGIN_UNKNOWN}, /* it may miss what was measured */
		{0.3, 0.3, 0.02, false, true, MARGIN_STABLE},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct cross_check check = check_of(rows[i].margin, 0.002, rows[i].doubt_before);
		struct recollection memory = after_two(check, check);
		struct doubts doubts = {.of_balance = rows[i].doubt_now};
		struct recall recall = recall_rule_judge(&memory, PLASMA, at(rows[i].margin),
							 doubts, rows[i].estimated);
		CHECK(recall.stands == rows[i].stands);
		CHECK(recall.judgement.verdict == rows[i].verdict);
		CHECK_NEAR(recall.offset, -0.002, 1e-12);
	}
}

static void an_estimate_from_another_mode_is_trusted_less(void)
{
	const struct {
		double margin, doubt_before, doubt_now;
	} rows[] = {{0.3, 0, 0.06}, {0.3, 0.13, 0.01}, {0.03, 0, 0.2}};
	struct likeness other = PLASMA;
	other.lambda_per_margin = 0.5;
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct cross_check check = check_of(rows[i].margin, 0.002, rows[i].doubt_before);
		struct recollection memory = after_two(check, check);
		struct doubts doubts = {.of_balance = rows[i].doubt_now};
		CHECK(recall_rule_judge(&memory, PLASMA, at(rows[i].margin), doubts, true).stands);
		CHECK(!recall_rule_judge(&memory, other, at(rows[i].margin), doubts, true).stands);
	}
}

static struct doubts imbalance(double margin_change)
{
	return (struct doubts){.of_balance = 1.5 * fabs(margin_change),
			       .balance_lowers = margin_change < 0,
			       .margin_change = margin_change,
			       .lambda_change = 2 * margin_change};
}

static void an_estimate_is_trusted_as_far_as_it_was_lately_right_but_never_for_stable(void)
{
	const struct {
		double margin, change, miss;
		bool stands;
		enum margin_outcome verdict;
	} rows[] = {
		{0.03, 0.06, 0.002, true, MARGIN_UNKNOWN},
		{0.03, 0.06, 0.03, false, MARGIN_UNKNOWN},
		{-0.17, 0.05, 0.002, true, MARGIN_UNSTABLE},
		{-0.17, 0.05, 0.03, false, MARGIN_UNKNOWN},
		{-0.08, -0.1, 0.002, true, MARGIN_UNSTABLE}, /* it can only lower the margin */
		{-0.08, -0.03, 0.03, false, MARGIN_UNKNOWN},
		{0.17, 0.05, 0.002, false, MARGIN_UNKNOWN},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct cross_check check = check_of(rows[i].margin, 0.002, 0);
		check.doubts.margin_change = rows[i].miss;
		struct recollection memory = after_two(check, check);
		struct recall recall = recall_rule_judge(&memory, PLASMA, at(rows[i].margin),
							 imbalance(rows[i].change), true);
		CHECK(recall.stands == rows[i].stands);
		CHECK(recall.judgement.verdict == rows[i].verdict);
	}
}

static void an_estimate_is_not_trusted_just_after_a_check_with_another_mode(void)
{
	struct cross_check own = check_of(-0.03, 0.002, 0), other = own;
	other.likeness.lambda_per_margin = 6;
	struct recollection sure = after_two(own, own), unsure = after_two(other, own);
	CHECK(recall_rule_judge(&sure, PLASMA, at(-0.03), imbalance(0.064), true).stands);
	CHECK(!recall_rule_judge(&unsure, PLASMA, at(-0.03), imbalance(0.064), true).stands);
}

static struct recall recall_on_two_rungs(double margin, double drop, struct doubts doubts)
{
	struct cross_check check = check_of(margin, drop, 0);
	check.took_two_rungs = true;
	struct recollection memory = after_two(check, check);
	memory.offset_doubt = 0.006;
	return recall_rule_judge(&memory, PLASMA, at(margin), doubts, false);
}

static void a_rehearsal_says_what_any_second_rung_in_range_would(void)
{
	uint64_t seed = 5;
	int stood = 0;
	for (int trial = 0; trial < 2000; trial++) {
		double margin = random_between(&seed, -0.1, 0.1);
		double drop = random_between(&seed, -0.005, 0.005);
		struct doubts doubts = {.of_balance = random_between(&seed, 0.009, 0.08),
					.balance_lowers = trial % 2};
		struct recall recall = recall_on_two_rungs(margin, drop, doubts);
		struct refinement climbed = {
			.coarse = at(margin),
			.fine = at(margin - drop + random_between(&seed, -0.006, 0.006))};
		check_case("trial %d", trial);
		CHECK(!recall.stands ||
		      recall.judgement.verdict == judgement_of_refined(climbed, doubts).verdict);
		CHECK(recall.judgement.verdict != MARGIN_STABLE ||
		      margin - drop > recall.judgement.margin_error);
		stood += recall.stands;
	}
	CHECK(stood > 1500);
	struct doubts lowering = {.of_balance = 0.1, .balance_lowers = true};
	CHECK(recall_on_two_rungs(-0.015, 0.004, lowering).stands);
}

static void a_held_core_that_could_decide_is_measured_afresh(void)
{
	static const double margins[] = {0.2, -0.08};
	for (size_t i = 0; i < sizeof margins / sizeof *margins; i++) {
		check_case("margin %g", margins[i]);
		struct cross_check check = check_of(margins[i], 0.002, 0);
		struct recollection memory = after_two(check, check);
		struct doubts held = {.of_holding = 0.1};
		CHECK(!recall_rule_judge(&memory, PLASMA, at(margins[i]), held, true).stands);
		CHECK(recall_rule_judge(&memory, PLASMA, at(margins[i]), held, false).stands);
	}
}

/* The imbalance can only lower a margin, so one just below zero would be `unstable`. */
static void a_margin_that_may_be_either_side_of_zero_is_solved_finely(void)
{
	struct cross_check check = check_of(0.004, 0.002, 0.15);
	struct recollection memory = after_two(check, check);
	struct doubts doubts = {.of_balance = 0.15, .balance_lowers = true};
	CHECK(!recall_rule_judge(&memory, PLASMA, at(0.004), doubts, false).stands);
	CHECK(recall_rule_judge(&memory, PLASMA, at(0.05), doubts, false).stands);
}

static void the_error_grows_as_q_moves_from_the_last_check(void)
{
	struct cross_check check = check_of(0.5, 0.002, 0);
	struct recollection memory = after_two(check, check);
	struct likeness moved = PLASMA;
	moved.q95 *= 1.01;
	struct recall still =
		recall_rule_judge(&memory, PLASMA, at(0.5), (struct doubts){0}, false);
	struct recall later = recall_rule_judge(&memory, moved, at(0.5), (struct doubts){0}, false);
	CHECK_NEAR(later.judgement.margin_error - still.judgement.margin_error, 0.045, 1e-3);
}

static void a_low_mode_on_the_axis_calls_for_finer_rungs(void)
{
	struct likeness now = PLASMA;
	now.lambda = 0.5;
	now.peak_rho = 0.05;
	CHECK(recall_rule_may_miss_mode(now));
	now.peak_rho = 0.8;
	CHECK(!recall_rule_may_miss_mode(now));
}

static void a_resonance_at_the_axis_is_never_recalled_unless_it_is_held(void)
{
	const struct {
		double q0, q_min, held_rho;
		int n;
		bool applies;
	} rows[] = {
		{1.662, 1.4, 0, 3, false},    {1.662, 1.4, 0, 1, true},
		{1.8, 1.505, 0, 2, false},    {1.005, 1.005, 0, 2, false},
		{1.005, 1.005, 0.2, 2, true}, {1.5, 0.9, 0.2, 2, false},
		{1.524, 1.28, 0, 2, false},   {1.54, 1.28, 0, 2, false},
		{1.55, 1.28, 0, 2, true},     {1.48, 1.28, 0, 2, false},
		{1.47, 1.28, 0, 2, true},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct cross_check check = check_of(0.3, 0.004, 0);
		check.likeness.n = rows[i].n;
		check.likeness.q0 = rows[i].q0;
		check.likeness.q_min = rows[i].q_min;
		check.likeness.held_rho = rows[i].held_rho;
		struct recollection memory = after_two(check, check);
		CHECK(recall_rule_applies(&memory, check.likeness) == rows[i].applies);
	}
}

static void lambda_follows_the_margin_only_for_the_margins_own_mode(void)
{
	struct doubts wide = {.of_balance = 0.4};
	CHECK_NEAR(recall_rule_lambda(at(0.3), 2, at(0.29), wide, false), 0.58, 1e-12);
	CHECK_NEAR(recall_rule_lambda(at(0.002), 2, at(-0.003), wide, false), -0.006, 1e-12);
	CHECK(isnan(recall_rule_lambda(at(0.3), 0.1, at(0.29), wide, false))); /* a still edge */
	CHECK(isnan(recall_rule_lambda(at(0.3), 2, at(0.05), wide, false)));
	CHECK(isnan(recall_rule_lambda(at(0.3), 2, at(NAN), wide, false)));
	CHECK_NEAR(recall_rule_lambda(at(-0.3), 0.1, at(-0.31), wide, false), -0.6, 1e-12);
}

static void a_finer_rung_that_may_be_stable_finds_its_own_lambda(void)
{
	struct doubts narrow = {.of_balance = 0.2};
	CHECK(isnan(recall_rule_lambda(at(0.3), 2, at(0.29), narrow, false)));
	CHECK_NEAR(recall_rule_lambda(at(0.3), 2, at(0.29), narrow, true), 0.58, 1e-12);
}

static void only_a_fresh_search_that_left_lambda_clear_vouches_for_the_mode(void)
{
	struct cross_check kept = check_of(0.3, 0.004, 0), sought = kept;
	sought.sought_mode = true;
	struct cross_check fell = sought;
	fell.finest.lambda = 0.2;
	struct likeness now = PLASMA;
	now.lambda = 0.6;
	struct likeness remeshed = now;
	remeshed.elements++;
	struct recollection fresh = after_two(sought, kept), old = fresh;
	struct recollection unsought = after_two(kept, kept), falling = after_two(fell, kept);
	grow_older(&old, 9);
	CHECK(recall_rule_vouches_for_mode(&fresh, now));
	CHECK(!recall_rule_vouches_for_mode(&fresh, remeshed));
	CHECK(!recall_rule_vouches_for_mode(&old, now));
	CHECK(!recall_rule_vouches_for_mode(&unsought, now));
	CHECK(!recall_rule_vouches_for_mode(&falling, now));
}

static void a_plasma_with_no_margin_left_is_recalled_as_unstable(void)
{
	struct estimate internal = {.margin = NAN, .lambda = -3};
	struct cross_check check = {.likeness = PLASMA,
				    .first = internal,
				    .finest = internal,
				    .judgement.verdict = MARGIN_UNSTABLE,
				    .resolution_error = NAN};
	struct recollection memory = after_two(check, check);
	CHECK(recall_rule_applies(&memory, PLASMA));
	struct recall recall =
		recall_rule_judge(&memory, PLASMA, internal, (struct doubts){0}, false);
	CHECK(recall.stands && recall.judgement.verdict == MARGIN_UNSTABLE);
	CHECK(!recall_rule_judge(&memory, PLASMA, at(0.3), (struct doubts){0}, false).stands);
}

static void a_fit_within_its_error_of_the_limit_is_solved_finely(void)
{
	const double margins[] = {-0.5, -0.25, -0.1, 0.1, 0.25, 0.5};
	for (size_t i = 0; i < sizeof margins / sizeof *margins; i++) {
		check_case("margin %g", margins[i]);
		struct cross_check check = check_of(margins[i], 0.004, 0);
		check.likeness.rough = true;
		struct recollection memory = after_two(check, check);
		memory.rough_error = 0.2;
		struct recall recall = recall_rule_judge(&memory, check.likeness, check.first,
							 (struct doubts){0}, false);
		CHECK(recall.stands == (fabs(margins[i]) > 0.3));
	}
}

int main(void)
{
	RUN(a_verdict_stands_only_if_what_was_carried_cannot_change_it);
	RUN(an_estimate_from_another_mode_is_trusted_less);
	RUN(an_estimate_is_trusted_as_far_as_it_was_lately_right_but_never_for_stable);
	RUN(an_estimate_is_not_trusted_just_after_a_check_with_another_mode);
	RUN(a_rehearsal_says_what_any_second_rung_in_range_would);
	RUN(a_held_core_that_could_decide_is_measured_afresh);
	RUN(a_margin_that_may_be_either_side_of_zero_is_solved_finely);
	RUN(the_error_grows_as_q_moves_from_the_last_check);
	RUN(a_resonance_at_the_axis_is_never_recalled_unless_it_is_held);
	RUN(a_low_mode_on_the_axis_calls_for_finer_rungs);
	RUN(lambda_follows_the_margin_only_for_the_margins_own_mode);
	RUN(a_finer_rung_that_may_be_stable_finds_its_own_lambda);
	RUN(only_a_fresh_search_that_left_lambda_clear_vouches_for_the_mode);
	RUN(a_plasma_with_no_margin_left_is_recalled_as_unstable);
	RUN(a_fit_within_its_error_of_the_limit_is_solved_finely);
	return check_finish();
}
