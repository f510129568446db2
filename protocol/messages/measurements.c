#include "protocol/messages/measurements.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/messages/measurement_keys.h"
#include "protocol/messages/slice_value.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static double number_or_nan(const struct slice_value *value)
{
	double number = slice_is_given(value) ? slice_number(value, -INFINITY, INFINITY) : NAN;
	return *value->why ? NAN : number;
}

static double member_or_nan(const struct slice_object *object, const char *key)
{
	struct slice_value member = slice_member(object, key);
	return number_or_nan(&member);
}

static double member_number(const struct slice_object *object, const char *key, double low,
			    double high)
{
	struct slice_value member = slice_member(object, key);
	return slice_number(&member, low, high);
}

static double optional_number(const struct slice_object *object, const char *key, double low,
			      double high)
{
	struct slice_value member = slice_member(object, key);
	return slice_is_given(&member) ? slice_number(&member, low, high) : 0;
}

static bool member_flag(const struct slice_object *object, const char *key)
{
	struct slice_value member = slice_member(object, key);
	return slice_flag(&member);
}

static double read_sigma(const struct slice_value *sigma)
{
	if (!sigma->start || token_is(sigma->token, "default")) {
		return NAN;
	}
	return slice_is_given(sigma) ? slice_number(sigma, 0, INFINITY) : INFINITY;
}

static struct margin_reading read_reading(const struct slice_value *value,
					  const struct slice_value *sigma)
{
	double width = read_sigma(sigma);
	/* A channel that is switched off may hold any junk. */
	bool junk = isinf(width) && !slice_is_number(value);
	return (struct margin_reading){junk ? NAN : number_or_nan(value), width};
}

static struct margin_reading read_keyed(const struct slice_object *object, const char *key,
					bool required)
{
	char buffer[KEY_SIZE];
	struct slice_value value = slice_member(object, key);
	struct slice_value sigma = slice_member(object, sigma_key(key, buffer));
	if (required && !value.start) {
		slice_expect(&value, "a number");
	}
	return read_reading(&value, &sigma);
}

static void read_list(const struct slice_object *slice, const char *key, int count,
		      struct margin_reading *readings)
{
	char buffer[KEY_SIZE];
	struct slice_value values = slice_member(slice, key);
	struct slice_value sigmas = slice_member(slice, sigma_key(key, buffer));
	if (values.token.type == TOKEN_ARRAY && values.token.integer != count) {
		slice_fail(&values, "has %lld entries and the machine has %d",
			   (long long)values.token.integer, count);
	}
	count = slice_length(&values, count, count);
	bool each_has_sigma = sigmas.token.type == TOKEN_ARRAY;
	count = each_has_sigma ? slice_length(&sigmas, count, count) : count;
	for (int k = 0; k < count; k++) {
		struct slice_value value = slice_element(&values, k);
		struct slice_value sigma = each_has_sigma ? slice_element(&sigmas, k) : sigmas;
		readings[k] = read_reading(&value, &sigma);
	}
}

/* The values taken so far from "channels", to catch one that two channels would share. */
struct taken {
	int count;
	const void *values[MARGIN_GROUPS * MARGIN_GROUP_MAX];
};

static void take_once(struct taken *taken, const struct slice_value *value)
{
	for (int t = 0; t < taken->count; t++) {
		if (taken->values[t] == value->start) {
			slice_fail(value, "is the name of two channels of the machine");
		}
	}
	taken->values[taken->count++] = value->start;
}

/* The objects that hold readings, and their SI units, by channel name. */
struct named {
	struct slice_object readings, units;
};

static void check_unit(const struct slice_object *units, const char *key, const char *needed)
{
	struct slice_value unit = slice_member(units, key);
	if (slice_is_given(&unit) && !token_is(unit.token, needed)) {
		char words[KEY_SIZE];
		snprintf(words, sizeof words, "a unit like %s", needed);
		slice_expect(&unit, words);
	}
}

