#include "solver/limit/trial.h"
#include "tests/support/check.h"

#include <math.h>
#include <stddef.h>

static void the_best_estimate_decides_a_trial(void)
{
	static const struct {
		enum margin_outcome verdict;
		double margin, error, lambda;
		enum trial_result result;
		bool keeps_margin;
	} rows[] = {
		{MARGIN_STABLE, 0.5, 0.01, 1, TRIAL_STABLE, true},
		{MARGIN_UNSTABLE, -0.5, 0.01, -1, TRIAL_UNSTABLE, true},
		{MARGIN_UNSTABLE, NAN, NAN, -1, TRIAL_UNSTABLE, false},
		{MARGIN_UNKNOWN, 0.02, 0.05, -3, TRIAL_STABLE, true}, /* lambda is a sawtooth's */
		{MARGIN_UNKNOWN, -0.02, 0.05, -0.1, TRIAL_UNSTABLE, true},
		{MARGIN_UNKNOWN, 0.8, 0.1, 0.01, TRIAL_STABLE, true},
		{MARGIN_UNKNOWN, 0.8, 0.1, -300, TRIAL_UNSTABLE, false},
		{MARGIN_UNKNOWN, 0.8, 2, 0.1, TRIAL_STABLE, false},
		{MARGIN_UNKNOWN, NAN, NAN, -0.01, TRIAL_UNSTABLE, false},
		{MARGIN_UNKNOWN, NAN, NAN, NAN, TRIAL_UNRESOLVED, false},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct margin_mode mode = {.verdict = rows[i].verdict,
					   .margin = rows[i].margin,
					   .margin_error = rows[i].error,
					   .lambda = rows[i].lambda};
		struct trial trial = trial_from(&mode, 1);
		CHECK(trial.result == rows[i].result);
		CHECK(rows[i].keeps_margin ? trial.margin == mode.margin : isnan(trial.margin));
	}
}

static void each_doubt_shows_in_the_limits_error(void)
{
	static const struct {
		struct limit_doubts doubts;
		double least, most;
	} rows[] = {
		{{.scale = 1, .slope = -2}, 0.025, 0.035},
		{{.scale = 5, .slope = -0.3}, 1.3, 1.4},
		{{.scale = 0.5, .slope = -4}, 0.16, 0.18},
		{{.scale = 1, .slope = NAN, .search_error = 0.1, .own_margin_error = NAN},
		 0.1,
		 0.11},
		{{.scale = 1, .slope = -1, .own_margin_error = 0.2}, 0.2, 0.21},
		{{.scale = 1, .slope = -50, .own_margin_error = 0.2}, 0.1, 0.12},
		{{.scale = 1, .slope = NAN, .own_margin_error = 0.2}, 0.1, 0.12},
		{{.scale = 2, .slope = -0.5, .own_margin_error = 0.2}, 0.85, 0.9},
		{{.scale = 60, .slope = NAN, .own_margin_error = 0.2}, 60, 60},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		double error = trial_limit_error(rows[i].doubts);
		CHECK(error >= rows[i].least && error <= rows[i].most);
	}
}

int main(void)
{
	RUN(the_best_estimate_decides_a_trial);
	RUN(each_doubt_shows_in_the_limits_error);
	return check_finish();
}
