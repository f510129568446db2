/* The daemon's recordings: snapshots as they arrived, each with its verdict. */
#include "protocol/codec/text.h"
#include "protocol/files/format.h"
#include "protocol/store/recording.h"

#include <stdlib.h>
#include <string.h>

struct reader {
	struct recording_reader *recording;
	bool damaged; /* nothing can be found after a damaged entry */
};

static enum format_match match(struct input *input)
{
	return recording_starts(input->bytes, input->size) ? FORMAT_SURE : FORMAT_NO;
}

static void *open_reader(struct input *input, long *count, char why[MARGIN_DETAIL_SIZE])
{
	struct reader *reader = calloc(1, sizeof *reader);
	const char *path = strcmp(input->path, "-") == 0 ? "/dev/stdin" : input->path;
	if (!reader) {
		text_fail(why, "out of memory");
	} else if (!recording_is_one(path)) {
		text_fail(why, "a recording cannot come through a pipe; name the file");
	} else if ((reader->recording = recording_open(path, why))) {
		*count = recording_count(reader->recording);
		return reader;
	}
	free(reader);
	return NULL;
}

static enum loader_step next(void *context, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE])
{
	struct reader *reader = context;
	struct recording_entry entry;
	enum recording_step step =
		reader->damaged ? RECORDING_END : recording_next(reader->recording, &entry, why);
	if (step != RECORDING_ENTRY) {
		reader->damaged = true;
		return step == RECORDING_END ? LOADER_END : LOADER_REFUSED;
	}
	void *storage = malloc(entry.snapshot_size + 1);
	if (!storage) {
		text_fail(why, "out of memory");
		return LOADER_REFUSED;
	}
	loaded->received_mono_ns = entry.received_mono_ns;
	if (!snapshot_message_decode(entry.snapshot, entry.snapshot_size, storage, &loaded->message,
				     why)) {
		free(storage);
		text_fail(why, "entry %ld was never a valid snapshot: %s", loaded->index + 1, why);
		return LOADER_PASSED_OVER;
	}
	if (loaded->message.kind == SNAPSHOT_MAGNETICS) {
		struct wire_span *measurements = &loaded->message.measurements;
		measurements->bytes = memcpy(storage, measurements->bytes, measurements->size);
	}
	loaded->storage = storage;
	loaded->recorded_verdict = (struct wire_span){entry.verdict, entry.verdict_size};
	return LOADER_SNAPSHOT;
}

static void close_reader(void *context)
{
	struct reader *reader = context;
	recording_close(reader->recording);
	free(reader);
}

const struct format format_recording = {match, open_reader, next, close_reader};