/* Returns how many of the channels are there, under their own names or in lower case. */
static int read_named(const struct named *named, const struct margin_machine *machine,
		      enum margin_group group, struct taken *taken, struct margin_reading *readings)
{
	static const char *const units[MARGIN_GROUPS] = {"A", "A", "Wb", "T"};
	const struct margin_channel *channels = machine->channels[group];
	int found = 0;
	for (int k = 0; k < machine->count[group]; k++) {
		char key[MARGIN_NAME_SIZE], buffer[KEY_SIZE];
		memcpy(key, channels[k].name, sizeof key);
		struct slice_value value = slice_member(&named->readings, key);
		if (!value.start) {
			for (char *c = key; *c; c++) {
				*c = (char)tolower((unsigned char)*c);
			}
			value = slice_member(&named->readings, key);
		}
		if (slice_is_given(&value)) {
			take_once(taken, &value);
		}
		found += value.start != NULL;
		readings[k] = read_keyed(&named->readings, key, false);
		check_unit(&named->units, key, units[group]);
		check_unit(&named->units, sigma_key(key, buffer), units[group]);
	}
	return found;
}

static void read_groups(const struct slice_object *slice, const struct margin_machine *machine,
			struct margin_magnetics *magnetics)
{
	struct named named;
	slice_open(&named.readings, slice_member(slice, MEASUREMENTS_NAMED_KEY));
	slice_open(&named.units, slice_member(slice, MEASUREMENTS_UNITS_KEY));
	struct taken taken;
	taken.count = 0;
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		struct slice_value list = slice_member(slice, GROUP_KEYS[group]);
		struct margin_reading *readings = magnetics->readings[group];
		int count = machine->count[group];
		bool optional = group == MARGIN_PASSIVES || count == 0;
		if (slice_is_given(&list) || (!optional && !named.readings.value.start)) {
			read_list(slice, GROUP_KEYS[group], count, readings);
		} else if (!read_named(&named, machine, group, &taken, readings)) {
			if (!optional) {
				slice_fail(&list,
					   "no column is named after one of these, such as %s",
					   machine->channels[group][0].name);
			}
			count = 0;
		}
		magnetics->count[group] = count;
	}
}

static void read_pressure(const struct slice_object *slice, struct margin_magnetics *magnetics)
{
	struct slice_value list = slice_member(slice, "pressure_points");
	magnetics->pressure_count =
		slice_is_given(&list) ? slice_length(&list, 0, MARGIN_PRESSURE_POINTS_MAX) : 0;
	for (int k = 0; k < magnetics->pressure_count; k++) {
		struct slice_object entry;
		slice_open(&entry, slice_element(&list, k));
		struct margin_pressure_point point = {NAN, NAN, NAN,
						      read_keyed(&entry, "pressure", true)};
		if (slice_member(&entry, "psi_n").start || !slice_member(&entry, "r").start) {
			point.psi_n = member_number(&entry, "psi_n", 0, 2);
		} else {
			point.r_m = member_number(&entry, "r", 0, INFINITY);
			point.z_m = member_number(&entry, "z", -INFINITY, INFINITY);
		}
		magnetics->pressure[k] = point;
	}
}

static void read_mse(const struct slice_object *slice, struct margin_magnetics *magnetics)
{
	struct slice_value list = slice_member(slice, "mse");
	magnetics->mse_count =
		slice_is_given(&list) ? slice_length(&list, 0, MARGIN_MSE_POINTS_MAX) : 0;
	for (int k = 0; k < magnetics->mse_count; k++) {
		struct slice_object entry;
		slice_open(&entry, slice_element(&list, k));
		struct margin_mse_point *point = &magnetics->mse[k];
		point->r_m = member_number(&entry, "r", 0, INFINITY);
		point->z_m = member_number(&entry, "z", -INFINITY, INFINITY);
		point->pitch = read_keyed(&entry, "pitch", true);
		point->b_r_share = optional_number(&entry, "b_r_share", -100, 100);
	}
}

