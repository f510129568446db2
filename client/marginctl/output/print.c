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

void print_reason(const char *before, const struct margin_verdict *verdict)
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
	printf("%-23s %8s %7s %7s  %-8s  %-7s  %-10s %7s  %s\n", "RECEIVED", "SEQUENCE", "SHOT",
	       "TIME_S", "VERDICT", "ALARM", "CAUSE", "MS", "MARGINS");
}

void print_row(const struct verdict_message *message)
{
	int64_t unix_ns =
		message->received_unix_ns ? message->received_unix_ns : message->published_unix_ns;
	printf("%-23s %8s %7s %7s  %-8s  %-7s  %-10s %7s", cell_time(unix_ns).text,
	       message->early ? "early" : cell_count(message->sequence).text,
	       cell_count(message->label.shot).text, cell_real("%.3f", message->label.time_s).text,
	       cell_word(&outcome_names, message->result.verdict),
	       cell_word(&alarm_names, message->alarm),
	       cell_word(&alarm_cause_names, message->alarm_cause),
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
