#include "protocol/files/machine_geometry.h"

#include "solver/geometry/polygon.h"

#include <assert.h>
#include <stdlib.h>

enum { CORNERS_MAX = 256, SIDES_PER_ARC = 8, ANNULUS_SECTORS = 12 };

/* What rounding leaves of a length or an area that is meant to be zero. */
static const double ROUNDING_M = 1e-6, ROUNDING_M2 = 1e-9;

/* The element that is being read, and where its quadrilaterals go. */
struct shape {
	const struct json_cursor *cursor;
	struct conductor_list *list;
};

struct corners {
	int count;
	double r_m[CORNERS_MAX], z_m[CORNERS_MAX];
};

struct point geometry_read_point(const struct json_cursor *object, double least_r_m)
{
	double r_m = cursor_member_number(object, "r", least_r_m, MACHINE_LENGTH_MAX_M);
	double z_m = cursor_member_number(object, "z", -MACHINE_LENGTH_MAX_M, MACHINE_LENGTH_MAX_M);
	return (struct point){r_m, z_m};
}

int geometry_read_points(const struct json_cursor *object, int least, int most, double least_r_m,
			 double *r_m, double *z_m)
{
	struct json_cursor r = cursor_member(object, "r"), z = cursor_member(object, "z");
	int count = cursor_length(&r, least, most);
	count = cursor_length(&z, count, count);
	for (int k = 0; k < count; k++) {
		struct json_cursor r_k = cursor_element(&r, k), z_k = cursor_element(&z, k);
		r_m[k] = cursor_number(&r_k, least_r_m, MACHINE_LENGTH_MAX_M);
		z_m[k] = cursor_number(&z_k, -MACHINE_LENGTH_MAX_M, MACHINE_LENGTH_MAX_M);
	}
	return cursor_ok(object) ? count : 0;
}

static double read_length(const struct shape *shape, const char *key)
{
	return cursor_member_number(shape->cursor, key, 0, MACHINE_LENGTH_MAX_M);
}

static struct point moved(struct point from, double length_m, double angle_rad)
{
	return (struct point){from.r_m + length_m * cos(angle_rad),
			      from.z_m + length_m * sin(angle_rad)};
}

/* `turns` holds the area until the element is complete. */
static void add_quadrilateral(const struct shape *shape, struct point a, struct point b,
			      struct point c, struct point d)
{
	struct margin_conductor conductor = {
		.turns = fabs(point_area(a, b, c) + point_area(a, c, d)),
		.r_m = {a.r_m, b.r_m, c.r_m, d.r_m},
		.z_m = {a.z_m, b.z_m, c.z_m, d.z_m},
	};
	struct box box = outline_box((struct margin_outline){4, conductor.r_m, conductor.z_m});
	if (box.low.r_m < -ROUNDING_M) {
		cursor_fail(shape->cursor, "reaches across the axis, to R = %g", box.low.r_m);
	} else if (shape->list->count == MARGIN_CONDUCTORS_MAX) {
		cursor_fail(shape->cursor, "takes the machine past %d quadrilaterals",
			    MARGIN_CONDUCTORS_MAX);
	} else if (box.high.r_m > 0) { /* a ring of no radius only holds a place in a list */
		shape->list->conductors[shape->list->count++] = conductor;
	}
}

static struct point corner_of(const struct corners *corners, int k)
{
	assert(corners->count > 0);
	return (struct point){corners->r_m[k % corners->count], corners->z_m[k % corners->count]};
}

static bool is_convex(const struct corners *corners)
{
	double least = 0, most = 0;
	for (int k = 0; k < corners->count; k++) {
		double turn = point_area(corner_of(corners, k), corner_of(corners, k + 1),
					 corner_of(corners, k + 2));
		least = fmin(least, turn);
		most = fmax(most, turn);
	}
	return fmin(-least, most) <= ROUNDING_M2;
}

/* Where a side of a polygon enters and leaves a horizontal strip. */
struct crossing {
	double low_r_m, high_r_m;
};

static int compare_crossings(const void *first, const void *second)
{
	const struct crossing *a = first, *b = second;
	double difference = a->low_r_m + a->high_r_m - b->low_r_m - b->high_r_m;
	return (difference > 0) - (difference < 0);
}

