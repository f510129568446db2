/* From noisy sensors to a margin whose error can be trusted. */
#include "solver/reconstruction/reconstructor.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/discharge.h"
#include "tests/support/solving.h"

static struct margin_solver *solver;
static struct discharge *shot;
static struct margin_verdict truth, verdict;

static void run_to(double time_s)
{
	discharge_run_to(shot, time_s);
	margin_solve(solver, shot->truth, NULL, &truth);
}

static void solve(const struct margin_magnetics *magnetics, const struct margin_call *call)
{
	margin_solve_magnetics(shot->reconstructor, solver, magnetics, call, &verdict);
}

static void check_against_truth(void)
{
	CHECK(verdict.mode_count == 1);
	CHECK_NEAR(verdict.modes[0].margin, truth.modes[0].margin, verdict.modes[0].margin_error);
	CHECK(verdict.verdict == truth.verdict || verdict.reason == MARGIN_REASON_MARGINAL);
}

static void the_true_margin_is_within_the_stated_error(void)
{
	static const struct {
		double time_s;
		enum margin_outcome verdict;
		double error_max;
	} steps[] = {{1.5, MARGIN_STABLE, 0.15},
		     {2.2, MARGIN_STABLE, 0.3},
		     {2.8, MARGIN_STABLE, 0.5},
		     {3.6, MARGIN_UNKNOWN, 2},
		     {4.8, MARGIN_UNSTABLE, 21}};
	shot = discharge_start(1, 0.01);
	for (size_t k = 0; k < sizeof steps / sizeof *steps; k++) {
		check_case("t = %g s", steps[k].time_s);
		run_to(steps[k].time_s);
		solve(&shot->magnetics, NULL);
		check_against_truth();
		CHECK(verdict.verdict == steps[k].verdict);
		CHECK(verdict.modes[0].margin_error < steps[k].error_max);
	}
}

static void losing_any_one_sensor_stays_within_the_error(void)
{
	static struct margin_magnetics broken;
	shot = discharge_start(2, 0.01);
	run_to(2.6);
	solve(&shot->magnetics, NULL);
	struct margin_mode whole = verdict.modes[0];
	CHECK(whole.verdict == MARGIN_STABLE);
	struct margin_reading *reading;
	broken = shot->magnetics;
	for (int k = 0; (reading = discharge_channel(&broken, k)); k++) {
		check_case("channel %d", k);
		reading->value = 0;
		if (k % 16 == 0) {
			solve(&broken, NULL);
			check_against_truth();
		} else { /* the best fit alone takes a fifth of the time */
			CHECK(margin_reconstruct(shot->reconstructor, &broken, NULL, &verdict));
			margin_solve(solver, shot->fit->snapshot,
				     &(struct margin_call){.skip_refinement = true}, &verdict);
		}
		CHECK(verdict.verdict == MARGIN_STABLE);
		CHECK_NEAR(verdict.modes[0].margin, whole.margin, whole.margin_error);
		broken = shot->magnetics;
	}
}

/* Magnetics alone, then MSE, then the pressure too, and then all of them ten times as precise. */
static void more_data_narrow_the_error_and_leave_no_bias(void)
{
	static const struct simulation_profiles plasmas[] = {{0}, {.pedestal = 1}, {.hollow = 0.5}};
	uint64_t random = 3;
	for (size_t k = 0; k < sizeof plasmas / sizeof *plasmas; k++) {
		double errors[4];
		for (int stage = 0; stage < 4; stage++) {
			check_case("plasma %zu, stage %d", k, stage);
			double noise = stage < 3 ? 0.01 : 0.001;
			shot = discharge_start(3, noise);
			simulation_set_profiles(shot->simulation, plasmas[k]);
			run_to(2.7);
			shot->magnetics.mse_count *= stage > 0;
			if (stage > 1) {
				discharge_add_pressure(shot, 7 * noise, &random);
			}
			solve(&shot->magnetics, NULL);
			check_against_truth();
			errors[stage] = verdict.margin_error;
		}
		CHECK(errors[1] < errors[0] && errors[3] < errors[2]);
		/* The error is taken at the best fit, which new data move. */
		CHECK(errors[2] < 1.15 * errors[1]);
		CHECK(errors[3] < 0.12 && errors[3] < errors[0] / 2);
		CHECK_NEAR(verdict.equilibrium.q_min, truth.equilibrium.q_min, 0.04);
	}
}

