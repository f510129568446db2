/* The timing model's parameters as JSON: what `marginctl tune` saves and the daemon reads. */
#ifndef PROTOCOL_FILES_HOST_FILE_H
#define PROTOCOL_FILES_HOST_FILE_H

#include "solver/plan.h"

#include <jansson.h>

#define HOST_FILE_NAME "host.json"
#define HOST_FILE_MARK "gflops_by_block_size" /* a key that no other file has */

json_t *host_to_json(const struct margin_host *host);

bool host_file_read(const char *path, struct margin_host *host, char why[MARGIN_DETAIL_SIZE]);

/* Calibrates the solver from the file in the state directory, or briefly if there is none. */
bool host_file_calibrate(const char *state_dir, struct margin_solver *solver,
			 char why[MARGIN_DETAIL_SIZE]);

#endif
