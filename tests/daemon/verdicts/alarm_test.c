#include "daemon/verdicts/alarm.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static struct verdict_message message;
static struct margin_verdict *const result = &message.result;
static struct settings settings;
static struct alarm_state state;
static double clock_s;

/* The verdict that the solver gives for these figures. A NaN margin is an internal mode. */
static struct margin_mode mode_with(int n, double margin, double error)
{
	struct margin_mode mode = margin_mode_blank(n);
	bool doubtful = fabs(margin) <= error || isinf(error);
	mode.verdict = doubtful ? MARGIN_UNKNOWN : margin > 0 ? MARGIN_STABLE : MARGIN_UNSTABLE;
	mode.reason = doubtful ? MARGIN_REASON_MARGINAL : MARGIN_REASON_NONE;
	mode.lambda = margin > 0 ? 1 : -1;
	mode.margin = margin;
	mode.margin_error = error;
	return mode;
}

static void add_mode(double margin, double error)
{
	result->modes[result->mode_count] = mode_with(result->mode_count + 1, margin, error);
	result->mode_count++;
	margin_verdict_combine(result);
}

static void begin(double margin, double error)
{
	verdict_message_clear(&message);
	message.label.shot = 1;
	add_mode(margin, error);
}

static void begin_unknown(enum margin_reason reason, int64_t shot)
{
	verdict_message_clear(&message);
	message.label.shot = shot;
	margin_verdict_refuse(result, reason, "the reason in words");
}

/* Judges the message after those before it. `expected` is the level and the cause. */
static void expect_next(const char *expected)
{
	char words[64];
	state = alarm_next(state, &settings.alarm, clock_s, &message);
	snprintf(words, sizeof words, "%s %s", names_word(&alarm_names, message.alarm),
		 names_word(&alarm_cause_names, message.alarm_cause));
	CHECK_CONTAINS(words, expected);
	CHECK(message.alarm_detail[0] && !strstr(message.alarm_detail, "nan"));
}

static void expect(const char *expected)
{
	state = (struct alarm_state){0};
	expect_next(expected);
}

static void the_margin_and_its_error_set_the_level(void)
{
	static const struct {
		double margin, error;
		enum margin_kind kind;
		const char *expected;
	} rows[] = {
		{0.5, 0.01, MARGIN_KIND_NONE, "ok stable"},
		{0.5, 0.1, MARGIN_KIND_SAWTOOTH, "ok sawtooth"},
		{0.5, 0.01, MARGIN_KIND_EDGE, "ok stable"},
		{-3, 0.1, MARGIN_KIND_EDGE, "warning edge"},
		{0.09, 0.01, MARGIN_KIND_NONE, "warning margin"},
		{0.09, 0.01, MARGIN_KIND_SAWTOOTH, "warning margin"},
		{0.45, 0.4, MARGIN_KIND_NONE, "warning doubt"},
		{0.45, 0.44, MARGIN_KIND_NONE, "warning doubt"},
		{0.6, 21, MARGIN_KIND_NONE, "warning doubt"},
		{0.09, 0.08, MARGIN_KIND_NONE, "alarm margin"},
		{0.09, 21, MARGIN_KIND_NONE, "alarm margin"},
		{0.015, 0.001, MARGIN_KIND_NONE, "alarm margin"},
		{0.015, 0.001, MARGIN_KIND_EDGE, "warning edge"},
		{-0.5, 21, MARGIN_KIND_NONE, "alarm margin"},
		{NAN, INFINITY, MARGIN_KIND_NONE, "alarm margin"},
		{-0.2, 0.01, MARGIN_KIND_EXTERNAL, "alarm unstable"},
		{-0.2, 0.01, MARGIN_KIND_SAWTOOTH, "alarm unstable"},
		{NAN, NAN, MARGIN_KIND_INTERNAL, "alarm unstable"},
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		check_case("row %zu", i);
		begin(rows[i].margin, rows[i].error);
		result->modes[0].kind = rows[i].kind;
		expect(rows[i].expected);
	}
}

static void a_level_outlasts_noise_but_not_a_clear_recovery(void)
{
	static const struct {
		double clock_s, margin;
		const char *expected;
	} rows[] = {
		{1.0, 0.02, "alarm margin"}, {1.2, 0.15, "alarm margin"},
		{1.3, 0.15, "ok stable"},    {1.4, 0.02, "alarm margin"},
		{1.41, 0.3, "ok stable"},    {1.5, 0.02, "alarm margin"},
		{0.1, 0.15, "ok stable"},
	};
	state = (struct alarm_state){0};
	for (size_t i = 0; i < COUNT(rows); i++) {
		check_case("at %g s", rows[i].clock_s);
		clock_s = rows[i].clock_s;
		begin(rows[i].margin, 0.01);
		expect_next(rows[i].expected);
	}
}

static void each_n_is_judged_with_its_own_error(void)
{
	begin(0.09, 0.01);
	add_mode(0.8, 2);
	expect("warning margin");
	CHECK_CONTAINS(message.alarm_detail, "n = 1 has a margin of only 0.090 +- 0.010");
	add_mode(0.095, 0.2);
	expect("alarm margin");
	CHECK_CONTAINS(message.alarm_detail, "n = 3");
}