/* On the lattice alone, this margin is 0.12 too low. */
static void a_fitted_pedestal_is_resolved(void)
{
	shot = discharge_start(11, 0.001);
	simulation_set_profiles(shot->simulation, (struct simulation_profiles){.pedestal = 1.5});
	run_to(2.7);
	CHECK(margin_reconstruct(shot->reconstructor, &shot->magnetics, NULL, &verdict));
	const struct margin_call feels_the_edge = {.only_n = 3};
	margin_solve(solver, shot->truth, &feels_the_edge, &truth);
	margin_solve(solver, shot->fit->snapshot, &feels_the_edge, &verdict);
	CHECK_NEAR(verdict.margin, truth.margin, 0.08);
}

static void without_a_history_no_verdict_depends_on_earlier_slices(void)
{
	enum { SLICES = 6, ORDERS = 3 };
	static const double times_s[SLICES] = {0.4, 2, 3.3, 3.35, 3.4, 4.6};
	static struct margin_magnetics slices[SLICES];
	static struct margin_mode first[SLICES];
	shot = discharge_start(9, 0.01);
	for (int k = 0; k < SLICES; k++) {
		discharge_run_to(shot, times_s[k]);
		slices[k] = shot->magnetics;
		slices[k].mse_count *= k % 2;
		solve(&slices[k], NULL);
		first[k] = verdict.modes[0];
	}
	uint64_t random = 9;
	for (int turn = 0; turn < SLICES * ORDERS; turn++) {
		int k = (int)random_between(&random, 0, SLICES);
		check_case("turn %d, slice %d", turn, k);
		solve(&slices[k], NULL);
		CHECK(verdict.modes[0].verdict == first[k].verdict);
		CHECK_NEAR(verdict.modes[0].margin, first[k].margin, 1e-6);
		CHECK_NEAR(verdict.modes[0].margin_error, first[k].margin_error, 1e-6);
	}
}

/* Runs of neighbouring slices, with jumps in time, to a shot with a pedestal, and to no MSE. */
static void a_history_moves_no_verdict_and_little_of_an_error(void)
{
	enum { RUNS = 6, RUN_SLICES = 4, SLICES = RUNS * RUN_SLICES, TURNS = 90 };
	static const double starts_s[RUNS] = {2, 2.6, 3.3, 4.7, 2, 2.6};
	static struct margin_magnetics slices[SLICES];
	static struct margin_mode alone[SLICES];
	for (int k = 0; k < SLICES; k++) {
		int run = k / RUN_SLICES;
		if (k == 0 || k == 4 * RUN_SLICES) {
			shot = discharge_start(12 + run, 0.01);
			simulation_set_profiles(shot->simulation, (struct simulation_profiles){
									  .pedestal = run / 4.0});
		}
		discharge_run_to(shot, starts_s[run] + 0.02 * (k % RUN_SLICES));
		slices[k] = shot->magnetics;
		slices[k].mse_count *= k % 6 != 5;
		solve(&slices[k], NULL);
		alone[k] = verdict.modes[0];
	}
	struct margin_call call = {.history = margin_history_create()};
	uint64_t random = 12;
	int spared = 0;
	for (int turn = 0, run = 0; turn < TURNS; turn++) {
		run = random_between(&random, 0, 1) < 0.2 ? (int)random_between(&random, 0, RUNS)
							  : run;
		int k = RUN_SLICES * run + (int)random_between(&random, 0, RUN_SLICES);
		check_case("turn %d, slice %d", turn, k);
		solve(&slices[k], &call);
		double leeway = alone[k].margin_error / 3;
		CHECK(verdict.modes[0].verdict == alone[k].verdict);
		CHECK_NEAR(verdict.modes[0].margin, alone[k].margin, leeway);
		if (alone[k].verdict != MARGIN_UNSTABLE) {
			CHECK_NEAR(verdict.modes[0].margin_error, alone[k].margin_error, leeway);
		}
		spared += shot->fit->extra_solves < 5;
	}
	CHECK(spared > TURNS / 6);
	margin_history_destroy(call.history);
}

static void threads_change_no_error(void)
{
	shot = discharge_start(13, 0.01);
	run_to(3);
	solve(&shot->magnetics, NULL);
	double of_one = verdict.margin_error;
	struct margin_solver *three = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .threads = 3, .tolerate_sawtooth = true});
	margin_solve_magnetics(shot->reconstructor, three, &shot->magnetics, NULL, &verdict);
	margin_solver_destroy(three);
	CHECK_NEAR(verdict.margin_error, of_one, 1e-6);
}

