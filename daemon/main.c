/* margind: the stability monitor. */
#include "daemon/service.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static void prepare_process(void)
{
	/* Sockets, log and recordings are closed to other users, whatever the caller's mask. */
	umask(umask(0) | S_IRWXO);

	/* Both come back as errors from the call that caused them. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* Memory that held one snapshot is kept for the next: fresh pages cost more than decoding.
	 */
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);

	struct rlimit descriptors;
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
}

int main(int count, char **words)
{
	static struct service service;
	char why[MARGIN_DETAIL_SIZE];
	argp_err_exit_status = EXIT_USAGE;
	service.command_line = (struct command_line){count, words};
	if (!configuration_load(&service.configuration, service.command_line, why)) {
		fprintf(stderr, "margind: %s\n", why);
		return EXIT_USAGE;
	}
	prepare_process();
	return service_run(&service);
}
