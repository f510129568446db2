#include "protocol/files/machine_file.h"

#include "protocol/codec/text.h"
#include "protocol/files/imas.h"
#include "protocol/files/input.h"
#include "protocol/files/json_text.h"
#include "protocol/files/limiter_outline.h"
#include "protocol/files/machine_geometry.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES_MAX = 32 << 20 };

/* The data dictionary's type.index, for loops and for probes. */
enum { LOOP_TOROIDAL = 1, LOOP_SADDLE, LOOP_DIFFERENTIAL = 6 };
enum { PROBE_FARADAY_FIBRE = 5, PROBE_DIFFERENTIAL };

static const double TURNS_MAX = 1e6;

/* The toroidal field is some ten times the poloidal, so a probe that sees this share of it errs by
 * 1%. */
static const double TOROIDAL_PICKUP_MAX = 1e-3;

const struct machine_group_keys MACHINE_GROUP_KEYS[MARGIN_GROUPS] = {
	[MARGIN_COILS] = {"pf_active", "coil"},
	[MARGIN_PASSIVES] = {"pf_passive", "loop"},
	[MARGIN_LOOPS] = {"magnetics", "flux_loop"},
	[MARGIN_PROBES] = {"magnetics", "b_field_pol_probe"},
};

struct storage {
	struct margin_machine machine; /* first, so that its address frees the rest */
	struct margin_channel channels[MARGIN_GROUPS][MARGIN_GROUP_MAX];
	double limiter_r_m[MARGIN_OUTLINE_MAX], limiter_z_m[MARGIN_OUTLINE_MAX];
	double unit_r_m[LIMITER_UNIT_POINTS_MAX], unit_z_m[LIMITER_UNIT_POINTS_MAX];
	struct conductor_list conductors;
};

static double optional_number(const struct json_cursor *object, const char *key, double low,
			      double high, double otherwise)
{
	struct json_cursor member = cursor_member(object, key);
	bool set = cursor_given(&member) && !imas_is_empty(json_number_value(member.value));
	return set ? cursor_number(&member, low, high) : otherwise;
}

/* Names that come from Fortran are padded. Returns the length without the padding. */
static size_t unpadded(const json_t *text, const char **start)
{
	*start = json_is_string(text) ? json_string_value(text) : "";
	*start += strspn(*start, " ");
	size_t length = strlen(*start);
	while (length > 0 && (*start)[length - 1] == ' ') {
		length--;
	}
	return length;
}

static void read_name(const struct json_cursor *object, char name[MARGIN_NAME_SIZE])
{
	struct json_cursor text = cursor_member(object, "name");
	const char *start;
	size_t given = unpadded(text.value, &start), length = given;
	if (length == 0 || length >= MARGIN_NAME_SIZE) {
		length = unpadded(json_object_get(object->value, "identifier"), &start);
	}
	if (length > 0 && length < MARGIN_NAME_SIZE) {
		text_clean(name, MARGIN_NAME_SIZE, start, length);
	} else if (given > 0) {
		cursor_fail(&text, "is longer than %d bytes", MARGIN_NAME_SIZE - 1);
	} else {
		cursor_expect(&text, "a name");
	}
}

static void read_circuit(const struct json_cursor *circuit, enum margin_group group,
			 struct conductor_list *list, struct margin_channel *channel)
{
	struct json_cursor elements = cursor_member(circuit, "element");
	int count = cursor_length(&elements, 1, MARGIN_CONDUCTORS_MAX), first = list->count;
	for (int k = 0; k < count; k++) {
		struct json_cursor element = cursor_element(&elements, k);
		struct json_cursor geometry = cursor_member(&element, "geometry");
		bool one_turn_unless_given = group == MARGIN_PASSIVES && count == 1;
		double turns = one_turn_unless_given
				       ? optional_number(&element, "turns_with_sign", -TURNS_MAX,
							 TURNS_MAX, 1)
				       : cursor_member_number(&element, "turns_with_sign",
							      -TURNS_MAX, TURNS_MAX);
		geometry_read_element(&geometry, turns, list);
	}
	channel->conductors = list->conductors + first;
	channel->conductor_count = list->count - first;
	channel->resistance_ohm = optional_number(circuit, "resistance", 0, INFINITY, 0);
}

