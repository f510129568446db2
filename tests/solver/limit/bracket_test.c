#include "solver/limit/bracket.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

/* A margin that falls through zero at `root` and on to a pole, beyond which the mode is internal.
 * Another internal mode may set in at `internal`, and trials fail from `failure` on. */
struct plasma {
	double root, pole, internal, failure;
	enum trial_result failure_result;
};

static struct bracket bracket;

static struct trial try_scale(struct plasma plasma, double scale)
{
	if (scale >= plasma.failure) {
		return (struct trial){scale, plasma.failure_result, NAN, MARGIN_KIND_NONE, 0};
	}
	if (scale >= fmin(plasma.pole, plasma.internal)) {
		return (struct trial){scale, TRIAL_UNSTABLE, NAN, MARGIN_KIND_INTERNAL, 0};
	}
	double margin = 1.2 * (1 - square(scale / plasma.root)) / (1 - square(scale / plasma.pole));
	return margin > 0 ? (struct trial){scale, TRIAL_STABLE, margin, MARGIN_KIND_NONE, 0}
			  : (struct trial){scale, TRIAL_UNSTABLE, margin, MARGIN_KIND_EXTERNAL, 0};
}

static struct bracket_step search_with(struct plasma plasma, double slack, double hint)
{
	bracket = (struct bracket){
		.floor = 0.02, .ceiling = 10, .stride = 0.5, .slack = slack, .hint = hint};
	struct bracket_step step;
	while (!(step = bracket_next(&bracket)).finished) {
		bracket.trials[bracket.count++] = try_scale(plasma, step.scale);
	}
	return step;
}

static struct bracket_step search(struct plasma plasma)
{
	return search_with(plasma, 0, 0);
}

static void roots_are_found_from_either_side(void)
{
	uint64_t seed = 1;
	for (int i = 0; i < 2000; i++) {
		double root = exp(random_between(&seed, log(0.05), log(9)));
		double pole = root * (1 + exp(random_between(&seed, log(0.01), log(3))));
		check_case("root %g, pole %g", root, pole);
		struct bracket_step step =
			search((struct plasma){root, pole, INFINITY, INFINITY, 0});
		CHECK(step.outcome == MARGIN_LIMIT_FOUND && bracket.count <= 16);
		CHECK_NEAR(step.scale / root, 1, 0.01);
	}
}

/* Within the reach of the interpolation, an internal mode may hide behind the margin's root. */
static void an_earlier_internal_mode_sets_the_limit(void)
{
	uint64_t seed = 2;
	for (int i = 0; i < 2000; i++) {
		double root = random_between(&seed, 0.3, 5);
		double internal = root * random_between(&seed, 0.3, 0.96);
		check_case("root %g, internal %g", root, internal);
		struct bracket_step step =
			search((struct plasma){root, 2 * root, internal, INFINITY, 0});
		CHECK(step.outcome == MARGIN_LIMIT_FOUND && step.kind == MARGIN_KIND_INTERNAL);
		CHECK_NEAR(step.scale / internal, 1, 0.006);
	}
}

static void a_right_hint_shortens_the_search_and_a_wrong_one_does_no_harm(void)
{
	uint64_t seed = 3;
	for (int i = 0; i < 2000; i++) {
		double limit = random_between(&seed, 1.02, 1.45),
		       hint = random_between(&seed, 0, 4);
		struct plasma plasma = {i % 2 ? limit : 3, 4, i % 2 ? INFINITY : limit, INFINITY,
					0};
		double allowed = 0.006 * limit + 0.055 * (limit - 1);
		check_case("limit %g, hint %g", limit, hint);
		CHECK_NEAR(search_with(plasma, 0.1, hint).scale, limit, allowed);
		CHECK_NEAR(search_with(plasma, 0.1, 1.002 * limit).scale, limit, allowed);
		CHECK(bracket.count <= 3);
	}
}

static void searches_that_find_no_limit(void)
{
	CHECK(search((struct plasma){50, 90, INFINITY, INFINITY, 0}).outcome == MARGIN_LIMIT_NONE);
	CHECK(search((struct plasma){2, 3, 0, INFINITY, 0}).outcome ==
	      MARGIN_LIMIT_ALWAYS_UNSTABLE);
	struct bracket_step step = search((struct plasma){5, 9, INFINITY, 2, TRIAL_NO_EQUILIBRIUM});
	CHECK(step.outcome == MARGIN_LIMIT_NONE);
	CHECK_NEAR(step.stable->scale, 1.94, 0.06);
	CHECK(search((struct plasma){5, 9, INFINITY, 2, TRIAL_UNRESOLVED}).outcome ==
	      MARGIN_LIMIT_UNKNOWN);
	CHECK(search((struct plasma){5, 9, INFINITY, 0, TRIAL_UNRESOLVED}).outcome ==
	      MARGIN_LIMIT_UNKNOWN);
}

int main(void)
{
	RUN(roots_are_found_from_either_side);
	RUN(an_earlier_internal_mode_sets_the_limit);
	RUN(a_right_hint_shortens_the_search_and_a_wrong_one_does_no_harm);
	RUN(searches_that_find_no_limit);
	return check_finish();
}
