#include "solver/analysis/analysis.h"

#include <math.h>

static double outer_psi_n(const struct analysis *analysis)
{
	return analysis->options->edge_psi_n > 0
		       ? analysis->options->edge_psi_n
		       : edge_rule_psi_n(analysis->equilibrium.saddle_psi_n);
}

static const struct surfaces *trace(struct analysis *analysis, struct surfaces_request request)
{
	struct surfaces *surfaces = surfaces_reserve(&analysis->equilibrium, request,
						     &analysis->kept, analysis->verdict);
	if (surfaces && analysis->backend->trace) {
		analysis->backend->trace(analysis->backend, surfaces, analysis->kept);
	}
	/* The first surfaces are quick, and without them no n could even be reported as late. */
	struct deadline deadline =
		analysis->traces[0][0] ? analysis->deadline : (struct deadline){0};
	return surfaces && surfaces_trace_range(surfaces, 0, sqrt(request.outer_psi_n),
						analysis->team, &deadline, analysis->kept,
						analysis->verdict)
		       ? surfaces
		       : NULL;
}

const struct q_profile *analysis_surfaces(struct analysis *analysis, int fineness, int harmonics)
{
	/* A few fixed widths, so that the result for one n does not depend on the others asked. */
	int width = 0, widest = MARGIN_HARMONICS_MAX >> (TRACE_WIDTHS - 1);
	for (; widest < harmonics; widest *= 2) {
		width++;
	}
	const struct q_profile **known = &analysis->traces[fineness][width];
	if (*known) {
		return *known;
	}
	struct q_profile *profile = arena_take(&analysis->kept, sizeof *profile);
	if (!profile) {
		equilibrium_refuse_memory(analysis->verdict);
		return NULL;
	}
	struct surfaces_request request = {outer_psi_n(analysis), fineness, widest};
	const struct surfaces *surfaces = trace(analysis, request);
	if (surfaces) {
		q_profile_sample(profile, surfaces, request.outer_psi_n,
				 analysis->equilibrium.axis_r_m);
		*known = profile;
	}
	model_add_surfaces(analysis->host, fineness, widest, stopwatch_model(&analysis->stopwatch));
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_SURFACES);
	return *known;
}

bool analysis_find_zones(struct analysis *analysis)
{
	const struct q_profile *profile = analysis_surfaces(analysis, 0, 0);
	if (profile) {
		analysis->zones = zones_measure(&analysis->equilibrium, profile,
						analysis->verdict->equilibrium.beta_n,
						analysis->options->tolerate_sawtooth);
	}
	return profile;
}

struct cut analysis_cut(const struct analysis *analysis, int n)
{
	double given_psi_n = analysis->options->edge_psi_n;
	return given_psi_n > 0 ? (struct cut){.rho = sqrt(given_psi_n)}
			       : zones_cut(&analysis->zones, n);
}

bool analysis_doubts_balance(const struct analysis *analysis)
{
	return !analysis->skip_refinement &&
	       balance_rule_needs_implied(analysis->equilibrium.implied.misfit);
}

struct doubts analysis_doubts(const struct analysis *analysis, struct held_margins held,
			      struct readings_compared readings)
{
	struct doubts doubts = {
		.of_holding =
			core_rule_doubt(analysis->zones.core, analysis->zones.core_size, held),
		.walled = analysis->options->wall.kind != MARGIN_WALL_NONE,
	};
	return balance_rule_doubts(doubts, analysis->equilibrium.implied.misfit, readings);
}

bool analysis_take_lateness(struct analysis *analysis)
{
	struct margin_verdict *verdict = analysis->verdict;
	bool late = verdict->reason == MARGIN_REASON_LATE;
	if (late) {
		verdict->reason = MARGIN_REASON_NONE;
		verdict->detail[0] = '\0';
	}
	return late;
}

double analysis_spent_ms(const struct analysis *analysis)
{
	return model_correct(analysis->host, MARGIN_IN_CACHE,
			     &analysis->stopwatch.modelled[MARGIN_IN_CACHE], NULL);
}

double analysis_left_ms(const struct analysis *analysis)
{
	int64_t due_ns = analysis->deadline.mono_ns;
	return due_ns ? 1e-6 * (double)(due_ns - clock_mono_ns()) : INFINITY;
}
