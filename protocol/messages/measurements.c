#include "protocol/messages/measurements.h"

#include "protocol/codec/json.h"
#include "protocol/codec/json_cursor.h"
#include "protocol/messages/measurement_keys.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static double number_or_nan(const struct json_cursor *cursor)
{
	double number = cursor_given(cursor) ? cursor_number(cursor, -INFINITY, INFINITY) : NAN;
	return cursor_ok(cursor) ? number : NAN;
}

static double member_or_nan(const struct json_cursor *object, const char *key)
{
	struct json_cursor member = cursor_member(object, key);
	return number_or_nan(&member);
}

static double read_sigma(const struct json_cursor *sigma)
{
	const char *word = json_string_value(sigma->value);
	if (!sigma->value || (word && strcmp(word, "default") == 0)) {
		return NAN;
	}
	return json_is_null(sigma->value) ? INFINITY : cursor_number(sigma, 0, INFINITY);
}

static struct margin_reading read_reading(const struct json_cursor *value,
					  const struct json_cursor *sigma)
{
	double width = read_sigma(sigma);
	/* A channel that is switched off may hold any junk. */
	bool junk = isinf(width) && !json_is_number(value->value);
	return (struct margin_reading){junk ? NAN : number_or_nan(value), width};
}

static struct margin_reading read_keyed(const struct json_cursor *object, const char *key)
{
	char buffer[KEY_SIZE];
	struct json_cursor value = cursor_member(object, key);
	struct json_cursor sigma = cursor_member(object, sigma_key(key, buffer));
	return read_reading(&value, &sigma);
}

static void read_list(const struct json_cursor *values, int count, struct margin_reading *readings)
{
	char buffer[KEY_SIZE];
	struct json_cursor sigmas = cursor_member(values->parent, sigma_key(values->key, buffer));
	size_t given = json_array_size(values->value);
	if (json_is_array(values->value) && given != (size_t)count) {
		cursor_fail(values, "has %zu entries and the machine has %d", given, count);
	}
	count = cursor_length(values, count, count);
	bool each_has_sigma = json_is_array(sigmas.value);
	count = each_has_sigma ? cursor_length(&sigmas, count, count) : count;
	for (int k = 0; k < count; k++) {
		struct json_cursor value = cursor_element(values, k);
		struct json_cursor sigma = each_has_sigma ? cursor_element(&sigmas, k) : sigmas;
		readings[k] = read_reading(&value, &sigma);
	}
}

/* The values taken so far from "channels", to catch one that two channels would share. */
struct taken {
	int count;
	const json_t *values[MARGIN_GROUPS * MARGIN_GROUP_MAX];
};

/* Returns how many of the channels are there, under their own names or in lower case. */
static int read_named(const struct json_cursor *named, const struct margin_channel *channels,
		      int count, struct taken *taken, struct margin_reading *readings)
{
	int found = 0;
	for (int k = 0; k < count; k++) {
		char key[MARGIN_NAME_SIZE];
		memcpy(key, channels[k].name, sizeof key);
		if (!json_object_get(named->value, key)) {
			for (char *c = key; *c; c++) {
				*c = (char)tolower((unsigned char)*c);
			}
		}
		struct json_cursor value = cursor_member(named, key);
		for (int t = 0; cursor_given(&value) && t < taken->count; t++) {
			if (taken->values[t] == value.value) {
				cursor_fail(&value, "is the name of two channels of the machine");
			}
		}
		taken->values[taken->count++] = value.value;
		found += value.value != NULL;
		readings[k] = read_keyed(named, key);
	}
	return found;
}

static void read_groups(const struct json_cursor *slice, const struct margin_machine *machine,
			struct margin_magnetics *magnetics)
{
	struct json_cursor named = cursor_member(slice, MEASUREMENTS_NAMED_KEY);
	struct taken taken;
	taken.count = 0;
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		struct json_cursor list = cursor_member(slice, GROUP_KEYS[group]);
		struct margin_reading *readings = magnetics->readings[group];
		int count = machine->count[group];
		bool optional = group == MARGIN_PASSIVES || count == 0;
		if (cursor_given(&list) || (!optional && !named.value)) {
			read_list(&list, count, readings);
		} else if (!read_named(&named, machine->channels[group], count, &taken, readings)) {
			if (!optional) {
				cursor_fail(&list,
					    "no column is named after one of these, such as %s",
					    machine->channels[group][0].name);
			}
			count = 0;
		}
		magnetics->count[group] = count;
	}
}

