/* One verdict in full, as a table of its modes and a few sentences. */
#include "client/marginctl/output/print.h"
#include "protocol/web/picture_json.h"

#include <inttypes.h>
#include <math.h>

/* In psi_N: where the core ends and the edge begins, as the sentences use those words. */
static const double CORE_END = 0.3, EDGE_START = 0.8;

/* The tearing modes that are named have m up to this: 2/1, 3/1 and 3/2. JSON has them all. */
enum { TEARING_M_SHOWN = 3 };

static void print_mode_table(const struct margin_verdict *verdict)
{
	printf("\n  %2s  %-8s  %-10s %7s %7s %10s %3s %6s %7s  %s\n", "N", "VERDICT", "KIND",
	       "MARGIN", "ERROR", "LAMBDA", "M", "PSI_N", "Q_EDGE", "BLOCKS");
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		printf("  %2d  %-8s  %-10s %7s %7s %10s %3s %6s %7s  ", mode->n,
		       cell_word(&outcome_names, mode->verdict),
		       mode->reason ? cell_word(&reason_names, mode->reason)
				    : cell_word(&kind_names, mode->kind),
		       cell_real("%+.3f", mode->margin).text,
		       cell_real("%.3f", mode->margin_error).text,
		       cell_real("%.4g", mode->lambda).text,
		       cell_real("%.0f", isnan(mode->peak_psi_n) ? NAN : mode->dominant_m).text,
		       cell_real("%.2f", mode->peak_psi_n).text,
		       cell_real("%.2f", mode->q_edge).text);
		if (mode->blocks) {
			printf("%d x %d\n", mode->blocks, mode->block_size);
		} else {
			puts("-");
		}
	}
	putchar('\n');
}

static void describe_mode(const struct margin_mode *mode)
{
	if (mode->verdict == MARGIN_UNSTABLE) {
		printf("  n = %d is unstable to %s %s mode", mode->n,
		       mode->kind == MARGIN_KIND_SAWTOOTH ? "a" : "an",
		       cell_word(&kind_names, mode->kind));
	} else {
		printf("  n = %d has the least margin", mode->n);
	}
	if (!isnan(mode->peak_psi_n)) {
		const char *region =
			mode->peak_psi_n < EDGE_START ? "at mid-radius" : "near the edge";
		printf(": mostly m = %d, largest %s (psi_N = %.2f)", mode->dominant_m,
		       mode->peak_psi_n < CORE_END ? "in the core" : region, mode->peak_psi_n);
	}
	puts(".");
	if (mode->kind == MARGIN_KIND_EDGE) {
		puts("    That margin belongs to the outermost layer alone.");
	}
	if (!isnan(mode->drive_pressure)) {
		printf("    The pressure gives %.0f%% of its drive, and the current %.0f%%.\n",
		       100 * mode->drive_pressure, 100 * mode->drive_current);
	}
	if (!isnan(mode->margin_no_wall)) {
		printf("    Without the wall its margin is %+.3f.\n", mode->margin_no_wall);
	}
	if (mode->wall_growth_rate_per_s > 0) {
		printf("    A resistive wall mode grows at %.3g /s.\n",
		       mode->wall_growth_rate_per_s);
	}
	if (!isnan(mode->margin_core_free)) {
		printf("    That is with the core near q = 1 held still; free, its margin is "
		       "%+.3f.\n",
		       mode->margin_core_free);
	} else if (mode->margin_core_pinned == mode->margin) {
		puts("    That is with the core near q = 1 held still.");
	} else if (!isnan(mode->margin_core_pinned)) {
		printf("    With the core near q = 1 held still its margin is %+.3f.\n",
		       mode->margin_core_pinned);
	}
}