/* 0 when it is not given. */
static double read_type(const struct json_cursor *sensor)
{
	struct json_cursor type = cursor_member(sensor, "type");
	return json_is_object(type.value) ? optional_number(&type, "index", -INFINITY, INFINITY, 0)
					  : 0;
}

static void read_loop(const struct json_cursor *loop, struct margin_channel *channel)
{
	double type = read_type(loop);
	if (type > LOOP_TOROIDAL) { /* join_differential_loops() may yet model it */
		channel->unmodelled = type == LOOP_SADDLE ? "a saddle loop" : "a diamagnetic loop";
		return;
	}
	struct json_cursor positions = cursor_member(loop, "position");
	int count = cursor_length(&positions, 1, MARGIN_OUTLINE_MAX);
	struct point first = {0};
	for (int k = 0; k < count; k++) {
		struct json_cursor position = cursor_element(&positions, k);
		struct point place = geometry_read_point(&position, MACHINE_RADIUS_MIN_M);
		first = k == 0 ? place : first;
		if (point_distance(place, first) > MACHINE_RADIUS_MIN_M) {
			channel->unmodelled = "not a full circle";
			return;
		}
	}
	channel->r_m = first.r_m;
	channel->z_m = first.z_m;
}

/* The loop that an entry of indices_differential names, counting from 1, if it is a plain one. */
static const struct margin_channel *plain_loop(const struct margin_channel *loops, int count,
					       const json_t *index)
{
	double number = json_number_value(index);
	const struct margin_channel *loop =
		number >= 1 && number <= count ? &loops[(int)number - 1] : NULL;
	return loop && !loop->unmodelled && loop->reference_r_m == 0 ? loop : NULL;
}

/* Such a loop reads the flux of the second that it names, less that of the first. */
static void join_differential_loops(const struct json_cursor *list, struct margin_channel *loops,
				    int count)
{
	for (int k = 0; k < count; k++) {
		struct json_cursor entry = cursor_element(list, k);
		if (read_type(&entry) != LOOP_DIFFERENTIAL) {
			continue;
		}
		const json_t *indices = json_object_get(entry.value, "indices_differential");
		const struct margin_channel *first =
			plain_loop(loops, count, json_array_get(indices, 0));
		const struct margin_channel *second =
			plain_loop(loops, count, json_array_get(indices, 1));
		if (!first || !second || first == second) {
			loops[k].unmodelled = "not the difference of two full loops";
			continue;
		}
		loops[k].unmodelled = NULL;
		loops[k].r_m = second->r_m;
		loops[k].z_m = second->z_m;
		loops[k].reference_r_m = first->r_m;
		loops[k].reference_z_m = first->z_m;
	}
}

/* EFIT's tables give a negative length to a probe that is long across its axis. */
static void read_probe_length(const struct json_cursor *probe, struct margin_channel *channel)
{
	double length_m =
		optional_number(probe, "length", -MACHINE_LENGTH_MAX_M, MACHINE_LENGTH_MAX_M, 0);
	bool across = cursor_member_flag(probe, "length_is_across_axis") || length_m < 0;
	double radial_share = across ? sin(channel->angle_rad) : cos(channel->angle_rad);
	channel->length_m = fabs(length_m);
	channel->length_is_across_axis = across;
	/* The second bound catches millimetres where the probe stands upright. */
	if (fabs(length_m * radial_share) > channel->r_m ||
	    channel->length_m > fmax(channel->r_m, 1)) {
		struct json_cursor length = cursor_member(probe, "length");
		cursor_fail(&length, "is %g, too long for a probe at R = %g m", length_m,
			    channel->r_m);
	}
}

/* With poloidal and toroidal angles a and t, it reads B_R cos a cos t - B_Z sin a + B_phi cos a sin
 * t. */