/* No corner lies inside the strip, so the polygon's part of it is a row of trapezia. */
static void add_strip(const struct shape *shape, const struct corners *corners, double low_m,
		      double high_m)
{
	struct crossing crossings[CORNERS_MAX];
	int count = 0;
	for (int k = 0; k < corners->count; k++) {
		struct point a = corner_of(corners, k), b = corner_of(corners, k + 1);
		if (fmin(a.z_m, b.z_m) <= low_m && fmax(a.z_m, b.z_m) >= high_m) {
			double slope = (b.r_m - a.r_m) / (b.z_m - a.z_m);
			crossings[count++] = (struct crossing){a.r_m + slope * (low_m - a.z_m),
							       a.r_m + slope * (high_m - a.z_m)};
		}
	}
	qsort(crossings, count, sizeof *crossings, compare_crossings);
	for (int k = 0; k + 1 < count; k++) {
		struct crossing inner = crossings[k], outer = crossings[k + 1];
		if (fmax(inner.low_r_m - outer.low_r_m, inner.high_r_m - outer.high_r_m) >
		    ROUNDING_M) {
			cursor_fail(shape->cursor,
				    "crosses itself; the corners should be in order");
		} else if (k % 2 == 0) {
			add_quadrilateral(shape, (struct point){inner.low_r_m, low_m},
					  (struct point){outer.low_r_m, low_m},
					  (struct point){outer.high_r_m, high_m},
					  (struct point){inner.high_r_m, high_m});
		}
	}
}

static void add_polygon(const struct shape *shape, struct corners *corners)
{
	if (corners->count > 3 &&
	    point_distance(corner_of(corners, 0), corner_of(corners, corners->count - 1)) == 0) {
		corners->count--;
	}
	if (corners->count <= 4 && is_convex(corners)) { /* a triangle repeats its first corner */
		add_quadrilateral(shape, corner_of(corners, 0), corner_of(corners, 1),
				  corner_of(corners, 2), corner_of(corners, 3));
		return;
	}
	struct box box =
		outline_box((struct margin_outline){corners->count, corners->r_m, corners->z_m});
	if (box.low.z_m == box.high.z_m) {
		cursor_fail(shape->cursor, "encloses no area");
	}
	for (double low_m = box.low.z_m; low_m < box.high.z_m && cursor_ok(shape->cursor);) {
		double high_m = box.high.z_m;
		for (int k = 0; k < corners->count; k++) {
			high_m = corners->z_m[k] > low_m ? fmin(high_m, corners->z_m[k]) : high_m;
		}
		add_strip(shape, corners, low_m, high_m);
		low_m = high_m;
	}
}

static void read_outline(const struct shape *shape)
{
	struct corners corners;
	corners.count =
		geometry_read_points(shape->cursor, 3, CORNERS_MAX, 0, corners.r_m, corners.z_m);
	if (corners.count > 0) {
		add_polygon(shape, &corners);
	}
}

static void read_rectangle(const struct shape *shape)
{
	struct point centre = geometry_read_point(shape->cursor, 0);
	double half_width = read_length(shape, "width") / 2;
	double half_height = read_length(shape, "height") / 2;
	struct point low = {centre.r_m - half_width, centre.z_m - half_height};
	struct point high = {centre.r_m + half_width, centre.z_m + half_height};
	add_quadrilateral(shape, low, (struct point){high.r_m, low.z_m}, high,
			  (struct point){low.r_m, high.z_m});
}

/* From one corner, a side at alpha from +R and a side at beta from +Z, both anticlockwise. */
static void read_oblique(const struct shape *shape)
{
	struct point corner = geometry_read_point(shape->cursor, 0);
	double length_alpha = read_length(shape, "length_alpha");
	double length_beta = read_length(shape, "length_beta");
	double alpha = cursor_member_number(shape->cursor, "alpha", -TAU, TAU);
	double beta = cursor_member_number(shape->cursor, "beta", -TAU, TAU) + TAU / 4;
	struct point next = moved(corner, length_alpha, alpha);
	add_quadrilateral(shape, corner, next, moved(next, length_beta, beta),
			  moved(corner, length_beta, beta));
}

/* The shorter arc, as chords. With a positive radius it bulges to the right of the way from a to b.
 */
