/* Any bytes are either refused in words, or give a snapshot whose arrays can all be read. */
#include "protocol/geqdsk.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_written_back(const struct geqdsk *file)
{
	char *text = NULL, why[MARGIN_DETAIL_SIZE];
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);
	bool written = geqdsk_write(stream, &file->snapshot, file->shot, file->time_s);
	fclose(stream);
	struct geqdsk again;
	bool parsed = geqdsk_parse(text, size, &again, why);
	assert(written && parsed && again.snapshot.r_count == file->snapshot.r_count);
	assert(again.snapshot.boundary.count == file->snapshot.boundary.count);
	geqdsk_free(&again);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct geqdsk file;
	char why[MARGIN_DETAIL_SIZE] = "";
	if (!geqdsk_parse((const char *)data, size, &file, why)) {
		assert(strncmp(why, "line ", strlen("line ")) == 0 && !file.storage);
		return 0;
	}
	check_written_back(&file);
	geqdsk_free(&file);
	return 0;
}
