#include "protocol/codec/packed.h"
#include "protocol/messages/measurement_keys.h"
#include "protocol/messages/measurements.h"

#include <math.h>

/* A map's header comes before its pairs, so they are put twice: once only to count them. */
struct pairs {
	struct wire_buffer *buffer;
	size_t count;
};

static struct token real_or_nil(double value)
{
	return (struct token){.type = isfinite(value) ? TOKEN_REAL : TOKEN_NIL, .real = value};
}

static void put_pair(struct pairs *pairs, const char *key, struct token value)
{
	packed_put(pairs->buffer, token_text(key));
	packed_put(pairs->buffer, value);
	pairs->count++;
}

static void put_reading(struct pairs *pairs, const char *key, struct margin_reading reading)
{
	char buffer[KEY_SIZE];
	put_pair(pairs, key, real_or_nil(reading.value));
	if (!isnan(reading.sigma)) {
		put_pair(pairs, sigma_key(key, buffer), real_or_nil(reading.sigma));
	}
}

static void put_list(struct pairs *pairs, const char *key, const struct margin_reading *readings,
		     int count)
{
	char buffer[KEY_SIZE];
	put_pair(pairs, key, token_container(TOKEN_ARRAY, count));
	for (int k = 0; k < count; k++) {
		packed_put(pairs->buffer, real_or_nil(readings[k].value));
	}
	put_pair(pairs, sigma_key(key, buffer), token_container(TOKEN_ARRAY, count));
	for (int k = 0; k < count; k++) {
		double sigma = readings[k].sigma;
		packed_put(pairs->buffer,
			   isnan(sigma) ? token_text("default") : real_or_nil(sigma));
	}
}

static void put_pressure(struct wire_buffer *buffer, const struct margin_pressure_point *point)
{
	struct pairs pairs = {.buffer = buffer};
	bool by_position = isnan(point->psi_n), has_sigma = !isnan(point->pressure_pa.sigma);
	packed_put(buffer, token_container(TOKEN_MAP, 2 + by_position + has_sigma));
	if (by_position) {
		put_pair(&pairs, "r", real_or_nil(point->r_m));
		put_pair(&pairs, "z", real_or_nil(point->z_m));
	} else {
		put_pair(&pairs, "psi_n", real_or_nil(point->psi_n));
	}
	put_reading(&pairs, "pressure", point->pressure_pa);
}

static void put_mse(struct wire_buffer *buffer, const struct margin_mse_point *point)
{
	struct pairs pairs = {.buffer = buffer};
	bool has_sigma = !isnan(point->pitch.sigma), has_share = point->b_r_share != 0;
	packed_put(buffer, token_container(TOKEN_MAP, 3 + has_sigma + has_share));
	put_pair(&pairs, "r", real_or_nil(point->r_m));
	put_pair(&pairs, "z", real_or_nil(point->z_m));
	put_reading(&pairs, "pitch", point->pitch);
	if (has_share) {
		put_pair(&pairs, "b_r_share", real_or_nil(point->b_r_share));
	}
}

static void put_points(struct pairs *pairs, const struct margin_magnetics *magnetics)
{
	if (magnetics->pressure_count > 0) {
		put_pair(pairs, "pressure_points",
			 token_container(TOKEN_ARRAY, magnetics->pressure_count));
	}
	for (int k = 0; k < magnetics->pressure_count; k++) {
		put_pressure(pairs->buffer, &magnetics->pressure[k]);
	}
	if (magnetics->mse_count > 0) {
		put_pair(pairs, "mse", token_container(TOKEN_ARRAY, magnetics->mse_count));
	}
	for (int k = 0; k < magnetics->mse_count; k++) {
		put_mse(pairs->buffer, &magnetics->mse[k]);
	}
}

static void put_slice(struct pairs *pairs, const struct margin_magnetics *magnetics)
{
	const struct token yes = {.type = TOKEN_BOOL, .integer = true};
	put_pair(pairs, "pulse", token_integer(magnetics->shot));
	put_pair(pairs, "time", real_or_nil(magnetics->time_s));
	if (magnetics->fit_diamagnetic_flux) {
		put_pair(pairs, "fit_diamagnetic_flux", yes);
	}
	if (magnetics->allow_negative_pressure) {
		put_pair(pairs, "allow_negative_pressure", yes);
	}
	if (magnetics->line_density_m3 > 0) {
		put_pair(pairs, "line_density_m3", real_or_nil(magnetics->line_density_m3));
	}
	put_points(pairs, magnetics);
	for (int k = 0; k < SCALAR_COUNT; k++) {
		const struct margin_reading *reading =
			(const void *)((const char *)magnetics + SCALARS[k].offset);
		if (SCALARS[k].required || !isnan(reading->value)) {
			put_reading(pairs, SCALARS[k].key, *reading);
		}
	}
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		if (magnetics->count[group] > 0) {
			put_list(pairs, GROUP_KEYS[group], magnetics->readings[group],
				 magnetics->count[group]);
		}
	}
	if (!isnan(magnetics->loop_offset_sigma_wb)) {
		put_pair(pairs, "flux_loop_reference_sigma",
			 real_or_nil(magnetics->loop_offset_sigma_wb));
	}
}

bool measurements_pack(const struct margin_magnetics *magnetics, struct wire_buffer *packed)
{
	struct pairs counted = {.buffer = &(struct wire_buffer){0}};
	put_slice(&counted, magnetics);
	packed->size = 0;
	packed_put(packed, token_container(TOKEN_MAP, counted.count));
	put_slice(&(struct pairs){.buffer = packed}, magnetics);
	return packed->size <= packed->capacity;
}
