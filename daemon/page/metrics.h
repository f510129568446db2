/* /metrics, in Prometheus's text format. */
#ifndef DAEMON_PAGE_METRICS_H
#define DAEMON_PAGE_METRICS_H

#include "daemon/page/feed.h"

#include <event2/buffer.h>

enum { LATENCY_BUCKETS = 13 };

/* Starts as all zero. */
struct latency_histogram {
	int64_t buckets[LATENCY_BUCKETS]; /* each counts all at or below its bound */
	int64_t count;
	double sum_s;
};

void latency_histogram_add(struct latency_histogram *histogram, double latency_ms);

void metrics_write(struct evbuffer *out, struct feed_view reading,
		   const struct latency_histogram *histogram);

#endif
