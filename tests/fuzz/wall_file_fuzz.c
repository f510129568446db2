/* Any bytes are either refused in words, or give a wall whose points are all possible. */
#include "protocol/files/wall_file.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct wall_file file;
	char why[MARGIN_DETAIL_SIZE] = "";
	if (!wall_file_parse((const char *)data, size, &file, why)) {
		assert(why[0] != '\0' && !file.storage);
		return 0;
	}
	assert(file.outline.count >= 3);
	for (int i = 0; i < file.outline.count; i++) {
		assert(file.outline.r_m[i] >= 0 && isfinite(file.outline.z_m[i]));
	}
	wall_file_free(&file);
	return 0;
}
