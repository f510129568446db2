/* marginctl submit: sends a file to the daemon and prints the verdict. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/text.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_SHOT = 0x100, KEY_TIME, KEY_TIMEOUT };
enum { CONNECT_MS = 2000 };

struct submission {
	const char *path;
	int64_t shot;
	double time_s;
	bool time_given, force;
	int timeout_ms;
};

static const struct argp_option options[] = {
	{"shot", KEY_SHOT, "NUMBER", 0, "The shot, in place of the file's", 0},
	{"time", KEY_TIME, "SECONDS", 0, "The time in the shot, in place of the file's", 0},
	{"timeout-ms", KEY_TIMEOUT, "MS", 0, "How long to wait for the verdict (default: 30000)",
	 0},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct submission *submission = state->input;
	switch (key) {
	case KEY_SHOT:
		submission->shot = command_integer(state, "--shot", value, 1, INT64_MAX);
		return 0;
	case KEY_TIME:
		submission->time_s = command_real(state, "--time", value, -1e9, 1e9);
		submission->time_given = true;
		return 0;
	case KEY_TIMEOUT:
		submission->timeout_ms = (int)command_integer(state, "--timeout-ms", value, 1, 1e9);
		return 0;
	default:
		return command_take_operand(key, value, state, &submission->path);
	}
}

static const struct argp submit_argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "FILE",
	.doc = "Send a snapshot to the daemon and print its verdict.\v"
	       "FILE is anything that analyze takes, or measurements (JSON Lines or CSV). Its "
	       "snapshots are sent one after another. The daemon's solver options apply.\n\n"
	       "Exit status: 0 stable, 1 unstable, 2 a usage error or refused input, 3 any other "
	       "unknown, as when no daemon answers; with several slices, the highest.",
};

/* Returns the exit status so far. */
static int report(const struct verdict_message *answer, const char *path, bool json, bool as_row,
		  int status)
{
	if (json) {
		print_file_json(path, answer);
	} else if (as_row) {
		print_row(answer);
	} else {
		print_text(path, 0);
		fputs(": ", stdout);
		print_verdict(answer);
	}
	return command_exit_for(status, &answer->result);
}

/* An absent daemon is reported sooner than a slow verdict is given up on. */
static bool ask(struct margin_submitter *submitter, const struct snapshot_message *snapshot,
		int timeout_ms, struct verdict_message *answer)
{
	char why[MARGIN_DETAIL_SIZE];
	if (!margin_submit(submitter, snapshot, timeout_ms < CONNECT_MS ? timeout_ms : CONNECT_MS,
			   why)) {
		verdict_message_clear(answer);
		return margin_verdict_refuse(&answer->result, MARGIN_REASON_STALE, "%s", why);
	}
	return margin_submitter_answer(submitter, timeout_ms, answer);
}

/* False when the daemon gave no answer. */
static bool submit_one(struct margin_submitter *submitter, const struct submission *submission,
		       const struct loaded *loaded, struct verdict_message *answer)
{
	struct snapshot_message snapshot = loaded->message;
	struct snapshot_label *label = &snapshot.label;
	if (!loaded->received_mono_ns) {
		const char *name = basename(loaded->path);
		text_clean(label->source, sizeof label->source, name, strlen(name));
	}
	label->replayed = loaded->received_mono_ns != 0;
	snapshot.force = submission->force;
	label->shot = submission->shot ? submission->shot : label->shot;
	label->time_s = submission->time_given ? submission->time_s : label->time_s;
	return ask(submitter, &snapshot, submission->timeout_ms, answer);
}

static int submit_all(struct margin_submitter *submitter, struct loader *loader,
		      const struct submission *submission, bool json)
{
	bool as_rows = loader_expected(loader) > 1, answered = true;
	if (as_rows && !json) {
		print_heading();
	}
	int status = -1;
	char why[MARGIN_DETAIL_SIZE];
	struct loaded loaded;
	enum loader_step step;
	while (answered && (step = loader_next(loader, &loaded, why)) != LOADER_END) {
		struct verdict_message answer;
		if (step == LOADER_PASSED_OVER) {
			command_fail("passing over %s: %s", loaded.path, why);
			continue;
		}
		if (step == LOADER_SNAPSHOT) {
			answered = submit_one(submitter, submission, &loaded, &answer);
			free(loaded.storage);
		} else if (as_rows || json) {
			verdict_message_clear(&answer);
			answer.label = loaded.message.label;
			margin_verdict_refuse(&answer.result, MARGIN_REASON_BAD_INPUT, "%s", why);
		} else {
			return command_fail("%s: %s", loaded.path, why);
		}
		status = report(&answer, loaded.path, json, as_rows, status);
	}
	return status >= 0 ? status : command_fail("found no snapshot");
}

int command_submit(struct invocation *invocation)
{
	struct submission submission = {.timeout_ms = 30000};
	command_parse(invocation, &submit_argp, &submission);
	submission.force = invocation->force;
	char why[MARGIN_DETAIL_SIZE];
	/* Opened first, so that it connects while the file is read. */
	struct margin_submitter *submitter = margin_submitter_open(&invocation->address, why);
	if (!submitter) {
		return command_fail("%s", why);
	}
	struct loader *loader = command_need(loader_open(&submission.path, 1));
	int status = submit_all(submitter, loader, &submission, invocation->json);
	loader_close(loader);
	margin_submitter_close(submitter);
	return status;
}
