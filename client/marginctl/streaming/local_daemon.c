#include "client/marginctl/streaming/local_daemon.h"

#include "protocol/codec/text.h"
#include "protocol/files/machine_file.h"

#include <assert.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 16 + STATUS_PAIRS_MAX, ASK_MS = 100, ASKS_MAX = 600 };

static bool write_machine(const char *path, const struct margin_machine *machine,
			  char why[MARGIN_DETAIL_SIZE])
{
	FILE *stream = fopen(path, "we");
	bool written = stream && machine_file_write(stream, machine);
	return (stream && fclose(stream) == 0 && written) ||
	       text_fail(why, "cannot write %s: %s", path, strerror(errno));
}

static bool wait_until_ready(struct local_daemon *daemon, const char *program,
			     char why[MARGIN_DETAIL_SIZE])
{
	struct status status;
	for (int i = 0; i < ASKS_MAX; i++) {
		if (margin_control(&daemon->address, CONTROL_STATUS, ASK_MS, &status, why)) {
			return true;
		}
		if (waitpid(daemon->pid, NULL, WNOHANG)) {
			return text_fail(why, "%s did not start", program);
		}
	}
	local_daemon_stop(daemon);
	return false;
}

static bool launch(struct local_daemon *daemon, const char *program, const char *const *options,
		   const char *machine_path, char why[MARGIN_DETAIL_SIZE])
{
	const char *arguments[ARGUMENTS_MAX] = {program, "--runtime-dir", daemon->directory,
						"--state-dir", daemon->directory};
	int count = 5;
	if (machine_path) {
		arguments[count++] = "--machine";
		arguments[count++] = machine_path;
	}
	while (*options) {
		assert(count < ARGUMENTS_MAX - 1);
		arguments[count++] = *options++;
	}
	daemon->pid = fork();
	if (daemon->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		execv(program, (char *const *)arguments);
		_exit(127);
	}
	return daemon->pid > 0 ? wait_until_ready(daemon, program, why)
			       : text_fail(why, "cannot start %s: %s", program, strerror(errno));
}

bool local_daemon_start(struct local_daemon *daemon, const char *program,
			const char *const *options, const struct margin_machine *machine,
			char why[MARGIN_DETAIL_SIZE])
{
	char self[PATH_MAX], beside[PATH_MAX];
	if (!program) {
		if (!realpath("/proc/self/exe", self)) {
			return text_fail(why, "cannot find margind without /proc");
		}
		snprintf(beside, sizeof beside, "%s/margind", dirname(self));
		program = beside;
	}
	/* Not TMPDIR, which can be too long for the path of a socket. */
	*daemon = (struct local_daemon){.directory = "/tmp/margind-XXXXXX",
					.address.runtime_dir = daemon->directory};
	if (!mkdtemp(daemon->directory)) {
		return text_fail(why, "cannot make a directory in /tmp: %s", strerror(errno));
	}
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/machine.json", daemon->directory);
	if ((machine && !write_machine(path, machine, why)) ||
	    !launch(daemon, program, options, machine ? path : NULL, why)) {
		local_daemon_remove(daemon);
		return false;
	}
	return true;
}

bool local_daemon_stop(struct local_daemon *daemon)
{
	int status = -1;
	kill(daemon->pid, SIGTERM);
	TEMP_FAILURE_RETRY(waitpid(daemon->pid, &status, 0));
	return status == 0;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
	(void)facts, (void)type, (void)place;
	return remove(path);
}

void local_daemon_remove(const struct local_daemon *daemon)
{
	nftw(daemon->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
