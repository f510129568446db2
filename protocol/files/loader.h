/* Snapshots from files of any format, in order. format.h says how to add one. */
#ifndef PROTOCOL_FILES_LOADER_H
#define PROTOCOL_FILES_LOADER_H

#include "protocol/snapshot_message.h"

struct loaded {
	struct snapshot_message message; /* the label has the shot and the time, where known */
	void *storage;			 /* what the message points into; release with free() */
	const char *path;		 /* of its file; lasts as long as the loader */
	long index;			 /* within that file, from 0 */
	bool in_folder;			 /* the user named its folder, not the file */

	/* From a recording; elsewhere zero. The verdict's frame is borrowed until the next call. */
	int64_t received_mono_ns;
	struct wire_span recorded_verdict;
};

enum loader_step {
	LOADER_END,
	LOADER_REFUSED,	    /* a bad file or slice; later ones can still be read */
	LOADER_PASSED_OVER, /* a folder's file of no known format, or a recorded bad message */
	LOADER_SNAPSHOT,
};

struct loader;

/* Each path is a file, a folder (its files, in the order of their names) or "-" for standard input.
 * NULL when memory runs out. A loader is used by one thread at a time. */
struct loader *loader_open(const char *const *paths, int count);
void loader_close(struct loader *loader);

/* Only LOADER_SNAPSHOT leaves storage to free. The other steps fill the path and what is known of
 * the label, and `why` gives the cause without the path. */
enum loader_step loader_next(struct loader *loader, struct loaded *loaded,
			     char why[MARGIN_DETAIL_SIZE]);

/* Goes on with the next file. */
void loader_skip_file(struct loader *loader);

/* How many steps there will be in all, taking one for each file that is not open yet. */
long loader_expected(const struct loader *loader);

/* The length of the longest path. */
int loader_path_width(const struct loader *loader);

/* For a caller that needs exactly one equilibrium. loaded->path is `path`. */
bool loader_read_one(const char *path, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE]);

#endif
