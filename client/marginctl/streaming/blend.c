#include "client/marginctl/streaming/blend.h"

#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <stdlib.h>

static bool same_grid(const struct margin_snapshot *a, const struct margin_snapshot *b)
{
	double offset_m = fabs(a->r_min_m - b->r_min_m) + fabs(a->r_max_m - b->r_max_m) +
			  fabs(a->z_min_m - b->z_min_m) + fabs(a->z_max_m - b->z_max_m);
	return a->r_count == b->r_count && a->z_count == b->z_count &&
	       a->profile_count == b->profile_count && offset_m < 1e-6;
}

bool blend_possible(const struct snapshot_message *from, const struct snapshot_message *to,
		    char why[MARGIN_DETAIL_SIZE])
{
	const struct margin_snapshot *a = &from->equilibrium, *b = &to->equilibrium;
	const char *obstacle = NULL;
	if (from->kind != to->kind) {
		obstacle = "one is an equilibrium and the other is measurements";
	} else if (from->kind == SNAPSHOT_MAGNETICS) {
		obstacle = from->label.shot == to->label.shot ? NULL : "their shots differ";
	} else if (!same_grid(a, b)) {
		obstacle = "their grids differ";
	} else if ((a->psi_boundary - a->psi_axis) * (b->psi_boundary - b->psi_axis) < 0 ||
		   a->f_tm[0] * b->f_tm[0] < 0) {
		obstacle = "the signs of their fields differ";
	}
	return !obstacle || text_fail(why, "cannot interpolate between %s and %s: %s",
				      from->label.source, to->label.source, obstacle);
}

struct mixer {
	double share;
	double *next;
};

static double mix(double from, double to, double share)
{
	return from + share * (to - from);
}

static const double *mix_array(struct mixer *mixer, const double *from, const double *to, int count)
{
	if (!from || !to) {
		return NULL;
	}
	double *mixed = mixer->next, share = mixer->share;
	mixer->next += count;
	for (int i = 0; i < count; i++) {
		mixed[i] = mix(from[i], to[i], share);
	}
	return mixed;
}

/* Two boundaries' points need not correspond, so the solver is left to find it from the map. */
static struct margin_snapshot mix_equilibria(struct mixer *mixer, const struct margin_snapshot *a,
					     const struct margin_snapshot *b)
{
	struct margin_snapshot mixed = *a;
	mixed.psi = mix_array(mixer, a->psi, b->psi, a->r_count * a->z_count);
	mixed.f_tm = mix_array(mixer, a->f_tm, b->f_tm, a->profile_count);
	mixed.pressure_pa = mix_array(mixer, a->pressure_pa, b->pressure_pa, a->profile_count);
	mixed.ff_prime = mix_array(mixer, a->ff_prime, b->ff_prime, a->profile_count);
	mixed.p_prime = mix_array(mixer, a->p_prime, b->p_prime, a->profile_count);
	mixed.q = mix_array(mixer, a->q, b->q, a->profile_count);
	mixed.psi_axis = mix(a->psi_axis, b->psi_axis, mixer->share);
	mixed.psi_boundary = mix(a->psi_boundary, b->psi_boundary, mixer->share);
	mixed.axis_r_m = mix(a->axis_r_m, b->axis_r_m, mixer->share);
	mixed.axis_z_m = mix(a->axis_z_m, b->axis_z_m, mixer->share);
	mixed.ip_a = mix(a->ip_a, b->ip_a, mixer->share);
	mixed.psi_axis_repeated = mixed.psi_boundary_repeated = NAN;
	mixed.boundary = (struct margin_outline){0};
	return mixed;
}

/* A new reference. Whatever the two do not both hold as a number stays as it is in the first. */
static json_t *mix_json(json_t *from, json_t *to, double share)
{
	if (json_is_number(from) && json_is_number(to) && !json_equal(from, to)) {
		return json_real(mix(json_number_value(from), json_number_value(to), share));
	}
	json_t *mixed = json_copy(from), *part;
	const char *key;
	json_object_foreach(from, key, part)
	{
		json_object_set_new(mixed, key, mix_json(part, json_object_get(to, key), share));
	}
	for (size_t i = 0; i < json_array_size(from); i++) {
		json_array_set_new(mixed, i,
				   mix_json(json_array_get(from, i), json_array_get(to, i), share));
	}
	return mixed;
}

static void reserve(struct snapshot_blend *blend, size_t size)
{
	if (size > blend->capacity) {
		free(blend->storage);
		blend->storage = command_need(malloc(size));
		blend->capacity = size;
	}
}

static struct wire_span mix_measurements(struct snapshot_blend *blend, struct wire_span from,
					 struct wire_span to, double share)
{
	json_t *a = json_from_packed(from), *b = json_from_packed(to);
	json_t *mixed = mix_json(a, b, share);
	reserve(blend, 9 * from.size); /* each one-byte integer may have become a double */
	struct wire_buffer packed = {blend->storage, blend->capacity, 0};
	bool fits = mixed && json_to_packed(mixed, &packed);
	json_decref(a);
	json_decref(b);
	json_decref(mixed);
	return fits ? (struct wire_span){packed.bytes, packed.size} : from;
}

const struct snapshot_message *blend_between(struct snapshot_blend *blend,
					     const struct snapshot_message *from,
					     const struct snapshot_message *to, double share)
{
	blend->message = *from;
	if (from->label.shot == to->label.shot) {
		blend->message.label.time_s = mix(from->label.time_s, to->label.time_s, share);
	}
	if (from->kind == SNAPSHOT_MAGNETICS) {
		blend->message.measurements =
			mix_measurements(blend, from->measurements, to->measurements, share);
		return &blend->message;
	}
	reserve(blend, snapshot_message_size(from));
	struct mixer mixer = {share, blend->storage};
	blend->message.equilibrium = mix_equilibria(&mixer, &from->equilibrium, &to->equilibrium);
	return &blend->message;
}

void blend_free(struct snapshot_blend *blend)
{
	free(blend->storage);
}
