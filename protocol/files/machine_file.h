/* The machine description: JSON with the names of the IMAS data dictionary, version 3 or 4. */
#ifndef PROTOCOL_FILES_MACHINE_FILE_H
#define PROTOCOL_FILES_MACHINE_FILE_H

#include "solver/machine.h"
#include "solver/verdict.h"

#include <stdio.h>

/* Release the result with machine_file_free(). On failure returns NULL and names the mistake by
 * its path in the JSON; the file's name is left to the caller. */
struct margin_machine *machine_file_read(const char *path, char why[MARGIN_DETAIL_SIZE]);
struct margin_machine *machine_file_parse(const char *text, size_t size,
					  char why[MARGIN_DETAIL_SIZE]);
void machine_file_free(struct margin_machine *machine);

/* For a machine with plain loops and probes, as the simulated one is. False on a write error. */
bool machine_file_write(FILE *stream, const struct margin_machine *machine);

#endif
