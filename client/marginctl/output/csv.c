#include "client/marginctl/output/csv.h"

#include "protocol/codec/text.h"
#include "protocol/web/picture_json.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* The columns that both tables have. */
#define RESULT_COLUMNS \
	"n,mode_verdict,kind,margin,margin_error,lambda,dominant_m,peak_psi_n,q0,q_min,q95,beta_" \
	"n," \
	"li,ip_a,detail,vertical_growth_rate_per_s,ballooning_pressure_factor,greenwald_fraction"

static void print_quoted(const char *text)
{
	putchar('"');
	/* A spreadsheet would run such a cell as a formula, even in quotes. */
	if (strchr("=+-@", text[strspn(text, " ")])) {
		putchar('\'');
	}
	for (; *text; text++) {
		if (*text == '"') {
			putchar('"');
		}
		putchar(*text);
	}
	putchar('"');
}

/* Each of these starts with the comma that comes before its cell. */
static void put_text(const char *text)
{
	putchar(',');
	if (text && *text) {
		print_quoted(text);
	}
}

static void put_word(const struct names *names, int value)
{
	const char *word = names_word(names, value);
	printf(",%s", word ? word : "");
}

static void put_real(double value)
{
	putchar(',');
	if (isfinite(value)) {
		printf("%.9g", value);
	}
}

static void put_count(int64_t value)
{
	putchar(',');
	if (value) {
		printf("%" PRId64, value);
	}
}

static struct margin_mode mode_of_n(const struct margin_verdict *verdict, int n)
{
	for (int i = 0; i < verdict->mode_count; i++) {
		if (verdict->modes[i].n == n) {
			return verdict->modes[i];
		}
	}
	return margin_mode_blank(0);
}

/* With n of 0, the snapshot's margin and the mode that it belongs to. */
static void put_result(const struct margin_verdict *verdict, int n)
{
	int deciding = picture_choose_mode(verdict);
	struct margin_mode mode =
		n == 0 && deciding >= 0 ? verdict->modes[deciding] : mode_of_n(verdict, n);
	put_count(mode.n);
	put_word(&outcome_names, mode.n ? (int)mode.verdict : outcome_names.count);
	put_word(&kind_names, mode.kind);
	put_real(n ? mode.margin : verdict->margin);
	/* Rows that release 0.1 logged have an error only in their modes. */
	put_real(n || isnan(verdict->margin_error) ? mode.margin_error : verdict->margin_error);
	put_real(mode.lambda);
	put_real(isnan(mode.peak_psi_n) ? NAN : mode.dominant_m);
	put_real(mode.peak_psi_n);
	const struct margin_equilibrium *equilibrium = &verdict->equilibrium;
	put_real(equilibrium->q0);
	put_real(equilibrium->q_min);
	put_real(equilibrium->q95);
	put_real(equilibrium->beta_n);
	put_real(equilibrium->li);
	put_real(equilibrium->ip_a);
	put_text(verdict->detail);
	bool has_vertical = verdict->checks[MARGIN_CHECK_VERTICAL].state == MARGIN_CHECK_DONE;
	bool has_ballooning = verdict->checks[MARGIN_CHECK_BALLOONING].state == MARGIN_CHECK_DONE;
	put_real(has_vertical ? verdict->vertical.growth_rate_per_s : NAN);
	put_real(has_ballooning ? verdict->ballooning.pressure_factor : NAN);
	put_real(verdict->greenwald_fraction);
}

void csv_print_heading(void)
{
	puts("received,run,sequence,source,shot,time_s,verdict,reason,alarm,latency_ms,"
	     "margin_rate_per_s,time_to_zero_s," RESULT_COLUMNS
	     ",alarm_cause,beta_n_limit,replayed");
}

void csv_print_row(const struct verdict_message *message, int n)
{
	const struct margin_verdict *verdict = &message->result;
	char date[32];
	struct tm utc;
	time_t seconds = message->received_unix_ns / 1000000000;
	strftime(date, sizeof date, "%FT%T", gmtime_r(&seconds, &utc));
	printf("%s.%06dZ", date, (int)(message->received_unix_ns / 1000 % 1000000));
	put_text(message->run);
	put_count(message->sequence);
	put_text(message->label.source);
	put_count(message->label.shot);
	put_real(message->label.time_s);
	put_word(&outcome_names, verdict->verdict);
	put_word(&reason_names, verdict->reason);
	put_word(&alarm_names, message->alarm);
	put_real(message->latency_ms);
	put_real(message->margin_rate_per_s);
	put_real(message->time_to_zero_s);
	put_result(verdict, n);
	put_word(&alarm_cause_names, message->alarm_cause);
	put_real(message->beta_n_limit);
	printf(",%s\n", message->label.replayed ? "true" : "false");
}

void csv_print_file_heading(const struct margin_options *options)
{
	fputs("file,shot,time_s,verdict,reason", stdout);
	for (int i = 0; i < options->n_count; i++) {
		printf(",margin_n%d", options->n[i]);
	}
	puts("," RESULT_COLUMNS);
}

void csv_print_file_row(const char *path, const struct verdict_message *message,
			const struct margin_options *options)
{
	const struct margin_verdict *verdict = &message->result;
	char clean[PATH_MAX];
	text_clean(clean, sizeof clean, path, strlen(path));
	print_quoted(clean);
	put_count(message->label.shot);
	put_real(message->label.time_s);
	put_word(&outcome_names, verdict->verdict);
	put_word(&reason_names, verdict->reason);
	for (int i = 0; i < options->n_count; i++) {
		put_real(mode_of_n(verdict, options->n[i]).margin);
	}
	put_result(verdict, 0);
	putchar('\n');
}
