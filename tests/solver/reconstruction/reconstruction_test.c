/* The fit, on the simulated discharge. */
#include "solver/equilibrium/equilibrium.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/discharge.h"

#include <stdio.h>

static struct discharge *shot;
static struct margin_verdict verdict;
static struct margin_magnetics changed;
static struct arena arena;

static void start_at(double time_s, double noise)
{
	shot = discharge_start(7, noise);
	discharge_run_to(shot, time_s);
	changed = shot->magnetics;
}

static bool fit(const struct margin_magnetics *magnetics)
{
	return margin_reconstruct(shot->reconstructor, magnetics, NULL, &verdict);
}

static struct equilibrium equilibrium;

static struct margin_equilibrium figures_of(const struct margin_snapshot *snapshot)
{
	static struct margin_verdict built;
	struct arena scratch = arena;
	margin_verdict_clear(&built);
	CHECK(snapshot && equilibrium_build(snapshot, &scratch, &equilibrium, &built));
	return built.equilibrium;
}

static const char *assumed(void)
{
	static char all[MARGIN_ASSUMED_MAX * (MARGIN_ASSUMED_SIZE + 1) + 1];
	all[0] = '\0';
	for (int k = 0, used = 0; k < verdict.equilibrium.assumed_count; k++) {
		used += snprintf(all + used, sizeof all - used, "%s\n",
				 verdict.equilibrium.assumed[k]);
	}
	return all;
}

static void check_against_truth(void)
{
	struct margin_equilibrium truth = figures_of(shot->truth);
	struct margin_equilibrium found = figures_of(shot->fit->snapshot);
	CHECK_NEAR(found.axis_r_m, truth.axis_r_m, 0.02);
	CHECK_NEAR(found.axis_z_m, truth.axis_z_m, 0.01);
	CHECK_NEAR(found.q95 / truth.q95, 1, 0.07); /* R*Bt alone is off by up to 3% */
	CHECK_NEAR(found.beta_p, truth.beta_p, 0.1);
	CHECK_NEAR(found.li, truth.li, 0.12);
	CHECK(found.force_balance_error < 0.01);
}

static void the_discharge_is_followed_from_breakdown_to_its_end(void)
{
	start_at(0, 0.01);
	for (int step = 0; step <= 53; step++) {
		double time_s = 0.1 * step;
		check_case("t = %g s", time_s);
		discharge_run_to(shot, time_s);
		bool found = fit(&shot->magnetics);
		CHECK(found == (step >= 1 && step <= 50) && found == (shot->truth != NULL));
		if (!found) {
			CHECK(verdict.reason == MARGIN_REASON_NO_PLASMA);
			continue;
		}
		check_against_truth();
		CHECK(time_s > 0.85 || !equilibrium.diverted);
		CHECK(time_s < 1.35 || equilibrium.diverted);
		CHECK(shot->fit->chi_squared < 1.5 * shot->fit->channels_used);
		CHECK(figures_of(shot->truth).force_balance_error < 0.002);
	}
}

static void reversing_current_and_field_changes_only_signs(void)
{
	start_at(2.5, 0.01);
	CHECK(fit(&changed));
	struct margin_snapshot before = *shot->fit->snapshot;
	struct margin_reading *reading;
	for (int k = 0; (reading = discharge_channel(&changed, k)); k++) {
		reading->value *= -1;
	}
	changed.r_bt_tm.value *= -1;
	CHECK(fit(&changed));
	const struct margin_snapshot *after = shot->fit->snapshot;
	CHECK_NEAR(after->ip_a, -before.ip_a, 1);
	CHECK_NEAR(after->psi_axis, -before.psi_axis, 1e-5);
	CHECK(after->f_tm[0] < 0 && after->pressure_pa[0] > 0);
}

static void a_common_offset_of_the_loops_is_found(void)
{
	start_at(2, 0.01);
	CHECK(fit(&changed));
	double before = shot->fit->loop_offset_wb;
	changed.loop_offset_sigma_wb = 1;
	for (int k = 0; k < changed.count[MARGIN_LOOPS]; k++) {
		changed.readings[MARGIN_LOOPS][k].value += 0.3;
	}
	CHECK(fit(&changed));
	CHECK_NEAR(shot->fit->loop_offset_wb - before, 0.3, 0.01);
	check_against_truth();
}

