#include "daemon/page/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double BOUNDS_S[LATENCY_BUCKETS] = {0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1,
						 0.2,	0.5,   1,     2,    5,	  10};

void latency_histogram_add(struct latency_histogram *histogram, double latency_ms)
{
	double latency_s = 1e-3 * latency_ms;
	if (isfinite(latency_s)) {
		histogram->count++;
		histogram->sum_s += latency_s;
		for (int i = 0; i < LATENCY_BUCKETS; i++) {
			histogram->buckets[i] += latency_s <= BOUNDS_S[i];
		}
	}
}

/* The metric that is being written. Labels are the daemon's own words, never a snapshot's. */
struct family {
	struct evbuffer *out;
	const char *name;
};

static struct family begin(struct evbuffer *out, const char *name, const char *type,
			   const char *help)
{
	evbuffer_add_printf(out, "# HELP margind_%s %s\n# TYPE margind_%s %s\n", name, help, name,
			    type);
	return (struct family){out, name};
}

/* A figure that is not known is left out. */
static void put(struct family family, double value)
{
	if (isfinite(value)) {
		evbuffer_add_printf(family.out, "margind_%s %.15g\n", family.name, value);
	}
}

static void put_labelled(struct family family, const char *label, const char *word, double value)
{
	if (word && isfinite(value)) {
		evbuffer_add_printf(family.out, "margind_%s{%s=\"%s\"} %.15g\n", family.name, label,
				    word, value);
	}
}

static void gauge(struct evbuffer *out, const char *name, double value, const char *help)
{
	put(begin(out, name, "gauge", help), value);
}

static void counter(struct evbuffer *out, const char *name, int64_t value, const char *help)
{
	put(begin(out, name, "counter", help), (double)value);
}

static void write_verdict(struct evbuffer *out, const struct verdict_message *now)
{
	struct family family = begin(out, "verdict", "gauge", "1 for the verdict in force.");
	for (unsigned outcome = MARGIN_UNKNOWN; outcome <= MARGIN_UNSTABLE; outcome++) {
		put_labelled(family, "verdict", names_word(&outcome_names, outcome),
			     now->result.verdict == outcome);
	}
	family = begin(out, "unknown_reason", "gauge", "1 for the reason that it is unknown.");
	for (unsigned reason = 0; reason < (unsigned)reason_names.count; reason++) {
		put_labelled(family, "reason", names_word(&reason_names, reason),
			     now->result.reason == reason);
	}
	family = begin(out, "alarm", "gauge", "1 for the alarm level in force.");
	for (unsigned level = ALARM_OK; level <= ALARM_ALARM; level++) {
		put_labelled(family, "level", names_word(&alarm_names, level), now->alarm == level);
	}
	family = begin(out, "alarm_cause", "gauge", "1 for what set the alarm level.");
	for (unsigned cause = 0; cause < ALARM_CAUSE_COUNT; cause++) {
		put_labelled(family, "cause", names_word(&alarm_cause_names, cause),
			     now->alarm_cause == cause);
	}
}

/* One figure of each mode, labelled with its n. */
static void put_modes(struct family family, const struct margin_mode *modes, int count,
		      size_t offset)
{
	for (int i = 0; i < count; i++) {
		char n[12];
		snprintf(n, sizeof n, "%d", modes[i].n);
		put_labelled(family, "n", n, *(const double *)((const char *)&modes[i] + offset));
	}
}

static void write_kink(struct evbuffer *out, const struct verdict_message *now)
{
	const struct margin_verdict *result = &now->result;
	put_modes(begin(out, "margin", "gauge", "Stability margin of each toroidal mode number."),
		  result->modes, result->mode_count, offsetof(struct margin_mode, margin));
	gauge(out, "deciding_margin", result->margin, "The margin that decided the verdict.");
	gauge(out, "deciding_margin_error", result->margin_error, "That margin's error.");
	gauge(out, "margin_rate_per_second", now->margin_rate_per_s,
	      "The margin's rate of change.");
	gauge(out, "time_to_zero_seconds", now->time_to_zero_s, "Until a falling margin is zero.");
	gauge(out, "beta_n", result->equilibrium.beta_n, "Normalised beta.");
	gauge(out, "beta_n_limit", now->beta_n_limit, "Normalised beta at the stability limit.");
	gauge(out, "beta_n_limit_error", now->beta_n_limit_error, "That limit's error.");
}

static bool is_done(const struct margin_verdict *result, enum margin_check check)
{
	return result->checks[check].state == MARGIN_CHECK_DONE;
}

static void write_tearing(struct evbuffer *out, const struct margin_verdict *result)
{
	begin(out, "tearing_delta_prime", "gauge", "Delta' on each rational surface.");
	for (int i = 0; is_done(result, MARGIN_CHECK_TEARING) && i < result->tearing_count; i++) {
		const struct margin_tearing *surface = &result->tearing[i];

		/* Reversed shear has two surfaces of one q, and a series must not repeat. */
		int crossing = 1;
		for (const struct margin_tearing *inner = result->tearing; inner < surface;
		     inner++) {
			crossing += inner->n == surface->n && inner->m == surface->m;
		}
		if (isfinite(surface->delta_prime)) {
			evbuffer_add_printf(out,
					    "margind_tearing_delta_prime{m=\"%d\",n=\"%d\","
					    "crossing=\"%d\"} %.7g\n",
					    surface->m, surface->n, crossing, surface->delta_prime);
		}
	}
}

