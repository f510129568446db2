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
		double margin = mode_deciding_margin(&verdict->modes[m]),
		       moved = margin - mode->margin;
		double reach = fmin(combined(moved < 0 ? mode->fall : mode->rise) / 3,
				    0.15 * (1 + fabs(margin)));
		bool within = spread->pushes_done < PUSHES ? !isnan(moved) : fabs(moved) <= reach;
		near = mode->n == verdict->modes[m].n &&
		       (isnan(margin) ? isnan(mode->margin) : within);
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
		oldest->modes[m].margin = mode_deciding_margin(&verdict->modes[m]);
	}
	return oldest;
}

/* The solver cannot decide a core where q lies flat on a rational. */
static bool has_undecided_core(const struct margin_verdict *verdict)
{
	bool found = false;
	for (int m = 0; m < verdict->mode_count; m++) {
		const struct margin_mode *mode = &verdict->modes[m];
		found |=
			mode->reason == MARGIN_REASON_MARGINAL && isnan(mode_deciding_margin(mode));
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
			   const struct solution *solution, double field_factor)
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
			 const struct solution *solution, const struct directions *directions,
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
		double margin =
			m < pushed->mode_count ? mode_deciding_margin(&pushed->modes[m]) : NAN;
		double moved =
			(margin - mode_deciding_margin(&centre->modes[m])) / fabs(push.length);
		mode->relief |= pushed->modes[m].verdict == MARGIN_STABLE;
		if (isnan(moved) || (pushed->modes[m].verdict == MARGIN_UNSTABLE && margin > 0)) {
			mode->cliff = true;
		} else {
			double *fall = &mode->fall[push.direction],
			       *rise = &mode->rise[push.direction];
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

/* Past the limit the margin falls ever faster, to minus infinity at an internal mode. So only its
 * rise can overturn "unstable", and that is judged on margin / (1 - margin), which stays finite. */
static bool may_be_stable(const struct mode_spread *spread, double margin, double own_error)
{
	return spread->relief ||
	       (margin < 0 && -margin <= own_error + combined(spread->rise) / (1 - margin));
}

static void widen(struct margin_mode *mode, const struct mode_spread *spread)
{
	double margin = mode_deciding_margin(mode), own = fmax(mode->margin_error, 0);
	double error = own + fmax(combined(spread->fall), combined(spread->rise));
	if (!isnan(margin)) {
		mode->margin_error = spread->cliff ? fmax(error, fabs(margin)) : error;
	}
	if ((mode->verdict == MARGIN_STABLE && !(margin > mode->margin_error)) ||
	    (mode->verdict == MARGIN_UNSTABLE && may_be_stable(spread, margin, own))) {
		withhold(mode, MARGIN_REASON_MARGINAL);
	}
}

static void conclude(const struct spread *spread, struct margin_verdict *verdict)
{
	bool complete = spread->pushes_done == PUSHES;
	enum margin_outcome before = verdict->verdict;
	int doubted = -1;
	for (int m = verdict->mode_count - 1; m >= 0; m--) {
		struct margin_mode *mode = &verdict->modes[m];
		enum margin_outcome own = mode->verdict;
		if (complete) {
			widen(mode, &spread->modes[m]);
		} else {
			mode->margin_error = NAN;
			if (own == MARGIN_STABLE) {
				withhold(mode, MARGIN_REASON_LATE);
			}
		}
		doubted = mode->verdict != own ? m : doubted;
	}
	/* The solver may have refused the whole for a reason that no mode shows. */
	if (before == MARGIN_UNKNOWN || doubted < 0) {
		return;
	}
	margin_verdict_combine(verdict);
	if (verdict->verdict == before) {
		return;
	}
	if (complete) {
		snprintf(verdict->detail, sizeof verdict->detail,
			 "n = %d: the measurements leave room for %s", verdict->modes[doubted].n,
			 spread->modes[doubted].cliff ? "both a stable and an unstable core"
						      : "a margin of either sign");
	} else {
		snprintf(verdict->detail, sizeof verdict->detail,
			 "the deadline passed before the fit's uncertainty was known");
	}
}

int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct solution *solution, struct margin_solver *solver,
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
	conclude(spread, verdict);
	return uncertainty->solves;
}