static void each_kind_of_fault_is_left_out_and_named(void)
{
	static const struct {
		enum margin_group group;
		int index;
		double factor;
		const char *words;
	} faults[] = {
		{MARGIN_PROBES, 29, 0, "left out: PROBE30 (dead)\n"},
		{MARGIN_PROBES, 0, -1, "left out: PROBE01 (reversed)\n"},
		{MARGIN_PROBES, 31, 0.7, "left out: PROBE32 (saturated)\n"},
		{MARGIN_LOOPS, 0, NAN, "left out: LOOP01 (not a number)\n"},
		{MARGIN_LOOPS, 35, 1e200, "left out: LOOP36 (inconsistent)\n"},
		{MARGIN_COILS, 12, -1, "left out: PF13 (reversed)\n"},
		{MARGIN_COILS, 13, NAN, "left out: PF14 (not a number)\n"},
		{MARGIN_GROUPS, 0, 0, "left out: ip (dead)\n"},
		{MARGIN_GROUPS, 0, -1, "left out: ip (reversed)\n"},
	};
	start_at(2.5, 0.01);
	for (size_t k = 0; k < sizeof faults / sizeof *faults; k++) {
		check_case("%s", faults[k].words);
		changed = shot->magnetics;
		enum margin_group group = faults[k].group;
		(group == MARGIN_GROUPS ? &changed.ip_a : &changed.readings[group][faults[k].index])
			->value *= faults[k].factor;
		CHECK(fit(&changed));
		CHECK_CONTAINS(assumed(), faults[k].words);
		check_against_truth();
	}
}

static void several_faults_at_once_are_all_found(void)
{
	start_at(2.5, 0.01);
	for (int k = 0; k < 8; k++) {
		changed.readings[MARGIN_PROBES][k < 4 ? k : 24 + k].value *= k % 2 ? 0 : -1;
	}
	CHECK(fit(&changed));
	for (int k = 0; k < changed.count[MARGIN_PROBES]; k++) {
		bool left_out =
			shot->fit->channels[MARGIN_PROBES][k].state == MARGIN_CHANNEL_LEFT_OUT;
		CHECK(left_out == (k < 4 || (k >= 28 && k < 32)));
	}
	check_against_truth();
}

static void a_channel_that_is_off_may_hold_junk_and_a_fixed_one_stays(void)
{
	start_at(2, 0.01);
	changed.readings[MARGIN_PROBES][5] = (struct margin_reading){1e9, INFINITY};
	changed.readings[MARGIN_COILS][3].sigma = 0;
	CHECK(fit(&changed));
	CHECK(shot->fit->channels[MARGIN_PROBES][5].state == MARGIN_CHANNEL_OFF);
	const struct margin_channel_fit *held = &shot->fit->channels[MARGIN_COILS][3];
	CHECK(held->state == MARGIN_CHANNEL_FIXED);
	CHECK_NEAR(held->fitted / held->measured, 1, 1e-5);
}

static void measurements_that_no_plasma_explains_are_unknown(void)
{
	start_at(2, 0.01);
	uint64_t random = 1;
	for (int round = 0; round < 12; round++) {
		check_case("round %d", round);
		changed = shot->magnetics;
		struct margin_reading *reading;
		for (int k = 0; (reading = discharge_channel(&changed, k)); k++) {
			reading->value +=
				4 * pow(3, round) * reading->sigma * random_normal(&random);
		}
		CHECK(!fit(&changed) && !shot->fit->snapshot);
		CHECK(verdict.verdict == MARGIN_UNKNOWN && verdict.detail[0]);
	}
	changed = shot->magnetics;
	changed.r_bt_tm.value = NAN;
	CHECK(!fit(&changed) && verdict.reason == MARGIN_REASON_BAD_INPUT);
	CHECK(fit(&shot->magnetics));
}

/* Silence from the sensors must not pass for the end of a discharge. */
static void dead_sensors_beside_a_live_current_are_not_no_plasma(void)
{
	start_at(2, 0.01);
	struct margin_reading *reading;
	for (int k = 0; (reading = discharge_channel(&changed, k)) != &changed.ip_a; k++) {
		reading->value = 0;
	}
	CHECK(!fit(&changed) && verdict.reason == MARGIN_REASON_BAD_INPUT);
}

