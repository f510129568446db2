#include "solver/reconstruction/channels.h"

#include "solver/support/numeric.h"

#include <string.h>

/* Shares of the reading, and of a typical reading of its kind. */
static const double DEFAULT_SIGMA = 0.03, DEFAULT_SIGMA_FLOOR = 0.005;
static const double DEFAULT_OFFSET_SIGMA = 0.02;

/* About half a degree: typical once the calibration and the electric field are counted. */
static const double DEFAULT_PITCH_SIGMA = 0.01;
static const double TYPICAL_PITCH = 0.2;

/* No sigma is less than this share of the reading. That holds a value fixed, and keeps a junk value
 * of any size from swamping the arithmetic before it is left out. */
static const double LEAST_SIGMA = 1e-4;

/* In typical readings: the least size that such a share is taken of, and the prior's width for a
 * circuit that is not measured. */
static const double SMALL_READING = 0.1, FREE_CIRCUIT_SIGMA = 2;

void channels_create(struct channels *channels, const struct tables *tables, struct arena *arena)
{
	int ip_row = tables->circuit_count + tables->sensor_count;
	int rows = ip_row + 2 + MARGIN_MSE_POINTS_MAX;
	*channels = (struct channels){
		.tables = tables,
		.ip_row = ip_row,
		.offset_row = ip_row + 1,
		.mse_row = ip_row + 2,
		.value = ARENA_ARRAY(arena, double, rows),
		.weight = ARENA_ARRAY(arena, double, rows),
		.report = ARENA_ARRAY(arena, struct margin_channel_fit, rows),
		.response = ARENA_ARRAY(arena, float, (AMPLITUDES * tables->sensor_stride)),
		.currents_a = ARENA_ARRAY(arena, double, tables->circuit_count),
	};
	regression_create(&channels->regression, rows, tables->circuit_count + 1, arena);
	mse_tables_create(&channels->mse, tables, arena);
}

static int count_below(const float *sizes, int count, float limit)
{
	int below = 0;
	for (int k = 0; k < count; k++) {
		below += sizes[k] < limit;
	}
	return below;
}

/* Of the sizes of the usable readings; 0 when there are none. qsort() would allocate. */
static double median_size(const struct margin_reading *readings, int count)
{
	float sizes[MARGIN_GROUP_MAX];
	int usable = 0;
	for (int k = 0; k < count; k++) {
		if (isfinite(readings[k].value) && !isinf(readings[k].sigma)) {
			sizes[usable++] = (float)fmin(fabs(readings[k].value), 1e30);
		}
	}
	/* The largest size with fewer than half of the sizes below it. */
	float median = 0;
	for (int k = 0; k < usable; k++) {
		if (sizes[k] > median && 2 * count_below(sizes, usable, sizes[k]) < usable) {
			median = sizes[k];
		}
	}
	return median;
}

static void load_row(struct channels *channels, int row, struct margin_reading reading,
		     double typical)
{
	struct margin_channel_fit *report = &channels->report[row];
	*report = (struct margin_channel_fit){.measured = reading.value,
					      .sigma = reading.sigma,
					      .fitted = NAN,
					      .chi_squared = NAN};
	bool usable = isfinite(reading.value) && !isinf(reading.sigma);
	channels->regression.measured[row] = usable;
	if (!usable) {
		if (!isinf(reading.sigma)) {
			report->state = MARGIN_CHANNEL_LEFT_OUT;
			report->fault = "not a number";
		}
		/* A circuit's current is then found from the sensors, within a wide prior. */
		channels->value[row] = 0;
		channels->weight[row] = row < channels->tables->circuit_count
						? 1 / (FREE_CIRCUIT_SIGMA * typical)
						: 0;
		return;
	}
	if (isnan(reading.sigma)) {
		report->sigma = hypot(DEFAULT_SIGMA * reading.value, DEFAULT_SIGMA_FLOOR * typical);
		channels->default_sigma_count++;
	}
	report->state = reading.sigma == 0 ? MARGIN_CHANNEL_FIXED : MARGIN_CHANNEL_USED;
	channels->value[row] = reading.value;
	double size = fmax(fabs(reading.value), SMALL_READING * typical);
	channels->weight[row] = 1 / fmax(report->sigma, LEAST_SIGMA * size);
}

static double total_turns(const struct margin_channel *circuit)
{
	double turns = 1e-6;
	for (int c = 0; c < circuit->conductor_count; c++) {
		turns += fabs(circuit->conductors[c].turns);
	}
	return turns;
}

