#include "client/marginctl/output/fit_report.h"

#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

#include <math.h>
#include <string.h>

static const char *const STATES[] = {
	[MARGIN_CHANNEL_OFF] = "off",
	[MARGIN_CHANNEL_LEFT_OUT] = "left_out",
	[MARGIN_CHANNEL_FIXED] = "fixed",
	[MARGIN_CHANNEL_USED] = "used",
};

struct entry {
	const char *name, *kind;
	const struct margin_channel_fit *fit;
};

/* The channels of every group in turn, then the plasma current. False past the end. */
static bool find_entry(const struct margin_machine *machine, const struct margin_fit *fit,
		       int index, struct entry *entry)
{
	static const char *const kinds[MARGIN_GROUPS] = {"coil", "passive", "loop", "probe"};
	for (int group = 0; group < MARGIN_GROUPS; index -= machine->count[group++]) {
		if (index < machine->count[group]) {
			*entry = (struct entry){machine->channels[group][index].name, kinds[group],
						&fit->channels[group][index]};
			return true;
		}
	}
	*entry = (struct entry){"ip", "ip", &fit->ip};
	return index == 0;
}

void fit_report_print(const struct verdict_message *message, const struct margin_fit *fit,
		      bool with_heading)
{
	const struct margin_verdict *verdict = &message->result;
	const struct margin_equilibrium *figures = &verdict->equilibrium;
	if (with_heading) {
		printf("%8s  %-8s %7s %5s %5s %5s %6s %7s  %s\n", "TIME_S", "VERDICT", "IP_KA",
		       "Q0", "Q95", "LI", "BETA_P", "CHI2", "MARGINS");
	}
	printf("%8s  %-8s %7s %5s %5s %5s %6s %7s", cell_real("%.4f", message->label.time_s).text,
	       cell_word(&outcome_names, verdict->verdict),
	       cell_real("%.0f", figures->ip_a / 1e3).text, cell_real("%.2f", figures->q0).text,
	       cell_real("%.2f", figures->q95).text, cell_real("%.2f", figures->li).text,
	       cell_real("%.2f", figures->beta_p).text,
	       cell_real("%.1f", fit ? fit->chi_squared : NAN).text);
	print_modes_briefly(verdict);
	for (int k = 0; k < figures->assumed_count; k++) {
		if (strstr(figures->assumed[k], MARGIN_LEFT_OUT) == figures->assumed[k]) {
			printf("%10s", "");
			print_text(figures->assumed[k], 0);
			putchar('\n');
		}
	}
}

void fit_report_print_channels(const struct margin_machine *machine, const struct margin_fit *fit)
{
	printf("%10s%-16s %-8s %12s %12s %10s %9s  %s\n", "", "CHANNEL", "KIND", "MEASURED",
	       "FITTED", "SIGMA", "CHI2", "STATE");
	struct entry entry;
	for (int index = 0; find_entry(machine, fit, index, &entry); index++) {
		printf("%10s", "");
		print_text(entry.name, 16);
		printf(" %-8s %12s %12s %10s %9s  %s\n", entry.kind,
		       cell_real("%.6g", entry.fit->measured).text,
		       cell_real("%.6g", entry.fit->fitted).text,
		       cell_real("%.3g", isinf(entry.fit->sigma) ? NAN : entry.fit->sigma).text,
		       cell_real("%.2f", entry.fit->chi_squared).text,
		       entry.fit->fault ? entry.fit->fault : STATES[entry.fit->state]);
	}
}

json_t *fit_report_to_json(const struct margin_machine *machine, const struct margin_fit *fit)
{
	json_t *channels = json_array();
	struct entry entry;
	for (int index = 0; find_entry(machine, fit, index, &entry); index++) {
		json_array_append_new(
			channels, json_pack("{ss ss ss ss? so so so so}", "name", entry.name,
					    "kind", entry.kind, "state", STATES[entry.fit->state],
					    "fault", entry.fit->fault, "measured",
					    json_real_or_null(entry.fit->measured), "fitted",
					    json_real_or_null(entry.fit->fitted), "sigma",
					    json_real_or_null(entry.fit->sigma), "chi_squared",
					    json_real_or_null(entry.fit->chi_squared)));
	}
	return json_pack("{si sf si so si so so}", "iterations", fit->iterations, "elapsed_ms",
			 fit->elapsed_ms, "extra_solves", fit->extra_solves, "chi_squared",
			 json_real_or_null(fit->chi_squared), "channels_used", fit->channels_used,
			 "loop_offset_wb", json_real_or_null(fit->loop_offset_wb), "channels",
			 channels);
}
