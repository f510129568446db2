#include "solver/reconstruction/uncertainty.h"

#include <stdio.h>
#include <string.h>

/* The margin is nearly linear along the lesser directions, so one push serves for both ways. The
 * push towards a peaked current is longer, because q = 1 lies that way. */
static const struct push {
	int direction;
	double length; /* in units of PUSH_SIGMAS */
	bool mirrored;
} PUSH_LIST[] = {
	{AXIS_CURRENT, -1, false}, {AXIS_CURRENT, 1.25, false}, {AXIS_PRESSURE, -1, false},
	{AXIS_PRESSURE, 1, false}, {MID_CURRENT, -1, true},	{EDGE_CURRENT, 1, true},
	{EDGE_PRESSURE, 1, true},  {MID_PRESSURE, 1, true},	{Q_SCALE, -1, false},
	{Q_SCALE, 1, false},
};
enum { PUSHES = sizeof PUSH_LIST / sizeof *PUSH_LIST };

/* The margin's movement is scaled up from the pushes to this width. */
static const double ERROR_SIGMAS = 3;

/* A push that happens to land on a rational is repeated with q scaled by this. Downwards, because
 * the unstable side of q = 1 is below it. */
static const double OFF_THE_RATIONAL = 0.98;

/* Where the measurements put no lower bound on a margin, its error reaches down to this. */
static const double MARGIN_FLOOR = -20;

/* Past the limit a margin runs off to minus infinity. On this scale it ends at -1 instead, and
 * moves evenly enough for excursions to be added. */
static double level_of(const struct margin_mode *mode)
{
	double margin = mode->margin;
	return margin < 0 ? margin / (1 - margin) : margin;
}

static double margin_at(double level)
{
	return level >= 0   ? level
	       : level > -1 ? fmax(level / (1 + level), MARGIN_FLOOR)
			    : MARGIN_FLOOR;
}

static double combined(const double excursions[DIRECTIONS])
{
	double sum = 0;
	for (int d = 0; d < DIRECTIONS; d++) {
		sum += square(excursions[d]);
	}
	return sqrt(sum) * ERROR_SIGMAS / PUSH_SIGMAS;
}

static bool serves(const struct spread *spread, const struct directions *directions,
		   const struct margin_verdict *verdict)
{
	bool near = spread->mode_count == verdict->mode_count;
	for (int k = 0; near && k < LANDMARKS; k++) {
		near = fabs(spread->landmarks[k] - directions->landmarks[k]) <= directions->near[k];
	}
	for (int m = 0; near && m < verdict->mode_count; m++) {
		const struct mode_spread *mode = &spread->modes[m];
		double level = level_of(&verdict->modes[m]), moved = level - mode->level;
		double reach = fmin(combined(moved < 0 ? mode->fall : mode->rise) / 3,
				    0.15 * (1 + fabs(level)));
		bool within = spread->pushes_done < PUSHES ? !isnan(moved) : fabs(moved) <= reach;
		near = mode->n == verdict->modes[m].n &&
		       (isnan(level) ? isnan(mode->level) : within);
	}
	return near;
}

/* One that serves this slice, or else a blank in place of the one longest unused. */
static struct spread *find_spread(struct uncertainty *uncertainty,
				  const struct directions *directions,
				  const struct margin_verdict *verdict)
{
	struct spread *oldest = uncertainty->spreads;
	for (int k = 0; k < SPREADS_KEPT; k++) {
		struct spread *spread = &uncertainty->spreads[k];
		if (serves(spread, directions, verdict)) {
			return spread;
		}
		oldest = spread->last_use < oldest->last_use ? spread : oldest;
	}
	*oldest = (struct spread){.mode_count = verdict->mode_count};
	memcpy(oldest->landmarks, directions->landmarks, sizeof oldest->landmarks);
	for (int m = 0; m < verdict->mode_count; m++) {
		oldest->modes[m].n = verdict->modes[m].n;
		oldest->modes[m].level = level_of(&verdict->modes[m]);
	}
	return oldest;
}

