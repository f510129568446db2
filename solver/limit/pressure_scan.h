/* The equilibria that share a snapshot's shape and q profile, at any multiple of its pressure. */
#ifndef SOLVER_LIMIT_PRESSURE_SCAN_H
#define SOLVER_LIMIT_PRESSURE_SCAN_H

#include "solver/support/arena.h"
#include "solver/support/clock.h"
#include "solver/verdict.h"

struct pressure_scan;

/* The scan lives in the arena, and goes on borrowing it. NULL, with the cause in the verdict, on
 * failure. */
struct pressure_scan *pressure_scan_begin(const struct margin_snapshot *snapshot,
					  const struct deadline *deadline, struct arena *arena,
					  struct margin_verdict *verdict);

/* Valid until the next call. NULL when no equilibrium is found, or the deadline passes. */
const struct margin_snapshot *pressure_scan_at(struct pressure_scan *scan, double scale);

#endif
