/* Files for tests. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include "protocol/wire.h"

/* A new, empty folder, and a path in the latest one. Both last until the next such call. Every
 * folder is removed when the program ends. */
const char *scratch_folder(void);
const char *scratch_path(const char *name);

/* Writes the file in the latest folder, and returns its path. */
const char *scratch_write(const char *name, const void *bytes, size_t size);

/* A whole small file, with a terminator after it, until the next call. */
struct wire_span scratch_read(const char *path);

#endif