/* Every unstable mode, and the one whose margin is the snapshot's. */
static void describe_modes(const struct margin_verdict *verdict)
{
	int deciding = picture_choose_mode(verdict);
	bool tolerated = false;
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		if (mode->verdict == MARGIN_UNSTABLE || (i == deciding && !isnan(mode->margin))) {
			describe_mode(mode);
		} else if (mode->wall_growth_rate_per_s > 0) {
			printf("  n = %d has a resistive wall mode, which grows at %.3g /s.\n",
			       mode->n, mode->wall_growth_rate_per_s);
		}
		tolerated |= mode->verdict == MARGIN_STABLE && mode->kind == MARGIN_KIND_SAWTOOTH;
	}
	if (tolerated) {
		puts("  A sawtooth is tolerated; --sawtooth report counts it as unstable.");
	}
}

static void describe_ballooning(const struct margin_verdict *verdict)
{
	const struct margin_ballooning *ballooning = &verdict->ballooning;
	fputs(ballooning->unstable_count ? "  Ballooning: unstable at psi_N"
					 : "  Ballooning: stable",
	      stdout);
	for (int i = 0; i < ballooning->unstable_count; i++) {
		printf("%s %.2f to %.2f", i ? "," : "", ballooning->unstable[i].from,
		       ballooning->unstable[i].to);
	}
	if (!isnan(ballooning->pressure_factor)) {
		printf("; the limit is %.2f times p' at psi_N = %.2f", ballooning->pressure_factor,
		       ballooning->psi_n);
	}
	puts(".");
}

static void describe_vertical(const struct margin_verdict *verdict)
{
	const struct margin_vertical *vertical = &verdict->vertical;
	if (vertical->growth_rate_per_s == 0) {
		puts("  Vertical: stable.");
	} else if (isnan(vertical->growth_rate_per_s)) {
		printf("  Vertical: too fast for the conductors to slow (margin %s).\n",
		       cell_real("%+.2f", vertical->margin).text);
	} else {
		printf("  Vertical: grows at %.3g /s, or %s /s with the coils shorted (margin "
		       "%s).\n",
		       vertical->growth_rate_per_s,
		       cell_real("%.3g", vertical->growth_rate_shorted_per_s).text,
		       cell_real("%+.2f", vertical->margin).text);
	}
}

static void describe_tearing(const struct margin_verdict *verdict)
{
	int shown = 0;
	for (int i = 0; i < verdict->tearing_count; i++) {
		const struct margin_tearing *surface = &verdict->tearing[i];
		bool low_order = surface->m > surface->n && surface->m <= TEARING_M_SHOWN;
		if (low_order && !isnan(surface->delta_prime)) {
			printf("%s %d/%d %+.1f +- %.1f", shown++ ? "," : "  Tearing: Delta' of",
			       surface->m, surface->n, surface->delta_prime,
			       surface->delta_prime_error);
		}
	}
	fputs(shown ? ".\n" : "", stdout);
}

static void describe_higher_modes(const struct margin_verdict *verdict)
{
	for (int i = 0; i < verdict->higher_mode_count; i++) {
		const struct margin_mode *mode = &verdict->higher_modes[i];
		printf("%s n = %d %s (%s)", i ? "," : "  Higher n, outside the verdict:", mode->n,
		       cell_word(&outcome_names, mode->verdict),
		       cell_real("%+.3f", mode->margin).text);
	}
	fputs(verdict->higher_mode_count ? ".\n" : "", stdout);
}

static void describe_checks(const struct margin_verdict *verdict)
{
	/* The wall mode is told with its n. */
	static void (*const describers[MARGIN_CHECKS])(const struct margin_verdict *verdict) = {
		[MARGIN_CHECK_BALLOONING] = describe_ballooning,
		[MARGIN_CHECK_VERTICAL] = describe_vertical,
		[MARGIN_CHECK_TEARING] = describe_tearing,
		[MARGIN_CHECK_HIGHER_N] = describe_higher_modes,
	};
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		const struct margin_check_status *status = &verdict->checks[check];
		if (status->state == MARGIN_CHECK_DONE && describers[check]) {
			describers[check](verdict);
		} else if (status->state == MARGIN_CHECK_LATE ||
			   status->state == MARGIN_CHECK_FAILED) {
			printf("  The %s check has no answer: ", cell_word(&check_names, check));
			print_text(status->why, 0);
			puts(".");
		}
	}
	if (!isnan(verdict->greenwald_fraction)) {
		printf("  The density is %.0f%% of Greenwald's limit.\n",
		       100 * verdict->greenwald_fraction);
	}
}