static void append_arc(struct corners *corners, struct point a, struct point b, double radius_m)
{
	double chord_m = point_distance(a, b);
	double sine = radius_m == 0 ? 0 : chord_m / (2 * radius_m);
	double half_angle = asin(fmax(-1, fmin(sine, 1)));
	double direction = atan2(b.z_m - a.z_m, b.r_m - a.r_m);
	for (int k = 0; k < SIDES_PER_ARC; k++) {
		double share = (double)k / SIDES_PER_ARC;
		double reach = half_angle == 0 ? share : sin(share * half_angle) / sin(half_angle);
		struct point point =
			moved(a, reach * chord_m, direction - (1 - share) * half_angle);
		corners->r_m[corners->count] = point.r_m;
		corners->z_m[corners->count++] = point.z_m;
	}
}

/* An arc bulges outwards, or inwards when its radius is negative. */
static void read_arcs(const struct shape *shape)
{
	struct corners starts, corners = {0};
	starts.count = geometry_read_points(shape->cursor, 2, CORNERS_MAX / SIDES_PER_ARC, 0,
					    starts.r_m, starts.z_m);
	struct json_cursor radii = cursor_member(shape->cursor, "curvature_radii");
	if (cursor_length(&radii, starts.count, starts.count) == 0) {
		return;
	}
	double area_m2 = 0;
	for (int k = 1; k < starts.count; k++) {
		area_m2 += point_area(corner_of(&starts, 0), corner_of(&starts, k),
				      corner_of(&starts, k + 1));
	}
	for (int k = 0; k < starts.count; k++) {
		struct json_cursor radius = cursor_element(&radii, k);
		double radius_m = cursor_number(&radius, -INFINITY, INFINITY);
		append_arc(&corners, corner_of(&starts, k), corner_of(&starts, k + 1),
			   area_m2 < 0 ? -radius_m : radius_m);
	}
	add_polygon(shape, &corners);
}

static void read_annulus(const struct shape *shape)
{
	struct point centre = geometry_read_point(shape->cursor, 0);
	double outer_m = read_length(shape, "radius_outer");
	double inner_m = cursor_member_number(shape->cursor, "radius_inner", 0, outer_m);
	for (int k = 0; k < ANNULUS_SECTORS; k++) {
		double from = TAU * k / ANNULUS_SECTORS, to = TAU * (k + 1) / ANNULUS_SECTORS;
		add_quadrilateral(shape, moved(centre, inner_m, from), moved(centre, outer_m, from),
				  moved(centre, outer_m, to), moved(centre, inner_m, to));
	}
}

static void read_thick_line(const struct shape *shape)
{
	struct json_cursor first = cursor_member(shape->cursor, "first_point");
	struct json_cursor second = cursor_member(shape->cursor, "second_point");
	struct point a = geometry_read_point(&first, 0), b = geometry_read_point(&second, 0);
	double half_m = read_length(shape, "thickness") / 2;
	double left = atan2(b.z_m - a.z_m, b.r_m - a.r_m) + TAU / 4;
	add_quadrilateral(shape, moved(a, -half_m, left), moved(b, -half_m, left),
			  moved(b, half_m, left), moved(a, half_m, left));
}

static void share_turns(struct margin_conductor *conductors, int count, double turns)
{
	double area_m2 = 0;
	for (int k = 0; k < count; k++) {
		area_m2 += conductors[k].turns;
	}
	for (int k = 0; k < count; k++) {
		conductors[k].turns =
			turns * (area_m2 > 0 ? conductors[k].turns / area_m2 : 1.0 / count);
	}
}

void geometry_read_element(const struct json_cursor *geometry, double turns,
			   struct conductor_list *list)
{
	static const struct {
		const char *key;
		void (*read)(const struct shape *shape);
	} types[] = {
		[GEOMETRY_OUTLINE] = {"outline", read_outline},
		[GEOMETRY_RECTANGLE] = {"rectangle", read_rectangle},
		[GEOMETRY_OBLIQUE] = {"oblique", read_oblique},
		[GEOMETRY_ARCS] = {"arcs_of_circle", read_arcs},
		[GEOMETRY_ANNULUS] = {"annulus", read_annulus},
		[GEOMETRY_THICK_LINE] = {"thick_line", read_thick_line},
	};
	int type = (int)cursor_member_number(geometry, "geometry_type", GEOMETRY_OUTLINE,
					     GEOMETRY_THICK_LINE);
	if (!cursor_ok(geometry)) {
		return;
	}
	assert(type >= 0 && type <= GEOMETRY_THICK_LINE && types[type].read);
	struct json_cursor cursor = cursor_member(geometry, types[type].key);
	int first = list->count;
	types[type].read(&(struct shape){&cursor, list});
	share_turns(list->conductors + first, list->count - first, turns);
}
