#include "protocol/web/picture_json.h"

#include "protocol/codec/json.h"

#include <math.h>

enum { DRAWING_SURFACE_STEP = 3 };
_Static_assert((MARGIN_PICTURE_RADII - 1) % DRAWING_SURFACE_STEP == 0, "the edge must be drawn");

static json_t *row_to_json(const float *values, int count, double scale)
{
	json_t *row = json_array();
	for (int i = 0; i < count; i++) {
		json_array_append_new(row, json_real_or_null(round(values[i] * scale) / scale));
	}
	return row;
}

static json_t *outlines_to_json(const float (*rows)[MARGIN_PICTURE_ANGLES], int step, double scale)
{
	json_t *table = json_array();
	for (int i = 0; i < MARGIN_PICTURE_RADII; i += step) {
		json_array_append_new(table, row_to_json(rows[i], MARGIN_PICTURE_ANGLES, scale));
	}
	return table;
}

static json_t *harmonics_to_json(const float (*rows)[MARGIN_PICTURE_RADII], int count, double scale)
{
	json_t *table = json_array();
	for (int h = 0; h < count; h++) {
		json_array_append_new(table, row_to_json(rows[h], MARGIN_PICTURE_RADII, scale));
	}
	return table;
}

json_t *picture_to_json(const struct margin_picture *picture, enum picture_detail detail)
{
	int step = detail == PICTURE_IN_FULL ? 1 : DRAWING_SURFACE_STEP;
	double scale = detail == PICTURE_IN_FULL ? 1e7 : 1e4;
	int count = picture->harmonic_count;
	json_t *m = json_array();
	for (int h = 0; h < count; h++) {
		json_array_append_new(m, json_integer(picture->m_low + h));
	}
	json_t *object = json_pack("{si so}", "n", picture->n, "m", m);
	json_object_set_new(object, "y_real", harmonics_to_json(picture->y_real, count, scale));
	json_object_set_new(object, "y_imaginary",
			    harmonics_to_json(picture->y_imaginary, count, scale));
	if (detail == PICTURE_IN_FULL) {
		json_object_set_new(object, "xi_real",
				    harmonics_to_json(picture->xi_real, count, scale));
		json_object_set_new(object, "xi_imaginary",
				    harmonics_to_json(picture->xi_imaginary, count, scale));
		json_object_set_new(object, "grad_psi_n_per_m",
				    outlines_to_json(picture->grad_psi_n_per_m, step, scale));
		json_object_set_new(object, "mercier",
				    row_to_json(picture->mercier, MARGIN_PICTURE_RADII, scale));
	}
	json_object_set_new(object, "psi_n",
			    row_to_json(picture->psi_n, MARGIN_PICTURE_RADII, 1e7));
	json_object_set_new(object, "q", row_to_json(picture->q, MARGIN_PICTURE_RADII, scale));
	json_object_set_new(object, "r_m", outlines_to_json(picture->r_m, step, scale));
	json_object_set_new(object, "z_m", outlines_to_json(picture->z_m, step, scale));
	json_object_set_new(object, "nu", outlines_to_json(picture->nu, step, scale));
	json_object_set_new(object, "wall_r_m",
			    row_to_json(picture->wall_r_m, picture->wall_count, scale));
	json_object_set_new(object, "wall_z_m",
			    row_to_json(picture->wall_z_m, picture->wall_count, scale));
	return object;
}

int picture_choose_mode(const struct margin_verdict *verdict)
{
	for (int i = 0; i < verdict->mode_count; i++) {
		if (verdict->modes[i].margin == verdict->margin) {
			return i;
		}
	}
	for (int i = 0; i < verdict->mode_count; i++) {
		if (verdict->modes[i].verdict == verdict->verdict) {
			return i;
		}
	}
	return -1;
}
