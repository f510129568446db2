#include "protocol/files/machine_file.h"

#include "protocol/codec/json_cursor.h"
#include "protocol/codec/text.h"
#include "solver/support/numeric.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { BYTES_MAX = 32 << 20, GEOMETRY_OUTLINE = 1, GEOMETRY_RECTANGLE = 2 };

/* Larger than any tokamak, and small enough to catch lengths in millimetres. */
static const double LENGTH_MAX_M = 50, RADIUS_MIN_M = 1e-3, TURNS_MAX = 1e6;

/* Where each group's list is. */
static const struct {
	const char *section, *list;
} GROUPS[MARGIN_GROUPS] = {
	[MARGIN_COILS] = {"pf_active", "coil"},
	[MARGIN_PASSIVES] = {"pf_passive", "loop"},
	[MARGIN_LOOPS] = {"magnetics", "flux_loop"},
	[MARGIN_PROBES] = {"magnetics", "b_field_pol_probe"},
};

struct storage {
	struct margin_machine machine; /* first, so that its address frees the rest */
	struct margin_channel channels[MARGIN_GROUPS][MARGIN_GROUP_MAX];
	double limiter_r_m[MARGIN_OUTLINE_MAX], limiter_z_m[MARGIN_OUTLINE_MAX];
	int conductor_count;
	struct margin_conductor conductors[MARGIN_CONDUCTORS_MAX];
};

static void read_name(const struct json_cursor *object, char name[MARGIN_NAME_SIZE])
{
	struct json_cursor text = cursor_member(object, "name");
	/* Names that come from Fortran are padded. */
	const char *start = json_is_string(text.value) ? json_string_value(text.value) : "";
	start += strspn(start, " ");
	size_t length = strlen(start);
	while (length > 0 && start[length - 1] == ' ') {
		length--;
	}
	if (length == 0) {
		cursor_expect(&text, "a name");
	} else if (length >= MARGIN_NAME_SIZE) {
		cursor_fail(&text, "is longer than %d bytes", MARGIN_NAME_SIZE - 1);
	} else {
		text_clean(name, MARGIN_NAME_SIZE, start, length);
	}
}

static void read_place(const struct json_cursor *object, double *r_m, double *z_m)
{
	*r_m = cursor_member_number(object, "r", RADIUS_MIN_M, LENGTH_MAX_M);
	*z_m = cursor_member_number(object, "z", -LENGTH_MAX_M, LENGTH_MAX_M);
}

/* Returns the count of points. */
static int read_outline(const struct json_cursor *owner, int most, double *r_m, double *z_m)
{
	struct json_cursor outline = cursor_member(owner, "outline");
	struct json_cursor r = cursor_member(&outline, "r"), z = cursor_member(&outline, "z");
	int count = cursor_length(&r, 3, most);
	count = cursor_length(&z, count, count);
	for (int k = 0; k < count; k++) {
		struct json_cursor r_k = cursor_element(&r, k), z_k = cursor_element(&z, k);
		r_m[k] = cursor_number(&r_k, RADIUS_MIN_M, LENGTH_MAX_M);
		z_m[k] = cursor_number(&z_k, -LENGTH_MAX_M, LENGTH_MAX_M);
	}
	return count;
}

static void read_corners(const struct json_cursor *geometry, struct margin_conductor *conductor)
{
	double r[5] = {0}, z[5] = {0};
	int count = read_outline(geometry, 5, r, z);
	double least_turn = 0, most_turn = 0;
	for (int k = 0; count > 0 && k < 4; k++) {
		/* A triangle repeats its first corner. */
		int a = k % count, b = (k + 1) % 4 % count, c = (k + 2) % 4 % count;
		double turn = (r[b] - r[a]) * (z[c] - z[b]) - (z[b] - z[a]) * (r[c] - r[b]);
		least_turn = fmin(least_turn, turn);
		most_turn = fmax(most_turn, turn);
		conductor->r_m[k] = r[a];
		conductor->z_m[k] = z[a];
	}
	if ((count == 5 && (r[4] != r[0] || z[4] != z[0])) || fmin(-least_turn, most_turn) > 1e-9) {
		struct json_cursor outline = cursor_member(geometry, "outline");
		cursor_fail(&outline, "should be 3 or 4 corners, in order around a convex shape");
	}
}

static void read_rectangle(const struct json_cursor *geometry, struct margin_conductor *conductor)
{
	struct json_cursor rectangle = cursor_member(geometry, "rectangle");
	double r, z;
	read_place(&rectangle, &r, &z);
	double width = cursor_member_number(&rectangle, "width", 0, 2 * r);
	double height = cursor_member_number(&rectangle, "height", 0, LENGTH_MAX_M);
	for (int k = 0; k < 4; k++) {
		conductor->r_m[k] = r + width * (k == 1 || k == 2 ? 0.5 : -0.5);
		conductor->z_m[k] = z + height * (k >= 2 ? 0.5 : -0.5);
	}
}

