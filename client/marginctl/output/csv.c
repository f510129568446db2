#include "client/marginctl/output/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Each of these starts with the comma that comes before its cell. */
static void put_text(const char *text)
{
	putchar(',');
	if (!text || !*text) {
		return;
	}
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

void csv_print_heading(void)
{
	puts("received,run,sequence,source,shot,time_s,verdict,reason,alarm,latency_ms,"
	     "margin_rate_per_s,time_to_zero_s,n,mode_verdict,kind,margin,margin_error,lambda,"
	     "dominant_m,peak_psi_n,q0,q_min,q95,beta_n,li,ip_a,detail");
}

static bool decides_before(const struct margin_mode *mode, const struct margin_mode *other)
{
	static const int urgency[] = {[MARGIN_STABLE] = 0,
				      [MARGIN_UNKNOWN] = 1,
				      [MARGIN_UNSTABLE] = 2,
				      [MARGIN_SKIPPED] = 0};
	return mode->verdict == other->verdict ? mode->margin < other->margin
					       : urgency[mode->verdict] > urgency[other->verdict];
}

static void put_mode(const struct margin_verdict *verdict, int n)
{
	struct margin_mode mode = margin_mode_blank(0);
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *next = &verdict->modes[i];
		if (n ? next->n == n : i == 0 || decides_before(next, &mode)) {
			mode = *next;
		}
	}
	put_count(mode.n);
	put_word(&outcome_names, mode.n ? (int)mode.verdict : outcome_names.count);
	put_word(&kind_names, mode.kind);
	put_real(mode.margin);
	put_real(mode.margin_error);
	put_real(mode.lambda);
	put_real(isnan(mode.peak_psi_n) ? NAN : mode.dominant_m);
	put_real(mode.peak_psi_n);
}

void csv_print_row(const struct verdict_message *message, int n)
{
	const struct margin_verdict *verdict = &message->result;
	const struct margin_equilibrium *equilibrium = &verdict->equilibrium;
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
	put_mode(verdict, n);
	put_real(equilibrium->q0);
	put_real(equilibrium->q_min);
	put_real(equilibrium->q95);
	put_real(equilibrium->beta_n);
	put_real(equilibrium->li);
	put_real(equilibrium->ip_a);
	put_text(verdict->detail);
	putchar('\n');
}
