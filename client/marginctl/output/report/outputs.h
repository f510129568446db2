/* The files that analyze can write beside its results: an HTML report, and the modes as data. */
#ifndef CLIENT_MARGINCTL_OUTPUT_REPORT_OUTPUTS_H
#define CLIENT_MARGINCTL_OUTPUT_REPORT_OUTPUTS_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"
#include "solver/margin.h"

struct output {
	const char *path; /* NULL: not asked for */
	FILE *stream;
};

struct outputs {
	struct output report, modes;
	char *const *inputs;
	int input_count;
};

/* What one input adds to each file. */
struct output_texts {
	char *report, *modes;
};

/* Its input is a struct outputs. */
extern const struct argp outputs_argp;

/* Refuses to write over an input or any other equilibrium. Prints the cause of a failure. */
bool outputs_open(struct outputs *outputs, const struct settings *settings, char *const *inputs,
		  int input_count);

/* From any thread, while the solver still holds the solve of inputs[index]. */
struct output_texts outputs_prepare(const struct outputs *outputs, int index,
				    struct margin_solver *solver,
				    const struct verdict_message *message);

/* In the order of the inputs. Frees the texts. */
void outputs_append(struct outputs *outputs, struct output_texts texts);

/* False, printing the cause, when a file could not be written whole. */
bool outputs_close(struct outputs *outputs);

#endif
