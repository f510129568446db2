/* The files that analyze can write beside its results: an HTML report, and the modes as data. */
#ifndef CLIENT_MARGINCTL_OUTPUT_REPORT_OUTPUTS_H
#define CLIENT_MARGINCTL_OUTPUT_REPORT_OUTPUTS_H

#include "client/marginctl/command.h"
#include "protocol/verdict_message.h"
#include "solver/margin.h"

struct output {
	const char *path; /* NULL: not asked for */
	struct output_file file;
};

struct outputs {
	struct output report, modes;
	long input_count;
};

/* What one input adds to each file. */
struct output_texts {
	char *report, *modes;
};

/* Its input is a struct outputs. */
extern const struct argp outputs_argp;

/* The count of snapshots may be an estimate. Prints the cause of a failure. */
bool outputs_open(struct outputs *outputs, const struct invocation *invocation,
		  const struct settings *settings, long input_count);

/* From any thread, while the solver still holds the solve of that snapshot. */
struct output_texts outputs_prepare(const struct outputs *outputs, long index, const char *path,
				    struct margin_solver *solver,
				    const struct verdict_message *message);

/* In the order of the inputs. Frees the texts. */
void outputs_append(struct outputs *outputs, struct output_texts texts);

/* False, printing the cause, when a file could not be written whole. */
bool outputs_close(struct outputs *outputs);

#endif
