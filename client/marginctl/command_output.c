/* The files that commands write. */
#include "client/marginctl/command.h"

#include <assert.h>
#include <signal.h>
#include <unistd.h>

enum { OPEN_FILES_MAX = 4 };

static struct output_file *volatile open_files[OPEN_FILES_MAX];

static void remove_temporaries(int signal_number)
{
	for (int i = 0; i < OPEN_FILES_MAX; i++) {
		const struct output_file *file = open_files[i];
		if (file && file->temporary[0]) {
			unlink(file->temporary);
		}
	}
	raise(signal_number); /* the handler has been reset, so this ends the program */
}

static void catch_fatal_signals(void)
{
	static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
	const struct sigaction action = {.sa_handler = remove_temporaries,
					 .sa_flags = SA_RESETHAND};
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
		struct sigaction before;
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL) {
			sigaction(fatal[i], &action, NULL);
		}
	}
}

static void replace_in_list(const struct output_file *from, struct output_file *to)
{
	int i = 0;
	while (i < OPEN_FILES_MAX && open_files[i] != from) {
		i++;
	}
	assert(i < OPEN_FILES_MAX);
	open_files[i] = to;
}

bool command_output_open(const struct invocation *invocation, struct output_file *file,
			 const char *path, const char *mark)
{
	char why[MARGIN_DETAIL_SIZE];
	catch_fatal_signals();
	struct output_rules rules = {.mark = mark, .force = invocation->force};
	if (!output_file_open(file, path, rules, why)) {
		command_fail("%s", why);
		return false;
	}
	replace_in_list(NULL, file);
	return true;
}

bool command_output_commit(struct output_file *file)
{
	char why[MARGIN_DETAIL_SIZE];
	bool written = output_file_commit(file, why);
	replace_in_list(file, NULL);
	if (!written) {
		command_fail("%s", why);
	}
	return written;
}

void command_output_discard(struct output_file *file)
{
	if (file->stream) {
		output_file_discard(file);
		replace_in_list(file, NULL);
	}
}
