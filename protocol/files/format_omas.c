/* An IMAS equilibrium in the JSON that OMAS saves: a snapshot for each time slice. */
#include "protocol/codec/text.h"
#include "protocol/files/format.h"
#include "protocol/files/imas_equilibrium.h"
#include "protocol/files/json_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_MAX = 1 << 30, VALUES_MAX = MARGIN_GRID_MAX * MARGIN_GRID_MAX };

/* The numbers that one slice has asked for. */
struct lent {
	struct lent *next;
	double values[];
};

struct reader {
	json_t *document;
	long count;
	struct lent *lent;
};

static enum format_match match(struct input *input)
{
	static const char key[] = "\"time_slice\"";
	char why[MARGIN_DETAIL_SIZE];
	if (input->bytes[strspn(input->bytes, TEXT_BYTE_ORDER_MARK " \t\r\n")] != '{') {
		return FORMAT_NO;
	}
	/* Whichever format takes the file reports a failure to read it. */
	input_read_rest(input, BYTES_MAX, why);
	return memmem(input->bytes, input->size, key, strlen(key)) ? FORMAT_SURE : FORMAT_NO;
}

static const json_t *follow(const json_t *node, const char *path)
{
	while (node && *path) {
		size_t length = strcspn(path, ".");
		node = json_is_array(node) ? json_array_get(node, strtoul(path, NULL, 10))
					   : json_object_getn(node, path, length);
		path += length + (path[length] == '.');
	}
	/* How OMAS wraps NumPy's arrays, and values that have an uncertainty. */
	static const char *const wrappers[] = {"__ndarray_tolist__", "__udarray_tolist_avg__",
					       "__ufloat__"};
	for (size_t k = 0; k < sizeof wrappers / sizeof *wrappers; k++) {
		const json_t *inner = json_object_get(node, wrappers[k]);
		node = inner ? inner : node;
	}
	return node;
}

static const json_t *element_of(const json_t *node, size_t index)
{
	return json_is_array(node) ? json_array_get(node, index) : node;
}

static size_t length_of(const json_t *node)
{
	return json_is_array(node) ? json_array_size(node)
				   : json_is_number(node) || json_is_null(node);
}

/* Whatever in the array is not a number, or is missing from a short row, becomes NaN. */
static bool find(void *context, const char *path, struct imas_array *array)
{
	struct reader *reader = context;
	const json_t *node = follow(reader->document, path);
	size_t rows = length_of(node), columns = length_of(element_of(node, 0));
	if (rows * columns == 0 || rows * columns > VALUES_MAX) {
		return false;
	}
	struct lent *lent = malloc(sizeof *lent + rows * columns * sizeof(double));
	if (!lent) {
		return false;
	}
	lent->next = reader->lent;
	reader->lent = lent;
	for (size_t k = 0; k < rows * columns; k++) {
		const json_t *value = element_of(element_of(node, k / columns), k % columns);
		lent->values[k] = json_is_number(value) ? json_number_value(value) : NAN;
	}
	*array = (struct imas_array){lent->values, (int)rows, (int)columns};
	return true;
}

static void close_reader(void *context)
{
	struct reader *reader = context;
	json_decref(reader->document);
	free(reader);
}

static void *open_reader(struct input *input, long *count, char why[MARGIN_DETAIL_SIZE])
{
	struct reader *reader = calloc(1, sizeof *reader);
	if (!reader) {
		text_fail(why, "out of memory");
		return NULL;
	}
	json_error_t error;
	if (input_read_rest(input, BYTES_MAX, why)) {
		reader->document = json_text_parse(input->bytes, input->size, &error);
		reader->count =
			(long)json_array_size(follow(reader->document, "equilibrium.time_slice"));
		if (!reader->document) {
			text_fail(why, "not UTF-8 JSON: line %d: %s", error.line, error.text);
		} else if (reader->count == 0) {
			text_fail(why, "it has no list equilibrium.time_slice");
		}
	}
	if (reader->count == 0) {
		close_reader(reader);
		return NULL;
	}
	*count = reader->count;
	return reader;
}

static enum loader_step next(void *context, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE])
{
	struct reader *reader = context;
	if (loaded->index >= reader->count) {
		return LOADER_END;
	}
	struct imas_tree tree = {find, reader};
	bool read = imas_equilibrium_read(&tree, (int)loaded->index, loaded, why);
	while (reader->lent) {
		struct lent *lent = reader->lent;
		reader->lent = lent->next;
		free(lent);
	}
	return read ? LOADER_SNAPSHOT : LOADER_REFUSED;
}

const struct format format_omas = {match, open_reader, next, close_reader};