static void constraints_draw_the_core_to_the_truth(void)
{
	start_at(3.5, 0.01);
	struct margin_equilibrium truth = figures_of(shot->truth);
	changed.q_axis = (struct margin_reading){truth.q0, 0.005};
	for (int k = 0; k < 6; k++) {
		double pressure = shot->truth->pressure_pa[10 * k];
		changed.pressure[changed.pressure_count++] = (struct margin_pressure_point){
			10 * k / 64.0, NAN, NAN, {pressure, 0.01 * pressure}};
	}
	CHECK(fit(&changed));
	CHECK_CONTAINS(assumed(), "pressure points, q on the axis");
	CHECK_NEAR(figures_of(shot->fit->snapshot).q0, truth.q0, 0.02);
	CHECK_NEAR(shot->fit->snapshot->pressure_pa[0] / shot->truth->pressure_pa[0], 1, 0.02);

	double axis_pa = 1.1 * shot->truth->pressure_pa[0];
	changed = shot->magnetics;
	changed.pressure[changed.pressure_count++] =
		(struct margin_pressure_point){NAN, truth.axis_r_m, truth.axis_z_m, {axis_pa, 100}};
	changed.pressure[changed.pressure_count++] =
		(struct margin_pressure_point){NAN, 2.07, 0.9, {1e9, 1}};
	CHECK(fit(&changed));
	CHECK_NEAR(shot->fit->snapshot->pressure_pa[0] / axis_pa, 1, 0.02);
}

static double diamagnetic_flux_of(const struct margin_snapshot *s)
{
	int side = s->r_count, last = side - 1;
	double dr = (s->r_max_m - s->r_min_m) / last, dz = (s->z_max_m - s->z_min_m) / last;
	double flux = 0;
	for (int node = 0; node < side * side; node++) {
		double place =
			last * (s->psi[node] - s->psi_axis) / (s->psi_boundary - s->psi_axis);
		int i = node % side, j = node / side, k = (int)place;
		if (place < last && place >= 0 && fabs(s->z_min_m + j * dz) < 0.92) {
			double f = s->f_tm[k] + (place - k) * (s->f_tm[k + 1] - s->f_tm[k]);
			flux += (f - s->f_tm[last]) / (s->r_min_m + i * dr) * dr * dz;
		}
	}
	return flux;
}

static void the_diamagnetic_flux_is_fitted_only_on_request(void)
{
	start_at(2, 0.01);
	double wanted = 1.03 * diamagnetic_flux_of(shot->truth);
	changed.diamagnetic_flux_wb = (struct margin_reading){-wanted, 1e-3 * wanted};
	CHECK(fit(&changed));
	CHECK_CONTAINS(assumed(), "diamagnetic flux was not fitted");
	changed.fit_diamagnetic_flux = true;
	CHECK(!fit(&changed));
	changed.diamagnetic_flux_wb.value = wanted;
	CHECK(fit(&changed));
	CHECK_NEAR(diamagnetic_flux_of(shot->fit->snapshot) / wanted, 1, 0.005);
}

static void the_pressure_goes_negative_only_on_request(void)
{
	start_at(1.4, 0.05);
	changed.pressure[changed.pressure_count++] =
		(struct margin_pressure_point){0, NAN, NAN, {-3000, 1500}};
	CHECK(fit(&changed));
	CHECK_CONTAINS(assumed(), "kept from going negative");
	CHECK(shot->fit->snapshot->pressure_pa[0] >= 0);
	CHECK(figures_of(shot->fit->snapshot).force_balance_error < 0.02);
	changed.allow_negative_pressure = true;
	CHECK(fit(&changed) && shot->fit->snapshot->pressure_pa[0] < -1000);
}

static void a_deadline_that_has_passed_stops_the_fit(void)
{
	start_at(2, 0.01);
	struct margin_call call = {.deadline_mono_ns = 1};
	CHECK(!margin_reconstruct(shot->reconstructor, &changed, &call, &verdict));
	CHECK(verdict.reason == MARGIN_REASON_LATE && shot->fit->iterations == 0);
}

int main(void)
{
	if (!arena_create(&arena, 16 << 20)) {
		return 1;
	}
	RUN(the_discharge_is_followed_from_breakdown_to_its_end);
	RUN(reversing_current_and_field_changes_only_signs);
	RUN(a_common_offset_of_the_loops_is_found);
	RUN(each_kind_of_fault_is_left_out_and_named);
	RUN(several_faults_at_once_are_all_found);
	RUN(a_channel_that_is_off_may_hold_junk_and_a_fixed_one_stays);
	RUN(measurements_that_no_plasma_explains_are_unknown);
	RUN(dead_sensors_beside_a_live_current_are_not_no_plasma);
	RUN(constraints_draw_the_core_to_the_truth);
	RUN(the_diamagnetic_flux_is_fitted_only_on_request);
	RUN(the_pressure_goes_negative_only_on_request);
	RUN(a_deadline_that_has_passed_stops_the_fit);
	arena_destroy(&arena);
	return check_finish();
}
