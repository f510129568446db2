#include "daemon/verdicts/latencies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void latencies_add(struct latencies *latencies, double ms)
{
	latencies->recent_ms[latencies->count++ % LATENCIES_KEPT] = ms;
	latencies->max_ms = fmax(latencies->max_ms, ms);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct status_latency latencies_summary(const struct latencies *latencies)
{
	size_t count = latencies->count < LATENCIES_KEPT ? latencies->count : LATENCIES_KEPT;
	if (!count) {
		return (struct status_latency){NAN, NAN, NAN};
	}
	double sorted[LATENCIES_KEPT];
	memcpy(sorted, latencies->recent_ms, count * sizeof *sorted);
	qsort(sorted, count, sizeof *sorted, ascending);
	return (struct status_latency){sorted[count / 2], sorted[count * 99 / 100],
				       latencies->max_ms};
}
