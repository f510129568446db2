#include "daemon/verdicts/origin.h"

#include "solver/support/clock.h"

#include <math.h>

/* Within one discharge, none of the figures changes by this share from slice to slice. */
static const double ALIKE_WITHIN = 0.15;

struct origin origin_now(const struct snapshot_label *label, const struct margin_verdict *verdict)
{
	const struct margin_equilibrium *plasma = &verdict->equilibrium;
	return (struct origin){.label = *label,
			       .mono_ns = clock_mono_ns(),
			       .ip_a = plasma->ip_a,
			       .q95 = plasma->q95,
			       .li = plasma->li,
			       .axis_r_m = plasma->axis_r_m};
}

static bool alike(double a, double b)
{
	return fabs(a - b) <= ALIKE_WITHIN * fabs(a);
}

bool origin_is_same_plasma(const struct origin *a, const struct origin *b)
{
	return a->label.shot == b->label.shot && a->label.replayed == b->label.replayed &&
	       alike(a->ip_a, b->ip_a) && alike(a->q95, b->q95) && alike(a->li, b->li) &&
	       alike(a->axis_r_m, b->axis_r_m);
}