bool channels_shares_offset(const struct tables *tables, int sensor)
{
	const struct margin_machine *machine = tables->machine;
	return sensor < machine->count[MARGIN_LOOPS] &&
	       machine->channels[MARGIN_LOOPS][sensor].reference_r_m == 0;
}

static void factor_circuits(struct channels *channels)
{
	const struct tables *tables = channels->tables;
	struct regression *regression = &channels->regression;
	const double *sensor_weight = channels->weight + tables->circuit_count;
	const double *mse_weight = channels->weight + channels->mse_row;
	regression_reset(regression, channels->mse_row + channels->mse_count);
	for (int circuit = 0; circuit < channels->fitted_circuits; circuit++) {
		const double *response = tables->circuit_response + circuit * tables->sensor_count;
		double *column = regression_new_column(regression);
		column[circuit] = channels->weight[circuit];
		for (int s = 0; s < tables->sensor_count; s++) {
			column[tables->circuit_count + s] = sensor_weight[s] * response[s];
		}
		for (int k = 0; k < channels->mse_count; k++) {
			column[channels->mse_row + k] =
				mse_weight[k] *
				channels->mse.circuit_response[k * tables->circuit_count + circuit];
		}
		regression_keep_column(regression);
	}
	double *offset = regression_new_column(regression);
	for (int s = 0; s < tables->sensor_count; s++) {
		offset[tables->circuit_count + s] =
			channels_shares_offset(tables, s) ? sensor_weight[s] : 0;
	}
	offset[channels->offset_row] = channels->weight[channels->offset_row];
	regression_keep_column(regression);
}

void channels_load(struct channels *channels, const struct margin_magnetics *magnetics,
		   double least_ip_a)
{
	const struct tables *tables = channels->tables;
	const int *count = tables->machine->count;
	/* Typical readings follow from a typical current, which no single channel decides. */
	double per_ampere[MARGIN_GROUPS] = {[MARGIN_LOOPS] = MU0 * box_centre(tables->box).r_m / 2,
					    [MARGIN_PROBES] =
						    MU0 / (TAU * box_half_width_m(tables->box))};
	double current = 0;
	for (int group = MARGIN_PROBES; current == 0 && group >= MARGIN_LOOPS; group--) {
		current = median_size(magnetics->readings[group], count[group]) / per_ampere[group];
	}
	channels->typical_ip_a = current = fmax(current, least_ip_a);

	channels->default_sigma_count = 0;
	int row = 0;
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		for (int k = 0; k < count[group]; k++, row++) {
			double share = group < MARGIN_LOOPS
					       ? 1 / total_turns(tables_circuit(tables, row))
					       : per_ampere[group];
			const char *unmodelled = tables->machine->channels[group][k].unmodelled;
			bool supplied = magnetics->count[group] > 0 && !unmodelled;
			struct margin_reading absent = {NAN, INFINITY};
			load_row(channels, row, supplied ? magnetics->readings[group][k] : absent,
				 current * share);
			if (unmodelled) {
				channels->report[row].fault = unmodelled;
			}
		}
	}
	load_row(channels, channels->ip_row, magnetics->ip_a, current);

	double loop = current * per_ampere[MARGIN_LOOPS], sigma = magnetics->loop_offset_sigma_wb;
	sigma = isnan(sigma) ? DEFAULT_OFFSET_SIGMA * loop : sigma;
	channels->value[channels->offset_row] = 0;
	channels->weight[channels->offset_row] = 1 / fmin(fmax(sigma, 1e-6 * loop), 100 * loop);
	channels->regression.measured[channels->offset_row] = false;
	channels->fitted_circuits = count[MARGIN_COILS] + magnetics->count[MARGIN_PASSIVES];
	channels->report[channels->offset_row] = (struct margin_channel_fit){0};
	channels->mse_count = channels->mse_stride = 0;
	channels->sign = 1;
	factor_circuits(channels);
}

