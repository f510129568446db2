/* The trend and the alarm level. */
#include "daemon/verdicts/alarm.h"
#include "daemon/verdicts/trend.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

static struct trend trend;
static struct verdict_message message;
static struct settings settings;
static struct alarm_state state;

static struct margin_mode mode_at(int n, double margin, double edge_psi_n, double q_edge)
{
	struct margin_mode mode = margin_mode_blank(n);
	mode.verdict = MARGIN_STABLE;
	mode.margin = margin;
	mode.edge_psi_n = edge_psi_n;
	mode.q_edge = q_edge;
	return mode;
}

static void observe(int64_t shot, double time_s, double arrival_s, struct margin_mode first,
		    const struct margin_mode *second)
{
	struct margin_verdict result = {.verdict = MARGIN_STABLE, .mode_count = second ? 2 : 1};
	result.modes[0] = first;
	result.modes[1] = second ? *second : first;
	margin_verdict_combine(&result);
	result.verdict = MARGIN_STABLE;
	verdict_message_clear(&message);
	verdict_message_set_result(&message, &result);
	message.label = (struct snapshot_label){.shot = shot, .time_s = time_s};
	trend_update(&trend, 10, arrival_s, &message);
}

static void slope_and_time_to_zero_follow_the_recent_snapshots(void)
{
	for (int i = 0; i < 40; i++) {
		double t = 0.01 * i, margin = i < 20 ? 0.3 + t : 0.9 - 2 * t;
		observe(1, t, 1000 + 7 * i, mode_at(1, margin, 0.98 + t / 100, 4.2), NULL);
		CHECK(isnan(message.margin_rate_per_s) == (i < 2));
		if (i >= 2 && i < 20) {
			CHECK_NEAR(message.margin_rate_per_s, 1, 1e-9);
			CHECK(isnan(message.time_to_zero_s));
		} else if (i >= 29) {
			CHECK_NEAR(message.margin_rate_per_s, -2, 1e-9);
			CHECK_NEAR(message.time_to_zero_s, margin / 2, 1e-9);
		}
	}
}

static void a_move_of_the_cut_is_no_trend(void)
{
	uint64_t seed = 3;
	for (int shot = 10; shot < 60; shot++) {
		double slope = shot % 2 ? 0 : -0.3, moves = random_between(&seed, 0.05, 0.9);
		bool inner = false;
		for (int i = 0; i < 30; i++) {
			inner ^= random_between(&seed, 0, 1) < moves;
			double t = 0.01 * i, margin = 0.5 + slope * t - 0.2 * inner;
			observe(shot, t, 0,
				mode_at(3, margin, inner ? 0.985 : 0.994, (13.2 - inner) / 3),
				NULL);
			if (i >= 3) {
				CHECK_NEAR(message.margin_rate_per_s, slope, 1e-9);
			}
		}
	}
}

static void q_drifting_under_a_fixed_cut_keeps_the_trend(void)
{
	for (int i = 0; i < 5; i++) {
		observe(2, i, 0, mode_at(1, 1 - 0.1 * i, 0.99, 5 - 0.3 * i), NULL);
	}
	CHECK_NEAR(message.margin_rate_per_s, -0.1, 1e-9);
}

static void the_soonest_n_sets_the_time(void)
{
	for (int i = 0; i < 5; i++) {
		struct margin_mode falling = mode_at(2, 0.9 - 0.1 * i, 0.99, 4);
		observe(3, i, 0, mode_at(1, 0.2, 0.99, 4), &falling);
	}
	CHECK_NEAR(message.margin_rate_per_s, 0, 1e-12);
	CHECK_NEAR(message.time_to_zero_s, 5, 1e-9);
}

static void arrival_stands_in_for_time_and_a_new_start_forgets(void)
{
	for (int i = 0; i < 5; i++) {
		observe(4, NAN, 50 + 0.5 * i, mode_at(1, 1 - 0.1 * i, 0.99, 4), NULL);
	}
	CHECK_NEAR(message.margin_rate_per_s, -0.2, 1e-9);
	for (int i = 0; i < 8; i++) {
		observe(5, i % 4, 60, mode_at(1, 0.1 * i, 0.99, 4), NULL);
		CHECK(isnan(message.margin_rate_per_s) == (i % 4 < 2));
	}
}

