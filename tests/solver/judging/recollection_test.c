/* Which earlier checks of a stream speak for a snapshot. */
#include "tests/support/check.h"
#include "tests/support/cross_checks.h"

#include <math.h>

static void only_a_like_plasma_that_was_lately_checked_twice_is_recalled(void)
{
	struct cross_check check = check_of(0.3, 0.004, 0);
	struct recollection once = recollection_add((struct recollection){0}, check);
	struct recollection twice = after_two(check, check), old = twice;
	struct recollection wandering = after_two(check_of(0.3, 0.05, 0), check);
	grow_older(&old, 26);
	CHECK(recall_rule_applies(&twice, PLASMA));
	CHECK(!recall_rule_applies(&once, PLASMA));
	CHECK(!recall_rule_applies(&old, PLASMA));
	CHECK(!recall_rule_applies(&wandering, PLASMA));

	struct likeness others[] = {PLASMA, PLASMA, PLASMA, PLASMA, PLASMA};
	others[0].q95 *= 1.03;
	others[1].beta_n += 0.2;
	others[2].li *= 0.96;
	others[3].rationals++;
	others[4].held_rho = 0.02;
	for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
		check_case("plasma %zu", i);
		CHECK(!recall_rule_applies(&twice, others[i]));
	}
}

static struct cross_check in_turn(int64_t turn, double drop)
{
	struct cross_check check = check_of(0.3, drop, 0);
	check.turn = turn;
	return check;
}

/* Two solves of a stream can end out of turn. */
static void an_overtaken_check_can_only_discredit(void)
{
	struct recollection memory = after_two(in_turn(1, 0.004), in_turn(3, 0.004));
	memory = recollection_add(memory, in_turn(2, 0.001));
	CHECK(recall_rule_applies(&memory, PLASMA));
	CHECK_NEAR(cross_check_offset(*recollection_nearest(&memory, PLASMA)), -0.004, 1e-12);

	struct cross_check against = in_turn(2, 0.004);
	against.discredits = true;
	memory = recollection_add(memory, against);
	CHECK(!recall_rule_applies(&memory, PLASMA));

	/* Nor does it count towards the two that restore trust. */
	memory = recollection_add(recollection_add(memory, in_turn(2, 0.004)), in_turn(4, 0.004));
	CHECK(!recall_rule_applies(&memory, PLASMA));
	memory = recollection_add(memory, in_turn(5, 0.004));
	CHECK(recall_rule_applies(&memory, PLASMA));
}

static void noise_that_turns_back_to_a_mesh_finds_its_check(void)
{
	struct cross_check earlier = check_of(0.3, 0.004, 0), later = check_of(0.3, 0.001, 0);
	later.likeness.elements++;
	struct recollection memory = after_two(earlier, later);
	for (int age = 1; age < 40; age++) {
		check_case("age %d", age);
		struct cross_check expected = age % 2 ? earlier : later;
		recollection_grow_older(&memory);
		CHECK(recall_rule_applies(&memory, expected.likeness) == (age <= 25));
		if (age <= 25) {
			struct recall recall = recall_rule_judge(
				&memory, expected.likeness, at(0.3), (struct doubts){0}, false);
			CHECK_NEAR(0.3 + recall.offset, expected.finest.margin, 1e-12);
		}
	}
}

static void the_offset_is_that_of_the_check_nearest_in_q(void)
{
	struct cross_check earlier = check_of(0.3, 0.004, 0), later = check_of(0.3, 0.001, 0);
	later.likeness.q95 *= 1.01;
	later.resolution_error = 0.03;
	struct recollection memory = after_two(earlier, later);
	const struct doubts none = {0};
	struct recall near_later = recall_rule_judge(&memory, later.likeness, at(0.3), none, false);
	struct recall near_earlier = recall_rule_judge(&memory, PLASMA, at(0.3), none, false);
	CHECK_NEAR(near_later.offset, -0.001, 1e-12);
	CHECK_NEAR(near_earlier.offset, -0.004, 1e-12);
	CHECK_NEAR(near_earlier.judgement.margin_error, near_later.judgement.margin_error, 1e-12);
}

static void a_fall_of_lambda_on_another_mesh_is_not_forgotten(void)
{
	struct cross_check earlier = check_of(0.3, 0.004, 0), later = earlier;
	later.likeness.elements++;
	later.finest.lambda = 0.1;
	struct recollection memory = after_two(earlier, later);
	CHECK(recall_rule_applies(&memory, PLASMA));
	CHECK(!recall_rule_judge(&memory, PLASMA, at(0.3), (struct doubts){0}, false).stands);
}

static void a_check_that_kept_the_mode_does_not_hide_what_the_last_search_found(void)
{
	struct cross_check kept = check_of(0.3, 0.004, 0), fell = kept, calm = kept;
	fell.sought_mode = calm.sought_mode = true;
	fell.finest.lambda = 0.35;
	struct recollection memory = after_two(fell, kept);
	CHECK(!recall_rule_judge(&memory, PLASMA, at(0.2), (struct doubts){0}, false).stands);
	memory = recollection_add(memory, calm);
	CHECK(recall_rule_judge(&memory, PLASMA, at(0.2), (struct doubts){0}, false).stands);
}

static void a_margin_whose_error_is_unknown_is_no_check(void)
{
	struct cross_check known = check_of(0.3, 0.004, 0), unknown = known;
	unknown.resolution_error = NAN;
	struct recollection memory = after_two(known, unknown);
	CHECK(!recall_rule_applies(&memory, PLASMA));
}

int main(void)
{
	RUN(only_a_like_plasma_that_was_lately_checked_twice_is_recalled);
	RUN(an_overtaken_check_can_only_discredit);
	RUN(noise_that_turns_back_to_a_mesh_finds_its_check);
	RUN(the_offset_is_that_of_the_check_nearest_in_q);
	RUN(a_fall_of_lambda_on_another_mesh_is_not_forgotten);
	RUN(a_check_that_kept_the_mode_does_not_hide_what_the_last_search_found);
	RUN(a_margin_whose_error_is_unknown_is_no_check);
	return check_finish();
}
