#include "protocol/story/left_out.h"

#include "solver/reconstruction/reconstruction.h"

#include <jansson.h>
#include <string.h>

static void add_name(struct left_out *left_out, const char *name, size_t length,
		     const struct log_brief *row)
{
	char whole[MARGIN_ASSUMED_SIZE];
	snprintf(whole, sizeof whole, "%.*s", (int)length, name);
	int index = 0;
	while (index < left_out->count && strcmp(left_out->sensors[index].name, whole) != 0) {
		index++;
	}
	if (index == LEFT_OUT_MAX) {
		left_out->has_more = true;
		return;
	}
	if (index == left_out->count) {
		struct left_out_sensor *sensor = &left_out->sensors[left_out->count++];
		memcpy(sensor->name, whole, sizeof whole);
		sensor->first = *row;
	}
	left_out->named |= UINT32_C(1) << index;
}

/* "a (dead), b (reversed)" */
static void add_names(struct left_out *left_out, const char *list, const struct log_brief *row)
{
	for (const char *end; (end = strstr(list, "), ")); list = end + strlen("), ")) {
		add_name(left_out, list, end + 1 - list, row);
	}
	add_name(left_out, list, strlen(list), row);
}

static void read_lines(struct left_out *left_out, const char *assumed, const struct log_brief *row)
{
	json_t *lines = json_loads(assumed, 0, NULL);
	left_out->named = 0;
	for (size_t i = 0; i < json_array_size(lines); i++) {
		const char *line = json_string_value(json_array_get(lines, i));
		if (line && strncmp(line, MARGIN_LEFT_OUT, strlen(MARGIN_LEFT_OUT)) == 0) {
			add_names(left_out, line + strlen(MARGIN_LEFT_OUT), row);
		}
	}
	json_decref(lines);
}

/* The length up to the end of the last line that names sensors, or 0. The lines after it hold
 * figures that change with each verdict. */
static size_t length_with_names(const char *assumed)
{
	const char *last = NULL;
	for (const char *at = assumed; (at = strstr(at, "\"" MARGIN_LEFT_OUT)); at++) {
		last = at;
	}
	if (!last) {
		return 0;
	}
	const char *end = strstr(last, "\", \"");
	return end ? (size_t)(end + 1 - assumed) : strlen(assumed);
}

void left_out_add(struct left_out *left_out, const char *assumed, const struct log_brief *row)
{
	size_t length = assumed ? length_with_names(assumed) : 0;
	if (!length) {
		return;
	}
	if (strlen(left_out->lines) != length || memcmp(left_out->lines, assumed, length) != 0) {
		snprintf(left_out->lines, sizeof left_out->lines, "%.*s", (int)length, assumed);
		read_lines(left_out, assumed, row);
	}
	for (int i = 0; i < left_out->count; i++) {
		if (left_out->named >> i & 1) {
			left_out->sensors[i].count++;
			left_out->sensors[i].last_time_s = row->time_s;
		}
	}
}
