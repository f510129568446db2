/* A control loop with its own pace: prints the latest verdict for each line of input. */
#include "client/library/margin_client.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	char why[MARGIN_DETAIL_SIZE];
	struct margin_address address = {.runtime_dir = argv[argc - 1]};
	struct margin_subscriber *subscriber = margin_subscriber_open(&address, why);
	if (!subscriber) {
		fprintf(stderr, "%s\n", why);
		return 2;
	}
	static struct verdict_message verdict;
	while (getchar() != EOF) {
		margin_subscriber_latest(subscriber, &verdict);
		printf("%s %.2f\n", names_word(&outcome_names, verdict.result.verdict),
		       verdict.margin);
		fflush(stdout);
	}
	margin_subscriber_close(subscriber);
	return 0;
}
