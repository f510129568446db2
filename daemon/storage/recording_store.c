#include "daemon/storage/recording_store.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Room for a whole file is made when it is started, and a full one is followed by another. */
enum { FILES_IN_CAP = 8, ENTRY_OVERHEAD_BYTES = 1024 };

void recording_store_init(struct recording_store *store, const char *state_dir)
{
	*store = (struct recording_store){0};
	snprintf(store->folder, sizeof store->folder, "%s/" RECORDING_FOLDER, state_dir);
}

static int is_ours(const struct dirent *entry)
{
	return recording_name_is_ours(entry->d_name);
}

static void keep_newest(const struct recording_store *store, int64_t bytes)
{
	struct dirent **entries = NULL;
	for (int i = scandir(store->folder, &entries, is_ours, alphasort); i-- > 0;) {
		char path[PATH_MAX];
		struct stat facts;
		snprintf(path, sizeof path, "%s/%s", store->folder, entries[i]->d_name);
		if (stat(path, &facts) == 0 && (bytes -= facts.st_size) < 0) {
			unlink(path);
		}
		free(entries[i]);
	}
	free(entries);
}

static bool start_file(struct recording_store *store, int64_t shot, char why[MARGIN_DETAIL_SIZE])
{
	char name[NAME_MAX], path[PATH_MAX];
	recording_name(name, sizeof name, clock_unix_ns(), shot);
	snprintf(path, sizeof path, "%s/%s", store->folder, name);
	mkdir(store->folder, 0770);
	store->writer = recording_create(path, why);
	return store->writer;
}

bool recording_store_add(struct recording_store *store, const struct recording_entry *entry,
			 int64_t shot, int64_t cap_bytes, char why[MARGIN_DETAIL_SIZE])
{
	int64_t most = (int64_t)(entry->snapshot_size + entry->verdict_size) + ENTRY_OVERHEAD_BYTES;
	if (most > cap_bytes) {
		return text_fail(why, "one snapshot is larger than record-max-mb");
	}
	if (store->writer &&
	    (int64_t)recording_size(store->writer) + most > store->file_bytes_max) {
		recording_store_close(store);
	}
	if (!store->writer) {
		store->file_bytes_max =
			cap_bytes / FILES_IN_CAP > most ? cap_bytes / FILES_IN_CAP : most;
		keep_newest(store, cap_bytes - store->file_bytes_max);
	}
	if ((store->writer || start_file(store, shot, why)) &&
	    recording_append(store->writer, entry, why)) {
		return true;
	}
	recording_store_close(store);
	return text_fail(why, "%s: %s", store->folder, why);
}

void recording_store_close(struct recording_store *store)
{
	recording_finish(store->writer);
	store->writer = NULL;
}
