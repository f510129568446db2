/* The shapes of a machine description. Private to its reader and its writer. */
#ifndef PROTOCOL_FILES_MACHINE_GEOMETRY_H
#define PROTOCOL_FILES_MACHINE_GEOMETRY_H

#include "protocol/codec/json_cursor.h"
#include "solver/geometry/point.h"
#include "solver/machine.h"

/* Larger than any tokamak, and small enough to catch lengths in millimetres. */
#define MACHINE_LENGTH_MAX_M 50.0
#define MACHINE_RADIUS_MIN_M 1e-3

/* The data dictionary's geometry_type. */
enum geometry_type {
	GEOMETRY_OUTLINE = 1,
	GEOMETRY_RECTANGLE,
	GEOMETRY_OBLIQUE,
	GEOMETRY_ARCS,
	GEOMETRY_ANNULUS,
	GEOMETRY_THICK_LINE,
};

/* Where each group's list is. */
extern const struct machine_group_keys {
	const char *section, *list;
} MACHINE_GROUP_KEYS[MARGIN_GROUPS];

struct conductor_list {
	int count;
	struct margin_conductor conductors[MARGIN_CONDUCTORS_MAX];
};

/* An object with r and z. */
struct point geometry_read_point(const struct json_cursor *object, double least_r_m);

/* An object with the lists r and z. Returns the count of points. */
int geometry_read_points(const struct json_cursor *object, int least, int most, double least_r_m,
			 double *r_m, double *z_m);

/* Adds an element as quadrilaterals, which share its turns by their areas. */
void geometry_read_element(const struct json_cursor *geometry, double turns,
			   struct conductor_list *list);

#endif