/* A value may have either of two names, or both if they agree. */
static const char *key_in_use(const struct slice_object *slice, const char *key,
			      const char *newer_key)
{
	struct slice_value older = slice_member(slice, key), newer = slice_member(slice, newer_key);
	bool agree = slice_is_number(&older) == slice_is_number(&newer) &&
		     (!slice_is_number(&older) || older.token.real == newer.token.real);
	if (older.start && newer.start && !agree) {
		slice_fail(&older, "differs from %s, its newer name", newer_key);
	}
	return !older.start && newer.start ? newer_key : key;
}

static void read_scalars(const struct slice_object *slice, struct margin_magnetics *magnetics)
{
	for (int k = 0; k < SCALAR_COUNT; k++) {
		const char *key = SCALARS[k].key, *newer_key = SCALARS[k].key_in_version_4;
		*(struct margin_reading *)((char *)magnetics + SCALARS[k].offset) =
			read_keyed(slice, newer_key ? key_in_use(slice, key, newer_key) : key,
				   SCALARS[k].required);
	}
}

/* From a number, or from a text such as "3.41.0". */
static double major_version(const struct slice_value *stated)
{
	if (stated->token.type != TOKEN_TEXT) {
		return floor(stated->token.real);
	}
	char text[16];
	text_clean(text, sizeof text, stated->token.span.bytes, stated->token.span.size);
	return (double)strtol(text, NULL, 10);
}

/* Version 3 of the IMAS data dictionary counts a loop's flux downwards; version 4, like us, up. */
static void apply_dictionary(const struct slice_object *slice, struct margin_magnetics *magnetics)
{
	struct slice_value stated = slice_member(slice, "data_dictionary");
	double version = major_version(&stated);
	if (slice_is_given(&stated) && version != 3 && version != 4) {
		slice_fail(&stated, "should be 3 or 4");
	}
	for (int k = 0; version == 3 && k < magnetics->count[MARGIN_LOOPS]; k++) {
		magnetics->readings[MARGIN_LOOPS][k].value *= -1;
	}
}

bool measurements_unpack(struct wire_span packed, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE])
{
	struct slice_object slice;
	slice_open(&slice, slice_root(packed, why));
	margin_magnetics_clear(magnetics);
	magnetics->time_s = member_or_nan(&slice, "time");
	magnetics->shot = (int64_t)optional_number(&slice, "pulse", 0, 0x1p53);
	read_scalars(&slice, magnetics);
	read_groups(&slice, machine, magnetics);
	apply_dictionary(&slice, magnetics);
	read_pressure(&slice, magnetics);
	read_mse(&slice, magnetics);
	struct slice_value offset = slice_member(&slice, "flux_loop_reference_sigma");
	magnetics->loop_offset_sigma_wb = read_sigma(&offset);
	magnetics->line_density_m3 = member_or_nan(&slice, "line_density_m3");
	magnetics->fit_diamagnetic_flux = member_flag(&slice, "fit_diamagnetic_flux");
	magnetics->allow_negative_pressure = member_flag(&slice, "allow_negative_pressure");
	return !*why;
}

bool measurements_decode(const json_t *slice, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE])
{
	struct wire_buffer packed = {0};
	json_to_packed(slice, &packed); /* only measures it */
	packed.capacity = packed.size;
	packed.bytes = malloc(packed.capacity);
	if (!packed.bytes) {
		return text_fail(why, "out of memory");
	}
	json_to_packed(slice, &packed);
	bool good = measurements_unpack((struct wire_span){packed.bytes, packed.size}, machine,
					magnetics, why);
	free(packed.bytes);
	return good;
}

json_t *measurements_encode(const struct margin_magnetics *magnetics)
{
	char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	return measurements_pack(magnetics, &packed)
		       ? json_from_packed((struct wire_span){bytes, packed.size})
		       : NULL;
}
