/* Follows verdicts from a poll() loop, as a control system with other descriptors would.
 *
 *   cc follow.c $(pkg-config --cflags --libs margin-client) -o follow
 *   ./follow [RUNTIME_DIR]
 */
#include "client/library/margin_client.h"

#include <poll.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	char why[MARGIN_DETAIL_SIZE];
	struct margin_address address = {.runtime_dir = argc > 1 ? argv[1] : NULL};
	struct margin_subscriber *subscriber = margin_subscriber_open(&address, why);
	if (!subscriber) {
		fprintf(stderr, "%s\n", why);
		return 1;
	}
	/* No timeout is needed: silence and expiry make the descriptor readable too. */
	struct pollfd news = {.fd = margin_subscriber_fd(subscriber), .events = POLLIN};
	while (poll(&news, 1, -1) > 0) {
		struct verdict_message verdict;
		if (margin_subscriber_next(subscriber, 0, &verdict)) {
			printf("%s %+.3f %s\n", names_word(&outcome_names, verdict.result.verdict),
			       verdict.margin, verdict.result.detail);
			fflush(stdout);
		}
	}
	margin_subscriber_close(subscriber);
	return 0;
}