/* Sensors that put the plasma where the coils would not hold it leave a fit out of balance. */
static void an_imbalanced_fit_is_charged_for_it(void)
{
	shot = discharge_start(14, 0.01);
	run_to(2.4);
	/* A coil above the midplane gains current. The sensors see it, and the plasma stays put. */
	const int coil = 10;
	const double gain_a = 0.2 * shot->magnetics.readings[MARGIN_COILS][coil].value;
	const struct tables *tables = &shot->reconstructor->fit.tables;
	shot->magnetics.readings[MARGIN_COILS][coil].value += gain_a;
	for (int s = 0; s < tables->sensor_count; s++) {
		discharge_channel(&shot->magnetics, tables->circuit_count + s)->value +=
			gain_a * tables->circuit_response[coil * tables->sensor_count + s];
	}
	shot->magnetics.mse_count = 0;
	solve(&shot->magnetics, NULL);
	check_case("%s; imbalance %g", verdict.detail, verdict.equilibrium.force_balance_error);
	CHECK(verdict.equilibrium.force_balance_error > 0.015);
	margin_solve(solver, shot->fit->snapshot, NULL, &truth);
	CHECK_NEAR(verdict.margin, truth.margin, 1e-6);
	CHECK(verdict.margin_error > truth.margin_error);
}

static void the_picture_is_of_the_best_fit(void)
{
	static struct margin_picture after_pushes, direct;
	shot = discharge_start(10, 0.01);
	run_to(3);
	solve(&shot->magnetics, NULL);
	CHECK(margin_solver_picture(solver, 0, NULL, &after_pushes));
	margin_solve(solver, shot->fit->snapshot, &(struct margin_call){.skip_refinement = true},
		     &verdict);
	CHECK(margin_solver_picture(solver, 0, NULL, &direct));
	for (int k = 0; k < MARGIN_PICTURE_RADII; k++) {
		CHECK_NEAR(after_pushes.q[k], direct.q[k], 1e-6);
		CHECK_NEAR(after_pushes.r_m[k][0], direct.r_m[k][0], 1e-6);
	}
}

/* A weaker field takes q on the axis to about 1, which magnetics cannot tell from just below. */
static void a_core_that_may_hold_a_sawtooth_is_stable_only_if_that_is_tolerated(void)
{
	shot = discharge_start(4, 0.01);
	run_to(2.1);
	shot->magnetics.mse_count = 0;
	shot->magnetics.r_bt_tm.value *= 0.76;
	solve(&shot->magnetics, NULL);
	CHECK(verdict.verdict == MARGIN_STABLE && verdict.equilibrium.q0 < 1.2);
	struct margin_solver *strict =
		solving_create((struct margin_options){.n_count = 1, .n = {1}, .threads = 1});
	margin_solve_magnetics(shot->reconstructor, strict, &shot->magnetics, NULL, &verdict);
	margin_solver_destroy(strict);
	CHECK(verdict.verdict == MARGIN_UNKNOWN && verdict.reason == MARGIN_REASON_MARGINAL);
}

/* As the current rises, q at the limiter falls through 5. */
static void a_limited_ramp_is_stable_throughout(void)
{
	shot = discharge_start(6, 0.01);
	for (int step = 0; step < 8; step++) {
		check_case("step %d", step);
		run_to(0.35 + 0.07 * step);
		solve(&shot->magnetics, NULL);
		check_against_truth();
		CHECK(verdict.verdict == MARGIN_STABLE);
	}
}

static void cancel_the_solve(const struct margin_verdict *so_far, void *cancel)
{
	*(atomic_bool *)cancel = so_far->verdict == MARGIN_UNSTABLE;
}

static void the_uncertainty_is_never_guessed(void)
{
	shot = discharge_start(5, 0.01);
	run_to(4.8);
	atomic_bool cancel = false;
	struct margin_call call = {
		.cancel = &cancel, .on_unstable = cancel_the_solve, .context = &cancel};
	solve(&shot->magnetics, &call);
	CHECK(cancel && verdict.verdict == MARGIN_UNSTABLE && isnan(verdict.modes[0].margin_error));
}

int main(void)
{
	solver = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .threads = 1, .tolerate_sawtooth = true});
	RUN(the_true_margin_is_within_the_stated_error);
	RUN(losing_any_one_sensor_stays_within_the_error);
	RUN(more_data_narrow_the_error_and_leave_no_bias);
	RUN(a_fitted_pedestal_is_resolved);
	RUN(without_a_history_no_verdict_depends_on_earlier_slices);
	RUN(a_history_moves_no_verdict_and_little_of_an_error);
	RUN(threads_change_no_error);
	RUN(an_imbalanced_fit_is_charged_for_it);
	RUN(the_picture_is_of_the_best_fit);
	RUN(a_core_that_may_hold_a_sawtooth_is_stable_only_if_that_is_tolerated);
	RUN(a_limited_ramp_is_stable_throughout);
	RUN(the_uncertainty_is_never_guessed);
	margin_solver_destroy(solver);
	return check_finish();
}
