/* The folder of recordings, kept under a size by deleting the oldest. Every call may wait for the
 * disk. */
#ifndef DAEMON_STORAGE_RECORDING_STORE_H
#define DAEMON_STORAGE_RECORDING_STORE_H

#include "protocol/settings/settings.h"
#include "protocol/store/recording.h"

struct recording_store {
	char folder[SETTINGS_PATH_SIZE + sizeof RECORDING_FOLDER];
	struct recording_writer *writer; /* NULL between files */
	int64_t file_bytes_max;
};

void recording_store_init(struct recording_store *store, const char *state_dir);

/* Appends to the open file, or starts one that is named after the time and the shot. */
bool recording_store_add(struct recording_store *store, const struct recording_entry *entry,
			 int64_t shot, int64_t cap_bytes, char why[MARGIN_DETAIL_SIZE]);
void recording_store_close(struct recording_store *store);

#endif