static enum alarm_level level_after(enum margin_outcome outcome, enum margin_reason reason,
				    int64_t shot, double margin, double time_to_zero_s)
{
	verdict_message_clear(&message);
	message.result.verdict = outcome;
	message.result.reason = reason;
	message.label.shot = shot;
	message.margin = margin;
	message.time_to_zero_s = time_to_zero_s;
	state = alarm_next(state, &settings.alarm, &message);
	return state.level;
}

static void levels_have_hysteresis(void)
{
	static const struct {
		double margin, time_s;
		enum alarm_level level;
	} steps[] = {
		{0.11, NAN, ALARM_OK},	    {0.09, NAN, ALARM_WARNING}, {0.11, NAN, ALARM_WARNING},
		{0.03, NAN, ALARM_WARNING}, {0.01, NAN, ALARM_ALARM},	{0.03, NAN, ALARM_ALARM},
		{0.05, NAN, ALARM_WARNING}, {0.13, 0.6, ALARM_OK},	{0.5, 0.4, ALARM_WARNING},
		{0.5, 0.7, ALARM_WARNING},  {0.5, 0.09, ALARM_ALARM},	{0.5, 0.14, ALARM_ALARM},
		{0.5, 0.8, ALARM_OK},
	};
	for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
		check_case("step %zu", i);
		CHECK(level_after(MARGIN_STABLE, MARGIN_REASON_NONE, 1, steps[i].margin,
				  steps[i].time_s) == steps[i].level);
	}
}

static void unknown_is_never_ok_and_never_ends_an_alarm(void)
{
	for (int reason = MARGIN_REASON_LATE; reason <= MARGIN_REASON_STALE; reason++) {
		check_case("reason %d", reason);
		CHECK(level_after(MARGIN_STABLE, MARGIN_REASON_NONE, 2, 1, NAN) == ALARM_OK);
		CHECK(level_after(MARGIN_UNKNOWN, reason, 2, 1, NAN) ==
		      (reason == MARGIN_REASON_MARGINAL ? ALARM_ALARM : ALARM_WARNING));
		CHECK(level_after(MARGIN_UNSTABLE, MARGIN_REASON_NONE, 2, NAN, NAN) == ALARM_ALARM);
		CHECK(level_after(MARGIN_UNKNOWN, reason, 0, NAN, NAN) ==
		      (reason == MARGIN_REASON_NO_PLASMA ? ALARM_WARNING : ALARM_ALARM));
	}
	CHECK(level_after(MARGIN_STABLE, MARGIN_REASON_NONE, 3, 0.11, NAN) == ALARM_OK);
}

static void the_error_counts_against_the_margin(void)
{
	struct margin_mode mode = mode_at(1, 0.45, 0.99, 4);
	mode.margin_error = 0.4;
	observe(6, 0, 0, mode, NULL);
	CHECK(alarm_next(state, &settings.alarm, &message).level == ALARM_WARNING);
}

static void an_internal_mode_hides_the_other_margins(void)
{
	struct margin_mode stable = mode_at(1, 0.65, 0.99, 4), internal = mode_at(2, NAN, 0.99, 4);
	internal.verdict = MARGIN_UNSTABLE;
	observe(7, 0, 0, stable, &internal);
	CHECK(isnan(message.margin));
	observe(7, 1, 1, internal, &stable);
	CHECK(isnan(message.margin));
}

int main(void)
{
	settings_default(&settings);
	RUN(slope_and_time_to_zero_follow_the_recent_snapshots);
	RUN(a_move_of_the_cut_is_no_trend);
	RUN(q_drifting_under_a_fixed_cut_keeps_the_trend);
	RUN(the_soonest_n_sets_the_time);
	RUN(arrival_stands_in_for_time_and_a_new_start_forgets);
	RUN(levels_have_hysteresis);
	RUN(unknown_is_never_ok_and_never_ends_an_alarm);
	RUN(the_error_counts_against_the_margin);
	RUN(an_internal_mode_hides_the_other_margins);
	return check_finish();
}
