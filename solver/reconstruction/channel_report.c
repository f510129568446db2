#include "solver/reconstruction/channel_report.h"

#include <stdio.h>

/* Of the ratio of a faulty reading to the expected one: its distance from 0, and from -1. */
static const double DEAD_WITHIN = 0.05, REVERSED_WITHIN = 0.3;

static double fitted_b_z(const struct channels *channels, int channel)
{
	int circuits = channels->tables->circuit_count;
	double sum = 0;
	for (int a = 0; a < AMPLITUDES; a++) {
		sum += channels->regression.amplitudes[a] *
		       channels->mse_response[a * channels->mse_stride + channel];
	}
	for (int c = 0; c < circuits; c++) {
		sum += channels->currents_a[c] *
		       channels->mse.circuit_response[channel * circuits + c];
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
	if (row >= channels->mse_row) {
		int channel = row - channels->mse_row;
		return channels->regression.measured[row]
			       ? fitted_b_z(channels, channel) / channels->mse_b_phi_t[channel]
			       : NAN;
	}
	double offset = channels_shares_offset(tables, sensor) ? channels->loop_offset_wb : 0;
	return offset + tables_reading(tables, sensor, channels->response, AMPLITUDES, amplitudes,
				       channels->currents_a);
}

/* What a channel's reading suggests, given what the others say that it should read. */
static const char *diagnose(double measured, double expected)
{
	double ratio = measured / expected;
	if (fabs(ratio) < DEAD_WITHIN) {
		return "dead";
	}
	if (fabs(ratio + 1) < REVERSED_WITHIN) {
		return "reversed";
	}
	return ratio > 0 && ratio < 1 ? "saturated" : "inconsistent";
}

static void report_row(struct channels *channels, int row)
{
	struct margin_channel_fit *report = &channels->report[row];
	report->fitted = channels->sign * fitted_value(channels, row);
	if (channels->regression.measured[row]) {
		double weight = channels->weight[row];
		if (row >= channels->mse_row) {
			/* It was weighed by the vacuum's field, before the plasma's was known. */
			weight *= fabs(channels->mse_b_phi_t[row - channels->mse_row]);
			report->sigma = 1 / weight;
		}
		report->chi_squared = square((report->measured - report->fitted) * weight);
	}
	if (regression_is_left_out(&channels->regression, row)) {
		report->state = MARGIN_CHANNEL_LEFT_OUT;
		report->fault = diagnose(report->measured, report->fitted);
	}
}

void channels_report(struct channels *channels, struct margin_fit *fit)
{
	for (int row = 0; row < channels->regression.rows; row++) {
		if (row != channels->offset_row) {
			report_row(channels, row);
		}
	}
	for (int group = 0, row = 0; group < MARGIN_GROUPS; group++) {
		fit->channels[group] = channels->report + row;
		row += channels->tables->machine->count[group];
	}
	fit->ip = channels->report[channels->ip_row];
	fit->mse_count = channels->mse_count;
	fit->mse = channels->report + channels->mse_row;
	struct channel_misfit magnetic = channels_misfit(channels),
			      mse = channels_mse_misfit(channels);
	fit->chi_squared = magnetic.chi_squared + mse.chi_squared;
	fit->channels_used = magnetic.used + mse.used;
	fit->loop_offset_wb = channels->sign * channels->loop_offset_wb;
}

void channels_name(const struct channels *channels, int row, char name[MARGIN_NAME_SIZE])
{
	if (row >= channels->mse_row) {
		snprintf(name, MARGIN_NAME_SIZE, MARGIN_MSE_NAME, row - channels->mse_row);
		return;
	}
	const struct margin_machine *machine = channels->tables->machine;
	int group = 0;
	for (; group < MARGIN_GROUPS && row >= machine->count[group]; group++) {
		row -= machine->count[group];
	}
	snprintf(name, MARGIN_NAME_SIZE, "%s",
		 group < MARGIN_GROUPS ? machine->channels[group][row].name : "ip");
}
