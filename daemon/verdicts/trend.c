#include "daemon/verdicts/trend.h"

#include <math.h>

/* A fall of this many times the margin's own error needs no history to be believed. */
static const double SURE_FALL_ERRORS = 3;

/* Until the wander has been seen: that of a real-time map, whose margin scatters by 0.05. */
static const double USUAL_WANDER = 0.2;

static void forget(struct trend *trend)
{
	for (int n = 0; n <= MARGIN_N_MAX; n++) {
		trend->by_n[n].count = 0;
	}
	for (int surface = 0; surface < WATCHED_SURFACES; surface++) {
		trend->tearing[surface].count = 0;
	}
	trend->clock_s = 0;
}

/* Another shot, or time that runs backwards as in a replay, starts afresh. */
static void advance_clock(struct trend *trend, const struct snapshot_label *label, double arrival_s)
{
	double step = label->time_s - trend->last_time_s;
	bool by_arrival = !(step > 0);
	if (!trend->started || label->shot != trend->shot || step < 0) {
		forget(trend);
	} else {
		if (by_arrival != trend->by_arrival && trend->clock_s > 0) {
			forget(trend);
		}
		trend->clock_s += by_arrival ? arrival_s - trend->last_arrival_s : step;
	}
	trend->started = true;
	trend->by_arrival = by_arrival;
	trend->shot = label->shot;
	trend->last_time_s = label->time_s;
	trend->last_arrival_s = arrival_s;
}

static void follow_margin(struct trend *trend, int window, const struct margin_mode *mode,
			  struct verdict_message *message)
{
	struct trend_series *series = &trend->by_n[mode->n];
	trend_series_add(series, trend->clock_s, mode->margin);
	struct trend_line line = trend_series_fit(series, window);
	if (mode->margin == message->result.margin) {
		message->margin_rate_per_s = line.rate_per_s;
	}
	double wander = isfinite(line.wander) ? line.wander : USUAL_WANDER;
	double least_fall = fmin(wander, SURE_FALL_ERRORS * fmax(mode->margin_error, 0));
	if (line.beyond_noise && -line.change > least_fall && mode->kind != MARGIN_KIND_EDGE) {
		double time_s = fmax(line.value, 0) / -line.rate_per_s;
		message->time_to_zero_s = fmin(message->time_to_zero_s, time_s);
	}
}

double watched_delta_prime(const struct margin_verdict *result, int surface)
{
	double largest = NAN;
	for (int i = 0; i < result->tearing_count; i++) {
		const struct margin_tearing *tearing = &result->tearing[i];
		if (tearing->n == surface + 1 && tearing->m == surface + 2) {
			largest = fmax(largest, tearing->delta_prime);
		}
	}
	return largest;
}

/* A verdict may repeat the figures of an earlier snapshot, which then keep that one's time. */
static void follow_tearing(struct trend *trend, int window, int surface,
			   struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	struct trend_series *series = &trend->tearing[surface];
	double delta_prime = watched_delta_prime(result, surface);
	if (!isfinite(delta_prime)) {
		return;
	}
	bool earlier = result->checks[MARGIN_CHECK_TEARING].time_s < message->label.time_s;
	bool repeated = earlier && series->count > 0 &&
			series->points[series->count - 1].value == -delta_prime;
	if (!repeated) {
		trend_series_add(series, trend->clock_s, -delta_prime);
	}
	struct trend_line line = trend_series_fit(series, window);
	if (line.rate_per_s < 0 && line.beyond_noise) {
		message->tearing_rise_per_s = fmax(message->tearing_rise_per_s, -line.rate_per_s);
	}
}

void trend_update(struct trend *trend, int window, double arrival_s,
		  struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	message->margin_rate_per_s = message->time_to_zero_s = message->tearing_rise_per_s = NAN;
	if (result->reason == MARGIN_REASON_NO_PLASMA && message->label.shot == trend->shot) {
		trend->started = false;
	}
	if (isnan(result->margin)) {
		return;
	}
	advance_clock(trend, &message->label, arrival_s);
	for (int i = 0; i < result->mode_count; i++) {
		if (isfinite(result->modes[i].margin)) {
			follow_margin(trend, window, &result->modes[i], message);
		}
	}
	for (int surface = 0; surface < WATCHED_SURFACES; surface++) {
		follow_tearing(trend, window, surface, message);
	}
}
