/* The trend and the alarm together, on the solver's verdicts for a noisy stream. */
#include "daemon/verdicts/alarm.h"
#include "daemon/verdicts/trend.h"
#include "tests/support/check.h"
#include "tests/support/ramp.h"
#include "tests/support/solving.h"

enum { SLICES = 300 };

static struct margin_verdict verdicts[SLICES];

static void solve_ramp(const char *base_path)
{
	struct ramp *ramp = ramp_create((struct ramp_recipe){base_path, 5, .period = SLICES});
	struct margin_solver *solver = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .tolerate_sawtooth = true, .threads = 1});
	for (int i = 0; i < SLICES; i++) {
		margin_solve(solver, ramp_next(ramp), NULL, &verdicts[i]);
	}
	margin_solver_destroy(solver);
	ramp_destroy(ramp);
}

static void check_levels(double step_s)
{
	static struct verdict_message message;
	static struct settings settings;
	static struct trend trend;
	settings_default(&settings);
	trend = (struct trend){0};
	struct alarm_state state = {0};
	enum alarm_level last = ALARM_OK;
	int rises = 0, past_limit = 0;
	for (int i = 0; i < SLICES; i++) {
		check_case("slice %d, %g s apart, after %d rises", i, step_s, rises);
		verdict_message_clear(&message);
		verdict_message_set_result(&message, &verdicts[i]);
		message.label = (struct snapshot_label){.shot = 1, .time_s = i * step_s};
		trend_update(&trend, settings.alarm.trend_snapshots, 0, &message);
		state = alarm_next(state, &settings.alarm, trend.clock_s, &message);
		past_limit += verdicts[i].margin < 0;
		CHECK(message.alarm == ALARM_ALARM || verdicts[i].margin >= 0);
		rises += message.alarm > last;
		last = message.alarm;
	}
	CHECK(past_limit > 0);
	CHECK(rises <= 3); /* to warning and to alarm, and one of them may come twice */
}

static void check_ramp(const char *base_path)
{
	solve_ramp(base_path);
	check_levels(0.002);
	check_levels(0.01);
}

static void the_level_is_steady_through_a_simulated_limit(void)
{
	check_ramp(NULL);
}

static void the_level_is_steady_through_a_measured_limit(void)
{
	check_needs_shared();
	check_ramp(ramp_usual_base());
}

int main(void)
{
	RUN(the_level_is_steady_through_a_simulated_limit);
	RUN(the_level_is_steady_through_a_measured_limit);
	return check_finish();
}
