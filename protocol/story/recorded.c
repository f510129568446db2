#include "protocol/story/recorded.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file is named for when it was begun. A snapshot is in the last one begun before it arrived or,
 * if it was kept for an event that came later, in the next, which may have filled at once. */
enum { FILES_BEFORE = 1, FILES_AFTER = 2 };

static int is_recording(const struct dirent *entry)
{
	return recording_name_is_ours(entry->d_name);
}

static bool read_up_to(struct recording_reader *reader, const struct verdict_message *row,
		       struct recording_entry *entry)
{
	char why[MARGIN_DETAIL_SIZE];
	struct verdict_message answer;
	while (recording_next(reader, entry, why) == RECORDING_ENTRY &&
	       verdict_message_decode(entry->verdict, entry->verdict_size, &answer, why) &&
	       strcmp(answer.run, row->run) == 0 && answer.sequence <= row->sequence) {
		if (answer.sequence == row->sequence) {
			return true;
		}
	}
	return false;
}

static struct recording_reader *
open_if_it_holds(const char *path, const struct verdict_message *row, struct recording_entry *entry)
{
	char why[MARGIN_DETAIL_SIZE];
	struct recording_reader *reader = recording_open(path, why);
	if (reader && !read_up_to(reader, row, entry)) {
		recording_close(reader);
		return NULL;
	}
	return reader;
}

struct recording_reader *recorded_find(const char *state_dir, const struct verdict_message *row,
				       struct recording_entry *entry)
{
	char folder[PATH_MAX - NAME_MAX - 1], name[NAME_MAX];
	snprintf(folder, sizeof folder, "%s/" RECORDING_FOLDER, state_dir);
	recording_name(name, sizeof name, row->received_unix_ns, row->label.shot);
	struct dirent **files = NULL;
	int count = scandir(folder, &files, is_recording, alphasort), first_after = 0;
	while (first_after < count && strcmp(files[first_after]->d_name, name) < 0) {
		first_after++;
	}
	struct recording_reader *reader = NULL;
	for (int i = 0; i < count; i++) {
		if (!reader && i >= first_after - FILES_BEFORE && i < first_after + FILES_AFTER) {
			char path[PATH_MAX];
			snprintf(path, sizeof path, "%s/%s", folder, files[i]->d_name);
			reader = open_if_it_holds(path, row, entry);
		}
		free(files[i]);
	}
	free(files);
	return reader;
}
