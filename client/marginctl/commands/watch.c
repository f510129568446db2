/* marginctl watch: follows the daemon's verdicts. */
#include "client/library/instant.h"
#include "client/marginctl/command.h"
#include "client/marginctl/output/live_view.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"

#include <unistd.h>

enum { KEY_COUNT = 'c', KEY_PLAIN = 'p', WAKE_MS = 100 };

struct watch {
	int64_t count;
	bool plain;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct watch *watch = state->input;
	switch (key) {
	case KEY_COUNT:
		watch->count = command_integer(state, "--count", value, 1, INT64_MAX);
		watch->plain = true;
		return 0;
	case KEY_PLAIN:
		watch->plain = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp watch_argp = {
	.options =
		(const struct argp_option[]){
			{"count", KEY_COUNT, "N", 0, "Print N verdicts, then stop", 0},
			{"plain", KEY_PLAIN, NULL, 0, "A line a verdict, on a terminal too", 0},
			{0},
		},
	.parser = parse_option,
	.doc = "Follow verdicts until Ctrl-C: a live view on a terminal, a line each when piped.\v"
	       "It waits for a daemon that is not there yet. Silence, expiry, missed verdicts and "
	       "a restart show as 'unknown', with the cause.",
};

static void print_lines(struct margin_subscriber *subscriber, int64_t count, bool json)
{
	if (!json) {
		print_heading();
	}
	while (fflush(stdout) == 0 && count > 0 && !command_interrupted()) {
		struct verdict_message message;
		if (!margin_subscriber_next(subscriber, WAKE_MS, &message)) {
			continue;
		}
		if (!message.published_unix_ns) {
			message.published_unix_ns = instant_now().unix_ns;
		}
		if (json) {
			json_print_line(stdout, verdict_message_to_json(&message));
		} else {
			print_row(&message);
		}
		count -= !message.early;
	}
}

static void show_live(struct margin_subscriber *subscriber)
{
	struct live_view view;
	live_view_open(&view);
	while (!command_interrupted()) {
		struct verdict_message message;
		if (margin_subscriber_next(subscriber, WAKE_MS, &message)) {
			live_view_add(&view, &message);
		}
		live_view_draw(&view, &message);
	}
	live_view_close();
}

int command_watch(struct invocation *invocation)
{
	struct watch watch = {.count = INT64_MAX};
	command_parse(invocation, &watch_argp, &watch);
	char why[MARGIN_DETAIL_SIZE];
	struct margin_subscriber *subscriber = margin_subscriber_open(&invocation->address, why);
	if (!subscriber) {
		return command_fail("%s", why);
	}
	command_catch_interrupts();
	if (watch.plain || invocation->json || !isatty(STDOUT_FILENO)) {
		print_lines(subscriber, watch.count, invocation->json);
	} else {
		show_live(subscriber);
	}
	margin_subscriber_close(subscriber);
	return 0;
}
