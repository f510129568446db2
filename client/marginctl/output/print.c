#include "client/marginctl/output/print.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <time.h>

struct cell cell_real(const char *format, double value)
{
	struct cell cell = {"-"};
	if (!isnan(value)) {
		snprintf(cell.text, sizeof cell.text, format, value);
	}
	return cell;
}

struct cell cell_count(int64_t value)
{
	struct cell cell = {"-"};
	if (value) {
		snprintf(cell.text, sizeof cell.text, "%" PRId64, value);
	}
	return cell;
}

struct cell cell_time(int64_t unix_ns)
{
	struct cell cell = {"-"};
	time_t seconds = unix_ns / 1000000000;
	struct tm local;
	if (unix_ns > 0 && localtime_r(&seconds, &local)) {
		size_t length = strftime(cell.text, sizeof cell.text, "%F %T", &local);
		snprintf(cell.text + length, sizeof cell.text - length, ".%03d",
			 (int)(unix_ns / 1000000 % 1000));
	}
	return cell;
}

const char *cell_word(const struct names *names, int value)
{
	const char *word = names_word(names, value);
	return word ? word : "-";
}

void print_text(const char *text, int width)
{
	char clean[PATH_MAX];
	text_clean(clean, sizeof clean, text, strlen(text));
	printf("%-*s", width, clean);
}

static void print_reason(const char *before, const struct margin_verdict *verdict)
{
	if (verdict->reason) {
		printf("%s%s", before, cell_word(&reason_names, verdict->reason));
		before = ": ";
	}
	if (verdict->detail[0]) {
		fputs(before, stdout);
		print_text(verdict->detail, 0);
	}
	putchar('\n');
}

void print_modes_briefly(const struct margin_verdict *verdict)
{
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		printf("  n=%d %6s", mode->n, cell_real("%+.3f", mode->margin).text);
		/* Fits to magnetics have errors that are too large to pass over. */
		if (mode->margin_error >= 0.05) {
			printf("+-%.2f", mode->margin_error);
		}
		if (mode->kind) {
			printf(" %s", cell_word(&kind_names, mode->kind));
		}
	}
	if (verdict->verdict == MARGIN_STABLE || verdict->verdict == MARGIN_UNSTABLE) {
		putchar('\n');
	} else {
		print_reason("  ", verdict);
	}
}

void print_heading(void)
{
	printf("%-23s %8s %7s %7s  %-8s  %-7s %7s  %s\n", "RECEIVED", "SEQUENCE", "SHOT", "TIME_S",
	       "VERDICT", "ALARM", "MS", "MARGINS");
}

void print_row(const struct verdict_message *message)
{
	int64_t unix_ns =
		message->received_unix_ns ? message->received_unix_ns : message->published_unix_ns;
	printf("%-23s %8s %7s %7s  %-8s  %-7s %7s", cell_time(unix_ns).text,
	       message->early ? "early" : cell_count(message->sequence).text,
	       cell_count(message->label.shot).text, cell_real("%.3f", message->label.time_s).text,
	       cell_word(&outcome_names, message->result.verdict),
	       cell_word(&alarm_names, message->alarm),
	       cell_real("%.2f", message->latency_ms).text);
	print_modes_briefly(&message->result);
}

void print_faults(unsigned faults)
{
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		if (faults & 1U << fault) {
			printf(" %s", cell_word(&fault_names, fault));
		}
	}
}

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
		const char *region = mode->peak_psi_n < 0.8 ? "at mid-radius" : "near the edge";
		printf(": mostly m = %d, largest %s (psi_N = %.2f)", mode->dominant_m,
		       mode->peak_psi_n < 0.3 ? "in the core" : region, mode->peak_psi_n);
	}
	puts(".");
	if (!isnan(mode->drive_pressure)) {
		printf("    The pressure gives %.0f%% of its drive, and the current %.0f%%.\n",
		       100 * mode->drive_pressure, 100 * mode->drive_current);
	}
	if (!isnan(mode->margin_no_wall)) {
		printf("    Without the wall its margin is %+.3f.\n", mode->margin_no_wall);
	}
	if (!isnan(mode->margin_core_pinned)) {
		printf("    With the core inside q = 1 held still its margin is %+.3f.\n",
		       mode->margin_core_pinned);
	}
}

const struct margin_mode *deciding_mode(const struct margin_verdict *verdict)
{
	for (int i = 0; i < verdict->mode_count; i++) {
		if (verdict->modes[i].margin == verdict->margin) {
			return &verdict->modes[i];
		}
	}
	for (int i = 0; i < verdict->mode_count; i++) {
		if (verdict->modes[i].verdict == verdict->verdict) {
			return &verdict->modes[i];
		}
	}
	return NULL;
}

/* Every unstable mode, and the one whose margin is the snapshot's. */
static void describe_modes(const struct margin_verdict *verdict)
{
	const struct margin_mode *deciding = deciding_mode(verdict);
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		if (mode->verdict == MARGIN_UNSTABLE ||
		    (mode == deciding && !isnan(mode->margin))) {
			describe_mode(mode);
		}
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
	for (int i = 0; i < equilibrium->assumed_count; i++) {
		fputs("  Assumed: ", stdout);
		print_text(equilibrium->assumed[i], 0);
		putchar('\n');
	}
}

static void describe_publication(const struct verdict_message *message)
{
	printf("  Alarm level: %s.", cell_word(&alarm_names, message->alarm));
	if (!isnan(message->margin_rate_per_s)) {
		printf(" The margin changes by %+.3g a second.", message->margin_rate_per_s);
	}
	if (message->time_to_zero_s > 0) {
		printf(" It reaches zero in %.3g s.", message->time_to_zero_s);
	}
	if (!isnan(message->beta_n_limit)) {
		printf(" The beta_N limit is %.2f.", message->beta_n_limit);
	}
	printf("\n  Sequence %" PRId64 " of run %s", message->sequence, message->run);
	if (message->label.shot) {
		printf(", shot %" PRId64, message->label.shot);
	}
	if (!isnan(message->label.time_s)) {
		printf(", at %.3f s", message->label.time_s);
	}
	printf(".\n  Received %s", cell_time(message->received_unix_ns).text);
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
	print_reason(", ", verdict);
	if (verdict->mode_count) {
		print_mode_table(verdict);
	}
	describe_modes(verdict);
	describe_equilibrium(&verdict->equilibrium);
	if (message->sequence) {
		describe_publication(message);
	} else if (verdict->mode_count) {
		printf("  Solved in %.2f ms.\n", verdict->elapsed_ms);
	}
}

json_t *file_result_to_json(const char *path, const struct verdict_message *message)
{
	char clean[PATH_MAX];
	text_clean(clean, sizeof clean, path, strlen(path));
	json_t *object = verdict_message_to_json(message);
	json_object_set_new(object, "file", json_string(clean));
	return object;
}

void print_file_json(const char *path, const struct verdict_message *message)
{
	json_print_line(stdout, file_result_to_json(path, message));
}
