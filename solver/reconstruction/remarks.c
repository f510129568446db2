#include "solver/reconstruction/remarks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void remarks_name_faults(const struct channels *channels, struct margin_verdict *verdict)
{
	enum { LINES_MAX = 5, OPENING = sizeof MARGIN_LEFT_OUT };
	char line[MARGIN_ASSUMED_SIZE - OPENING] = "";
	int lines = 0, unnamed = 0;
	for (int row = 0; row < channels->regression.rows; row++) {
		if (channels->report[row].state != MARGIN_CHANNEL_LEFT_OUT) {
			continue;
		}
		char name[MARGIN_NAME_SIZE];
		channels_name(channels, row, name);
		const char *fault = channels->report[row].fault;
		if (strlen(line) + strlen(name) + strlen(fault) + sizeof ",  ()" > sizeof line) {
			margin_verdict_assume(verdict, MARGIN_LEFT_OUT "%s", line);
			line[0] = '\0';
			lines++;
		}
		size_t used = strlen(line);
		if (lines == LINES_MAX) {
			unnamed++;
		} else {
			snprintf(line + used, sizeof line - used, "%s%s (%s)", used ? ", " : "",
				 name, fault);
		}
	}
	if (line[0]) {
		margin_verdict_assume(verdict, MARGIN_LEFT_OUT "%s", line);
	}
	if (unnamed > 0) {
		margin_verdict_assume(verdict, MARGIN_LEFT_OUT "%d more channels", unnamed);
	}
}

static void describe_machine(const struct margin_machine *machine, struct margin_verdict *verdict)
{
	const struct margin_channel *first = NULL;
	int count = 0;
	for (int group = MARGIN_LOOPS; group <= MARGIN_PROBES; group++) {
		for (int k = 0; k < machine->count[group]; k++) {
			const struct margin_channel *sensor = &machine->channels[group][k];
			first = first || !sensor->unmodelled ? first : sensor;
			count += sensor->unmodelled != NULL;
		}
	}
	if (first) {
		margin_verdict_assume(
			verdict, "%d sensor%s cannot be modelled and %s not used, such as %s (%s)",
			count, count == 1 ? "" : "s", count == 1 ? "is" : "are", first->name,
			first->unmodelled);
	}
	if (machine->limiter_is_estimated) {
		margin_verdict_assume(verdict,
				      "no limiter touches the plasma: the machine file has none");
	}
}

/* An empty cell of a spreadsheet does this, perhaps by an oversight. */
static void name_switched_off(const struct channels *channels, struct margin_verdict *verdict)
{
	char first[MARGIN_NAME_SIZE];
	int count = 0;
	for (int row = 0; row < channels->regression.rows; row++) {
		const struct margin_channel_fit *report = &channels->report[row];
		if (isfinite(report->measured) && isinf(report->sigma) && count++ == 0) {
			channels_name(channels, row, first);
		}
	}
	if (count == 1) {
		margin_verdict_assume(verdict, "the reading of %s is switched off", first);
	} else if (count > 1) {
		margin_verdict_assume(verdict, "%d readings are switched off, such as %s", count,
				      first);
	}
}

void remarks_describe_fit(const struct fit *fit, struct margin_verdict *verdict)
{
	const struct constraints *constraints = &fit->constraints;
	const struct channels *channels = &fit->channels;
	bool has_mse = channels_mse_misfit(channels).used > 0;
	margin_verdict_assume(
		verdict, "reconstructed from magnetics%s%s%s%s%s",
		constraints->count || has_mse ? ""
					      : " alone: q and pressure in the core are inferred",
		has_mse ? ", MSE" : "", constraints->pressure_count ? ", pressure points" : "",
		constraints->has_q_axis ? ", q on the axis" : "",
		constraints->has_diamagnetic_flux ? ", the diamagnetic loop" : "");
	describe_machine(fit->tables.machine, verdict);
	name_switched_off(channels, verdict);
	if (fit->pressure_held) {
		margin_verdict_assume(
			verdict, "the pressure was kept from going negative or rising outwards");
	}
	if (!constraints->has_diamagnetic_flux &&
	    isfinite(fit->magnetics->diamagnetic_flux_wb.value)) {
		margin_verdict_assume(verdict, "the diamagnetic flux was not fitted");
	}
	if (channels->fitted_circuits < fit->tables.circuit_count) {
		margin_verdict_assume(verdict, "the passive conductors carry no current");
	}
	if (channels->default_sigma_count > 0) {
		margin_verdict_assume(verdict,
				      "the default uncertainty for %d channels that gave none",
				      channels->default_sigma_count);
	}
}