static void read_probe(const struct json_cursor *probe, struct margin_channel *channel)
{
	double type = read_type(probe);
	if (type == PROBE_FARADAY_FIBRE || type == PROBE_DIFFERENTIAL) {
		channel->unmodelled =
			type == PROBE_DIFFERENTIAL ? "a differential probe" : "a Faraday fibre";
		return;
	}
	struct json_cursor position = cursor_member(probe, "position");
	struct point place = geometry_read_point(&position, MACHINE_RADIUS_MIN_M);
	struct json_cursor angle = cursor_member(probe, "poloidal_angle");
	double poloidal = cursor_number(&angle, -INFINITY, INFINITY);
	if (fabs(poloidal) > 2 * TAU) {
		cursor_fail(&angle, "is %g and should be in radians", poloidal);
	}
	double toroidal = optional_number(probe, "toroidal_angle", -TAU, TAU, 0);
	if (fabs(cos(poloidal) * sin(toroidal)) > TOROIDAL_PICKUP_MAX) {
		channel->unmodelled = "it sees the toroidal field";
		return;
	}
	channel->r_m = place.r_m;
	channel->z_m = place.z_m;
	channel->angle_rad = cos(toroidal) < 0 ? TAU / 2 - poloidal : poloidal;
	read_probe_length(probe, channel);
}

/* Whether the section has a list of objects under a name that the data dictionary lacks. */
static bool has_strange_list(const json_t *section)
{
	static const char known[] =
		" loop flux_loop b_field_pol_probe bpol_probe b_field_tor_probe "
		"b_field_phi_probe rogowski_coil shunt method ip diamagnetic_flux ";
	const char *key;
	json_t *value;
	json_object_foreach((json_t *)section, key, value)
	{
		char spaced[MARGIN_NAME_SIZE];
		snprintf(spaced, sizeof spaced, " %s ", key);
		if (json_is_object(json_array_get(value, 0)) && !strstr(known, spaced)) {
			return true;
		}
	}
	return false;
}

static void read_group(const struct json_cursor *root, enum margin_group group,
		       struct storage *storage)
{
	struct margin_channel *channels = storage->channels[group];
	storage->machine.channels[group] = channels;
	struct json_cursor section = cursor_member(root, MACHINE_GROUP_KEYS[group].section);
	struct json_cursor list = cursor_member(&section, MACHINE_GROUP_KEYS[group].list);
	if (group == MARGIN_PROBES && !list.value && json_object_get(section.value, "bpol_probe")) {
		list = cursor_member(&section, "bpol_probe"); /* its name in early versions */
	}
	/* IMAS leaves out an empty list; but beside a strange one it is more likely misspelt. */
	bool may_be_absent = group == MARGIN_PASSIVES || (group != MARGIN_COILS && section.value);
	if (!list.value && may_be_absent && !has_strange_list(section.value)) {
		return;
	}
	int count = cursor_length(&list, group == MARGIN_COILS, MARGIN_GROUP_MAX);
	storage->machine.count[group] = count;
	for (int k = 0; k < count; k++) {
		struct json_cursor entry = cursor_element(&list, k);
		read_name(&entry, channels[k].name);
		if (group == MARGIN_LOOPS) {
			read_loop(&entry, &channels[k]);
		} else if (group == MARGIN_PROBES) {
			read_probe(&entry, &channels[k]);
		} else {
			read_circuit(&entry, group, &storage->conductors, &channels[k]);
		}
	}
	if (group == MARGIN_LOOPS) {
		join_differential_loops(&list, channels, count);
	}
}

static int read_unit(const struct json_cursor *unit, int least, int most, double *r_m, double *z_m)
{
	struct json_cursor outline = cursor_member(unit, "outline");
	return geometry_read_points(&outline, least, most, MACHINE_RADIUS_MIN_M, r_m, z_m);
}

static int join_units(const struct json_cursor *list, int unit_count, struct storage *storage)
{
	struct limiter_unit units[LIMITER_UNITS_MAX];
	int used = 0;
	for (int k = 0; k < unit_count; k++) {
		struct json_cursor unit = cursor_element(list, k);
		double *r_m = storage->unit_r_m + used, *z_m = storage->unit_z_m + used;
		int count = read_unit(&unit, 2, LIMITER_UNIT_POINTS_MAX - used, r_m, z_m);
		bool closed = optional_number(&unit, "closed", 0, 1, 0) == 1;
		units[k] = (struct limiter_unit){{count, r_m, z_m}, closed};
		used += count;
	}
	return cursor_ok(list)
		       ? limiter_join(units, unit_count, storage->limiter_r_m, storage->limiter_z_m)
		       : 0;
}

