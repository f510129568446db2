#include "solver/equilibrium/equilibrium.h"

#include "solver/equilibrium/attempt.h"
#include "solver/equilibrium/checks.h"
#include "solver/equilibrium/figures.h"
#include "solver/geometry/polygon.h"

enum { EXTREMA_TRIED = 4 }; /* when the header does not lead to a sound equilibrium */
#define Q_MIN 1e-3
#define Q_MAX 1e3

/* Rogowski coils read about this much in an empty vessel. */
#define STRAY_CURRENT_A 1e3

struct contest {
	struct attempt best;
	double rival_boundary; /* the header's other copy, when it balances as well; else NaN */
};

static double error_of(const struct attempt *attempt)
{
	return attempt->outcome == ATTEMPT_TRACED ? attempt->profiles.error : INFINITY;
}

static bool lies_on_separatrix(const struct attempt *attempt)
{
	return fabs(attempt->equilibrium.saddle_psi_n - 1) < 0.003;
}

/* A later reading must balance the forces, and do so clearly better. Until one does, the first
 * stands, and its fault is the one reported. An outline that lies on the separatrix is a second
 * witness against the header, so it need only be no worse. */
static bool wins(const struct attempt *trial, const struct attempt *best)
{
	bool seconded = trial->reading.source == READING_OUTLINE &&
			reading_is_stated(&best->reading) && lies_on_separatrix(trial) &&
			best->equilibrium.saddle_psi_n > 1.01;
	double to_beat = seconded ? error_of(best) / BALANCE_CLEARLY_BETTER
				  : error_of(best) * BALANCE_CLEARLY_BETTER;
	return best->outcome == ATTEMPT_NONE || error_of(trial) < fmin(to_beat, BALANCE_CONVINCING);
}

static bool ties(const struct attempt *trial, const struct attempt *best)
{
	return reading_is_stated(&trial->reading) && error_of(trial) < BALANCE_CONVINCING &&
	       BALANCE_CLEARLY_BETTER * error_of(trial) < error_of(best) &&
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
	/* With the outline or the map's own X-point as a second witness to the boundary, moving it
	 * would only explain away a wrong profile. */
	const struct attempt *best = &contest->best;
	bool meets_x_point = best->moved_to_psi_n == 1 && lies_on_separatrix(best);
	if (best->outcome == ATTEMPT_TRACED && (stated.confirmed || meets_x_point)) {
		return;
	}
	for (int k = 0; k < int_min(count, EXTREMA_TRIED) && error_of(best) > BALANCE_SOUND; k++) {
		compete(grid, readings_inferred(grid, extrema[k]), arena, contest);
	}
}

/* The last resort, since constant slopes would balance the map inside any boundary. */
static void try_slopes(const struct grid *grid, struct arena *arena, struct attempt *best)
{
	const struct margin_snapshot *s = grid->snapshot;
	if (best->outcome != ATTEMPT_TRACED || error_of(best) < BALANCE_SOUND ||
	    !(s->p_prime || s->ff_prime)) {
		return;
	}
	struct reading reading = best->reading;
	reading.by_slopes = true;
	struct attempt trial;
	attempt_make(grid, &reading, arena, &trial);
	if (error_of(&trial) < balance_rule_to_beat(error_of(best))) {
		*best = trial;
	}
}

/* A boundary flux that is a little off stretches the profiles against the map, and is put right.
 * But if the outline bears the boundary out, it is the profiles' grid that is off. */
static void match_profiles_end(const struct grid *grid, struct arena *arena, struct attempt *best)
{
	double end = profiles_better_end(&best->profiles, &best->nodes, best->equilibrium.psi_span);
	if (end == 1) {
		return;
	}
	struct reading reading = best->reading;
	reading.source = READING_PROFILES_END;
	reading.psi_boundary = best->psi_axis + end * (best->psi_boundary - best->psi_axis);
	double outline = readings_outline_flux(grid);
	if (!(fabs(outline - best->psi_boundary) < fabs(outline - reading.psi_boundary))) {
		struct attempt trial;
		attempt_make(grid, &reading, arena, &trial);
		if (error_of(&trial) < BALANCE_CLEARLY_BETTER * error_of(best)) {
			*best = trial;
			return;
		}
	}
	best->profiles_end_psi_n = end;
}

/* Closed surfaces mean a current, unless they ring a coil: so they count only where the header or
 * the limiter says that the plasma is. */
static bool map_carries_current(const struct grid *grid)
{
	struct extremum extrema[EXTREMA_MAX];
	int count = grid_extrema(grid, extrema);
	const struct margin_snapshot *s = grid->snapshot;
	bool found = readings_stated(grid, extrema, count).count > 0;
	for (int k = 0; k < count && s->limiter.count > 2; k++) {
		struct point place = {s->r_min_m + extrema[k].i * grid->r_step_m,
				      s->z_min_m + extrema[k].j * grid->z_step_m};
		found |= outline_encloses(s->limiter, place);
	}
	return found;
}

/* With F and p constant there is no plasma, unless something else shows one. */
static bool check_plasma(const struct grid *grid, const struct contest *contest,
			 struct margin_verdict *verdict)
{
	if (!checks_profiles_are_flat(grid->snapshot) || error_of(&contest->best) < BALANCE_LIMIT) {
		return true;
	}
	if (fabs(grid->snapshot->ip_a) >= STRAY_CURRENT_A || map_carries_current(grid)) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"a current flows, but the profiles are empty: F and the "
			"pressure are constant");
	}
	return margin_verdict_refuse(verdict, MARGIN_REASON_NO_PLASMA,
				     "there is no plasma: F and the pressure are constant, and no "
				     "current flows");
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
	} else if (!(error_of(best) < BALANCE_CONVINCING)) {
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

static bool describe(struct attempt *best, const struct grid *grid, struct margin_verdict *verdict)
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
	if (!checks_profiles_are_flat(snapshot) || map_carries_current(&grid)) {
		hold_contest(&grid, arena, &contest);
	}
	if (!check_plasma(&grid, &contest, verdict) || !check_winner(&contest, snapshot, verdict)) {
		return false;
	}
	match_profiles_end(&grid, arena, &contest.best);
	try_slopes(&grid, arena, &contest.best);
	if (!describe(&contest.best, &grid, verdict)) {
		return false;
	}
	*equilibrium = contest.best.equilibrium;
	struct arena scratch = *arena;
	struct balance_nodes nodes;
	if (!balance_gather(&contest.best.region, IMPLIED_OUTERMOST_PSI_N, &scratch, &nodes)) {
		return equilibrium_refuse_memory(verdict);
	}
	equilibrium->implied =
		implied_fit(&nodes, &equilibrium->f_tm, &equilibrium->mu0_p, equilibrium->psi_span);
	equilibrium->implied.misfit.map_ends_at_boundary = grid.has_gaps;
	equilibrium->implied.misfit.boundary_is_inferred =
		!reading_is_stated(&contest.best.reading);
	return true;
}
