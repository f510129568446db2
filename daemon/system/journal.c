#include "daemon/system/journal.h"

#include "daemon/system/mailbox.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { BACKLOG_BYTES = 1 << 20, LINE_SIZE = 1024 };

struct courier {
	void (*deliver)(const char *text);
	struct mailbox mailbox;
	pthread_t thread;
	atomic_bool stopping;
};

struct journal {
	struct courier lines, states;
	bool to_systemd;
};

static void *carry(void *argument)
{
	struct courier *courier = argument;
	thread_take_role(ROLE_HELPER, 0);
	for (bool last = false; !last;) {
		mailbox_wait(&courier->mailbox, clock_mono_ns() + 60 * SECOND);
		last = atomic_load(&courier->stopping);
		for (struct letter *letter; (letter = mailbox_next(&courier->mailbox, NULL));) {
			courier->deliver(letter->bytes);
			mailbox_release(&courier->mailbox, letter);
		}
	}
	return NULL;
}

static bool courier_start(struct courier *courier, void (*deliver)(const char *))
{
	courier->deliver = deliver;
	return mailbox_create(&courier->mailbox, BACKLOG_BYTES) &&
	       thread_start(&courier->thread, "journal", carry, courier);
}

static bool courier_stop(struct courier *courier)
{
	atomic_store(&courier->stopping, true);
	mailbox_wake(&courier->mailbox);
	if (!thread_join_within(courier->thread, SECOND)) {
		return false;
	}
	mailbox_destroy(&courier->mailbox);
	return true;
}

static void write_line(const char *line)
{
	dprintf(STDERR_FILENO, "%s\n", line);
}

static void write_state(const char *state)
{
	sd_notify(0, state);
}

/* The variable is inherited, also by programs whose output has been sent elsewhere. */
static bool stderr_is_the_journal(void)
{
	const char *named = getenv("JOURNAL_STREAM");
	struct stat facts;
	if (!named || fstat(STDERR_FILENO, &facts) != 0) {
		return false;
	}
	char own[48];
	snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino);
	return strcmp(named, own) == 0;
}

struct journal *journal_create(void)
{
	struct journal *journal = calloc(1, sizeof *journal);
	if (journal && courier_start(&journal->lines, write_line)) {
		if (courier_start(&journal->states, write_state)) {
			journal->to_systemd = stderr_is_the_journal();
			return journal;
		}
		courier_stop(&journal->lines);
	}
	free(journal);
	return NULL;
}

void journal_destroy(struct journal *journal)
{
	bool lines_stopped = courier_stop(&journal->lines);
	if (courier_stop(&journal->states) && lines_stopped) {
		free(journal);
	}
}

void journal_say(struct journal *journal, int level, const char *format, ...)
{
	char raw[LINE_SIZE], line[LINE_SIZE];
	int used = journal->to_systemd ? snprintf(raw, sizeof raw, "<%d>", level)
				       : snprintf(raw, sizeof raw, "margind: ");
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(raw + used, sizeof raw - used, format, arguments);
	va_end(arguments);
	text_clean(line, sizeof line, raw, strlen(raw));
	mailbox_post(&journal->lines.mailbox, letter_create(0, line, strlen(line) + 1));
}

void journal_notify(struct journal *journal, const char *state)
{
	mailbox_post(&journal->states.mailbox, letter_create(0, state, strlen(state) + 1));
}
