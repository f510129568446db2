#include "protocol/measurements.h"

#include "protocol/json.h"
#include "protocol/json_cursor.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

enum { KEY_SIZE = MARGIN_NAME_SIZE + sizeof "_sigma" };

static const char *const GROUP_KEYS[MARGIN_GROUPS] = {
	[MARGIN_COILS] = "pf_active_current",
	[MARGIN_PASSIVES] = "pf_passive_current",
	[MARGIN_LOOPS] = "flux_loop",
	[MARGIN_PROBES] = "b_field_pol_probe",
};

static const struct {
	const char *key;
	size_t offset;
	bool required;
} SCALARS[] = {
	{"ip", offsetof(struct margin_magnetics, ip_a), true},
	{"b_field_tor_vacuum_r", offsetof(struct margin_magnetics, r_bt_tm), true},
	{"q_axis", offsetof(struct margin_magnetics, q_axis), false},
	{"diamagnetic_flux", offsetof(struct margin_magnetics, diamagnetic_flux_wb), false},
};
enum { SCALAR_COUNT = sizeof SCALARS / sizeof *SCALARS };

static const char *sigma_key(const char *key, char buffer[KEY_SIZE])
{
	memcpy(mempcpy(buffer, key, strlen(key)), "_sigma", sizeof "_sigma");
	return buffer;
}

static double number_or_nan(const struct cursor *cursor)
{
	return cursor_given(cursor) ? cursor_number(cursor, -INFINITY, INFINITY) : NAN;
}

static double member_or_nan(const struct cursor *object, const char *key)
{
	struct cursor member = cursor_member(object, key);
	return number_or_nan(&member);
}

static double read_sigma(const struct cursor *sigma)
{
	const char *word = json_string_value(sigma->value);
	if (!sigma->value || (word && strcmp(word, "default") == 0)) {
		return NAN;
	}
	return json_is_null(sigma->value) ? INFINITY : cursor_number(sigma, 0, INFINITY);
}

static struct margin_reading read_reading(const struct cursor *value, const struct cursor *sigma)
{
	double width = read_sigma(sigma);
	/* A channel that is switched off may hold any junk. */
	bool junk = isinf(width) && !json_is_number(value->value);
	return (struct margin_reading){junk ? NAN : number_or_nan(value), width};
}

static struct margin_reading read_keyed(const struct cursor *object, const char *key)
{
	char buffer[KEY_SIZE];
	struct cursor value = cursor_member(object, key);
	struct cursor sigma = cursor_member(object, sigma_key(key, buffer));
	return read_reading(&value, &sigma);
}

static void read_list(const struct cursor *values, int count, struct margin_reading *readings)
{
	char buffer[KEY_SIZE];
	struct cursor sigmas = cursor_member(values->parent, sigma_key(values->key, buffer));
	size_t given = json_array_size(values->value);
	if (json_is_array(values->value) && given != (size_t)count) {
		cursor_fail(values, "has %zu entries and the machine has %d", given, count);
	}
	count = cursor_length(values, count, count);
	bool each_has_sigma = json_is_array(sigmas.value);
	count = each_has_sigma ? cursor_length(&sigmas, count, count) : count;
	for (int k = 0; k < count; k++) {
		struct cursor value = cursor_element(values, k);
		struct cursor sigma = each_has_sigma ? cursor_element(&sigmas, k) : sigmas;
		readings[k] = read_reading(&value, &sigma);
	}
}

/* The values taken so far from "channels", to catch one that two channels would share. */
struct taken {
	int count;
	const json_t *values[MARGIN_GROUPS * MARGIN_GROUP_MAX];
};

/* Returns how many of the channels are there, under their own names or in lower case. */
static int read_named(const struct cursor *named, const struct margin_channel *channels, int count,
		      struct taken *taken, struct margin_reading *readings)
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
		struct cursor value = cursor_member(named, key);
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

