/* The work done so far on one snapshot: what the timing model says of it, and what it took. */
#ifndef SOLVER_PLANNING_STOPWATCH_H
#define SOLVER_PLANNING_STOPWATCH_H

#include "solver/planning/timing_model.h"
#include "solver/support/clock.h"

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

/* Where the model's time for the work in hand is added up. */
static inline struct margin_timing *stopwatch_model(struct stopwatch *watch)
{
	return &watch->modelled[watch->regime];
}

static inline double stopwatch_elapsed_ms(const struct stopwatch *watch)
{
	return 1e-6 * (double)(clock_mono_ns() - watch->start_mono_ns);
}

#endif
