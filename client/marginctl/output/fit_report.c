#include "client/marginctl/output/fit_report.h"

#include "client/marginctl/output/print.h"
#include "protocol/messages/fit_json.h"

#include <math.h>
#include <string.h>

static bool is_left_out(const char *assumed)
{
	return strncmp(assumed, MARGIN_LEFT_OUT, strlen(MARGIN_LEFT_OUT)) == 0;
}

static void print_checks_briefly(const struct margin_verdict *verdict)
{
	double delta_prime = NAN;
	for (int i = 0; i < verdict->tearing_count; i++) {
		if (verdict->tearing[i].m == 2 && verdict->tearing[i].n == 1) {
			delta_prime = fmax(delta_prime, verdict->tearing[i].delta_prime);
		}
	}
	const struct margin_vertical *vertical = &verdict->vertical;
	printf(" %10s %7s %7s %5s",
	       vertical->margin <= 0 ? "ideal"
				     : cell_real("%.0f", vertical->growth_rate_per_s).text,
	       cell_real("%.2f", verdict->ballooning.pressure_factor).text,
	       cell_real("%+.1f", delta_prime).text,
	       cell_real("%.2f", verdict->greenwald_fraction).text);
}

void fit_report_print(const struct verdict_message *message, const struct margin_fit *fit,
		      bool with_heading)
{
	const struct margin_verdict *verdict = &message->result;
	const struct margin_equilibrium *figures = &verdict->equilibrium;
	if (with_heading) {
		printf("%8s  %-8s %7s %5s %5s %5s %6s %7s %10s %7s %7s %5s  %s\n", "TIME_S",
		       "VERDICT", "IP_KA", "Q0", "Q95", "LI", "BETA_P", "CHI2", "VERT_PER_S",
		       "BALLOON", "TEAR_21", "F_GW", "MARGINS");
	}
	printf("%8s  %-8s %7s %5s %5s %5s %6s %7s", cell_real("%.4f", message->label.time_s).text,
	       cell_word(&outcome_names, verdict->verdict),
	       cell_real("%.0f", figures->ip_a / 1e3).text, cell_real("%.2f", figures->q0).text,
	       cell_real("%.2f", figures->q95).text, cell_real("%.2f", figures->li).text,
	       cell_real("%.2f", figures->beta_p).text,
	       cell_real("%.1f", fit ? fit->chi_squared : NAN).text);
	print_checks_briefly(verdict);
	print_modes_briefly(verdict);
	for (int k = 0; k < figures->assumed_count; k++) {
		if (is_left_out(figures->assumed[k])) {
			printf("%10s", "");
			print_text(figures->assumed[k], 0);
			putchar('\n');
		}
	}
}

void fit_report_gather(struct margin_equilibrium *gathered, const struct margin_equilibrium *slice)
{
	for (int k = 0; k < slice->assumed_count; k++) {
		bool known = is_left_out(slice->assumed[k]);
		for (int i = 0; i < gathered->assumed_count; i++) {
			known |= strcmp(gathered->assumed[i], slice->assumed[k]) == 0;
		}
		if (!known && gathered->assumed_count < MARGIN_ASSUMED_MAX) {
			memcpy(gathered->assumed[gathered->assumed_count++], slice->assumed[k],
			       MARGIN_ASSUMED_SIZE);
		}
	}
}

void fit_report_print_channels(const struct margin_machine *machine, const struct margin_fit *fit)
{
	printf("%10s%-16s %-8s %12s %12s %10s %9s  %s\n", "", "CHANNEL", "KIND", "MEASURED",
	       "FITTED", "SIGMA", "CHI2", "STATE");
	struct fit_entry entry;
	for (int index = 0; fit_entry_at(machine, fit, index, &entry); index++) {
		printf("%10s", "");
		print_text(entry.name, 16);
		printf(" %-8s %12s %12s %10s %9s  %s\n", entry.kind,
		       cell_real("%.6g", entry.fit->measured).text,
		       cell_real("%.6g", entry.fit->fitted).text,
		       cell_real("%.3g", isinf(entry.fit->sigma) ? NAN : entry.fit->sigma).text,
		       cell_real("%.2f", entry.fit->chi_squared).text,
		       entry.fit->fault ? entry.fit->fault : entry.state);
	}
}