static void read_groups(const struct cursor *slice, const struct margin_machine *machine,
			struct margin_magnetics *magnetics)
{
	struct cursor named = cursor_member(slice, MEASUREMENTS_NAMED_KEY);
	struct taken taken;
	taken.count = 0;
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		struct cursor list = cursor_member(slice, GROUP_KEYS[group]);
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

static void read_pressure(const struct cursor *slice, struct margin_magnetics *magnetics)
{
	struct cursor list = cursor_member(slice, "pressure_points");
	magnetics->pressure_count =
		cursor_given(&list) ? cursor_length(&list, 0, MARGIN_PRESSURE_POINTS_MAX) : 0;
	for (int k = 0; k < magnetics->pressure_count; k++) {
		struct cursor entry = cursor_element(&list, k);
		struct cursor psi_n = cursor_member(&entry, "psi_n");
		struct cursor value = cursor_member(&entry, "pressure");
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

bool measurements_decode(const json_t *slice, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE])
{
	struct cursor root = cursor_root(slice, why);
	margin_magnetics_clear(magnetics);
	magnetics->time_s = member_or_nan(&root, "time");
	struct cursor pulse = cursor_member(&root, "pulse");
	magnetics->shot = cursor_given(&pulse) ? (int64_t)cursor_number(&pulse, 0, 0x1p53) : 0;
	for (int k = 0; k < SCALAR_COUNT; k++) {
		struct cursor value = cursor_member(&root, SCALARS[k].key);
		if (SCALARS[k].required && !value.value) {
			cursor_expect(&value, "a number");
		}
		*(struct margin_reading *)((char *)magnetics + SCALARS[k].offset) =
			read_keyed(&root, SCALARS[k].key);
	}
	read_groups(&root, machine, magnetics);
	read_pressure(&root, magnetics);
	struct cursor offset = cursor_member(&root, "flux_loop_reference_sigma");
	magnetics->loop_offset_sigma_wb = read_sigma(&offset);
	magnetics->fit_diamagnetic_flux = cursor_member_flag(&root, "fit_diamagnetic_flux");
	magnetics->allow_negative_pressure = cursor_member_flag(&root, "allow_negative_pressure");
	return cursor_ok(&root);
}

static void put_reading(json_t *object, const char *key, struct margin_reading reading)
{
	char buffer[KEY_SIZE];
	json_object_set_new(object, key, json_real_or_null(reading.value));
	if (!isnan(reading.sigma)) {
		json_object_set_new(object, sigma_key(key, buffer),
				    json_real_or_null(reading.sigma));
	}
}

static void put_list(json_t *slice, const char *key, const struct margin_reading *readings,
		     int count)
{
	json_t *values = json_array(), *sigmas = json_array();
	for (int k = 0; k < count; k++) {
		double sigma = readings[k].sigma;
		json_array_append_new(values, json_real_or_null(readings[k].value));
		json_array_append_new(sigmas, isnan(sigma) ? json_string("default")
							   : json_real_or_null(sigma));
	}
	char buffer[KEY_SIZE];
	json_object_set_new(slice, key, values);
	json_object_set_new(slice, sigma_key(key, buffer), sigmas);
}

static json_t *pressure_to_json(const struct margin_magnetics *magnetics)
{
	json_t *list = json_array();
	for (int k = 0; k < magnetics->pressure_count; k++) {
		const struct margin_pressure_point *point = &magnetics->pressure[k];
		json_t *entry = isnan(point->psi_n)
					? json_pack("{sf sf}", "r", point->r_m, "z", point->z_m)
					: json_pack("{sf}", "psi_n", point->psi_n);
		put_reading(entry, "pressure", point->pressure_pa);
		json_array_append_new(list, entry);
	}
	return list;
}

json_t *measurements_encode(const struct margin_magnetics *magnetics)
{
	json_t *slice = json_pack(
		"{sI so so* so* so*}", "pulse", (json_int_t)magnetics->shot, "time",
		json_real_or_null(magnetics->time_s), "fit_diamagnetic_flux",
		magnetics->fit_diamagnetic_flux ? json_true() : NULL, "allow_negative_pressure",
		magnetics->allow_negative_pressure ? json_true() : NULL, "pressure_points",
		magnetics->pressure_count > 0 ? pressure_to_json(magnetics) : NULL);
	for (int k = 0; k < SCALAR_COUNT; k++) {
		const struct margin_reading *reading =
			(const void *)((const char *)magnetics + SCALARS[k].offset);
		if (SCALARS[k].required || !isnan(reading->value)) {
			put_reading(slice, SCALARS[k].key, *reading);
		}
	}
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		if (magnetics->count[group] > 0) {
			put_list(slice, GROUP_KEYS[group], magnetics->readings[group],
				 magnetics->count[group]);
		}
	}
	if (!isnan(magnetics->loop_offset_sigma_wb)) {
		json_object_set_new(slice, "flux_loop_reference_sigma",
				    json_real_or_null(magnetics->loop_offset_sigma_wb));
	}
	return slice;
}