static void write_checks(struct evbuffer *out, const struct margin_verdict *result)
{
	struct family family = begin(out, "check_done", "gauge", "1 for a check that has figures.");
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		put_labelled(family, "check", names_word(&check_names, check),
			     is_done(result, check));
	}
	if (is_done(result, MARGIN_CHECK_VERTICAL)) {
		const struct margin_vertical *vertical = &result->vertical;
		gauge(out, "vertical_margin", vertical->margin, "Inductive margin for n = 0.");
		family = begin(out, "vertical_growth_rate_per_second", "gauge",
			       "Growth rate for n = 0, with the coils held or shorted.");
		put_labelled(family, "coils", "held", vertical->growth_rate_per_s);
		put_labelled(family, "coils", "shorted", vertical->growth_rate_shorted_per_s);
	}
	put_modes(begin(out, "wall_growth_rate_per_second", "gauge", "Of the resistive wall mode."),
		  result->modes, result->mode_count,
		  offsetof(struct margin_mode, wall_growth_rate_per_s));
	write_tearing(out, result);
	if (is_done(result, MARGIN_CHECK_BALLOONING)) {
		gauge(out, "ballooning_pressure_factor", result->ballooning.pressure_factor,
		      "By how much p' could rise on the weakest surface.");
		gauge(out, "ballooning_core_unstable", result->ballooning.core_unstable,
		      "1 when the core balloons.");
	}
	put_modes(begin(out, "higher_n_margin", "gauge", "Of each higher n that was solved."),
		  result->higher_modes, result->higher_mode_count,
		  offsetof(struct margin_mode, margin));
	gauge(out, "greenwald_fraction", result->greenwald_fraction, "Density over its limit.");
}

static void write_counters(struct evbuffer *out, const struct status_counters *counters)
{
	counter(out, "snapshots_received_total", counters->received, "Snapshots received.");
	struct family family = begin(out, "snapshots_total", "counter", "Snapshots by outcome.");
	put_labelled(family, "verdict", "stable", (double)counters->stable);
	put_labelled(family, "verdict", "unstable", (double)counters->unstable);
	put_labelled(family, "verdict", "unknown", (double)counters->unknown);
	put_labelled(family, "verdict", "skipped", (double)counters->skipped);
	counter(out, "late_total", counters->late, "Snapshots not solved by their deadline.");
	counter(out, "bad_input_total", counters->bad_input, "Snapshots refused.");
	counter(out, "overdue_total", counters->overdue,
		"Verdicts published after their deadline.");
	counter(out, "stale_total", counters->stale, "Times that the snapshots stopped.");
	counter(out, "log_rows_total", counters->logged, "Rows written to the log.");
	counter(out, "log_rows_lost_total", counters->log_lost, "Rows that the log lost.");
	gauge(out, "log_rows_waiting", (double)counters->log_waiting, "Rows not yet in the log.");
	counter(out, "recorded_total", counters->recorded, "Snapshots recorded.");
	counter(out, "peers_refused_total", counters->peers_refused, "Network peers refused.");
}

static void write_health(struct evbuffer *out, const struct posted_status *posted)
{
	const struct status *status = &posted->status;
	put_labelled(begin(out, "build_info", "gauge", "The release."), "version", MARGIND_VERSION,
		     1);
	gauge(out, "uptime_seconds", status->uptime_s, "Since the daemon started.");
	gauge(out, "loop_silence_seconds", posted->mono_ns ? 1e-3 * age_ms(posted->mono_ns) : NAN,
	      "Since the event loop last reported.");
	gauge(out, "healthy", status->healthy, "1 when the daemon has no fault.");
	struct family family = begin(out, "fault", "gauge", "1 for each fault that it has.");
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		put_labelled(family, "fault", names_word(&fault_names, fault),
			     status->faults >> fault & 1);
	}
	gauge(out, "deadline_seconds", 1e-3 * status->deadline_ms, "The deadline for a verdict.");
}

static void write_histogram(struct evbuffer *out, const struct latency_histogram *histogram)
{
	begin(out, "latency_seconds", "histogram", "From a snapshot's arrival to its verdict.");
	struct family buckets = {out, "latency_seconds_bucket"};
	for (int i = 0; i < LATENCY_BUCKETS; i++) {
		char bound[16];
		snprintf(bound, sizeof bound, "%g", BOUNDS_S[i]);
		put_labelled(buckets, "le", bound, (double)histogram->buckets[i]);
	}
	put_labelled(buckets, "le", "+Inf", (double)histogram->count);
	put((struct family){out, "latency_seconds_sum"}, histogram->sum_s);
	put((struct family){out, "latency_seconds_count"}, (double)histogram->count);
}

void metrics_write(struct evbuffer *out, struct feed_view reading,
		   const struct latency_histogram *histogram)
{
	struct verdict_message stale;
	verdict_message_clear(&stale);
	stale.result.reason = MARGIN_REASON_STALE;
	stale.alarm = reading.verdict->message.alarm == ALARM_ALARM ? ALARM_ALARM : ALARM_WARNING;
	stale.alarm_cause = ALARM_CAUSE_NO_VERDICT;
	const struct verdict_message *now =
		posted_verdict_is_current(reading.verdict) ? &reading.verdict->message : &stale;
	write_verdict(out, now);
	write_kink(out, now);
	write_checks(out, &now->result);
	write_health(out, reading.status);
	write_counters(out, &reading.status->status.counters);
	write_histogram(out, histogram);
}
