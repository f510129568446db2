/* The work done so far on one snapshot: what the timing model says of it, and what it took. */
#ifndef SOLVER_PLANNING_STOPWATCH_H
#define SOLVER_PLANNING_STOPWATCH_H

#include "solver/planning/timing_model.h"
#include "solver/support/clock.h"

#include <float.h>

struct stopwatch {
	struct margin_timing modelled[MARGIN_REGIMES], measured[MARGIN_REGIMES];
	enum margin_regime regime; /* of the work in hand */
	int64_t start_mono_ns, lap_mono_ns;
};

static inline struct stopwatch stopwatch_start(void)
{
	int64_t now = clock_mono_ns();
	return (struct stopwatch){.start_mono_ns = now, .lap_mono_ns = now};
}

/* Books the time since the last lap to a stage. */
static inline void stopwatch_lap(struct stopwatch *watch, enum margin_stage stage)
{
	int64_t now = clock_mono_ns();
	watch->measured[watch->regime].ms[stage] += 1e-6 * (double)(now - watch->lap_mono_ns);
	watch->lap_mono_ns = now;
}

/* Books a part of the last lap to another stage. */
static inline void stopwatch_move(struct stopwatch *watch, enum margin_stage from,
				  enum margin_stage to, double ms)
{
	watch->measured[watch->regime].ms[from] -= ms;
	watch->measured[MARGIN_IN_CACHE].ms[to] += ms;
}

/* Where the model's time for the work in hand is added up. */
static inline struct margin_timing *stopwatch_model(struct stopwatch *watch)
{
	return &watch->modelled[watch->regime];
}

/* Books the time since the last lap to the work that other watches timed side by side. */
static inline void stopwatch_join(struct stopwatch *watch, const struct stopwatch *others,
				  int count)
{
	int64_t now = clock_mono_ns();
	double wall_ms = 1e-6 * (double)(now - watch->lap_mono_ns), work_ms = DBL_MIN;
	for (int i = 0; i < count; i++) {
		work_ms += 1e-6 * (double)(others[i].lap_mono_ns - others[i].start_mono_ns);
	}
	for (int i = 0; i < count; i++) {
		for (int regime = 0; regime < MARGIN_REGIMES; regime++) {
			for (int stage = 0; stage < MARGIN_STAGES; stage++) {
				double share = others[i].measured[regime].ms[stage] / work_ms;
				watch->measured[regime].ms[stage] += share * wall_ms;
				watch->modelled[regime].ms[stage] +=
					others[i].modelled[regime].ms[stage];
			}
		}
	}
	watch->lap_mono_ns = now;
}

static inline double stopwatch_elapsed_ms(const struct stopwatch *watch)
{
	return 1e-6 * (double)(clock_mono_ns() - watch->start_mono_ns);
}

#endif
