#include "solver/reconstruction/fit.h"

#include "solver/reconstruction/bounds.h"

#include <string.h>

/* The tolerance is on the change of the flux. The best fit's is some thirty times below what 1%
 * noise on the sensors does to it. A push needs less, and starts close by. */
static const struct effort {
	double tolerance;
	int iterations_max;
} BEST_FIT = {2e-4, 60}, PUSH = {1e-3, 20};

static bool fit_amplitudes(struct fit *fit, struct fit_solution *solution, enum screening screening,
			   const double *push)
{
	struct regression *regression = &fit->channels.regression;
	struct model *model = &solution->model;
	model_scale(model, &fit->tables.lattice, &solution->picard, fit->ip_a,
		    fit->magnetics->r_bt_tm.value);
	model_lay_out(model, &solution->picard.plasma, &fit->cells);
	channels_respond(&fit->channels, fit->magnetics, model, &fit->cells, &solution->picard);
	channels_observe(&fit->channels);

	/* While the map is wrong, precise sensors would drag the profiles anywhere to make up. */
	double firmness = sqrt(fmax(solution->misfit / MISMATCH, 1));
	struct prior_guide guide = {.amplitudes = model->amplitudes,
				    .unit_q_current = model->unit_q_current,
				    .saddle_psi_n = solution->picard.plasma.saddle_psi_n,
				    .firmness = firmness};
	fit->belief = (struct belief){0};
	prior_believe(&fit->prior, guide, &fit->belief);
	constraints_linearise(&fit->constraints, fit->magnetics, &fit->tables.lattice,
			      &solution->picard, model);
	constraints_believe(&fit->constraints, &fit->belief);
	if (!regression_solve(regression, &fit->belief, screening)) {
		return false;
	}
	for (int a = 0; push && a < AMPLITUDES; a++) {
		regression->amplitudes[a] += push[a];
	}
	fit->pressure_held =
		bounds_enforce(model, !fit->magnetics->allow_negative_pressure, regression);
	memcpy(model->amplitudes, regression->amplitudes, sizeof model->amplitudes);
	solution->ip_a = amplitudes_dot(model->amplitudes, fit->channels.shape_current_a);
	channels_settle(&fit->channels);
	struct channel_misfit misfit = channels_misfit(&fit->channels);
	solution->misfit = misfit.chi_squared / misfit.used;
	return true;
}

enum fit_status fit_converge(struct fit *fit, struct fit_solution *solution,
			     enum screening screening, const double *push)
{
	struct picard *picard = &solution->picard;
	const struct regression *regression = &fit->channels.regression;
	struct effort effort = push ? PUSH : BEST_FIT;
	picard_forget(picard);
	for (int iteration = 0; iteration < effort.iterations_max; iteration++) {
		if (deadline_passed(&fit->deadline)) {
			return FIT_LATE;
		}
		fit->iterations++;
		int left_out = regression->left_out_count;
		if (!fit_amplitudes(fit, solution, screening, push)) {
			return FIT_LOST;
		}
		if (regression->left_out_count != left_out) {
			picard_forget(picard);
		}
		model_draw(&solution->model, &fit->cells, &fit->shapes);
		picard_correct_core(picard, &fit->tables.lattice, fit->shapes.current_a[0]);
		tables_plasma_flux(&fit->tables, &fit->shapes, 1, &(double){1}, picard->next);
		tables_add_circuit_flux(&fit->tables, fit->channels.currents_a, picard->next);
		enum picard_status status = picard_advance(picard, &fit->tables, effort.tolerance);
		if (status != PICARD_MOVING) {
			return status == PICARD_CONVERGED ? FIT_CONVERGED : FIT_LOST;
		}
	}
	return FIT_UNCONVERGED;
}

bool fit_record(const struct fit *fit, const struct fit_solution *solution, double r_bt_tm,
		struct free_snapshot *record)
{
	struct sources sources;
	model_sample(&solution->model, &sources);
	struct free_request request = {
		.ip_a = fit->channels.sign * solution->ip_a, .r_bt_tm = r_bt_tm, .refined = true};
	if (!(solution->ip_a > 0) ||
	    !free_snapshot_fill(record, &fit->tables, &solution->picard, &sources, request)) {
		return false;
	}
	/* The bounds hold at some points; between them the pressure can dip by a trace. */
	for (int k = 0;
	     !fit->magnetics->allow_negative_pressure && k < record->snapshot.profile_count; k++) {
		record->pressure_pa[k] = fmax(record->pressure_pa[k], 0);
	}
	return true;
}