static void a_peeling_edge_hides_no_kink(void)
{
	begin(-3, 0.1);
	result->modes[0].kind = MARGIN_KIND_EDGE;
	add_mode(-0.2, 0.01);
	expect("alarm unstable");
	CHECK_CONTAINS(message.alarm_detail, "n = 2");
}

static void the_place_of_a_mode_matters(void)
{
	begin(1, 0.01);
	result->modes[0].kind = MARGIN_KIND_EDGE;
	result->modes[0].q_edge = 2.9;
	expect("warning edge");
	result->modes[0].q_edge = 3.9;
	expect("ok");
	begin(NAN, INFINITY);
	result->modes[0].peak_psi_n = 0.02;
	expect("warning doubt");
	result->modes[0].peak_psi_n = 0.4;
	expect("alarm margin");
}

/* Each row follows the one before it, so that a level lasts a little past its threshold. */
static void each_figure_has_its_thresholds(void)
{
	struct margin_vertical *vertical = &result->vertical;
	const struct {
		double *figure, value;
		const char *expected;
	} rows[] = {
		{&result->modes[0].margin, 0.11, "ok"},
		{&result->modes[0].margin, 0.09, "warning margin"},
		{&result->modes[0].margin, 0.11, "warning margin"},
		{&result->modes[0].margin, 0.03, "warning margin"},
		{&result->modes[0].margin, 0.01, "alarm margin"},
		{&result->modes[0].margin, 0.03, "alarm margin"},
		{&result->modes[0].margin, 0.05, "warning margin"},
		{&result->modes[0].margin, 0.13, "ok"},
		{&message.time_to_zero_s, 0.6, "ok"},
		{&message.time_to_zero_s, 0.4, "warning trend"},
		{&message.time_to_zero_s, 0.7, "warning trend"},
		{&message.time_to_zero_s, 0.09, "alarm trend"},
		{&message.time_to_zero_s, 0.14, "alarm trend"},
		{&message.time_to_zero_s, 0.8, "ok"},
		{&message.beta_n_limit, 3 / 0.89, "ok"},
		{&message.beta_n_limit, 3 / 0.91, "warning beta_limit"},
		{&message.beta_n_limit, 3 / 0.89, "warning beta_limit"},
		{&message.beta_n_limit, 3 / 0.86, "ok"},
		{&message.beta_n_limit, 0, "warning beta_limit"},
		{&vertical->margin, 0.47, "ok"},
		{&vertical->margin, 0.14, "warning vertical"},
		{&vertical->margin, 0.04, "alarm vertical"},
		{&vertical->margin, -0.3, "alarm vertical"},
		{&vertical->growth_rate_per_s, 5000, "ok"},
		{&result->modes[0].margin_no_wall, 0.01, "ok"},
		{&result->modes[0].margin_no_wall, -0.01, "warning wall_mode"},
		{&result->modes[0].margin_no_wall, 0.01, "warning wall_mode"},
		{&result->greenwald_fraction, 0.85, "ok"},
		{&result->greenwald_fraction, 0.95, "warning density"},
		{&result->equilibrium.q95, 2.25, "ok"},
		{&result->equilibrium.q95, 2.15, "warning low_q"},
		{&result->equilibrium.q95, 2.25, "warning low_q"},
		{&message.tearing_rise_per_s, 1e4, "ok"},
	};
	state = (struct alarm_state){0};
	for (size_t i = 0; i < COUNT(rows); i++) {
		check_case("row %zu", i);
		begin(1, 0);
		result->equilibrium.beta_n = 3;
		message.beta_n_limit_error = 0.1;
		*rows[i].figure = rows[i].value;
		expect_next(rows[i].expected);
	}
}

static void a_site_sets_its_own_ceilings(void)
{
	static const struct {
		const char *setting, *value, *expected;
	} rows[] = {
		{"vertical-rate-per-s", "600", "ok"},
		{"vertical-rate-per-s", "500", "warning vertical"},
		{"vertical-rate-per-s", "440", "alarm vertical"},
		{"warning-tearing-21", "41", "ok"},
		{"warning-tearing-21", "39", "warning tearing"},
		{"warning-tearing-32", "11", "ok"},
		{"warning-tearing-32", "9", "warning tearing"},
		{"warning-tearing-rise-per-s", "110", "ok"},
		{"warning-tearing-rise-per-s", "90", "warning tearing"},
		{"warning-greenwald", "0.6", "warning density"},
		{"warning-limit-share", "0.7", "warning beta_limit"},
	};
	begin(1, 0);
	result->vertical.growth_rate_per_s = 450;
	result->greenwald_fraction = 0.7;
	result->equilibrium.beta_n = 3;
	message.beta_n_limit = 4;
	message.beta_n_limit_error = 0.3;
	message.tearing_rise_per_s = 100;
	result->tearing_count = 3;
	result->tearing[0] = (struct margin_tearing){.n = 1, .m = 2, .delta_prime = 40};
	result->tearing[1] = (struct margin_tearing){.n = 1, .m = 3, .delta_prime = 900};
	result->tearing[2] = (struct margin_tearing){.n = 2, .m = 3, .delta_prime = 10};
	for (size_t i = 0; i < COUNT(rows); i++) {
		char why[MARGIN_DETAIL_SIZE];
		check_case("%s = %s", rows[i].setting, rows[i].value);
		CHECK(settings_set(&settings, rows[i].setting, rows[i].value, why));
		expect(rows[i].expected);
		settings_default(&settings);
	}
}

