#include "tests/bench/service/stalls.h"

#include "client/library/instant.h"
#include "client/marginctl/command.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { PERIOD_NS = 1000000, NOTICED_NS = 300000, STALLS_MAX = 1 << 20 };

struct probe {
	pthread_t thread;
	atomic_bool stop;
	int cpu, count;
	int64_t wakes;
	struct stall {
		int64_t from_unix_ns, to_unix_ns;
	} list[STALLS_MAX];
};

struct stalls {
	int count;
	struct probe *probes[CPU_SETSIZE];
};

static void *watch_cpu(void *context)
{
	struct probe *probe = context;
	cpu_set_t only = {0};
	CPU_SET(probe->cpu, &only);
	sched_setaffinity(0, sizeof only, &only);
	while (!atomic_load(&probe->stop)) {
		int64_t due_ns = clock_mono_ns() + PERIOD_NS;
		struct timespec due = {due_ns / 1000000000, due_ns % 1000000000};
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		struct instant now = instant_now();
		probe->wakes++;
		if (now.mono_ns - due_ns > NOTICED_NS && probe->count < STALLS_MAX) {
			probe->list[probe->count++] =
				(struct stall){now.unix_ns - (now.mono_ns - due_ns), now.unix_ns};
		}
	}
	return NULL;
}

struct stalls *stalls_start(void)
{
	struct stalls *stalls = command_need(calloc(1, sizeof *stalls));
	cpu_set_t usable;
	sched_getaffinity(0, sizeof usable, &usable);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &usable)) {
			struct probe *probe = command_need(calloc(1, sizeof *probe));
			probe->cpu = cpu;
			if (pthread_create(&probe->thread, NULL, watch_cpu, probe)) {
				exit(command_fail("cannot start a thread"));
			}
			stalls->probes[stalls->count++] = probe;
		}
	}
	return stalls;
}

void stalls_stop(struct stalls *stalls)
{
	long wakes = 0, over_1_ms = 0, over_10_ms = 0;
	double longest_ms = 0;
	for (int i = 0; i < stalls->count; i++) {
		struct probe *probe = stalls->probes[i];
		atomic_store(&probe->stop, true);
		pthread_join(probe->thread, NULL);
		wakes += probe->wakes;
		for (int k = 0; k < probe->count; k++) {
			double ms =
				1e-6 * (probe->list[k].to_unix_ns - probe->list[k].from_unix_ns);
			over_1_ms += ms > 1;
			over_10_ms += ms > 10;
			longest_ms = fmax(longest_ms, ms);
		}
	}
	printf("\nThe machine beside it: of %ld wake-ups of an idle thread on each of %d CPUs, %ld "
	       "were over 1 ms late and %ld over 10 ms; the worst by %.1f ms\n",
	       wakes, stalls->count, over_1_ms, over_10_ms, longest_ms);
}

double stalls_within_ms(const struct stalls *stalls, int64_t from_unix_ns, int64_t to_unix_ns)
{
	int64_t most_ns = 0;
	for (int i = 0; i < stalls->count; i++) {
		const struct probe *probe = stalls->probes[i];
		int64_t lost_ns = 0;
		for (const struct stall *s = probe->list; s < probe->list + probe->count; s++) {
			int64_t from =
				s->from_unix_ns > from_unix_ns ? s->from_unix_ns : from_unix_ns;
			int64_t to = s->to_unix_ns < to_unix_ns ? s->to_unix_ns : to_unix_ns;
			lost_ns += to > from ? to - from : 0;
		}
		most_ns = lost_ns > most_ns ? lost_ns : most_ns;
	}
	return 1e-6 * most_ns;
}

void stalls_free(struct stalls *stalls)
{
	for (int i = 0; i < stalls->count; i++) {
		free(stalls->probes[i]);
	}
	free(stalls);
}
