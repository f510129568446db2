/* G-EQDSK: one equilibrium a file. */
#include "protocol/codec/text.h"
#include "protocol/files/efit_name.h"
#include "protocol/files/format.h"
#include "protocol/files/geqdsk_title.h"
#include "protocol/geqdsk.h"

#include <stdlib.h>
#include <string.h>

/* The format has no signature, so any file may be one. */
static enum format_match match(struct input *input)
{
	struct snapshot_label label;
	bool named = efit_name_read(input->path, &label) || strcasestr(input->path, ".geqdsk") ||
		     strcasestr(input->path, ".eqdsk");
	return named || geqdsk_starts(input->bytes, input->size) ? FORMAT_SURE : FORMAT_MAYBE;
}

static void *open_reader(struct input *input, long *count, char why[MARGIN_DETAIL_SIZE])
{
	*count = 1;
	struct geqdsk *file = malloc(sizeof *file);
	if (!file) {
		text_fail(why, "out of memory");
	} else if (input_read_rest(input, GEQDSK_BYTES_MAX, why) &&
		   geqdsk_parse(input->bytes, input->size, file, why)) {
		return file;
	}
	free(file);
	return NULL;
}

static enum loader_step next(void *reader, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE])
{
	(void)why;
	struct geqdsk *file = reader;
	if (!file->storage) {
		return LOADER_END;
	}
	loaded->message.equilibrium = file->snapshot;
	loaded->message.label.shot = file->shot;
	loaded->message.label.time_s = file->time_s;
	loaded->storage = file->storage;
	file->storage = NULL;
	return LOADER_SNAPSHOT;
}

static void close_reader(void *reader)
{
	geqdsk_free(reader);
	free(reader);
}

const struct format format_geqdsk = {match, open_reader, next, close_reader};
