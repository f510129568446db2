/* What the commands that read the log share: the choice of rows, and how they are printed. */
#ifndef CLIENT_MARGINCTL_OUTPUT_LISTING_H
#define CLIENT_MARGINCTL_OUTPUT_LISTING_H

#include "client/marginctl/command.h"
#include "protocol/store/log.h"

struct listing {
	struct log_query query;
	bool json, csv;
	bool limit_given;
	int64_t rows;			     /* printed so far */
	int64_t first_unix_ns, last_unix_ns; /* of those rows; history only */
	struct log_reader *reader;
	char why[MARGIN_DETAIL_SIZE];
};

/* Children for argp, whose input is a struct listing: --limit; and --shot, --since and the like. */
extern const struct argp listing_limit_argp, listing_filter_argp;

/* The parser of a command whose only options are those of one child. */
error_t listing_pass_input(int key, char *value, struct argp_state *state);

/* Parses the arguments and opens the log, or exits saying why not. A table gets a default limit. */
void listing_open(struct listing *listing, struct invocation *invocation, const struct argp *argp);

/* Says when the rows were none, or were cut short, and returns the exit status. */
int listing_close(struct listing *listing, bool read);

#endif
