/* Closed polygons in the (R, Z) plane, in metres. */
#ifndef SOLVER_VACUUM_POLYGON_H
#define SOLVER_VACUUM_POLYGON_H

#include "solver/support/arena.h"
#include "solver/support/numeric.h"

struct point {
	double r, z;
};

/* Side i joins vertices i and i + 1; vertex `count` repeats vertex 0. Under 65,536 sides. */
struct polygon {
	int count;
	double *r, *z;
};

struct box {
	struct point low, high;
};

struct nearest {
	int side;
	struct point foot;
	double distance;
};

/* Empty, with room for `capacity` vertices. The caller checks the arena. */
struct polygon polygon_take(struct arena *arena, int capacity);

/* Leaves out a point that repeats the one before. */
void polygon_append(struct polygon *polygon, struct point point);

/* Ends a run of appends, whether or not the last point repeats the first. */
void polygon_close(struct polygon *polygon);

struct nearest polygon_nearest(const struct polygon *polygon, struct point point);
struct box polygon_box(const struct polygon *polygon);
bool polygon_encloses(const struct polygon *polygon, struct point point);

/* Whether a side of one passes through a side of the other, which may be the same polygon.
 * Neither touching nor a tiny loop counts. The caller checks the arena. */
bool polygon_crossing(const struct polygon *one, const struct polygon *other, struct arena *arena,
		      struct point *where);

INLINED struct point polygon_vertex(const struct polygon *polygon, int i)
{
	return (struct point){polygon->r[i], polygon->z[i]};
}

INLINED struct point point_between(struct point a, struct point b, double share)
{
	return (struct point){a.r + share * (b.r - a.r), a.z + share * (b.z - a.z)};
}

INLINED double point_distance_squared(struct point a, struct point b)
{
	return square(a.r - b.r) + square(a.z - b.z);
}

INLINED double point_distance(struct point a, struct point b)
{
	return sqrt(point_distance_squared(a, b));
}

/* The area of the triangle, positive when it runs anticlockwise. */
INLINED double point_area(struct point a, struct point b, struct point c)
{
	return 0.5 * ((b.r - a.r) * (c.z - a.z) - (b.z - a.z) * (c.r - a.r));
}

/* The share of the way from a to b, 0 to 1, that comes closest to the point. */
INLINED double point_projection(struct point point, struct point a, struct point b)
{
	double along = (point.r - a.r) * (b.r - a.r) + (point.z - a.z) * (b.z - a.z);
	double share = along / (point_distance_squared(a, b) + 1e-300);
	share = share > 0 ? share : 0;
	return share < 1 ? share : 1;
}

INLINED struct point point_foot(struct point point, struct point a, struct point b)
{
	return point_between(a, b, point_projection(point, a, b));
}

#endif
