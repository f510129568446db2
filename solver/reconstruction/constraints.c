#include "solver/reconstruction/constraints.h"

#include <string.h>

/* Shares of the value. */
static const double DEFAULT_PRESSURE_SIGMA = 0.1, DEFAULT_Q_SIGMA = 0.03, DEFAULT_FLUX_SIGMA = 0.05;
static const double LEAST_SIGMA = 1e-3;

/* Shares of the pressure at beta_p = 1: one that counts as small, and what a real plasma has on the
 * boundary, where the model's has none. */
static const double SMALL_PRESSURE = 0.05, EDGE_PRESSURE = 0.002;

/* Magnetics place the boundary to within 1% of the radius. That shifts all the pressure points
 * together, and in a pedestal it is the larger part of their error. */
static const double PSI_N_SIGMA = 0.015;

static bool is_given(struct margin_reading reading)
{
	return isfinite(reading.value) && !isinf(reading.sigma);
}

/* `least` is the size below which a value counts as small. */
static struct constraint *add(struct constraints *constraints, const char *name,
			      struct margin_reading reading, double default_share, double least)
{
	double size = fmax(fabs(reading.value), least);
	struct constraint *row = &constraints->rows[constraints->count++];
	*row = (struct constraint){.name = name,
				   .value = reading.value,
				   .sigma = isnan(reading.sigma)
						    ? default_share * size
						    : fmax(reading.sigma, LEAST_SIGMA * size)};
	return row;
}

static void add_pressure(struct constraints *constraints, const struct margin_magnetics *magnetics,
			 const struct lattice *lattice, const struct picard *picard,
			 const struct model *model)
{
	const struct plasma *plasma = &picard->plasma;
	double span = plasma_span(plasma);
	double unit_pa = span * model->j0_a_per_m2 / model->r0_m; /* about that of beta_p = 1 */
	for (int k = 0; k < magnetics->pressure_count; k++) {
		const struct margin_pressure_point *point = &magnetics->pressure[k];
		bool by_place = isnan(point->psi_n);
		struct point place = {point->r_m, point->z_m};
		double psi_n =
			by_place ? plasma_psi_n(lattice, picard->psi, plasma, place) : point->psi_n;
		if (!is_given(point->pressure_pa) || !(psi_n >= 0 && psi_n < 1)) {
			continue;
		}
		struct constraint *row = add(constraints, "pressure points", point->pressure_pa,
					     DEFAULT_PRESSURE_SIGMA, SMALL_PRESSURE * unit_pa);
		model_profile_weights(model, PROFILE_PRESSURE, psi_n, row->weights);
		double gradient = amplitudes_dot(row->weights, model->amplitudes);
		row->shifted = by_place ? PSI_N_SIGMA * psi_n * gradient * unit_pa / span : 0;
		row->sigma = hypot(row->sigma, EDGE_PRESSURE * unit_pa) / span;
		row->value /= span;
		model_pressure_weights(model, psi_n, row->weights);
		constraints->pressure_count++;
	}
}

/* q on the axis is a statement about the current density there. */
static void add_q_axis(struct constraints *constraints, const struct margin_magnetics *magnetics,
		       const struct model *model)
{
	struct constraint *row =
		add(constraints, "q on the axis", magnetics->q_axis, DEFAULT_Q_SIGMA, 0);
	double q = fabs(row->value);
	row->value = model->unit_q_current / q;
	row->sigma *= row->value / q;
	model_profile_weights(model, PROFILE_CURRENT, 0, row->weights);
}

/* The integral of (F - F_edge) / R over the cross-section, gathered into bands of psi_N. */
static void add_diamagnetic_flux(struct constraints *constraints,
				 const struct margin_magnetics *magnetics,
				 const struct plasma *plasma, const struct model *model)
{
	enum { BANDS = 32 };
	double area_per_r[BANDS + 2] = {0}, r_bt = magnetics->r_bt_tm.value;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		double place = plasma->psi_n[cell] * BANDS;
		double amount = plasma->cell_area_m2[cell] / plasma->r_m[cell];
		int band = (int)place;
		area_per_r[band] += amount * (band + 1 - place);
		area_per_r[band + 1] += amount * (place - band);
	}
	double ip = model->j0_a_per_m2 * plasma->area_m2;
	double at_zero_beta = square(MU0 * ip) * model->r0_m / (8 * M_PI * fabs(r_bt));
	struct constraint *row =
		add(constraints, "diamagnetic flux", magnetics->diamagnetic_flux_wb,
		    DEFAULT_FLUX_SIGMA, at_zero_beta);
	for (int band = 0; band < BANDS; band++) {
		double psi_n = (double)band / BANDS, weights[AMPLITUDES];
		model_field_weights(model, psi_n, weights);
		double mean_f = (r_bt + model_field_tm(model, plasma, r_bt, psi_n)) / 2;
		for (int a = 0; a < AMPLITUDES; a++) {
			row->weights[a] +=
				area_per_r[band] * plasma_span(plasma) * weights[a] / mean_f;
		}
	}
}

void constraints_linearise(struct constraints *constraints,
			   const struct margin_magnetics *magnetics, const struct lattice *lattice,
			   const struct picard *picard, const struct model *model)
{
	constraints->count = constraints->pressure_count = 0;
	constraints->has_q_axis = is_given(magnetics->q_axis) && magnetics->q_axis.value != 0;
	constraints->has_diamagnetic_flux =
		magnetics->fit_diamagnetic_flux && is_given(magnetics->diamagnetic_flux_wb);
	add_pressure(constraints, magnetics, lattice, picard, model);
	if (constraints->has_q_axis) {
		add_q_axis(constraints, magnetics, model);
	}
	if (constraints->has_diamagnetic_flux) {
		add_diamagnetic_flux(constraints, magnetics, &picard->plasma, model);
	}
}

/* The shift is one more unknown, with a unit prior, which is eliminated at once: the rows'
 * covariance is then diagonal plus rank one, and Sherman and Morrison's formula inverts it. */
void constraints_believe(const struct constraints *constraints, struct belief *belief)
{
	double coupling[AMPLITUDES] = {0}, shift_precision = 1, shift_pull = 0;
	for (int k = 0; k < constraints->count; k++) {
		const struct constraint *row = &constraints->rows[k];
		belief_add(belief, row->weights, row->value, row->sigma);
		double scaled = row->shifted / square(row->sigma);
		shift_precision += scaled * row->shifted;
		shift_pull += scaled * row->value;
		for (int a = 0; a < AMPLITUDES; a++) {
			coupling[a] += scaled * row->weights[a];
		}
	}
	for (int a = 0; a < AMPLITUDES; a++) {
		double share = coupling[a] / shift_precision;
		belief->pull[a] -= share * shift_pull;
		for (int b = 0; b < AMPLITUDES; b++) {
			belief->precision[a][b] -= share * coupling[b];
		}
	}
}

const char *constraints_unmet(const struct constraints *constraints,
			      const double amplitudes[AMPLITUDES])
{
	double excess = 0;
	for (int k = 0; k < constraints->count; k++) {
		const struct constraint *row = &constraints->rows[k];
		double miss = amplitudes_dot(row->weights, amplitudes) - row->value;
		double misfit = miss / hypot(row->sigma, row->shifted);
		excess += square(misfit) - square(CONSTRAINT_UNMET_SIGMAS);
		if (k + 1 == constraints->count || strcmp(row[1].name, row->name) != 0) {
			if (!(excess < 0)) {
				return row->name;
			}
			excess = 0;
		}
	}
	return NULL;
}
