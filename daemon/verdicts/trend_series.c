/* The fit works on the steps between successive points. A wild point is one steep rise and one
 * steep fall, and a change of level is one of the two, while a real trend is many steps alike. So
 * where a step stands out from the noise, the steepest each way is cut back to the next steepest,
 * which leaves a straight line as it was. Least squares then gives the rate. */
#include "daemon/verdicts/trend_series.h"

#include "solver/support/numeric.h"

#include <assert.h>
#include <string.h>

/* The noise is judged on this many points, however short the window: to within about a quarter. */
enum { NOISE_POINTS = 32 };

/* White noise makes a rate of this many standard errors about once in a hundred fits. */
static const double SIGNIFICANT_ERRORS = 3;

/* Noise alone seldom sets the steepest step this many standard deviations beyond the next. Steps
 * are cut only then, as it widens the rate's error by the second factor (from simulation). */
static const double WILD_DEVIATIONS = 3, TAMED_ERROR_FACTOR = 1.5;

static const double NORMAL_MEDIAN_SIZE = 0.6745; /* of a normal variable, in standard deviations */

/* The wander is known once this many windows have passed, so that the newest bend cannot set it. */
enum { WANDER_WINDOWS = 4 };

struct step {
	double span_s, change;
};

void trend_series_add(struct trend_series *series, double time_s, double value)
{
	if (series->count > 0 && time_s <= series->points[series->count - 1].time_s) {
		time_s = series->points[--series->count].time_s;
	}
	if (series->count == SETTINGS_TREND_MAX) {
		series->count--;
		memmove(series->points, series->points + 1, series->count * sizeof *series->points);
	}
	series->points[series->count++] = (struct trend_point){time_s, value};
}

/* Adds a value to `count` that are in rising order. qsort() may allocate. */
static void insert_sorted(double *sorted, int count, double value)
{
	for (; count > 0 && sorted[count - 1] > value; count--) {
		sorted[count] = sorted[count - 1];
	}
	sorted[count] = value;
}

struct taming {
	double largest_cut;
	double leap; /* of the newest value, above what the steps now lead to */
};

static struct taming tame_steps(struct step *steps, int count)
{
	assert(count >= 2);
	double rates[SETTINGS_TREND_MAX];
	for (int i = 0; i < count; i++) {
		insert_sorted(rates, i, steps[i].change / steps[i].span_s);
	}
	double least = rates[1], most = rates[count - 2];
	if (count == 2) { /* neither can vouch for the other, so only what they share counts */
		least = most = fmin(fmax(0, rates[0]), rates[1]);
	}
	double cut_before = 0, cut = 0, largest_cut = 0;
	for (struct step *step = steps; step < steps + count; step++) {
		double tamed = fmin(fmax(step->change, least * step->span_s), most * step->span_s);
		cut_before = cut;
		cut = step->change - tamed;
		largest_cut = fmax(largest_cut, fabs(cut));
		step->change = tamed;
	}

	/* Nothing can yet tell the newest step from the start of a real fall. It is restored,
	 * but for the part that only undoes a wild rise. */
	steps[count - 1].change += fmin(cut + fmax(cut_before, 0), 0);
	return (struct taming){largest_cut, fmax(cut + fmin(cut_before, 0), 0)};
}

/* The standard deviation of one value, from how far each lies off the line between its neighbours.
 * The median ignores the bend where a fall begins. */
static double noise_of(const struct step *steps, int count)
{
	assert(count >= 2);
	double misses[SETTINGS_TREND_MAX];
	for (int i = 0; i + 1 < count; i++) {
		double share = steps[i].span_s / (steps[i].span_s + steps[i + 1].span_s);
		double miss = (1 - share) * steps[i].change - share * steps[i + 1].change;
		double deviations = sqrt(1 + square(share) + square(1 - share));
		insert_sorted(misses, i, fabs(miss) / deviations);
	}
	return misses[(count - 2) / 2] / NORMAL_MEDIAN_SIZE;
}

/* Noise that lasts for several points is smooth from one to the next, and passes for a trend. It
 * shows in how the change over one window differs from that over the window before. */
static double wander_of(const struct trend_series *series, int window)
{
	int stride = int_min(window, SETTINGS_TREND_MAX / WANDER_WINDOWS) - 1;
	if (series->count <= WANDER_WINDOWS * stride) {
		return INFINITY;
	}
	double bends[SETTINGS_TREND_MAX];
	int count = series->count - 2 * stride;
	for (int i = 0; i < count; i++) {
		const struct trend_point *first = series->points + i, *middle = first + stride,
					 *last = middle + stride;
		double share = (middle->time_s - first->time_s) / (last->time_s - first->time_s);
		double straight = first->value + share * (last->value - first->value);
		insert_sorted(bends, i, 2 * fabs(middle->value - straight));
	}
	/* Of independent values, a bend has three times the variance of a change. */
	return SIGNIFICANT_ERRORS * bends[count / 2] / (NORMAL_MEDIAN_SIZE * sqrt(3));
}

static void fit_line(const struct step *steps, int count, double noise, struct trend_line *line)
{
	double time = 0, value = 0; /* from the first point, which so adds nothing to the sums */
	double sum_t = 0, sum_v = 0, sum_tt = 0, sum_tv = 0;
	for (int i = 0; i < count; i++) {
		time += steps[i].span_s;
		value += steps[i].change;
		sum_t += time;
		sum_v += value;
		sum_tt += time * time;
		sum_tv += time * value;
	}
	double spread = sum_tt - sum_t * sum_t / (count + 1);
	line->rate_per_s = (sum_tv - sum_t * sum_v / (count + 1)) / spread;
	line->change = line->rate_per_s * time;
	line->beyond_noise = fabs(line->rate_per_s) > SIGNIFICANT_ERRORS * noise / sqrt(spread);
}

struct trend_line trend_series_fit(const struct trend_series *series, int window)
{
	struct trend_line line = {.rate_per_s = NAN, .value = NAN};
	int fitted = int_min(series->count, window) - 1;
	int known = int_min(series->count, int_max(window, NOISE_POINTS)) - 1;
	if (fitted < 2) {
		return line;
	}
	struct step steps[SETTINGS_TREND_MAX];
	const struct trend_point *from = series->points + series->count - 1 - known;
	for (int i = 0; i < known; i++) {
		steps[i] = (struct step){from[i + 1].time_s - from[i].time_s,
					 from[i + 1].value - from[i].value};
	}
	struct step *recent = steps + known - fitted, untamed[SETTINGS_TREND_MAX];
	memcpy(untamed, recent, fitted * sizeof *recent);
	struct taming taming = tame_steps(recent, fitted);
	double noise = noise_of(steps, known);
	line.value = from[known].value;
	line.wander = wander_of(series, window);
	if (taming.largest_cut > WILD_DEVIATIONS * noise) {
		line.value -= taming.leap;
		fit_line(recent, fitted, TAMED_ERROR_FACTOR * noise, &line);
	} else {
		fit_line(untamed, fitted, noise, &line);
	}
	return line;
}
