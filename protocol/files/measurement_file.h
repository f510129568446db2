/* Files of measurements, read a slice at a time: JSON Lines, or CSV with a column a channel. */
#ifndef PROTOCOL_FILES_MEASUREMENT_FILE_H
#define PROTOCOL_FILES_MEASUREMENT_FILE_H

#include "solver/verdict.h"

#include <jansson.h>

struct measurement_file;

enum measurement_status {
	MEASUREMENT_END,
	MEASUREMENT_REFUSED, /* this line is bad, and `why` names it; later ones can still be read
			      */
	MEASUREMENT_SLICE,
};

/* From a file, which may be a pipe or "-", or from borrowed text. On failure these return NULL and
 * say why; the file's name is left to the caller. */
struct measurement_file *measurement_file_open(const char *path, char why[MARGIN_DETAIL_SIZE]);
struct measurement_file *measurement_file_parse(const char *text, size_t size,
						char why[MARGIN_DETAIL_SIZE]);
void measurement_file_close(struct measurement_file *file);

/* With MEASUREMENT_SLICE, *slice is a new reference to an object for measurements_decode(). */
enum measurement_status measurement_file_next(struct measurement_file *file, json_t **slice,
					      char why[MARGIN_DETAIL_SIZE]);

/* The line on which the last slice began, from 1. Before the first, that of the header, or 0. */
long measurement_file_line(const struct measurement_file *file);

#endif