/* The solver cannot decide a core where q lies flat on a rational. */
static bool has_undecided_core(const struct margin_verdict *verdict)
{
	bool found = false;
	for (int m = 0; m < verdict->mode_count; m++) {
		const struct margin_mode *mode = &verdict->modes[m];
		found |= mode->reason == MARGIN_REASON_MARGINAL && isnan(mode->margin);
	}
	return found;
}

void uncertainty_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		       const struct deadline *deadline, struct margin_verdict *verdict)
{
	struct margin_call call = {.deadline_mono_ns = deadline->mono_ns,
				   .cancel = deadline->cancel,
				   .skip_refinement = true};
	margin_solve(solver, snapshot, &call, verdict);
	for (int m = 0; m < verdict->mode_count; m++) {
		if (verdict->modes[m].reason == MARGIN_REASON_UNRESOLVED) {
			call.skip_refinement = false;
			margin_solve(solver, snapshot, &call, verdict);
			return;
		}
	}
}

static void solve_at_field(struct uncertainty *uncertainty, const struct fit *fit,
			   const struct fit_solution *solution, double field_factor)
{
	double r_bt = field_factor * fit->magnetics->r_bt_tm.value;
	if (fit_record(fit, solution, r_bt, &uncertainty->record)) {
		uncertainty_solve(uncertainty->solver, &uncertainty->record.snapshot,
				  &fit->deadline, &uncertainty->verdict);
		uncertainty->solves++;
	}
}

/* Leaves the outcome in the uncertainty's verdict, which has no modes if the push lost the fit. */
static void solve_pushed(struct uncertainty *uncertainty, struct fit *fit,
			 const struct fit_solution *solution, const struct directions *directions,
			 struct push push)
{
	double field_factor = 1;
	margin_verdict_clear(&uncertainty->verdict);
	if (push.direction == Q_SCALE) {
		field_factor = exp(push.length * directions->q_push);
	} else {
		double change[AMPLITUDES];
		for (int a = 0; a < AMPLITUDES; a++) {
			change[a] = push.length * directions->push[push.direction][a];
		}
		uncertainty->pushed = *solution;
		solution = &uncertainty->pushed;
		if (fit_converge(fit, &uncertainty->pushed, SCREEN_AS_BEFORE, change) !=
		    FIT_CONVERGED) {
			return;
		}
	}
	solve_at_field(uncertainty, fit, solution, field_factor);
	if (has_undecided_core(&uncertainty->verdict)) {
		solve_at_field(uncertainty, fit, solution, field_factor * OFF_THE_RATIONAL);
	}
}

static void note_push(struct spread *spread, const struct margin_verdict *centre,
		      const struct margin_verdict *pushed)
{
	struct push push = PUSH_LIST[spread->pushes_done++];
	for (int m = 0; m < spread->mode_count; m++) {
		struct mode_spread *mode = &spread->modes[m];
		struct margin_mode found =
			m < pushed->mode_count ? pushed->modes[m] : margin_mode_blank(mode->n);
		double moved = (level_of(&found) - level_of(&centre->modes[m])) / fabs(push.length);
		double *fall = &mode->fall[push.direction], *rise = &mode->rise[push.direction];
		double *q_edge = &mode->q_edge_moved[push.direction];
		*q_edge =
			fmax(*q_edge, fabs((found.q_edge - centre->modes[m].q_edge) / push.length));
		mode->relief |= found.verdict == MARGIN_STABLE;
		if (isnan(moved) || (found.verdict == MARGIN_UNSTABLE && level_of(&found) > 0)) {
			mode->cliff = true;
		} else {
			*fall = fmax(*fall, push.mirrored ? fabs(moved) : -moved);
			*rise = fmax(*rise, push.mirrored ? fabs(moved) : moved);
		}
	}
}

static void withhold(struct margin_mode *mode, enum margin_reason reason)
{
	mode->verdict = MARGIN_UNKNOWN;
	mode->reason = reason;
	/* This kind says which margin decides. */
	mode->kind = mode->kind == MARGIN_KIND_SAWTOOTH ? mode->kind : MARGIN_KIND_NONE;
}

