/* A producer under a control system's 1 kHz timer signal. Arguments: the endpoints for snapshots
 * and verdicts, and a G-EQDSK file. Prints how many of its asks were answered, and how long a wait
 * for news that does not come lasted. */
#include "client/library/margin_client.h"
#include "protocol/geqdsk.h"
#include "solver/support/clock.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { ASKS = 20, QUIET_MS = 200 };

static void on_tick(int number)
{
	(void)number;
}

int main(int argc, char **argv)
{
	struct timeval period = {.tv_usec = 1000};
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);

	char why[MARGIN_DETAIL_SIZE] = "three arguments are needed";
	struct geqdsk file;
	if (argc != 4 || !geqdsk_read(argv[3], &file, why)) {
		return fprintf(stderr, "%s\n", why) > 0;
	}
	struct margin_submitter *submitter =
		margin_submitter_open(&(struct margin_address){.endpoint = argv[1]}, why);
	struct margin_subscriber *subscriber =
		margin_subscriber_open(&(struct margin_address){.endpoint = argv[2]}, why);
	if (!submitter || !subscriber) {
		return fprintf(stderr, "%s\n", why) > 0;
	}
	static struct verdict_message verdict;
	struct snapshot_message snapshot = {.label.time_s = NAN, .equilibrium = file.snapshot};
	int answered = 0;
	for (int i = 0; i < ASKS; i++) {
		answered += margin_ask(submitter, &snapshot, -1, &verdict);
	}
	int64_t start_ns;
	do {
		start_ns = clock_mono_ns();
	} while (margin_subscriber_next(subscriber, QUIET_MS, &verdict));
	printf("%d %lld\n", answered, (long long)(clock_mono_ns() - start_ns) / 1000000);
	margin_subscriber_close(subscriber);
	margin_submitter_close(submitter);
	geqdsk_free(&file);
	return 0;
}
