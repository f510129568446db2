#include "protocol/files/measurement_columns.h"

#include "protocol/codec/text.h"
#include "protocol/files/table_text.h"
#include "protocol/messages/measurements.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Headings that are keys of the slice itself, as they stand or with _sigma. */
static const struct {
	const char *key, *unit, *other_name;
} SLICE_KEYS[] = {
	{"time", "s", "time_s"},
	{"pulse", "", "shot"},
	{"ip", "A", "ip_a"},
	{"b_field_tor_vacuum_r", "T m", "b_field_phi_vacuum_r"},
	{"q_axis", "", NULL},
	{"diamagnetic_flux", "Wb", NULL},
	{"flux_loop_reference", "Wb", NULL},
	{"line_density_m3", "m^-3", NULL},
	{"data_dictionary", "", NULL},
	{"fit_diamagnetic_flux", "", NULL},
	{"allow_negative_pressure", "", NULL},
};

static const char SIGMA[] = "_sigma";

/* A sensor's sigma lies between this share of its reading and the whole of it. */
static const double SIGMA_SHARE_MIN = 1e-3;

static void cut_at(char *text, char *end)
{
	while (end > text && end[-1] == ' ') {
		end--;
	}
	*end = '\0';
}

/* A heading without its unit and its _sigma, and with "_" between its words. */
static bool stem_of(const char *key, char stem[CELL_SIZE])
{
	snprintf(stem, CELL_SIZE, "%s", key);
	cut_at(stem, stem + strcspn(stem, "(["));
	for (char *at = stem; *at; at++) {
		bool parts_words = *at == ' ' || (*at == '-' && isalpha((unsigned char)at[1]));
		*at = parts_words ? '_' : (char)tolower((unsigned char)*at);
	}
	size_t length = strlen(stem), suffix = strlen(SIGMA);
	bool is_sigma = length > suffix && strcmp(stem + length - suffix, SIGMA) == 0;
	stem[is_sigma ? length - suffix : length] = '\0';
	return is_sigma;
}

static bool read_slice_key(const char *stem, bool is_sigma, struct column *column)
{
	for (size_t k = 0; k < sizeof SLICE_KEYS / sizeof *SLICE_KEYS; k++) {
		const char *other = SLICE_KEYS[k].other_name;
		if (strcmp(stem, SLICE_KEYS[k].key) == 0 || (other && strcmp(stem, other) == 0)) {
			snprintf(column->key, CELL_SIZE, "%s%s", SLICE_KEYS[k].key,
				 is_sigma ? SIGMA : "");
			column->role = ROLE_SLICE;
			column->needed_unit = SLICE_KEYS[k].unit;
			return true;
		}
	}
	return false;
}

static bool read_coordinate(const char *text, double *value)
{
	return table_number(text, table_mark(table_mark_vote(text)), value);
}

/* pressure@PSI_N, mse@R or mse@R:Z. Their sigmas are looked up by name, as a channel's is. */
static bool read_point_key(const char *stem, bool is_sigma, struct column *column)
{
	char kind[CELL_SIZE];
	snprintf(kind, sizeof kind, "%s", stem);
	char *place = strchr(kind, '@');
	if (!place) {
		return false;
	}
	*place++ = '\0';
	char *height = strcmp(kind, "mse") == 0 ? strchr(place, ':') : NULL;
	if (height) {
		*height++ = '\0';
	}
	if (strcmp(kind, "pressure") == 0 && read_coordinate(place, &column->psi_n)) {
		column->role = ROLE_PRESSURE;
		column->needed_unit = "Pa";
	} else if (strcmp(kind, "mse") == 0 && read_coordinate(place, &column->r_m) &&
		   (!height || read_coordinate(height, &column->z_m))) {
		column->role = ROLE_MSE;
		column->needed_unit = "";
	} else {
		return false;
	}
	column->role = is_sigma ? ROLE_CHANNEL : column->role;
	snprintf(column->key, CELL_SIZE, "%.80s%s", stem, is_sigma ? SIGMA : "");
	return true;
}

struct column column_from_heading(const char *heading)
{
	heading += strspn(heading, "# ");
	struct column column = {.role = heading[0] ? ROLE_CHANNEL : ROLE_NONE, .factor = 1};
	char stem[CELL_SIZE];
	bool is_sigma = stem_of(heading, stem);
	bool is_ours =
		read_slice_key(stem, is_sigma, &column) || read_point_key(stem, is_sigma, &column);
	/* In a channel's heading, brackets that hold no unit are part of the name. */
	const char *bracket = heading + strcspn(heading, "([");
	bool has_unit = is_ours || cell_unit(bracket) || cell_is_blank(bracket);
	if (has_unit) {
		column_set_unit(&column, bracket);
	}
	if (!is_ours) {
		size_t length = has_unit ? (size_t)(bracket - heading) : strlen(heading);
		for (size_t k = 0; k < length; k++) {
			column.key[k] = (char)tolower((unsigned char)heading[k]);
		}
		cut_at(column.key, column.key + length);
	}
	return column;
}