static void read_circuit(const struct json_cursor *circuit, struct storage *storage,
			 struct margin_channel *channel)
{
	struct json_cursor elements = cursor_member(circuit, "element");
	int count = cursor_length(&elements, 1, MARGIN_CONDUCTORS_MAX);
	if (count > MARGIN_CONDUCTORS_MAX - storage->conductor_count) {
		cursor_fail(&elements, "takes the machine past %d elements", MARGIN_CONDUCTORS_MAX);
		return;
	}
	struct json_cursor resistance = cursor_member(circuit, "resistance");
	channel->resistance_ohm =
		cursor_given(&resistance) ? cursor_number(&resistance, 0, INFINITY) : 0;
	channel->conductors = storage->conductors + storage->conductor_count;
	channel->conductor_count = count;
	for (int k = 0; k < count; k++) {
		struct margin_conductor *conductor =
			&storage->conductors[storage->conductor_count++];
		struct json_cursor element = cursor_element(&elements, k);
		conductor->turns =
			cursor_member_number(&element, "turns_with_sign", -TURNS_MAX, TURNS_MAX);
		struct json_cursor geometry = cursor_member(&element, "geometry");
		struct json_cursor type = cursor_member(&geometry, "geometry_type");
		double code = cursor_number(&type, -INFINITY, INFINITY);
		if (code == GEOMETRY_RECTANGLE) {
			read_rectangle(&geometry, conductor);
		} else if (code == GEOMETRY_OUTLINE) {
			read_corners(&geometry, conductor);
		} else {
			cursor_fail(&type, "is %g and should be 1 (outline) or 2 (rectangle)",
				    code);
		}
	}
}

static void read_loop(const struct json_cursor *loop, struct margin_channel *channel)
{
	struct json_cursor positions = cursor_member(loop, "position");
	int count = cursor_length(&positions, 1, MARGIN_OUTLINE_MAX);
	for (int k = 0; k < count; k++) {
		struct json_cursor position = cursor_element(&positions, k);
		double r = channel->r_m, z = channel->z_m;
		read_place(&position, &channel->r_m, &channel->z_m);
		if (k > 0 && (r != channel->r_m || z != channel->z_m)) {
			cursor_fail(&position,
				    "differs from the first; a loop must be a full circle");
		}
	}
}

static void read_probe(const struct json_cursor *probe, struct margin_channel *channel)
{
	struct json_cursor position = cursor_member(probe, "position");
	read_place(&position, &channel->r_m, &channel->z_m);
	struct json_cursor angle = cursor_member(probe, "poloidal_angle");
	channel->angle_rad = cursor_number(&angle, -INFINITY, INFINITY);
	if (fabs(channel->angle_rad) > 2 * TAU) {
		cursor_fail(&angle, "is %g and should be in radians", channel->angle_rad);
	}
	struct json_cursor length = cursor_member(probe, "length");
	channel->length_m = cursor_given(&length) ? cursor_number(&length, 0, channel->r_m) : 0;
	channel->length_is_across_axis = cursor_member_flag(probe, "length_is_across_axis");
}

static void read_group(const struct json_cursor *root, enum margin_group group,
		       struct storage *storage)
{
	struct json_cursor section = cursor_member(root, GROUPS[group].section);
	struct json_cursor list = cursor_member(&section, GROUPS[group].list);
	storage->machine.channels[group] = storage->channels[group];
	/* A list that is absent from a section that is there is more likely misspelt than empty. */
	if (group == MARGIN_PASSIVES && json_object_size(section.value) == 0) {
		return;
	}
	int count = cursor_length(&list, group == MARGIN_COILS, MARGIN_GROUP_MAX);
	storage->machine.count[group] = count;
	for (int k = 0; k < count; k++) {
		struct json_cursor entry = cursor_element(&list, k);
		struct margin_channel *channel = &storage->channels[group][k];
		read_name(&entry, channel->name);
		if (group == MARGIN_LOOPS) {
			read_loop(&entry, channel);
		} else if (group == MARGIN_PROBES) {
			read_probe(&entry, channel);
		} else {
			read_circuit(&entry, storage, channel);
		}
	}
}

static void read_limiter(const struct json_cursor *root, struct storage *storage)
{
	struct json_cursor wall = cursor_member(root, "wall");
	struct json_cursor descriptions = cursor_member(&wall, "description_2d");
	cursor_length(&descriptions, 1, MARGIN_GROUP_MAX);
	struct json_cursor description = cursor_element(&descriptions, 0);
	struct json_cursor limiter = cursor_member(&description, "limiter");
	struct json_cursor units = cursor_member(&limiter, "unit");
	cursor_length(&units, 1, 1);
	struct json_cursor unit = cursor_element(&units, 0);
	double *r = storage->limiter_r_m, *z = storage->limiter_z_m, area = 0;
	int count = read_outline(&unit, MARGIN_OUTLINE_MAX, r, z);
	for (int a = count - 1, b = 0; b < count; a = b++) {
		area += (r[a] * z[b] - r[b] * z[a]) / 2;
	}
	if (fabs(area) < square(RADIUS_MIN_M)) {
		struct json_cursor outline = cursor_member(&unit, "outline");
		cursor_fail(&outline, "encloses no area");
	}
	storage->machine.limiter = (struct margin_outline){count, r, z};
}

