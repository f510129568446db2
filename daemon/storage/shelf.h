/* The folder of recordings, kept under a size by deleting the oldest. Every call may wait for the
 * disk. */
#ifndef DAEMON_STORAGE_SHELF_H
#define DAEMON_STORAGE_SHELF_H

#include "protocol/recording.h"
#include "protocol/settings.h"

struct shelf {
	char folder[SETTINGS_PATH_SIZE + sizeof RECORDING_FOLDER];
	struct recording_writer *writer; /* NULL between files */
	int64_t file_bytes_max;
};

void shelf_init(struct shelf *shelf, const char *state_dir);

/* Appends to the open file, or starts one that is named after the time and the shot. */
bool shelf_add(struct shelf *shelf, const struct recording_entry *entry, int64_t shot,
	       int64_t cap_bytes, char why[MARGIN_DETAIL_SIZE]);
void shelf_close(struct shelf *shelf);

#endif
