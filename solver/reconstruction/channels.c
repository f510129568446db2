#include "solver/reconstruction/channels.h"

#include "solver/support/numeric.h"

#include <string.h>

_Static_assert((int)AMPLITUDES == (int)TABLES_SHAPES_MAX, "one amplitude for each shape");

/* Shares of the reading, and of a typical reading of its kind. */
static const double DEFAULT_SIGMA = 0.03, DEFAULT_SIGMA_FLOOR = 0.005;
static const double DEFAULT_OFFSET_SIGMA = 0.02;

/* No sigma is less than this share of the reading. That holds a value fixed, and keeps a junk value
 * of any size from swamping the arithmetic before it is left out. */
static const double LEAST_SIGMA = 1e-4;

void channels_create(struct channels *channels, const struct tables *tables, struct arena *arena)
{
	int ip_row = tables->circuit_count + tables->sensor_count, rows = ip_row + 2;
	*channels = (struct channels){
		.tables = tables,
		.ip_row = ip_row,
		.offset_row = ip_row + 1,
		.value = ARENA_ARRAY(arena, double, rows),
		.weight = ARENA_ARRAY(arena, double, rows),
		.report = ARENA_ARRAY(arena, struct margin_channel_fit, rows),
		.response = ARENA_ARRAY(arena, float, (AMPLITUDES * tables->sensor_stride)),
		.currents_a = ARENA_ARRAY(arena, double, tables->circuit_count),
	};
	regression_create(&channels->regression, rows, tables->circuit_count + 1, arena);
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
	float median = 0;
	for (int k = 0; k < usable; k++) {
		int below = 0;
		for (int other = 0; sizes[k] > median && other < usable; other++) {
			below += sizes[other] < sizes[k];
		}
		median = sizes[k] > median && 2 * below < usable ? sizes[k] : median;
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
		channels->weight[row] = row < channels->tables->circuit_count ? 0.5 / typical : 0;
		return;
	}
	if (isnan(reading.sigma)) {
		report->sigma = hypot(DEFAULT_SIGMA * reading.value, DEFAULT_SIGMA_FLOOR * typical);
		channels->default_sigma_count++;
	}
	report->state = reading.sigma == 0 ? MARGIN_CHANNEL_FIXED : MARGIN_CHANNEL_USED;
	channels->value[row] = reading.value;
	channels->weight[row] =
		1 / fmax(report->sigma, LEAST_SIGMA * fmax(fabs(reading.value), 0.1 * typical));
}

static double total_turns(const struct margin_channel *circuit)
{
	double turns = 1e-6;
	for (int c = 0; c < circuit->conductor_count; c++) {
		turns += fabs(circuit->conductors[c].turns);
	}
	return turns;
}

static void factor_circuits(struct channels *channels)
{
	const struct tables *tables = channels->tables;
	struct regression *regression = &channels->regression;
	const double *sensor_weight = channels->weight + tables->circuit_count;
	regression_reset(regression);
	for (int circuit = 0; circuit < channels->fitted_circuits; circuit++) {
		const double *response = tables->circuit_response + circuit * tables->sensor_count;
		double *column = regression_new_column(regression);
		column[circuit] = channels->weight[circuit];
		for (int s = 0; s < tables->sensor_count; s++) {
			column[tables->circuit_count + s] = sensor_weight[s] * response[s];
		}
		regression_keep_column(regression);
	}
	double *offset = regression_new_column(regression);
	memcpy(offset + tables->circuit_count, sensor_weight,
	       tables->machine->count[MARGIN_LOOPS] * sizeof *offset);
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
			struct margin_reading absent = {NAN, INFINITY};
			load_row(channels, row,
				 magnetics->count[group] ? magnetics->readings[group][k] : absent,
				 current * share);
		}
	}
	load_row(channels, channels->ip_row, magnetics->ip_a, current);

	double loop = current * per_ampere[MARGIN_LOOPS], sigma = magnetics->loop_offset_sigma_wb;
	sigma = isnan(sigma) ? DEFAULT_OFFSET_SIGMA * loop : sigma;
	channels->value[channels->offset_row] = 0;
	channels->weight[channels->offset_row] = 1 / fmin(fmax(sigma, 1e-6 * loop), 100 * loop);
	channels->regression.measured[channels->offset_row] = false;
	channels->fitted_circuits = count[MARGIN_COILS] + magnetics->count[MARGIN_PASSIVES];
	channels->sign = 1;
	factor_circuits(channels);
}