static void read_pressure(const struct json_cursor *slice, struct margin_magnetics *magnetics)
{
	struct json_cursor list = cursor_member(slice, "pressure_points");
	magnetics->pressure_count =
		cursor_given(&list) ? cursor_length(&list, 0, MARGIN_PRESSURE_POINTS_MAX) : 0;
	for (int k = 0; k < magnetics->pressure_count; k++) {
		struct json_cursor entry = cursor_element(&list, k);
		struct json_cursor psi_n = cursor_member(&entry, "psi_n");
		struct json_cursor value = cursor_member(&entry, "pressure");
		struct margin_pressure_point point = {NAN, NAN, NAN,
						      read_keyed(&entry, "pressure")};
		if (!value.value) {
			cursor_expect(&value, "a number");
		} else if (psi_n.value || !json_object_get(entry.value, "r")) {
			point.psi_n = cursor_number(&psi_n, 0, 2);
		} else {
			point.r_m = cursor_member_number(&entry, "r", 0, INFINITY);
			point.z_m = cursor_member_number(&entry, "z", -INFINITY, INFINITY);
		}
		magnetics->pressure[k] = point;
	}
}

static void read_mse(const struct json_cursor *slice, struct margin_magnetics *magnetics)
{
	struct json_cursor list = cursor_member(slice, "mse");
	magnetics->mse_count =
		cursor_given(&list) ? cursor_length(&list, 0, MARGIN_MSE_POINTS_MAX) : 0;
	for (int k = 0; k < magnetics->mse_count; k++) {
		struct json_cursor entry = cursor_element(&list, k);
		struct json_cursor pitch = cursor_member(&entry, "pitch");
		struct margin_mse_point *point = &magnetics->mse[k];
		point->r_m = cursor_member_number(&entry, "r", 0, INFINITY);
		point->z_m = cursor_member_number(&entry, "z", -INFINITY, INFINITY);
		point->pitch = read_keyed(&entry, "pitch");
		struct json_cursor share = cursor_member(&entry, "b_r_share");
		point->b_r_share = cursor_given(&share) ? cursor_number(&share, -100, 100) : 0;
		if (!pitch.value) {
			cursor_expect(&pitch, "a number");
		}
	}
}

static void read_scalars(const struct json_cursor *slice, struct margin_magnetics *magnetics)
{
	for (int k = 0; k < SCALAR_COUNT; k++) {
		struct json_cursor value = cursor_member(slice, SCALARS[k].key);
		const char *new_key = SCALARS[k].key_in_version_4;
		if (new_key && json_object_get(slice->value, new_key)) {
			if (value.value &&
			    !json_equal(value.value, json_object_get(slice->value, new_key))) {
				cursor_fail(&value, "differs from %s, its newer name", new_key);
			}
			value = value.value ? value : cursor_member(slice, new_key);
		}
		if (SCALARS[k].required && !value.value) {
			cursor_expect(&value, "a number");
		}
		*(struct margin_reading *)((char *)magnetics + SCALARS[k].offset) =
			read_keyed(slice, value.key);
	}
}

/* Version 3 of the IMAS data dictionary counts a loop's flux downwards; version 4, like us, up. */
static void apply_dictionary(const struct json_cursor *slice, struct margin_magnetics *magnetics)
{
	struct json_cursor stated = cursor_member(slice, "data_dictionary");
	const char *text = json_string_value(stated.value); /* such as "3.41.0" */
	double version =
		text ? (double)strtol(text, NULL, 10) : floor(json_number_value(stated.value));
	if (cursor_given(&stated) && version != 3 && version != 4) {
		cursor_fail(&stated, "should be 3 or 4");
	}
	for (int k = 0; version == 3 && k < magnetics->count[MARGIN_LOOPS]; k++) {
		magnetics->readings[MARGIN_LOOPS][k].value *= -1;
	}
}

bool measurements_decode(const json_t *slice, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE])
{
	struct json_cursor root = cursor_root(slice, why);
	margin_magnetics_clear(magnetics);
	magnetics->time_s = member_or_nan(&root, "time");
	struct json_cursor pulse = cursor_member(&root, "pulse");
	magnetics->shot = cursor_given(&pulse) ? (int64_t)cursor_number(&pulse, 0, 0x1p53) : 0;
	read_scalars(&root, magnetics);
	read_groups(&root, machine, magnetics);
	apply_dictionary(&root, magnetics);
	read_pressure(&root, magnetics);
	read_mse(&root, magnetics);
	struct json_cursor offset = cursor_member(&root, "flux_loop_reference_sigma");
	magnetics->loop_offset_sigma_wb = read_sigma(&offset);
	magnetics->line_density_m3 = member_or_nan(&root, "line_density_m3");
	magnetics->fit_diamagnetic_flux = cursor_member_flag(&root, "fit_diamagnetic_flux");
	magnetics->allow_negative_pressure = cursor_member_flag(&root, "allow_negative_pressure");
	return cursor_ok(&root);
}

json_t *measurements_encode(const struct margin_magnetics *magnetics)
{
	char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	return measurements_pack(magnetics, &packed)
		       ? json_from_packed((struct wire_span){bytes, packed.size})
		       : NULL;
}