void channels_load_mse(struct channels *channels, const struct margin_magnetics *magnetics)
{
	for (int k = 0; k < magnetics->mse_count; k++) {
		const struct margin_mse_point *point = &magnetics->mse[k];
		struct margin_reading pitch = point->pitch;
		bool inside =
			mse_tables_place(&channels->mse, k, (struct point){point->r_m, point->z_m});
		if (!inside) {
			pitch.sigma = INFINITY;
		} else if (isnan(pitch.sigma)) {
			pitch.sigma = DEFAULT_PITCH_SIGMA;
			channels->default_sigma_count++;
		}
		int row = channels->mse_row + k;
		load_row(channels, row, pitch, TYPICAL_PITCH);
		channels->weight[row] *= inside ? fabs(point->r_m / magnetics->r_bt_tm.value) : 0;
	}
	channels->mse_count = magnetics->mse_count;
	channels->mse_stride = tables_stride_for(magnetics->mse_count);
	if (channels->mse_count > 0) {
		factor_circuits(channels);
	}
}

/* The field that an MSE channel's pitch compares B_Z with. */
static double reference_field_t(const struct channels *channels, const struct model *model,
				const struct picard *picard, const struct margin_mse_point *point,
				double r_bt_tm)
{
	const struct lattice *lattice = &channels->tables->lattice;
	struct point place = {point->r_m, point->z_m};
	double psi_n = plasma_psi_n(lattice, picard->psi, &picard->plasma, place);
	double r_b_phi = model_field_tm(model, &picard->plasma, r_bt_tm, psi_n);
	double r_b_r = -channels->sign * lattice_sample(lattice, picard->psi, place).d_z;
	return (r_b_phi + point->b_r_share * r_b_r) / place.r_m;
}

void channels_respond(struct channels *channels, const struct margin_magnetics *magnetics,
		      const struct model *model, const struct model_cells *cells,
		      const struct picard *picard)
{
	const struct tables *tables = channels->tables;
	model_respond(model, cells, tables->cell_response, tables->sensor_stride,
		      channels->response);
	model_respond(model, cells, channels->mse.cell_response, channels->mse_stride,
		      channels->mse_response);
	model_total_currents(model, cells, channels->shape_current_a);
	for (int k = 0, row = channels->mse_row; k < channels->mse_count; k++, row++) {
		const struct margin_mse_point *point = &magnetics->mse[k];
		if (channels->regression.measured[row]) {
			channels->mse_b_phi_t[k] = reference_field_t(channels, model, picard, point,
								     magnetics->r_bt_tm.value);
			channels->value[row] = point->pitch.value * channels->mse_b_phi_t[k];
		}
	}
}

VECTORISED void channels_observe(struct channels *channels)
{
	const struct tables *tables = channels->tables;
	struct regression *regression = &channels->regression;
	const double *weight = channels->weight;
	for (int a = 0; a < AMPLITUDES; a++) {
		double *column = regression->column[a];
		memset(column, 0, regression->stride * sizeof *column);
		const float *response = channels->response + a * tables->sensor_stride;
		for (int s = 0, row = tables->circuit_count; s < tables->sensor_count; s++, row++) {
			column[row] = weight[row] * response[s];
		}
		column[channels->ip_row] = weight[channels->ip_row] * channels->shape_current_a[a];
		response = channels->mse_response + a * channels->mse_stride;
		for (int k = 0, row = channels->mse_row; k < channels->mse_count; k++, row++) {
			column[row] = weight[row] * response[k];
		}
	}
	for (int row = 0; row < regression->rows; row++) {
		regression->data[row] =
			channels->sign * channels->weight[row] * channels->value[row];
	}
}

void channels_settle(struct channels *channels)
{
	regression_finish(&channels->regression);
	const double *steady = channels->regression.steady;
	for (int circuit = 0; circuit < channels->tables->circuit_count; circuit++) {
		channels->currents_a[circuit] =
			circuit < channels->fitted_circuits ? steady[circuit] : 0;
	}
	channels->loop_offset_wb = steady[channels->fitted_circuits];
}

static struct channel_misfit misfit_of(const struct regression *regression, int first, int end)
{
	struct channel_misfit misfit = {0};
	for (int row = first; row < end; row++) {
		if (regression_is_left_out(regression, row)) {
			misfit.left_out++;
		} else if (regression->measured[row]) {
			misfit.chi_squared += square(regression->residual[row]);
			misfit.used++;
		}
	}
	return misfit;
}

struct channel_misfit channels_misfit(const struct channels *channels)
{
	return misfit_of(&channels->regression, 0, channels->mse_row);
}

struct channel_misfit channels_mse_misfit(const struct channels *channels)
{
	return misfit_of(&channels->regression, channels->mse_row, channels->regression.rows);
}

struct channel_misfit channels_sensor_misfit(const struct channels *channels)
{
	return misfit_of(&channels->regression, channels->tables->circuit_count, channels->ip_row);
}
