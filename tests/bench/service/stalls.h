/* Measures the machine's own scheduling: on each CPU an idle thread notes when it wakes late. */
#ifndef TESTS_BENCH_SERVICE_STALLS_H
#define TESTS_BENCH_SERVICE_STALLS_H

#include <stdint.h>

struct stalls;

struct stalls *stalls_start(void);

/* Stops the threads and prints what they saw. */
void stalls_stop(struct stalls *stalls);

/* After stalls_stop(): the most time that any one CPU lost within these bounds. */
double stalls_within_ms(const struct stalls *stalls, int64_t from_unix_ns, int64_t to_unix_ns);
void stalls_free(struct stalls *stalls);

#endif
