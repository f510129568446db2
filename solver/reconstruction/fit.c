#include "solver/reconstruction/fit.h"

#include <string.h>

enum { ITERATIONS_MAX = 60 };

/* Some thirty times below what 1% noise on the sensors does to the flux. */
static const double TOLERANCE = 2e-4;

static bool fit_amplitudes(struct fit *fit, struct fit_solution *solution, enum screening screening,
			   const double *push)
{
	struct regression *regression = &fit->channels.regression;
	struct model *model = &solution->model;
	model_draw(model, &solution->picard.plasma, fit->ip_a, &fit->shapes);
	channels_observe(&fit->channels, &fit->shapes);

	struct belief belief = {0};
	/* While the flux map is wrong, precise sensors would drag the profiles anywhere to make up.
	 */
	model_believe(model, sqrt(fmax(solution->misfit / MISMATCH, 1)), &belief);
	constraints_linearise(&fit->constraints, fit->magnetics, &fit->tables.lattice,
			      &solution->picard, model);
	for (int k = 0; k < fit->constraints.count; k++) {
		const struct constraint *row = &fit->constraints.rows[k];
		belief_add(&belief, row->weights, row->value, row->sigma);
	}
	if (!regression_solve(regression, &belief, screening)) {
		return false;
	}
	for (int a = 0; push && a < AMPLITUDES; a++) {
		regression->amplitudes[a] += push[a];
	}
	fit->pressure_held = !fit->magnetics->allow_negative_pressure &&
			     model_keep_pressure_positive(model, regression);
	memcpy(model->amplitudes, regression->amplitudes, sizeof model->amplitudes);
	solution->ip_a = amplitudes_dot(model->amplitudes, fit->channels.shape_current_a);
	channels_settle(&fit->channels);
	int used;
	double chi_squared = channels_chi_squared(&fit->channels, &used);
	solution->misfit = chi_squared / used;
	return true;
}

enum fit_status fit_converge(struct fit *fit, struct fit_solution *solution,
			     enum screening screening, const double *push)
{
	struct picard *picard = &solution->picard;
	const struct regression *regression = &fit->channels.regression;
	picard_forget(picard);
	for (int iteration = 0; iteration < ITERATIONS_MAX; iteration++) {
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
		tables_plasma_flux(&fit->tables, &fit->shapes, AMPLITUDES, regression->amplitudes,
				   picard->next);
		tables_add_circuit_flux(&fit->tables, fit->channels.currents_a, picard->next);
		enum picard_status status = picard_advance(picard, &fit->tables, TOLERANCE);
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
	double ip = solution->ip_a;
	if (!(ip > 0) || !free_snapshot_fill(record, &fit->tables, &solution->picard, &sources,
					     fit->channels.sign * ip, r_bt_tm)) {
		return false;
	}
	/* The bounds hold at a dozen points; between them the pressure can dip by a trace. */
	for (int k = 0; !fit->magnetics->allow_negative_pressure && k < LATTICE_SIDE; k++) {
		record->pressure_pa[k] = fmax(record->pressure_pa[k], 0);
	}
	return true;
}
