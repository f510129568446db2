/* MSE pitch angles in the fit. */
#include "solver/free_boundary/lattice.h"
#include "tests/support/check.h"
#include "tests/support/discharge.h"

static struct discharge *shot;
static struct margin_verdict verdict;
static struct margin_magnetics changed;

static void start(double noise)
{
	shot = discharge_start(8, noise);
	discharge_run_to(shot, 2.5);
	changed = shot->magnetics;
}

static double fitted_q0(void)
{
	CHECK(margin_reconstruct(shot->reconstructor, &changed, NULL, &verdict));
	return margin_reconstructor_export(shot->reconstructor)->q[0];
}

static double true_q0(void)
{
	return simulation_export(shot->simulation)->q[0];
}

static void each_pitch_is_met_whatever_the_signs_of_current_and_field(void)
{
	start(0);
	for (int signs = 0; signs < 4; signs++) {
		check_case("signs %d", signs);
		double current = signs % 2 ? -1 : 1, field = signs / 2 ? -1 : 1;
		changed = shot->magnetics;
		struct margin_reading *reading;
		for (int k = 0; (reading = discharge_channel(&changed, k)); k++) {
			reading->value *= current;
		}
		changed.r_bt_tm.value *= field;
		for (int k = 0; k < changed.mse_count; k++) {
			changed.mse[k].pitch.value *= current * field;
		}
		CHECK_NEAR(fitted_q0(), true_q0(), 0.03);
		CHECK(shot->fit->mse_count == 12);
		for (int k = 0; k < changed.mse_count; k++) {
			CHECK(shot->fit->mse[k].state == MARGIN_CHANNEL_USED);
			CHECK_NEAR(shot->fit->mse[k].fitted, changed.mse[k].pitch.value, 5e-4);
		}
	}
}

/* B_Z / (B_phi + share B_R), from the true map. */
static double true_pitch(struct point place, double b_r_share)
{
	const struct margin_snapshot *s = shot->truth;
	struct lattice lattice = lattice_around(outline_box(s->limiter));
	struct lattice_sample at = lattice_sample(&lattice, s->psi, place);
	double psi_n = fmin((at.value - s->psi_axis) / (s->psi_boundary - s->psi_axis), 1);
	double f_tm = s->f_tm[lround(psi_n * (s->profile_count - 1))];
	return -at.d_r / (f_tm + b_r_share * at.d_z);
}

static void channels_may_move_and_look_along_any_line(void)
{
	start(0);
	double before = fitted_q0();
	changed.mse_count = MARGIN_MSE_POINTS_MAX;
	for (int k = 0; k < changed.mse_count; k++) {
		struct point place = {1.1 + 0.007 * k, k % 2 ? 0.3 : -0.1};
		changed.mse[k] = (struct margin_mse_point){.r_m = place.r_m,
							   .z_m = place.z_m,
							   .pitch = {true_pitch(place, 1), 1e-3},
							   .b_r_share = 1};
	}
	CHECK_NEAR(fitted_q0(), true_q0(), 0.03);
	for (int k = 0; k < changed.mse_count; k++) {
		check_case("channel %d", k);
		CHECK_NEAR(shot->fit->mse[k].fitted, changed.mse[k].pitch.value, 1e-3);
	}
	changed = shot->magnetics;
	CHECK_NEAR(fitted_q0(), before, 0);
}

static void a_faulty_channel_is_left_out_and_named(void)
{
	start(0.01);
	double sound = fitted_q0();
	changed.mse[7].pitch.value *= -1;
	changed.mse[9].pitch.value = NAN;
	changed.mse[10].pitch.value = 1e30;
	changed.mse[11].r_m = 2.5;
	CHECK_NEAR(fitted_q0(), sound, 0.1);
	CHECK_CONTAINS(
		verdict.equilibrium.assumed[0],
		"left out: mse[7] (reversed), mse[9] (not a number), mse[10] (inconsistent)");
	CHECK(shot->fit->mse[11].state == MARGIN_CHANNEL_OFF);
}

static void with_the_beam_off_the_magnetics_stand_alone(void)
{
	start(0.01);
	changed.mse_count = 0;
	double alone = fitted_q0();
	changed = shot->magnetics;
	for (int k = 0; k < changed.mse_count; k++) {
		changed.mse[k].pitch.value = NAN;
	}
	CHECK_NEAR(fitted_q0(), alone, 1e-6);
}

static void pitches_with_the_wrong_sign_or_unit_are_refused(void)
{
	static const double factors[] = {-1, 180 / M_PI};
	start(0.01);
	for (size_t f = 0; f < sizeof factors / sizeof *factors; f++) {
		check_case("times %g", factors[f]);
		changed = shot->magnetics;
		for (int k = 0; k < changed.mse_count; k++) {
			changed.mse[k].pitch.value *= factors[f];
		}
		CHECK(!margin_reconstruct(shot->reconstructor, &changed, NULL, &verdict));
		CHECK_CONTAINS(verdict.detail, "B_Z / B_phi, with its sign");
		CHECK(verdict.reason == MARGIN_REASON_BAD_INPUT);
	}
}

int main(void)
{
	RUN(each_pitch_is_met_whatever_the_signs_of_current_and_field);
	RUN(channels_may_move_and_look_along_any_line);
	RUN(a_faulty_channel_is_left_out_and_named);
	RUN(with_the_beam_off_the_magnetics_stand_alone);
	RUN(pitches_with_the_wrong_sign_or_unit_are_refused);
	return check_finish();
}
