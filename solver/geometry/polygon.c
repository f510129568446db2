#include "solver/geometry/polygon.h"

#include <stdint.h>
#include <string.h>

/* Digitised outlines have tiny loops where their pieces meet. As a share of the perimeter: */
static const double LOOP_MIN = 0.005;

struct box outline_box(struct margin_outline outline)
{
	struct box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
	for (int i = 0; i < outline.count; i++) {
		struct point vertex = {outline.r_m[i], outline.z_m[i]};
		box = box_joined(box, (struct box){vertex, vertex});
	}
	return box;
}

bool outline_encloses(struct margin_outline outline, struct point point)
{
	int winding = 0;
	for (int from = outline.count - 1, to = 0; to < outline.count; from = to++) {
		struct point a = {outline.r_m[from], outline.z_m[from]};
		struct point b = {outline.r_m[to], outline.z_m[to]};
		if ((a.z_m > point.z_m) == (b.z_m > point.z_m)) {
			continue;
		}
		struct point level = point_between(a, b, (point.z_m - a.z_m) / (b.z_m - a.z_m));
		if (level.r_m > point.r_m) {
			winding += b.z_m > a.z_m ? 1 : -1;
		}
	}
	return winding != 0;
}

struct polygon polygon_take(struct arena *arena, int capacity)
{
	return (struct polygon){.r = ARENA_ARRAY(arena, double, capacity + 1),
				.z = ARENA_ARRAY(arena, double, capacity + 1)};
}

static bool same_point(struct point a, struct point b)
{
	return point_distance_squared(a, b) <= 1e-18 * (square(a.r_m) + square(a.z_m));
}

void polygon_append(struct polygon *polygon, struct point point)
{
	if (polygon->count == 0 ||
	    !same_point(point, polygon_vertex(polygon, polygon->count - 1))) {
		polygon->r[polygon->count] = point.r_m;
		polygon->z[polygon->count++] = point.z_m;
	}
}

void polygon_close(struct polygon *polygon)
{
	while (polygon->count > 1 && same_point(polygon_vertex(polygon, 0),
						polygon_vertex(polygon, polygon->count - 1))) {
		polygon->count--;
	}
	polygon->r[polygon->count] = polygon->r[0];
	polygon->z[polygon->count] = polygon->z[0];
}

VECTORISED struct nearest polygon_nearest(const struct polygon *polygon, struct point point)
{
	/* Positive doubles sort as their bits do. With the side's number in the lowest bits, one
	 * vectorised minimum finds it. */
	enum { SIDE_BITS = 0xffff };
	const struct polygon sides = *polygon;
	int64_t least = INT64_MAX;
	for (int i = 0; i < sides.count; i++) {
		struct point foot =
			point_foot(point, polygon_vertex(&sides, i), polygon_vertex(&sides, i + 1));
		double squared = point_distance_squared(point, foot);
		int64_t key;
		memcpy(&key, &squared, sizeof key);
		key = (key & ~(int64_t)SIDE_BITS) | i;
		least = key < least ? key : least;
	}
	int side = (int)(least & SIDE_BITS);
	struct point foot =
		point_foot(point, polygon_vertex(&sides, side), polygon_vertex(&sides, side + 1));
	return (struct nearest){side, foot, point_distance(point, foot)};
}

/* A run of sides, and a node of the binary tree of their bounding boxes. */
struct run {
	const struct polygon *polygon;
	struct box *boxes;
	double *along; /* the length up to each vertex */
	int node, first, end;
};

static struct run half_of(struct run run, int half)
{
	int middle = (run.first + run.end) / 2;
	return (struct run){run.polygon,
			    run.boxes,
			    run.along,
			    2 * run.node + half,
			    half ? middle : run.first,
			    half ? run.end : middle};
}

static struct box fill_boxes(struct run run)
{
	if (run.end - run.first > 1) {
		return run.boxes[run.node] =
			       box_joined(fill_boxes(half_of(run, 0)), fill_boxes(half_of(run, 1)));
	}
	struct point a = polygon_vertex(run.polygon, run.first);
	struct point b = polygon_vertex(run.polygon, run.end);
	return run.boxes[run.node] = box_joined((struct box){a, a}, (struct box){b, b});
}

static bool straddles(struct point a, struct point b, struct point c, struct point d)
{
	double rounding = 1e-9 * (point_distance_squared(a, b) + point_distance_squared(c, d));
	double one = point_area(a, b, c), other = point_area(a, b, d);
	return one * other < 0 && fabs(one) > rounding && fabs(other) > rounding;
}

static bool runs_cross(struct run one, struct run other, struct point *where)
{
	if (!box_overlaps(one.boxes[one.node], other.boxes[other.node])) {
		return false;
	}
	if (one.end - one.first < other.end - other.first) {
		return runs_cross(other, one, where);
	}
	if (one.end - one.first > 1) {
		return runs_cross(half_of(one, 0), other, where) ||
		       runs_cross(half_of(one, 1), other, where);
	}
	struct point a = polygon_vertex(one.polygon, one.first);
	struct point b = polygon_vertex(one.polygon, one.end);
	struct point c = polygon_vertex(other.polygon, other.first);
	struct point d = polygon_vertex(other.polygon, other.end);
	if (!straddles(a, b, c, d) || !straddles(c, d, a, b)) {
		return false;
	}
	double c_side = point_area(a, b, c), d_side = point_area(a, b, d);
	*where = point_between(c, d, c_side / (c_side - d_side));
	if (one.polygon != other.polygon) {
		return true;
	}
	double along_one = one.along[one.first] + point_distance(a, *where);
	double along_other = other.along[other.first] + point_distance(c, *where);
	double loop = fabs(along_one - along_other) / one.along[one.polygon->count];
	return loop > LOOP_MIN && loop < 1 - LOOP_MIN;
}

static struct run all_sides(const struct polygon *polygon, struct arena *arena)
{
	struct run run = {.polygon = polygon, .node = 1, .end = polygon->count};
	run.boxes = ARENA_ARRAY(arena, struct box, 4 * polygon->count);
	run.along = ARENA_ARRAY(arena, double, polygon->count + 1);
	if (!arena->exhausted) {
		fill_boxes(run);
		run.along[0] = 0;
		for (int i = 0; i < polygon->count; i++) {
			run.along[i + 1] =
				run.along[i] + point_distance(polygon_vertex(polygon, i),
							      polygon_vertex(polygon, i + 1));
		}
	}
	return run;
}

bool polygon_crossing(const struct polygon *one, const struct polygon *other, struct arena *arena,
		      struct point *where)
{
	struct run first = all_sides(one, arena);
	struct run second = other == one ? first : all_sides(other, arena);
	return !arena->exhausted && runs_cross(first, second, where);
}
