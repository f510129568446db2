/* Slices of measurements, in JSON Lines or CSV, as the messages that carry them. */
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/files/format.h"
#include "protocol/files/measurement_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_MAX = 1 << 30 };

static enum format_match match(struct input *input)
{
	static const char *const endings[] = {".jsonl", ".ndjson", ".json", ".csv", ".tsv"};
	const char *ending = strrchr(input->path, '.');
	for (size_t k = 0; ending && k < sizeof endings / sizeof *endings; k++) {
		if (strcasecmp(ending, endings[k]) == 0) {
			return FORMAT_MAYBE;
		}
	}
	return input->bytes[0] == '{' ? FORMAT_MAYBE : FORMAT_NO;
}

static long count_lines(const struct input *input)
{
	long count = 0;
	for (const char *at = input->bytes, *end = at + input->size; at < end; count++) {
		at += strcspn(at, "\r\n") + 1;
		at += at < end && at[-1] == '\r' && at[0] == '\n';
	}
	return count;
}

static void *open_reader(struct input *input, long *count, char why[MARGIN_DETAIL_SIZE])
{
	struct measurement_file *file =
		input_read_rest(input, BYTES_MAX, why)
			? measurement_file_parse(input->bytes, input->size, why)
			: NULL;
	if (file) {
		*count = count_lines(input) - measurement_file_line(file);
	}
	return file;
}

static struct snapshot_label label_of(const json_t *slice)
{
	const json_t *time = json_object_get(slice, "time");
	double pulse = json_number_value(json_object_get(slice, "pulse"));
	return (struct snapshot_label){
		.shot = pulse > 0 && pulse < 0x1p63 ? (int64_t)pulse : 0,
		.time_s = json_is_number(time) ? json_number_value(time) : NAN,
	};
}

static enum loader_step next(void *reader, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE])
{
	json_t *slice;
	enum measurement_status status = measurement_file_next(reader, &slice, why);
	loaded->message.kind = SNAPSHOT_MAGNETICS;
	if (status != MEASUREMENT_SLICE) {
		return status == MEASUREMENT_END ? LOADER_END : LOADER_REFUSED;
	}
	loaded->message.label = label_of(slice);
	struct wire_buffer packed = {0};
	json_to_packed(slice, &packed); /* only measures */
	packed = (struct wire_buffer){.bytes = malloc(packed.size), .capacity = packed.size};
	if (packed.bytes) {
		json_to_packed(slice, &packed);
		loaded->message.measurements = (struct wire_span){packed.bytes, packed.size};
		loaded->storage = packed.bytes;
	} else {
		text_fail(why, "out of memory");
	}
	json_decref(slice);
	return packed.bytes ? LOADER_SNAPSHOT : LOADER_REFUSED;
}

static void close_reader(void *reader)
{
	measurement_file_close(reader);
}

const struct format format_measurements = {match, open_reader, next, close_reader};
