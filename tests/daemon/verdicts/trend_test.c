#include "daemon/verdicts/trend.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

enum { WINDOW = 10 };

static struct trend trend;
static struct verdict_message message;

static void prepare(int64_t shot, double time_s, int count, const double *margins)
{
	verdict_message_clear(&message);
	message.label = (struct snapshot_label){.shot = shot, .time_s = time_s};
	message.result.mode_count = count;
	for (int i = 0; i < count; i++) {
		message.result.modes[i] = margin_mode_blank(i + 1);
		message.result.modes[i].verdict = margins[i] > 0 ? MARGIN_STABLE : MARGIN_UNSTABLE;
		message.result.modes[i].margin = margins[i];
	}
	margin_verdict_combine(&message.result);
}

static void observe(int64_t shot, double time_s, double arrival_s, double margin)
{
	prepare(shot, time_s, 1, &margin);
	trend_update(&trend, WINDOW, arrival_s, &message);
}

static void slope_and_time_to_zero_follow_the_recent_snapshots(void)
{
	for (int i = 0; i < 40; i++) {
		double t = 0.01 * i, margin = i < 20 ? 0.3 + t : 0.9 - 2 * t;
		observe(1, t, 1000 + 7 * i, margin);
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

/* Wherever it comes, however large, and whether the margin is steady or falls. */
static void one_wild_slice_leaves_no_trace(void)
{
	uint64_t seed = 1;
	for (int shot = 100; shot < 600; shot++) {
		int wild = shot % 15;
		double slope = shot % 2 ? 0 : -0.5, time_s = 0;
		double leap = copysign(exp(random_between(&seed, -3, 4)), random_normal(&seed));
		for (int i = 0; i < 30; i++) {
			check_case("a leap of %g at %d, slope %g, slice %d", leap, wild, slope, i);
			time_s += random_between(&seed, 0.01, 0.03);
			double margin = 0.6 + slope * time_s;
			observe(shot, time_s, 0, margin + (i == wild ? leap : 0));
			if (i < 4 || (i == wild && leap < 0)) {
				continue; /* too few to tell, or it may be the start of a fall */
			}
			CHECK_NEAR(message.margin_rate_per_s, slope, 1e-9);
			if (slope < 0) {
				CHECK_NEAR(message.time_to_zero_s, margin / -slope, 1e-6);
			} else {
				CHECK(!(message.time_to_zero_s < 1e6));
			}
		}
	}
}

static void a_change_of_level_is_no_trend_once_it_holds(void)
{
	for (int i = 0; i < 30; i++) {
		observe(2, 0.01 * i, 0, i < 15 ? 1.4 : 0.4);
		CHECK(isnan(message.time_to_zero_s) == (i != 15));
	}
}

static double least_squares_rate(const double *margins, double step_s)
{
	double moment = 0, spread = 0;
	for (int i = 0; i < WINDOW; i++) {
		double time_s = step_s * (i - (WINDOW - 1) / 2.0);
		moment += time_s * margins[i];
		spread += time_s * time_s;
	}
	return moment / spread;
}

/* From its first slice on, whether it begins at full speed or gathers it. */
static void a_real_fall_counts_as_soon_as_in_a_plain_fit(void)
{
	for (int power = 1; power <= 3; power++) {
		double margins[30];
		for (int i = 0; i < 30; i++) {
			check_case("power %d, slice %d", power, i);
			margins[i] = 1.6 - 1.5 * pow(fmax(i - 19, 0) / 10.0, power);
			observe(10 + power, 0.02 * i, 0, margins[i]);
			if (i >= 20) {
				double rate = least_squares_rate(margins + i + 1 - WINDOW, 0.02);
				CHECK(message.time_to_zero_s < 1.02 * margins[i] / -rate);
			}
		}
	}
}

static void a_fall_in_stairs_is_a_fall(void)
{
	for (int i = 0; i < 30; i++) {
		int stair = i / 3;
		observe(7, 0.01 * i, 0, 1 - 0.03 * stair);
		if (i >= WINDOW) {
			CHECK_NEAR(message.margin_rate_per_s, -1, 0.15);
			CHECK(message.time_to_zero_s < 1.2);
		}
	}
}

/* At 500 slices a second, a plain fit to this scatter foretells zero within 0.5 s a third of the
 * time. */
static void noise_is_no_fall_and_hides_none(void)
{
	enum { SLICES = 5000 };
	uint64_t seed = 2;
	int foretold = 0, missed = 0;
	for (int i = 0; i < SLICES; i++) {
		observe(8, 0.002 * i, 0, 0.3 + 0.02 * random_normal(&seed));
		foretold += message.time_to_zero_s < 0.5;
	}
	for (int i = 0; i < SLICES; i++) {
		observe(9, 0.02 * (i % 50), 0, 1.2 - 0.02 * (i % 50) + 0.02 * random_normal(&seed));
		missed += i % 50 >= WINDOW && isnan(message.time_to_zero_s);
	}
	CHECK(foretold < SLICES / 50);
	CHECK(missed < SLICES / 500);
}

static void observe_with_error(int64_t shot, double time_s, double margin, double error)
{
	prepare(shot, time_s, 1, &margin);
	message.result.modes[0].margin_error = error;
	trend_update(&trend, WINDOW, 0, &message);
}

/* A real-time fit's error lasts for some slices, so its scatter between neighbours is small. */
static void lasting_noise_is_no_fall(void)
{
	enum { SLICES = 5000 };
	const double correlation = 0.8, deviation = 0.03;
	uint64_t seed = 3;
	double noise = 0;
	int foretold = 0;
	for (int i = 0; i < SLICES; i++) {
		noise = correlation * noise +
			deviation * sqrt(1 - correlation * correlation) * random_normal(&seed);
		observe_with_error(20, 0.002 * i, 0.3 + noise, 2 * deviation);
		foretold += message.time_to_zero_s < 0.5;
	}
	CHECK(foretold < SLICES / 100);
}

static void a_wide_error_hides_no_smooth_fall(void)
{
	for (int i = 0; i < 200; i++) {
		check_case("slice %d", i);
		observe_with_error(21, 0.001 * i, 0.6 - 0.001 * fmax(i - 40, 0), 0.3);
		CHECK(i < 50 || message.time_to_zero_s < 0.6);
	}
	for (int i = 0; i < 5; i++) { /* nor a large one, however short the shot so far */
		observe_with_error(22, 0.1 * i, 1 - 0.08 * i, 0.3);
	}
	CHECK_NEAR(message.time_to_zero_s, 0.85, 1e-9);
}

static void the_soonest_n_sets_the_time(void)
{
	for (int i = 0; i < 5; i++) {
		prepare(3, i, 2, (double[]){0.2, 0.9 - 0.1 * i});
		trend_update(&trend, WINDOW, 0, &message);
	}
	CHECK_NEAR(message.margin_rate_per_s, 0, 1e-12);
	CHECK_NEAR(message.time_to_zero_s, 5, 1e-9);
	prepare(3, 5, 2, (double[]){0.2, 0.4});
	message.result.modes[1].kind = MARGIN_KIND_EDGE;
	trend_update(&trend, WINDOW, 0, &message);
	CHECK(isnan(message.time_to_zero_s));
}

static void arrival_stands_in_for_time_and_a_new_start_forgets(void)
{
	for (int i = 0; i < 5; i++) {
		observe(4, NAN, 50 + 0.5 * i, 1 - 0.1 * i);
	}
	CHECK_NEAR(message.margin_rate_per_s, -0.2, 1e-9);
	for (int i = 0; i < 8; i++) {
		observe(5, i % 4, 60, 0.1 * i);
		CHECK(isnan(message.margin_rate_per_s) == (i % 4 < 2));
	}
}

/* The check runs on every fourth slice, and the verdicts between repeat its figures. */
static void the_rise_of_delta_prime_follows_the_checks_own_times(void)
{
	for (int i = 0; i < 40; i++) {
		double checked_s = 0.01 * (i - i % 4);
		prepare(6, 0.01 * i, 1, &(double){0.5});
		struct margin_verdict *result = &message.result;
		result->checks[MARGIN_CHECK_TEARING].time_s = checked_s;
		result->tearing_count = 3;
		result->tearing[0] = (struct margin_tearing){.n = 1, .m = 2, .delta_prime = 8};
		result->tearing[1] = (struct margin_tearing){1, 3, .delta_prime = 900 * checked_s};
		result->tearing[2] = (struct margin_tearing){2, 3, .delta_prime = 50 * checked_s};
		trend_update(&trend, WINDOW, 0, &message);
		if (i >= 8) {
			CHECK_NEAR(message.tearing_rise_per_s, 50, 1e-3);
		}
	}
}

int main(void)
{
	RUN(slope_and_time_to_zero_follow_the_recent_snapshots);
	RUN(one_wild_slice_leaves_no_trace);
	RUN(a_change_of_level_is_no_trend_once_it_holds);
	RUN(a_real_fall_counts_as_soon_as_in_a_plain_fit);
	RUN(a_fall_in_stairs_is_a_fall);
	RUN(noise_is_no_fall_and_hides_none);
	RUN(lasting_noise_is_no_fall);
	RUN(a_wide_error_hides_no_smooth_fall);
	RUN(the_soonest_n_sets_the_time);
	RUN(arrival_stands_in_for_time_and_a_new_start_forgets);
	RUN(the_rise_of_delta_prime_follows_the_checks_own_times);
	return check_finish();
}
