#include "protocol/files/machine_file.h"
#include "protocol/files/machine_geometry.h"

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
		json_t *section = json_pack("{s{so}}", MACHINE_GROUP_KEYS[group].section,
					    MACHINE_GROUP_KEYS[group].list, list);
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
