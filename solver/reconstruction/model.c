#include "solver/reconstruction/model.h"

#include <string.h>

void model_scale(struct model *model, const struct lattice *lattice, const struct picard *picard,
		 double ip_a, double r_bt_tm)
{
	const struct plasma *plasma = &picard->plasma;
	model->j0_a_per_m2 = ip_a / plasma->area_m2;
	model->r0_m = plasma->axis.r_m;
	double f_tm = fabs(model_field_tm(model, plasma, r_bt_tm, 0));
	model->unit_q_current =
		f_tm * plasma_axis_q_factor(lattice, picard->psi, plasma) / model->j0_a_per_m2;
}

VECTORISED void model_lay_out(const struct model *model, const struct plasma *restrict plasma,
			      struct model_cells *restrict cells)
{
	float j0 = (float)model->j0_a_per_m2, per_r0 = (float)(1 / model->r0_m);
	float radius = (float)plasma_radius_m(plasma);
	cells->plasma = plasma;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		float x = plasma->psi_n[cell], current = j0 * plasma->cell_area_m2[cell];
		float outward = plasma->r_m[cell] * per_r0, inward = 1 / outward;
		int band = int_min((int)(x * PROFILE_BANDS), PROFILE_BANDS - 1);
		cells->band[cell] = band;
		cells->outer_share[cell] = x * PROFILE_BANDS - (float)band;
		cells->per_profile_a[PROFILE_CURRENT][cell] = current * inward;
		cells->per_profile_a[PROFILE_PRESSURE][cell] = current * (outward - inward);
		/* -dT/dpsi_N of a peaked current, which this moves up by the plasma's radius. */
		float steepness = 4 - 3 * x;
		cells->per_shift_a[cell] =
			current * steepness * radius * plasma->psi_n_per_m_z[cell];
	}
}

/* What some sensors read from a unit of each profile at each knot, and from a unit of shift.
 * Summing by knot first makes the cost independent of the number of terms. */
struct knot_readings {
	_Alignas(64) float knots[PROFILE_KNOTS][PROFILES][TABLES_SENSOR_BLOCK];
	float shift[TABLES_SENSOR_BLOCK];
};

/* The hottest loop of a fit. */
INLINED void read_knots(const struct model_cells *cells, const float *restrict block,
			struct knot_readings *restrict readings)
{
	memset(readings, 0, sizeof *readings);
	for (int cell = 0; cell < cells->plasma->cell_count; cell++) {
		const float *row = block + cells->plasma->node[cell] * TABLES_SENSOR_BLOCK;
		float(*inner)[TABLES_SENSOR_BLOCK] = readings->knots[cells->band[cell]];
		float(*outer)[TABLES_SENSOR_BLOCK] = inner + PROFILES;
		float share = cells->outer_share[cell], shift = cells->per_shift_a[cell];
		float current = cells->per_profile_a[PROFILE_CURRENT][cell];
		float pressure = cells->per_profile_a[PROFILE_PRESSURE][cell];
#pragma omp simd
		for (int s = 0; s < TABLES_SENSOR_BLOCK; s++) {
			inner[PROFILE_CURRENT][s] += (current - share * current) * row[s];
			inner[PROFILE_PRESSURE][s] += (pressure - share * pressure) * row[s];
			outer[PROFILE_CURRENT][s] += share * current * row[s];
			outer[PROFILE_PRESSURE][s] += share * pressure * row[s];
			readings->shift[s] += shift * row[s];
		}
	}
}

VECTORISED void model_respond(const struct model *model, const struct model_cells *cells,
			      const float *cell_response, int stride, float *response)
{
	for (int first = 0; first < stride; first += TABLES_SENSOR_BLOCK) {
		struct knot_readings readings;
		read_knots(cells, cell_response + first * LATTICE_NODES, &readings);
		for (int a = 0; a < SHIFT_AMPLITUDE; a++) {
			float sum[TABLES_SENSOR_BLOCK] = {0};
			for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
				const float *reading = readings.knots[knot][a / PROFILE_TERMS];
				float term = (float)model->prior->term[a % PROFILE_TERMS][knot];
#pragma omp simd
				for (int s = 0; s < TABLES_SENSOR_BLOCK; s++) {
					sum[s] += term * reading[s];
				}
			}
			memcpy(response + a * stride + first, sum, sizeof sum);
		}
		memcpy(response + SHIFT_AMPLITUDE * stride + first, readings.shift,
		       sizeof readings.shift);
	}
}

void model_total_currents(const struct model *model, const struct model_cells *cells,
			  double currents_a[AMPLITUDES])
{
	double knots[PROFILE_KNOTS][PROFILES] = {0}, shift = 0;
	for (int cell = 0; cell < cells->plasma->cell_count; cell++) {
		for (int kind = 0; kind < PROFILES; kind++) {
			double current = cells->per_profile_a[kind][cell];
			double outer = cells->outer_share[cell] * current;
			knots[cells->band[cell]][kind] += current - outer;
			knots[cells->band[cell] + 1][kind] += outer;
		}
		shift += cells->per_shift_a[cell];
	}
	for (int a = 0; a < SHIFT_AMPLITUDE; a++) {
		currents_a[a] = 0;
		for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
			currents_a[a] += model->prior->term[a % PROFILE_TERMS][knot] *
					 knots[knot][a / PROFILE_TERMS];
		}
	}
	currents_a[SHIFT_AMPLITUDE] = shift;
}

