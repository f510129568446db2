#include "client/marginctl/streaming/replay_report.h"

#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

#include <inttypes.h>
#include <math.h>

enum { BINS_MAX = 12, BAR_WIDTH = 40 };

struct histogram {
	int count;
	struct bin {
		double up_to_ms;
		int64_t count;
	} bins[BINS_MAX];
};

static double to_microsecond(double ms)
{
	return round(1e3 * ms) / 1e3;
}

/* Bins of equal ratio from the least latency to the greatest, so that a long tail stays in view. */
static struct histogram histogram_of(const struct stream_report *report)
{
	struct histogram histogram = {0};
	int64_t total = report->latency_count, next = 0;
	double low = fmax(stream_quantile_ms(report, 0), 1e-3),
	       high = stream_quantile_ms(report, 1);
	histogram.count = total < BINS_MAX ? (int)total : BINS_MAX;
	for (int i = 1; i <= histogram.count; i++) {
		struct bin *bin = &histogram.bins[i - 1];
		bin->up_to_ms = i < histogram.count
					? low * pow(high / low, (double)i / histogram.count)
					: high;
		for (; next < total && report->latencies_ms[next] <= bin->up_to_ms; next++) {
			bin->count++;
		}
	}
	return histogram;
}

static void print_latencies(const struct stream_report *report)
{
	printf("\nLatency from when each was due (ms): p50 %.2f, p99 %.2f, max %.2f\n",
	       stream_quantile_ms(report, 0.5), stream_quantile_ms(report, 0.99),
	       stream_quantile_ms(report, 1));
	struct histogram histogram = histogram_of(report);
	for (int i = 0; i < histogram.count; i++) {
		const struct bin *bin = &histogram.bins[i];
		printf("  up to %8.2f %9" PRId64 " %.*s\n", bin->up_to_ms, bin->count,
		       (int)ceil((double)BAR_WIDTH * bin->count / report->latency_count),
		       "########################################");
	}
}

static int listed_differences(const struct stream_report *report)
{
	return report->differing < STREAM_DIFFERENCES_MAX ? (int)report->differing
							  : STREAM_DIFFERENCES_MAX;
}

static void print_differences(const struct stream_report *report)
{
	printf("\n%" PRId64 " differ from the recorded verdict:\n", report->differing);
	for (int i = 0; i < listed_differences(report); i++) {
		const struct stream_difference *difference = &report->differences[i];
		const struct slice *slice = difference->slice;
		printf("  snapshot %" PRId64 " (shot %s at %s s) was %s (%s) and is %s (%s)\n",
		       difference->index + 1, cell_count(slice->message.label.shot).text,
		       cell_real("%.3f", slice->message.label.time_s).text,
		       cell_word(&outcome_names, slice->recorded),
		       cell_real("%+.3f", slice->recorded_margin).text,
		       cell_word(&outcome_names, difference->verdict),
		       cell_real("%+.3f", difference->margin).text);
	}
	if (report->differing > STREAM_DIFFERENCES_MAX) {
		puts("  ...");
	}
}

void replay_report_print(const struct stream_report *report)
{
	printf("Sent %" PRId64 " in %.2f s: %" PRId64 " stable, %" PRId64 " unstable, %" PRId64
	       " unknown, %" PRId64 " skipped, %" PRId64 " lost\n",
	       report->sent, report->seconds, report->stable, report->unstable, report->unknown,
	       report->skipped, report->lost);
	printf("Deadline misses: %" PRId64 " answered 'late', %" PRId64 " published overdue\n",
	       report->late, report->overdue);
	if (report->gave_way) {
		printf("Skipped because a live producer's verdict stood: %" PRId64
		       ". Use --private, or --force to replace it.\n",
		       report->gave_way);
	}
	if (report->bad_input) {
		printf("Refused as bad input: %" PRId64 ". The first: %s\n", report->bad_input,
		       report->first_refusal);
	}
	if (report->latency_count) {
		print_latencies(report);
	}
	if (report->differing) {
		print_differences(report);
	}
}

static json_t *histogram_to_json(const struct stream_report *report)
{
	struct histogram histogram = histogram_of(report);
	json_t *bins = json_array();
	for (int i = 0; i < histogram.count; i++) {
		json_array_append_new(bins,
				      json_pack("{sf sI}", "up_to_ms",
						to_microsecond(histogram.bins[i].up_to_ms), "count",
						(json_int_t)histogram.bins[i].count));
	}
	return bins;
}

static json_t *differences_to_json(const struct stream_report *report)
{
	json_t *list = json_array();
	for (int i = 0; i < listed_differences(report); i++) {
		const struct stream_difference *difference = &report->differences[i];
		const struct slice *slice = difference->slice;
		json_array_append_new(
			list,
			json_pack("{sI so ss so ss so}", "snapshot",
				  (json_int_t)difference->index + 1, "time_s",
				  json_real_or_null(slice->message.label.time_s), "recorded",
				  cell_word(&outcome_names, slice->recorded), "recorded_margin",
				  json_real_or_null(slice->recorded_margin), "verdict",
				  cell_word(&outcome_names, difference->verdict), "margin",
				  json_real_or_null(difference->margin)));
	}
	return list;
}

static json_t *quantile_to_json(const struct stream_report *report, double share)
{
	return json_real_or_null(to_microsecond(stream_quantile_ms(report, share)));
}

json_t *replay_report_to_json(const struct stream_report *report)
{
	const struct {
		const char *key;
		int64_t value;
	} counts[] = {
		{"sent", report->sent},		  {"stable", report->stable},
		{"unstable", report->unstable},	  {"unknown", report->unknown},
		{"skipped", report->skipped},	  {"lost", report->lost},
		{"late", report->late},		  {"overdue", report->overdue},
		{"bad_input", report->bad_input}, {"differing", report->differing},
		{"gave_way", report->gave_way},
	};
	json_t *object = json_object();
	for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
		json_object_set_new(object, counts[i].key, json_integer(counts[i].value));
	}
	json_object_set_new(object, "seconds", json_real(report->seconds));
	json_object_set_new(object, "latency_ms",
			    json_pack("{so so so}", "p50", quantile_to_json(report, 0.5), "p99",
				      quantile_to_json(report, 0.99), "max",
				      quantile_to_json(report, 1)));
	json_object_set_new(object, "histogram", histogram_to_json(report));
	json_object_set_new(object, "differences", differences_to_json(report));
	return object;
}
