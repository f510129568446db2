#include "solver/equilibrium/equilibrium.h"

#include "solver/equilibrium/attempt.h"
#include "solver/equilibrium/checks.h"
#include "solver/equilibrium/figures.h"

enum { EXTREMA_TRIED = 4 }; /* when the header does not lead to a sound equilibrium */
#define Q_MIN 1e-3
#define Q_MAX 1e3

/* A map that ends at the boundary hides the current in its last cell. Clamping sound maps there
 * raised their margin by up to 0.04. */
#define EXTENDED_MAP_DOUBT 0.05

struct contest {
	struct attempt best;
	double rival_boundary; /* the header's other copy, when it balances as well; else NaN */
};

static double error_of(const struct attempt *attempt)
{
	return attempt->outcome == ATTEMPT_TRACED ? attempt->profiles.error : INFINITY;
}

/* A later reading must balance the forces, and do so clearly better. Until one does, the first
 * stands, and its fault is the one reported. An outline that lies on the separatrix is a second
 * witness against the header, so it need only be no worse. */
static bool wins(const struct attempt *trial, const struct attempt *best)
{
	bool seconded = trial->reading.source == READING_OUTLINE &&
			reading_is_stated(&best->reading) &&
			fabs(trial->equilibrium.saddle_psi_n - 1) < 0.003 &&
			best->equilibrium.saddle_psi_n > 1.01;
	double to_beat =
		seconded ? error_of(best) / CLEARLY_BETTER : error_of(best) * CLEARLY_BETTER;
	return best->outcome == ATTEMPT_NONE || error_of(trial) < fmin(to_beat, BALANCE_LIMIT);
}

static bool ties(const struct attempt *trial, const struct attempt *best)
{
	return reading_is_stated(&trial->reading) && error_of(trial) < BALANCE_LIMIT &&
	       CLEARLY_BETTER * error_of(trial) < error_of(best) &&
	       fabs(trial->psi_boundary - best->psi_boundary) >
		       0.005 * fabs(best->psi_boundary - best->psi_axis);
}

static void compete(const struct grid *grid, struct readings readings, struct arena *arena,
		    struct contest *contest)
{
	for (int k = 0; k < readings.count; k++) {
		const struct reading *reading = &readings.list[k], *leader = &contest->best.reading;
		bool elsewhere =
			reading->axis.i != leader->axis.i || reading->axis.j != leader->axis.j;
		if (error_of(&contest->best) < BALANCE_SOUND &&
		    (elsewhere || reading->source == leader->source)) {
			continue;
		}
		size_t used = arena->used;
		struct attempt trial;
		attempt_make(grid, reading, arena, &trial);
		if (wins(&trial, &contest->best)) {
			*contest = (struct contest){trial, NAN};
			continue;
		}
		if (ties(&trial, &contest->best)) {
			contest->rival_boundary = trial.psi_boundary;
		}
		arena->used = used;
	}
}

static void hold_contest(const struct grid *grid, struct arena *arena, struct contest *contest)
{
	struct extremum extrema[EXTREMA_MAX];
	int count = grid_extrema(grid, extrema);
	struct readings stated = readings_stated(grid, extrema, count);
	compete(grid, stated, arena, contest);
	/* With two witnesses to the boundary, moving it would only explain away a wrong profile. */
	if (stated.confirmed && contest->best.outcome == ATTEMPT_TRACED) {
		return;
	}
	for (int k = 0;
	     k < int_min(count, EXTREMA_TRIED) && error_of(&contest->best) > BALANCE_SOUND; k++) {
		compete(grid, readings_inferred(grid, extrema[k]), arena, contest);
	}
}

static bool refuse_open(struct margin_verdict *verdict, double psi_boundary)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
				     "there are no closed flux surfaces out to the boundary (psi = "
				     "%.6g): they leave the "
				     "grid, or psi does not change steadily from the axis outwards",
				     psi_boundary);
}

static bool check_stated(const struct attempt *best, struct margin_verdict *verdict)
{
	switch (best->outcome) {
	case ATTEMPT_TRACED:
		return true;
	case ATTEMPT_NO_MEMORY:
		return equilibrium_refuse_memory(verdict);
	case ATTEMPT_HOLE:
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"psi is NaN or a filler inside the plasma, at R = %.4g m, Z = %.4g m",
			best->hole.r_m, best->hole.z_m);
	case ATTEMPT_COARSE:
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the closed flux surfaces cover too few grid points");
	default:
		return refuse_open(verdict, best->reading.psi_boundary);
	}
}

static bool check_winner(const struct contest *contest, const struct margin_snapshot *s,
			 struct margin_verdict *verdict)
{
	const struct attempt *best = &contest->best;
	if (best->outcome == ATTEMPT_NO_MEMORY || reading_is_stated(&best->reading)) {
		if (!check_stated(best, verdict)) {
			return false;
		}
	} else if (!(error_of(best) < BALANCE_LIMIT)) {
		if (s->ip_a == 0 && best->outcome != ATTEMPT_TRACED) {
			return margin_verdict_refuse(
				verdict, MARGIN_REASON_NO_PLASMA,
				"there is no plasma: no current flows, and the "
				"flux map has no closed surfaces");
		}
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			best->outcome == ATTEMPT_NONE
				? "the flux map has no closed surfaces: there is no magnetic axis "
				  "for "
				  "the header's flux (%.6g on the axis, %.6g on the boundary)"
				: "the header's flux (%.6g on the axis, %.6g on the boundary) does "
				  "not "
				  "fit the map, which has no closed surfaces in force balance with "
				  "F and p",
			s->psi_axis, s->psi_boundary);
	}
	if (!isnan(contest->rival_boundary)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the boundary flux is ambiguous: the header gives "
					     "both %.6g and %.6g, and force "
					     "balance favours neither",
					     best->psi_boundary, contest->rival_boundary);
	}
	return true;
}

static bool describe(const struct attempt *best, const struct grid *grid,
		     struct margin_verdict *verdict)
{
	struct margin_equilibrium *figures = &verdict->equilibrium;
	if (!figures_measure(&best->equilibrium, figures)) {
		return refuse_open(verdict, best->psi_boundary);
	}
	figures->ip_a = grid->snapshot->ip_a < 0 ? -figures->ip_a : figures->ip_a;
	figures->force_balance_error = best->profiles.error;
	attempt_explain(best, grid, verdict);
	if (!(figures->q_min > Q_MIN && figures->q0 < Q_MAX && figures->q95 < Q_MAX)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "q is %.3g on the axis and %.3g at psi_N = 0.95, "
					     "outside %g to %g: check the "
					     "units of F, psi and the grid",
					     figures->q0, figures->q95, Q_MIN, Q_MAX);
	}
	return true;
}

bool equilibrium_build(const struct margin_snapshot *snapshot, struct arena *arena,
		       struct equilibrium *equilibrium, struct margin_verdict *verdict)
{
	if (!checks_pass(snapshot, verdict)) {
		return false;
	}
	struct grid grid = grid_view(snapshot);
	struct contest contest = {.rival_boundary = NAN};
	hold_contest(&grid, arena, &contest);
	if (!check_winner(&contest, snapshot, verdict) ||
	    !describe(&contest.best, &grid, verdict)) {
		return false;
	}
	*equilibrium = contest.best.equilibrium;
	equilibrium->margin_doubt = grid.has_gaps ? EXTENDED_MAP_DOUBT : 0;
	return true;
}

bool equilibrium_is_balanced(const struct margin_equilibrium *figures)
{
	return figures->force_balance_error < BALANCE_LIMIT;
}
