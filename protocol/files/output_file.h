/* Writes a file whole or not at all, and never over one that is someone else's. */
#ifndef PROTOCOL_FILES_OUTPUT_FILE_H
#define PROTOCOL_FILES_OUTPUT_FILE_H

#include "solver/verdict.h"

#include <limits.h>
#include <stdio.h>

struct output_rules {
	/* Text that the writer puts in the first 4 KiB of each of its files. A file with it may be
	 * replaced, and so may an empty one. With NULL only an empty one may. */
	const char *mark;
	bool force;  /* replace any file */
	bool secret; /* only the owner may read it */
};

/* All zero is a closed file. */
struct output_file {
	FILE *stream;
	struct output_rules rules;
	char path[PATH_MAX];
	char temporary[PATH_MAX]; /* empty for a device or a pipe, which is written directly */
};

/* The messages of these name the path. */
bool output_file_allowed(const char *path, struct output_rules rules, char why[MARGIN_DETAIL_SIZE]);
bool output_file_open(struct output_file *file, const char *path, struct output_rules rules,
		      char why[MARGIN_DETAIL_SIZE]);

/* Closes the stream and gives the file its name. After any write error, what was there stays. */
bool output_file_commit(struct output_file *file, char why[MARGIN_DETAIL_SIZE]);

/* Closes the stream and leaves nothing behind. Does nothing to a closed file. */
void output_file_discard(struct output_file *file);

#endif
