/* marginctl status and reload: one request on the control socket. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

#include <inttypes.h>

enum { STATUS_TIMEOUT_MS = 2000, RELOAD_TIMEOUT_MS = 30000 };

static void print_pairs(const struct status_pairs *pairs)
{
	for (int i = 0; i < pairs->count; i++) {
		fputs("  ", stdout);
		print_text(pairs->pairs[i].name, 20);
		putchar(' ');
		print_text(pairs->pairs[i].value[0] ? pairs->pairs[i].value : "-", 0);
		putchar('\n');
	}
}

static void print_last(const struct status_last *last)
{
	if (!last->sequence) {
		puts("Last verdict  none yet");
		return;
	}
	printf("Last verdict  %s", cell_word(&outcome_names, last->verdict));
	if (last->reason) {
		printf(" (%s)", cell_word(&reason_names, last->reason));
	}
	printf(", %.1f s ago; margin %s, alarm level %s, shot %s, sequence %" PRId64 "\n",
	       last->age_ms / 1000, cell_real("%+.3f", last->margin).text,
	       cell_word(&alarm_names, last->alarm), cell_count(last->shot).text, last->sequence);
}

static void print_counters(const struct status_counters *count)
{
	printf("Snapshots     %" PRId64 " received: %" PRId64 " stable, %" PRId64
	       " unstable, %" PRId64 " unknown, %" PRId64 " skipped\n",
	       count->received, count->stable, count->unstable, count->unknown, count->skipped);
	printf("Troubles      %" PRId64 " late, %" PRId64 " overdue, %" PRId64
	       " bad input, %" PRId64 " peers refused\n",
	       count->late, count->overdue, count->bad_input, count->peers_refused);
	printf("Log           %" PRId64 " rows written, %" PRId64 " waiting, %" PRId64
	       " lost; %" PRId64 " snapshots recorded\n",
	       count->logged, count->log_waiting, count->log_lost, count->recorded);
}

static void print_status(const struct status *status)
{
	printf("margind %s is %s: pid %d, run %s, up %.0f s\n", status->release,
	       status->healthy ? "healthy" : "FAULTY", status->pid, status->run, status->uptime_s);
	print_pairs(&status->fault_details);
	putchar('\n');
	print_last(&status->last);
	print_counters(&status->counters);
	printf("Latency (ms)  p50 %s, p99 %s, max %s; deadline %g\n",
	       cell_real("%.2f", status->latency_ms.p50).text,
	       cell_real("%.2f", status->latency_ms.p99).text,
	       cell_real("%.2f", status->latency_ms.max).text, status->deadline_ms);
	printf("Real time     priority %s, pinning %s, locked memory %s\n",
	       cell_word(&grant_names, status->realtime.priority),
	       cell_word(&grant_names, status->realtime.pinning),
	       cell_word(&grant_names, status->realtime.locked_memory));
	printf("Solver        %d threads, vector kernels %s, BLAS kernels %s\n\nSettings\n",
	       status->threads, status->vector_kernels, status->blas_kernels);
	print_pairs(&status->settings);
}

static bool ask(const struct invocation *invocation, enum control_command command, int timeout_ms,
		struct status *status)
{
	char why[MARGIN_DETAIL_SIZE];
	if (!margin_control(&invocation->address, command, timeout_ms, status, why)) {
		command_fail("%s", why);
		if (invocation->json) {
			json_print_line(stdout,
					json_pack("{sbss}", "healthy", false, "error", why));
		}
		return false;
	}
	if (invocation->json) {
		json_print_line(stdout, status_to_json(status));
	}
	return true;
}

int command_status(struct invocation *invocation)
{
	static const struct argp argp = {
		.doc = "Show the daemon's health, counters, latency and the settings in force.\v"
		       "Exit status: 0 healthy, 1 it has a fault, 3 it does not answer.",
	};
	command_parse(invocation, &argp, NULL);
	struct status status;
	if (!ask(invocation, CONTROL_STATUS, STATUS_TIMEOUT_MS, &status)) {
		return EXIT_UNKNOWN;
	}
	if (!invocation->json) {
		print_status(&status);
	}
	return status.healthy ? 0 : 1;
}

int command_reload(struct invocation *invocation)
{
	static const struct argp argp = {
		.doc = "Make the daemon read its configuration again, and wait for the result.\v"
		       "A bad configuration leaves the old one in force. Exit status: 0 reloaded, "
		       "2 "
		       "refused, 3 the daemon does not answer.",
	};
	command_parse(invocation, &argp, NULL);
	struct status status;
	char why[MARGIN_DETAIL_SIZE];
	/* A reload may be slow, but an absent daemon should not take as long to find out. */
	bool there = margin_control(&invocation->address, CONTROL_STATUS, STATUS_TIMEOUT_MS,
				    &status, why);
	if (!ask(invocation, CONTROL_RELOAD, there ? RELOAD_TIMEOUT_MS : 0, &status)) {
		return EXIT_UNKNOWN;
	}
	if (status.error[0]) {
		return command_fail("the old configuration stays: %s", status.error);
	}
	if (!invocation->json) {
		puts("Reloaded.");
	}
	return 0;
}