static void only_a_ballooning_core_warns(void)
{
	begin(1, 0);
	result->ballooning = (struct margin_ballooning){
		1, {{0.93F, 0.98F}}, .pressure_factor = 0.8, .psi_n = 0.95};
	expect("ok stable");
	result->ballooning.core_unstable = true;
	expect("warning ballooning");
	result->higher_modes[result->higher_mode_count++] = mode_with(4, -1.67, 0.1);
	expect("warning ballooning");
	CHECK_CONTAINS(message.alarm_detail, "n = 4");
}

static void a_verdict_without_figures_is_never_ok_and_ends_no_alarm(void)
{
	static const struct {
		enum margin_reason reason;
		const char *after_ok, *after_alarm;
	} rows[] = {
		{MARGIN_REASON_LATE, "warning no_verdict", "alarm unstable"},
		{MARGIN_REASON_BAD_INPUT, "warning no_verdict", "alarm unstable"},
		{MARGIN_REASON_STALE, "warning no_verdict", "alarm unstable"},
		{MARGIN_REASON_UNRESOLVED, "warning doubt", "alarm unstable"},
		{MARGIN_REASON_NO_PLASMA, "warning no_plasma", "warning no_plasma"},
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		check_case("row %zu", i);
		begin(1, 0);
		expect_next("ok");
		begin_unknown(rows[i].reason, 1);
		expect_next(rows[i].after_ok);
		begin(-1, 0);
		expect_next("alarm");
		begin_unknown(rows[i].reason, 0);
		expect_next(rows[i].after_alarm);
	}
}

static void an_alarm_ends_on_figures_for_every_n_or_with_the_shot(void)
{
	begin(-1, 0);
	expect("alarm");
	begin(0.8, 2);
	result->modes[result->mode_count++] = margin_mode_blank(2);
	expect_next("alarm unstable");
	begin(-3, 0.1);
	result->modes[0].kind = MARGIN_KIND_EDGE;
	message.early = true;
	expect_next("alarm unstable");
	begin(0.8, 2);
	expect_next("warning doubt");
	begin(-1, 0);
	expect_next("alarm");
	begin_unknown(MARGIN_REASON_LATE, 2);
	expect_next("warning no_verdict");
}

static void draw_verdict(uint64_t *seed)
{
	begin(1, 0);
	result->mode_count = 0;
	for (int i = 0; i < 3; i++) {
		double margin = random_between(seed, -0.03, 0.5);
		add_mode(margin < -0.02 ? NAN : margin, exp(random_between(seed, -6, -1)));
	}
	message.time_to_zero_s = exp(random_between(seed, -3, 5));
}

static void added_doubt_never_lowers_the_level(void)
{
	uint64_t seed = 1;
	int raised = 0;
	state = (struct alarm_state){0};
	for (int draw = 0; draw < 20000; draw++) {
		check_case("draw %d", draw);
		draw_verdict(&seed);
		struct alarm_state next = alarm_next(state, &settings.alarm, clock_s, &message);
		enum alarm_level level = message.alarm;
		struct margin_mode *mode = &result->modes[draw % 3];
		*mode = mode_with(mode->n, mode->margin,
				  mode->margin_error + exp(random_between(&seed, -6, 2)));
		if (draw % 5 == 0) {
			mode->verdict = MARGIN_UNKNOWN;
			mode->reason = draw % 2 ? MARGIN_REASON_LATE : MARGIN_REASON_UNRESOLVED;
			mode->margin_error = NAN;
		}
		margin_verdict_combine(result);
		alarm_next(state, &settings.alarm, clock_s, &message);
		CHECK(message.alarm >= level);
		CHECK(message.alarm > ALARM_OK || result->verdict == MARGIN_STABLE);
		raised += message.alarm > level;
		state = next;
	}
	CHECK(raised > 1000);
}

int main(void)
{
	settings_default(&settings);
	RUN(the_margin_and_its_error_set_the_level);
	RUN(a_level_outlasts_noise_but_not_a_clear_recovery);
	RUN(each_n_is_judged_with_its_own_error);
	RUN(a_peeling_edge_hides_no_kink);
	RUN(the_place_of_a_mode_matters);
	RUN(each_figure_has_its_thresholds);
	RUN(a_site_sets_its_own_ceilings);
	RUN(only_a_ballooning_core_warns);
	RUN(a_verdict_without_figures_is_never_ok_and_ends_no_alarm);
	RUN(an_alarm_ends_on_figures_for_every_n_or_with_the_shot);
	RUN(added_doubt_never_lowers_the_level);
	return check_finish();
}
