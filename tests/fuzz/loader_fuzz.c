/* Any bytes, as a file of any format, are refused in words or give snapshots that can be sent. */
#include "protocol/files/loader.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void encode(const struct snapshot_message *message)
{
	struct wire_buffer frame = {.capacity = snapshot_message_size(message)};
	frame.bytes = malloc(frame.capacity);
	bool encoded = snapshot_message_encode(message, &frame);
	assert(encoded);
	free(frame.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[32], why[MARGIN_DETAIL_SIZE];
	int descriptor = memfd_create("input", 0);
	ssize_t written = write(descriptor, data, size);
	assert(written == (ssize_t)size);
	snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

	struct loader *loader = loader_open(&(const char *){path}, 1);
	struct loaded loaded;
	enum loader_step step;
	while ((step = loader_next(loader, &loaded, why)) != LOADER_END) {
		if (step == LOADER_SNAPSHOT) {
			encode(&loaded.message);
			free(loaded.storage);
		} else {
			assert(why[0] != '\0' && !loaded.storage);
		}
	}
	assert(loader_expected(loader) > 0);
	loader_close(loader);
	close(descriptor);
	return 0;
}
