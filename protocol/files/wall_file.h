/* Wall outline files: text with R and Z in metres, one point a line (docs/files.md). */
#ifndef PROTOCOL_FILES_WALL_FILE_H
#define PROTOCOL_FILES_WALL_FILE_H

#include "solver/snapshot.h"
#include "solver/verdict.h"

#include <stddef.h>

enum { WALL_FILE_BYTES_MAX = 4 << 20 };

struct wall_file {
	struct margin_outline outline; /* points into storage */
	double *storage;
};

/* On failure these say why, with the line but not the path, and leave nothing to free. */
bool wall_file_parse(const char *text, size_t size, struct wall_file *file,
		     char why[MARGIN_DETAIL_SIZE]);
bool wall_file_read(const char *path, struct wall_file *file, char why[MARGIN_DETAIL_SIZE]);
void wall_file_free(struct wall_file *file);

#endif