static void sum_profiles(const struct model *model, double profiles[PROFILES][PROFILE_KNOTS])
{
	memset(profiles, 0, sizeof(double[PROFILES][PROFILE_KNOTS]));
	for (int a = 0; a < SHIFT_AMPLITUDE; a++) {
		for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
			profiles[a / PROFILE_TERMS][knot] +=
				model->amplitudes[a] * model->prior->term[a % PROFILE_TERMS][knot];
		}
	}
}

static double between_knots(const double *table, int band, double outer_share)
{
	return table[band] + outer_share * (table[band + 1] - table[band]);
}

void model_draw(const struct model *model, const struct model_cells *cells, struct shapes *shapes)
{
	double profiles[PROFILES][PROFILE_KNOTS];
	sum_profiles(model, profiles);
	shapes->cell_count = cells->plasma->cell_count;
	memcpy(shapes->node, cells->plasma->node, shapes->cell_count * sizeof *shapes->node);
	for (int cell = 0; cell < shapes->cell_count; cell++) {
		double current = model->amplitudes[SHIFT_AMPLITUDE] * cells->per_shift_a[cell];
		for (int kind = 0; kind < PROFILES; kind++) {
			current += cells->per_profile_a[kind][cell] *
				   between_knots(profiles[kind], cells->band[cell],
						 cells->outer_share[cell]);
		}
		shapes->current_a[0][cell] = (float)current;
	}
}

/* Reads a table of the prior at psi_n. The other profile's weights are zero. */
static void weigh(const double (*table)[PROFILE_KNOTS], enum profile_kind kind, double psi_n,
		  double weights[AMPLITUDES])
{
	int band = int_clamp((int)(psi_n * PROFILE_BANDS), 0, PROFILE_BANDS - 1);
	memset(weights, 0, AMPLITUDES * sizeof *weights);
	for (int term = 0; term < PROFILE_TERMS; term++) {
		weights[amplitude_of(kind, term)] =
			between_knots(table[term], band, psi_n * PROFILE_BANDS - band);
	}
}

void model_profile_weights(const struct model *model, enum profile_kind kind, double psi_n,
			   double weights[AMPLITUDES])
{
	weigh(model->prior->term, kind, psi_n, weights);
}

void model_tail_weights(const struct model *model, enum profile_kind kind, double psi_n,
			double weights[AMPLITUDES])
{
	weigh(model->prior->tail, kind, psi_n, weights);
}

void model_pressure_weights(const struct model *model, double psi_n, double weights[AMPLITUDES])
{
	model_tail_weights(model, PROFILE_PRESSURE, psi_n, weights);
	for (int a = 0; a < AMPLITUDES; a++) {
		weights[a] *= model->j0_a_per_m2 / model->r0_m;
	}
}

void model_field_weights(const struct model *model, double psi_n, double weights[AMPLITUDES])
{
	double pressure[AMPLITUDES];
	model_tail_weights(model, PROFILE_CURRENT, psi_n, weights);
	model_tail_weights(model, PROFILE_PRESSURE, psi_n, pressure);
	for (int a = 0; a < AMPLITUDES; a++) {
		weights[a] = MU0 * model->j0_a_per_m2 * model->r0_m * (weights[a] - pressure[a]);
	}
}

double model_field_tm(const struct model *model, const struct plasma *plasma, double r_bt_tm,
		      double psi_n)
{
	double weights[AMPLITUDES];
	model_field_weights(model, psi_n, weights);
	double rise = 2 * plasma_span(plasma) * amplitudes_dot(weights, model->amplitudes);
	/* An early iteration may have any profiles, but must not have an imaginary F. */
	double least_squared = square(r_bt_tm / 2);
	return copysign(sqrt(fmax(square(r_bt_tm) + rise, least_squared)), r_bt_tm);
}

void model_sample(const struct model *model, struct sources *sources)
{
	double profiles[PROFILES][PROFILE_KNOTS];
	sum_profiles(model, profiles);
	for (int k = 0; k < SOURCE_POINTS; k++) {
		double place = (double)k * PROFILE_BANDS / (SOURCE_POINTS - 1);
		int band = int_min((int)place, PROFILE_BANDS - 1);
		double current = between_knots(profiles[PROFILE_CURRENT], band, place - band);
		double pressure = between_knots(profiles[PROFILE_PRESSURE], band, place - band);
		sources_set(sources, k, model->j0_a_per_m2 * current, model->j0_a_per_m2 * pressure,
			    model->r0_m);
	}
}