VECTORISED void channels_observe(struct channels *channels, const struct shapes *shapes)
{
	const struct tables *tables = channels->tables;
	struct regression *regression = &channels->regression;
	int first = tables->circuit_count;
	tables_respond(tables, shapes, AMPLITUDES, channels->response);
	for (int a = 0; a < AMPLITUDES; a++) {
		double *column =
			memset(regression->column[a], 0, regression->stride * sizeof *column);
		const float *response = channels->response + a * tables->sensor_stride;
		for (int s = 0; s < tables->sensor_count; s++) {
			column[first + s] = channels->weight[first + s] * response[s];
		}
		float total = 0;
#pragma omp simd reduction(+ : total)
		for (int cell = 0; cell < shapes->cell_count; cell++) {
			total += shapes->current_a[a][cell];
		}
		channels->shape_current_a[a] = total;
		column[channels->ip_row] = channels->weight[channels->ip_row] * total;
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

double channels_chi_squared(const struct channels *channels, int *used)
{
	const struct regression *regression = &channels->regression;
	double sum = 0;
	*used = -regression->left_out_count;
	for (int row = 0; row < regression->rows; row++) {
		sum += regression->measured[row] ? square(regression->residual[row]) : 0;
		*used += regression->measured[row];
	}
	return sum;
}

static double fitted_value(const struct channels *channels, int row)
{
	const struct tables *tables = channels->tables;
	const double *amplitudes = channels->regression.amplitudes;
	int sensor = row - tables->circuit_count;
	if (sensor < 0) {
		return channels->currents_a[row];
	}
	if (row == channels->ip_row) {
		return amplitudes_dot(amplitudes, channels->shape_current_a);
	}
	double offset =
		sensor < tables->machine->count[MARGIN_LOOPS] ? channels->loop_offset_wb : 0;
	return offset + tables_reading(tables, sensor, channels->response, AMPLITUDES, amplitudes,
				       channels->currents_a);
}

/* What a channel's reading suggests, given what the others say that it should read. */
static const char *diagnose(double measured, double expected)
{
	double ratio = measured / expected;
	return fabs(ratio) < 0.05	? "dead"
	       : fabs(ratio + 1) < 0.3	? "reversed"
	       : ratio > 0 && ratio < 1 ? "saturated"
					: "inconsistent";
}

void channels_report(struct channels *channels, struct margin_fit *fit)
{
	for (int row = 0; row <= channels->ip_row; row++) {
		struct margin_channel_fit *report = &channels->report[row];
		report->fitted = channels->sign * fitted_value(channels, row);
		if (channels->regression.measured[row]) {
			report->chi_squared =
				square((report->measured - report->fitted) * channels->weight[row]);
		}
		if (regression_is_left_out(&channels->regression, row)) {
			report->state = MARGIN_CHANNEL_LEFT_OUT;
			report->fault = diagnose(report->measured, report->fitted);
		}
	}
	for (int group = 0, row = 0; group < MARGIN_GROUPS; group++) {
		fit->channels[group] = channels->report + row;
		row += channels->tables->machine->count[group];
	}
	fit->ip = channels->report[channels->ip_row];
	fit->chi_squared = channels_chi_squared(channels, &fit->channels_used);
	fit->loop_offset_wb = channels->sign * channels->loop_offset_wb;
}

const char *channels_name(const struct channels *channels, int row)
{
	const struct margin_machine *machine = channels->tables->machine;
	for (int group = 0; group < MARGIN_GROUPS; row -= machine->count[group++]) {
		if (row < machine->count[group]) {
			return machine->channels[group][row].name;
		}
	}
	return "ip";
}