/* Returns what the measurements leave room for, if that overturns the mode's verdict. */
static const char *widen(struct margin_mode *mode, const struct mode_spread *spread, bool limited)
{
	/* A limited edge kinks while n q is just below a whole number, in a window so narrow that
	 * the pushes step over it. */
	double n_q = mode->n * mode->q_edge;
	bool may_kink =
		limited && fabs(n_q - round(n_q)) <= mode->n * combined(spread->q_edge_moved);
	double margin = mode->margin, level = level_of(mode), own = fmax(mode->margin_error, 0);
	double lowest = may_kink ? MARGIN_FLOOR : margin_at(level - combined(spread->fall));
	double highest = margin_at(level + combined(spread->rise));
	if (!isnan(margin)) {
		double error = own + fmax(margin - lowest, highest - margin);
		mode->margin_error = spread->cliff ? fmax(error, fabs(margin)) : error;
	}
	/* "Unstable" is the safe side, so it needs less certainty than "stable". */
	double likely_rise = combined(spread->rise) * PUSH_SIGMAS / ERROR_SIGMAS;
	bool may_be_stable =
		spread->relief || (margin < 0 && margin_at(level + likely_rise) + own >= 0);
	if ((mode->verdict == MARGIN_STABLE && !(margin > mode->margin_error)) ||
	    (mode->verdict == MARGIN_UNSTABLE && may_be_stable)) {
		withhold(mode, MARGIN_REASON_MARGINAL);
		return spread->cliff && !(margin < 0) ? "both a stable and an unstable core"
		       : may_kink ? "a kink of the limited edge, where n q is near a whole number"
				  : "a margin of either sign";
	}
	return NULL;
}

static void conclude(const struct spread *spread, bool limited, struct margin_verdict *verdict)
{
	char detail[MARGIN_DETAIL_SIZE] = "";
	for (int m = verdict->mode_count - 1; m >= 0; m--) {
		struct margin_mode *mode = &verdict->modes[m];
		if (spread->pushes_done == PUSHES) {
			const char *doubt = widen(mode, &spread->modes[m], limited);
			if (doubt) {
				snprintf(detail, sizeof detail,
					 "n = %d: the measurements leave room for %s", mode->n,
					 doubt);
			}
			continue;
		}
		mode->margin_error = NAN;
		if (mode->verdict == MARGIN_STABLE) {
			withhold(mode, MARGIN_REASON_LATE);
			snprintf(detail, sizeof detail,
				 "the deadline passed before the fit's uncertainty was known");
		}
	}
	/* The solver may have refused the whole for a reason that no mode shows. */
	enum margin_outcome before = verdict->verdict;
	enum margin_reason reason = verdict->reason;
	margin_verdict_combine(verdict);
	if (before == MARGIN_UNKNOWN) {
		verdict->verdict = before;
		verdict->reason = reason;
	} else if (verdict->verdict == MARGIN_UNKNOWN) {
		memcpy(verdict->detail, detail, sizeof detail);
	}
}

int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct fit_solution *solution, struct margin_solver *solver,
		      const struct margin_call *call, struct margin_verdict *verdict)
{
	if (verdict->mode_count == 0) {
		return 0;
	}
	if (uncertainty->solver != solver) {
		memset(uncertainty->spreads, 0, sizeof uncertainty->spreads);
		uncertainty->solver = solver;
	}
	struct directions directions;
	directions_find(fit, solution, &directions);
	struct spread *spread = find_spread(uncertainty, &directions, verdict);
	spread->last_use = ++uncertainty->uses;

	if (spread->pushes_done < PUSHES && verdict->verdict == MARGIN_UNSTABLE && call &&
	    call->on_unstable) {
		call->on_unstable(verdict, call->context);
	}
	uncertainty->solves = 0;
	while (spread->pushes_done < PUSHES && !deadline_passed(&fit->deadline)) {
		solve_pushed(uncertainty, fit, solution, &directions,
			     PUSH_LIST[spread->pushes_done]);
		if (!deadline_passed(&fit->deadline)) {
			note_push(spread, verdict, &uncertainty->verdict);
		}
	}
	conclude(spread, !solution->picard.plasma.diverted, verdict);
	return uncertainty->solves;
}
