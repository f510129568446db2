#include "daemon/verdicts/trend.h"

#include <math.h>
#include <string.h>

static void forget(struct trend *trend)
{
	for (int n = 0; n <= MARGIN_N_MAX; n++) {
		trend->by_n[n].count = trend->by_n[n].cuts = 0;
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

/* A cut either follows one value of n q or stays at one psi_N. When both change, it has moved. */
static bool comparable(const struct trend_point *a, const struct trend_point *b)
{
	bool moved =
		fabs(a->edge_psi_n - b->edge_psi_n) > 1e-6 && fabs(a->edge_nq - b->edge_nq) > 0.05;
	return !moved && a->pinned == b->pinned;
}

static void add_point(struct series *series, int window, struct trend_point point)
{
	if (series->count >= window) {
		int dropped = series->count - window + 1;
		series->count -= dropped;
		memmove(series->points, series->points + dropped, series->count * sizeof point);
	}
	int like = series->count - 1;
	while (like >= 0 && !comparable(&series->points[like], &point)) {
		like--;
	}
	point.cut = like >= 0 ? series->points[like].cut : series->cuts++;
	series->points[series->count++] = point;
}

/* Least squares with one slope and an intercept for each cut, so the step between cuts adds
 * nothing. NaN with fewer than two differences to go on. */
static double slope_of(const struct series *series)
{
	const struct trend_point *points = series->points;
	double covariance = 0, variance = 0, differences = 0;
	for (int i = 0; i < series->count; i++) {
		double count = 0, time = 0, margin = 0;
		for (int j = 0; j < series->count; j++) {
			if (points[j].cut == points[i].cut) {
				count++;
				time += points[i].time_s - points[j].time_s;
				margin += points[i].margin - points[j].margin;
			}
		}
		covariance += time * margin / (count * count);
		variance += time * time / (count * count);
		differences += 1 - 1 / count;
	}
	return differences > 1.5 && variance > 0 ? covariance / variance : NAN;
}

void trend_update(struct trend *trend, int window, double arrival_s,
		  struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	message->margin_rate_per_s = message->time_to_zero_s = NAN;
	if (result->reason == MARGIN_REASON_NO_PLASMA && message->label.shot == trend->shot) {
		trend->started = false;
	}
	if (isnan(message->margin)) {
		return;
	}
	advance_clock(trend, &message->label, arrival_s);
	for (const struct margin_mode *mode = result->modes;
	     mode < result->modes + result->mode_count; mode++) {
		double margin = mode->margin;
		if (!isfinite(margin)) {
			continue;
		}
		struct series *series = &trend->by_n[mode->n];
		add_point(series, window,
			  (struct trend_point){.time_s = trend->clock_s,
					       .margin = margin,
					       .edge_psi_n = mode->edge_psi_n,
					       .edge_nq = mode->n * mode->q_edge,
					       .pinned = margin != mode->margin});
		double rate = slope_of(series);
		if (margin == message->margin) {
			message->margin_rate_per_s = rate;
		}
		if (rate < 0) {
			message->time_to_zero_s =
				fmin(message->time_to_zero_s, fmax(margin, 0) / -rate);
		}
	}
}