void print_assumed(const struct margin_equilibrium *equilibrium)
{
	for (int i = 0; i < equilibrium->assumed_count; i++) {
		fputs("  Assumed: ", stdout);
		print_text(equilibrium->assumed[i], 0);
		putchar('\n');
	}
}

static void describe_equilibrium(const struct margin_equilibrium *equilibrium)
{
	if (!isnan(equilibrium->q95)) {
		printf("  q0 %s, q_min %s, q95 %.2f, beta_N %s, li %s, Ip %s MA\n",
		       cell_real("%.2f", equilibrium->q0).text,
		       cell_real("%.2f", equilibrium->q_min).text, equilibrium->q95,
		       cell_real("%.2f", equilibrium->beta_n).text,
		       cell_real("%.2f", equilibrium->li).text,
		       cell_real("%.3g", equilibrium->ip_a / 1e6).text);
	}
	print_assumed(equilibrium);
}

static void describe_alarm(const struct verdict_message *message)
{
	printf("  Alarm level: %s", cell_word(&alarm_names, message->alarm));
	if (message->alarm_detail[0]) {
		fputs(". ", stdout);
		print_text(message->alarm_detail, 0);
	}
	putchar('\n');
	if (!isnan(message->margin_rate_per_s)) {
		printf("  The margin changes by %+.3g a second.", message->margin_rate_per_s);
		if (message->time_to_zero_s > 0) {
			printf(" It reaches zero in %.3g s.", message->time_to_zero_s);
		}
		putchar('\n');
	}
	if (!isnan(message->beta_n_limit)) {
		printf("  The beta_N limit is %.2f +- %s.\n", message->beta_n_limit,
		       cell_real("%.2f", message->beta_n_limit_error).text);
	}
}

static void describe_publication(const struct verdict_message *message)
{
	printf("  Sequence %" PRId64 " of run %s", message->sequence, message->run);
	if (message->label.shot) {
		printf(", shot %" PRId64, message->label.shot);
	}
	if (!isnan(message->label.time_s)) {
		printf(", at %.3f s", message->label.time_s);
	}
	printf(".\n  %s %s", message->label.replayed ? "Replayed" : "Received",
	       cell_time(message->received_unix_ns).text);
	if (message->label.source[0]) {
		fputs(" from ", stdout);
		print_text(message->label.source, 0);
	}
	printf(", and published after %s ms.\n", cell_real("%.2f", message->latency_ms).text);
	if (message->faults) {
		fputs("  Faults in the daemon:", stdout);
		print_faults(message->faults);
		putchar('\n');
	}
}

void print_verdict(const struct verdict_message *message)
{
	const struct margin_verdict *verdict = &message->result;
	fputs(cell_word(&outcome_names, verdict->verdict), stdout);
	if (!isnan(verdict->margin + verdict->margin_error)) {
		printf(", margin %+.3f +- %.3f", verdict->margin, verdict->margin_error);
	}
	print_reason(", ", verdict);
	if (verdict->mode_count) {
		print_mode_table(verdict);
	}
	describe_modes(verdict);
	describe_checks(verdict);
	describe_equilibrium(&verdict->equilibrium);
	if (message->sequence) {
		describe_alarm(message);
		describe_publication(message);
	} else if (verdict->mode_count) {
		printf("  Solved in %.2f ms.\n", verdict->elapsed_ms);
	}
}