static json_t *load(const char *path, char *why)
{
	FILE *stream = fopen(path, "rbe");
	struct stat status;
	if (!stream || fstat(fileno(stream), &status) != 0 || S_ISDIR(status.st_mode)) {
		text_fail(why, "%s", strerror(stream ? EISDIR : errno));
	} else if (status.st_size > BYTES_MAX) {
		text_fail(why, "it is larger than %d MB", BYTES_MAX >> 20);
	}
	json_t *document = NULL;
	if (stream && !why[0]) {
		(void)!fscanf(stream, TEXT_BYTE_ORDER_MARK);
		json_error_t error;
		document = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
		if (!document) {
			text_fail(why, "not UTF-8 JSON: line %d, column %d: %s", error.line,
				  error.column, error.text);
		}
	}
	if (stream) {
		fclose(stream);
	}
	return document;
}

struct margin_machine *machine_file_read(const char *path, char why[MARGIN_DETAIL_SIZE])
{
	struct json_cursor root = cursor_root(NULL, why);
	json_t *document = load(path, why);
	struct storage *storage = document ? calloc(1, sizeof *storage) : NULL;
	if (storage) {
		root.value = document;
		const char *name = json_string_value(json_object_get(document, "name"));
		text_clean(storage->machine.name, MARGIN_NAME_SIZE, name ? name : "",
			   name ? strlen(name) : 0);
		for (int group = 0; group < MARGIN_GROUPS; group++) {
			read_group(&root, group, storage);
		}
		read_limiter(&root, storage);
	} else if (document) {
		text_fail(why, "out of memory");
	}
	json_decref(document);
	if (!storage || !cursor_ok(&root)) {
		free(storage);
		return NULL;
	}
	return &storage->machine;
}

void machine_file_free(struct margin_machine *machine)
{
	free(machine);
}

static json_t *outline_to_json(int count, const double *r_m, const double *z_m)
{
	json_t *r = json_array(), *z = json_array();
	for (int k = 0; k < count; k++) {
		json_array_append_new(r, json_real(r_m[k]));
		json_array_append_new(z, json_real(z_m[k]));
	}
	return json_pack("{so so}", "r", r, "z", z);
}

static json_t *channel_to_json(enum margin_group group, const struct margin_channel *channel)
{
	if (group == MARGIN_LOOPS) {
		return json_pack("{ss s[{sf sf}]}", "name", channel->name, "position", "r",
				 channel->r_m, "z", channel->z_m);
	}
	if (group == MARGIN_PROBES) {
		return json_pack("{ss s{sf sf} sf sf so*}", "name", channel->name, "position", "r",
				 channel->r_m, "z", channel->z_m, "poloidal_angle",
				 channel->angle_rad, "length", channel->length_m,
				 "length_is_across_axis",
				 channel->length_is_across_axis ? json_true() : NULL);
	}
	json_t *elements = json_array();
	for (int k = 0; k < channel->conductor_count; k++) {
		const struct margin_conductor *conductor = &channel->conductors[k];
		json_array_append_new(
			elements,
			json_pack("{sf s{si so}}", "turns_with_sign", conductor->turns, "geometry",
				  "geometry_type", GEOMETRY_OUTLINE, "outline",
				  outline_to_json(4, conductor->r_m, conductor->z_m)));
	}
	json_t *resistance =
		channel->resistance_ohm > 0 ? json_real(channel->resistance_ohm) : NULL;
	return json_pack("{ss so so*}", "name", channel->name, "element", elements, "resistance",
			 resistance);
}

bool machine_file_write(FILE *stream, const struct margin_machine *machine)
{
	json_t *document = json_pack("{ss}", "name", machine->name);
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		json_t *list = json_array();
		for (int k = 0; k < machine->count[group]; k++) {
			json_array_append_new(list,
					      channel_to_json(group, &machine->channels[group][k]));
		}
		json_t *section =
			json_pack("{s{so}}", GROUPS[group].section, GROUPS[group].list, list);
		json_object_update_recursive(document, section);
		json_decref(section);
	}
	const struct margin_outline *limiter = &machine->limiter;
	json_object_set_new(document, "wall",
			    json_pack("{s[{s{s[{so}]}}]}", "description_2d", "limiter", "unit",
				      "outline",
				      outline_to_json(limiter->count, limiter->r_m, limiter->z_m)));
	bool written =
		json_dumpf(document, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(12)) == 0 &&
		fputc('\n', stream) != EOF;
	json_decref(document);
	return written;
}
