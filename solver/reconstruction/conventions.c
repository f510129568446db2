#include "solver/reconstruction/conventions.h"

#include "solver/judging/toroidal_field.h"

/* A channel that the survey leaves out counts as this much chi-squared: five sigmas. */
static const double LEFT_OUT_MISFIT = 25;

/* Signs are tried when the mean misfit of a channel is above the first, and are blamed when
 * reversing them divides it by the second. */
static const double SUSPECT_MISFIT = 4, CLEAR_GAIN = 4;

bool conventions_check_field(const struct tables *tables, double r_bt_tm, bool has_plasma,
			     struct margin_verdict *verdict)
{
	struct toroidal_field_facts facts = {.r_bt_tm = r_bt_tm,
					     .inner_r_m = tables->box.low.r_m,
					     .least_tm = tables->machine->r_bt_min_tm,
					     .greatest_tm = tables->machine->r_bt_max_tm};
	enum toroidal_field_ruling ruling = toroidal_field_judge(facts);
	if (ruling == TOROIDAL_FIELD_IMPOSSIBLE) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "b_field_tor_vacuum_r is %.4g, which is %.3g T at the "
					     "inner wall; it should be "
					     "in T m, not T cm",
					     r_bt_tm, fabs(r_bt_tm) / facts.inner_r_m);
	}
	bool above = ruling == TOROIDAL_FIELD_ABOVE_BOUND;
	if (above || (ruling == TOROIDAL_FIELD_BELOW_BOUND && has_plasma)) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"b_field_tor_vacuum_r is %.4g T m, and the machine's tf.r_bt_%s is %.4g",
			r_bt_tm, above ? "max" : "min", above ? facts.greatest_tm : facts.least_tm);
	}
	return true;
}

/* The coils and Ip count too: only they tell reversed loops from reversed probes. */
static double mean_misfit(const struct channels *channels)
{
	struct channel_misfit misfit = channels_misfit(channels);
	return (misfit.chi_squared + LEFT_OUT_MISFIT * misfit.left_out) /
	       (misfit.used + misfit.left_out);
}

static void reverse(struct channels *channels, enum margin_group group)
{
	const int *count = channels->tables->machine->count;
	int first = channels->tables->circuit_count +
		    (group == MARGIN_PROBES ? count[MARGIN_LOOPS] : 0);
	for (int row = first; row < first + count[group]; row++) {
		channels->value[row] = -channels->value[row];
	}
}

bool conventions_check_signs(struct channels *channels, const struct survey_moments *moments,
			     const struct margin_magnetics *magnetics, double least_ip_a,
			     struct margin_verdict *verdict)
{
	static const char *const advice[] = {
		[MARGIN_LOOPS] =
			"flux loops fit only with their sign reversed: a loop reads the upward "
			"flux, or with \"data_dictionary\": 3 the downward",
		[MARGIN_PROBES] =
			"probes fit only with their sign reversed: check the readings, and "
			"that poloidal_angle runs clockwise from +R",
	};
	double misfit = mean_misfit(channels), best = misfit / CLEAR_GAIN;
	if (!(misfit > SUSPECT_MISFIT)) {
		return true;
	}
	struct survey survey;
	const char *cause = NULL;
	for (int group = MARGIN_LOOPS; group <= MARGIN_PROBES; group++) {
		channels_load(channels, magnetics, least_ip_a);
		reverse(channels, group);
		if (survey_take(channels, moments, &survey) && mean_misfit(channels) < best) {
			best = mean_misfit(channels);
			cause = advice[group];
		}
	}
	channels_load(channels, magnetics, least_ip_a);
	survey_take(channels, moments, &survey);
	return !cause || margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT, "the %s", cause);
}