void column_set_unit(struct column *column, const char *text)
{
	if (!cell_is_blank(text)) {
		const struct unit *unit = cell_unit(text);
		snprintf(column->unit, CELL_SIZE, "%s", unit ? unit->si : text);
		column->factor = unit ? unit->factor : 1;
	}
}

bool column_check_unit(const struct column *column, char why[MARGIN_DETAIL_SIZE])
{
	const char *needed = column->needed_unit;
	if (!needed || !column->unit[0] || strcmp(column->unit, needed) == 0) {
		return true;
	}
	return text_fail(why, "the column %s has %s%s, and should have %s%s", column->key,
			 cell_unit(column->unit) ? "a unit like " : "the unknown unit ",
			 column->unit, needed[0] ? "one like " : "none", needed);
}

void columns_find_bare_sigmas(struct column *columns, int count)
{
	for (struct column *value = columns; value < columns + count; value++) {
		char sigma_key[CELL_SIZE + sizeof SIGMA];
		snprintf(sigma_key, sizeof sigma_key, "%s%s", value->key, SIGMA);
		for (int k = 0; value->factor != 1 && k < count; k++) {
			if (!columns[k].unit[0] && strcmp(columns[k].key, sigma_key) == 0) {
				value->bare_sigma = &columns[k];
			}
		}
	}
}

bool columns_check_bare_sigmas(const struct column *columns, int count,
			       const char (*cells)[CELL_SIZE], char decimal_mark,
			       char why[MARGIN_DETAIL_SIZE])
{
	for (int k = 0; k < count; k++) {
		const struct column *bare = columns[k].bare_sigma;
		double value, sigma;
		bool both = bare && table_number(cells[k], decimal_mark, &value) &&
			    table_number(cells[bare - columns], decimal_mark, &sigma);
		if (both && sigma > SIGMA_SHARE_MIN * fabs(value) && sigma < fabs(value)) {
			return text_fail(why,
					 "the column %s has no unit, and may be in %s or in that "
					 "of %s; give it one",
					 bare->key, columns[k].unit, columns[k].key);
		}
	}
	return true;
}

static json_t *points_of(const struct column *columns, int count, enum role role,
			 const json_t *named)
{
	json_t *points = json_array();
	for (const struct column *column = columns; column < columns + count; column++) {
		if (column->role != role) {
			continue;
		}
		char sigma_key[CELL_SIZE + sizeof SIGMA];
		snprintf(sigma_key, sizeof sigma_key, "%s%s", column->key, SIGMA);
		json_t *value = json_object_get(named, column->key);
		json_t *sigma = json_object_get(named, sigma_key);
		json_t *point =
			role == ROLE_MSE
				? json_pack("{sf sf sO sO*}", "r", column->r_m, "z", column->z_m,
					    "pitch", value, "pitch_sigma", sigma)
				: json_pack("{sf sO sO*}", "psi_n", column->psi_n, "pressure",
					    value, "pressure_sigma", sigma);
		json_array_append_new(points, point);
	}
	return points;
}

json_t *columns_to_slice(const struct column *columns, int count, const char (*cells)[CELL_SIZE],
			 char decimal_mark)
{
	json_t *slice = json_object(), *named = json_object(), *units = json_object();
	for (int k = 0; k < count; k++) {
		const struct column *column = &columns[k];
		if (column->role != ROLE_NONE) {
			json_object_set_new(column->role == ROLE_SLICE ? slice : named, column->key,
					    cell_value(cells[k], decimal_mark, column->factor));
		}
		if (!column->needed_unit && column->unit[0]) {
			json_object_set_new(units, column->key, json_string(column->unit));
		}
	}
	json_object_set_new(slice, "pressure_points",
			    points_of(columns, count, ROLE_PRESSURE, named));
	json_object_set_new(slice, "mse", points_of(columns, count, ROLE_MSE, named));
	json_object_set_new(slice, MEASUREMENTS_NAMED_KEY, named);
	json_object_set_new(slice, MEASUREMENTS_UNITS_KEY, units);
	return slice;
}
