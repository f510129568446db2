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

/* Children for argp, whose input is a struct listing: --limit; --shot and the times in it; and
 * --since, --verdict and the like. */
extern const struct argp listing_limit_argp, listing_shot_argp, listing_filter_argp;

/* Exits with a usage error unless it is seconds, with or without "s", or ends in "ms". */
struct log_shot_time listing_parse_shot_time(const struct argp_state *state, const char *option,
					     const char *text);

/* The parser of a command whose only options are those of one child. */
error_t listing_pass_input(int key, char *value, struct argp_state *state);

/* Parses the arguments and opens the log, or exits saying why not. A table gets a default limit. */
void listing_open(struct listing *listing, struct invocation *invocation, const struct argp *argp);

/* Sets the query's shot to the last that had a plasma, or says why there is none. */
bool listing_choose_last_shot(struct listing *listing);

/* Says when the rows were none, or were cut short, and returns the exit status. */
int listing_close(struct listing *listing, bool read);

#endif