static void read_units(const struct json_cursor *list, struct storage *storage)
{
	double *r = storage->limiter_r_m, *z = storage->limiter_z_m, area = 0;
	int unit_count = cursor_length(list, 1, LIMITER_UNITS_MAX);
	struct json_cursor first = cursor_element(list, 0);
	int count = unit_count > 1 ? join_units(list, unit_count, storage)
				   : read_unit(&first, 3, MARGIN_OUTLINE_MAX, r, z);
	for (int a = count - 1, b = 0; b < count; a = b++) {
		area += (r[a] * z[b] - r[b] * z[a]) / 2;
	}
	if (fabs(area) < square(MACHINE_RADIUS_MIN_M)) {
		cursor_fail(list, "encloses no area");
	}
	storage->machine.limiter = (struct margin_outline){count, r, z};
}

/* From the first description that has one; the others may be of the vessel. */
static void read_limiter(const struct json_cursor *root, struct storage *storage)
{
	struct json_cursor wall = cursor_member(root, "wall");
	if (!cursor_given(&wall)) {
		double *r = storage->limiter_r_m, *z = storage->limiter_z_m;
		int count = cursor_ok(root) ? limiter_estimate(&storage->machine, r, z) : 0;
		storage->machine.limiter = (struct margin_outline){count, r, z};
		storage->machine.limiter_is_estimated = true;
		return;
	}
	struct json_cursor descriptions = cursor_member(&wall, "description_2d");
	int count = cursor_length(&descriptions, 1, MARGIN_GROUP_MAX);
	for (int k = 0; k < count; k++) {
		struct json_cursor description = cursor_element(&descriptions, k);
		struct json_cursor limiter = cursor_member(&description, "limiter");
		struct json_cursor units = cursor_member(&limiter, "unit");
		if (json_array_size(units.value) > 0 || k == count - 1) {
			read_units(&units, storage);
			return;
		}
	}
}

static void read_machine(const struct json_cursor *root, struct storage *storage)
{
	struct margin_machine *machine = &storage->machine;
	const json_t *entry =
		json_object_get(json_object_get(root->value, "dataset_description"), "data_entry");
	const json_t *own_name = json_object_get(root->value, "name");
	const char *name;
	size_t length = unpadded(own_name ? own_name : json_object_get(entry, "machine"), &name);
	text_clean(machine->name, MARGIN_NAME_SIZE, name, length);
	int channel_count = 0;
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		read_group(root, group, storage);
		channel_count += machine->count[group];
	}
	if (channel_count > MARGIN_CHANNELS_MAX) {
		cursor_fail(root, "has %d channels; the limit is %d", channel_count,
			    MARGIN_CHANNELS_MAX);
	}
	read_limiter(root, storage);
	struct json_cursor tf = cursor_member(root, "tf");
	machine->r_bt_min_tm = optional_number(&tf, "r_bt_min", 0, INFINITY, 0);
	machine->r_bt_max_tm = optional_number(&tf, "r_bt_max", machine->r_bt_min_tm, INFINITY, 0);
}

struct margin_machine *machine_file_parse(const char *text, size_t size,
					  char why[MARGIN_DETAIL_SIZE])
{
	json_error_t error;
	json_t *document = json_text_parse(text, size, &error);
	struct json_cursor root = cursor_root(document, why);
	struct storage *storage = document ? calloc(1, sizeof *storage) : NULL;
	if (storage) {
		read_machine(&root, storage);
	} else if (document) {
		text_fail(why, "out of memory");
	} else {
		text_fail(why, "not UTF-8 JSON: line %d, column %d: %s", error.line, error.column,
			  error.text);
	}
	json_decref(document);
	if (!storage || !cursor_ok(&root)) {
		free(storage);
		return NULL;
	}
	return &storage->machine;
}

struct margin_machine *machine_file_read(const char *path, char why[MARGIN_DETAIL_SIZE])
{
	struct input input;
	bool read = input_open(&input, path, why) && input_read_rest(&input, BYTES_MAX, why);
	struct margin_machine *machine =
		read ? machine_file_parse(input.bytes, input.size, why) : NULL;
	input_close(&input);
	return machine;
}

void machine_file_free(struct margin_machine *machine)
{
	free(machine);
}
