/* A file or a pipe, read into memory: first its head, to tell its format, and then the rest. */
#ifndef PROTOCOL_FILES_INPUT_H
#define PROTOCOL_FILES_INPUT_H

#include "solver/verdict.h"

#include <stddef.h>

enum { INPUT_HEAD_BYTES = 4096 };

struct input {
	const char *path; /* borrowed */
	char *bytes;	  /* what has been read, with a NUL after it */
	size_t size;
	int descriptor;
	bool at_end;
};

/* "-" is standard input. Messages leave the path to the caller. Call input_close() after a failure
 * too. */
bool input_open(struct input *input, const char *path, char why[MARGIN_DETAIL_SIZE]);
void input_close(struct input *input);

/* A larger file is refused unread, and a pipe once it has given that much. */
bool input_read_rest(struct input *input, size_t bytes_max, char why[MARGIN_DETAIL_SIZE]);

#endif
