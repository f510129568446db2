/* Closed polygons in the (R, Z) plane: a borrowed outline, or one that is being built. */
#ifndef SOLVER_GEOMETRY_POLYGON_H
#define SOLVER_GEOMETRY_POLYGON_H

#include "solver/geometry/point.h"
#include "solver/snapshot.h"
#include "solver/support/arena.h"

/* Side i joins vertices i and i + 1; vertex `count` repeats vertex 0. Under 65,536 sides. */
struct polygon {
	int count;
	double *r, *z;
};

struct nearest {
	int side;
	struct point foot;
	double distance;
};

struct box outline_box(struct margin_outline outline);

/* By the winding number, so neither the direction nor a retraced stretch matters. */
bool outline_encloses(struct margin_outline outline, struct point point);

/* Empty, with room for `capacity` vertices. The caller checks the arena. */
struct polygon polygon_take(struct arena *arena, int capacity);

/* Leaves out a point that repeats the one before. */
void polygon_append(struct polygon *polygon, struct point point);

/* Ends a run of appends, whether or not the last point repeats the first. */
void polygon_close(struct polygon *polygon);

struct nearest polygon_nearest(const struct polygon *polygon, struct point point);

/* Whether a side of one passes through a side of the other, which may be the same polygon.
 * Neither touching nor a tiny loop counts. The caller checks the arena. */
bool polygon_crossing(const struct polygon *one, const struct polygon *other, struct arena *arena,
		      struct point *where);

INLINED struct point polygon_vertex(const struct polygon *polygon, int i)
{
	return (struct point){polygon->r[i], polygon->z[i]};
}

INLINED struct margin_outline polygon_outline(const struct polygon *polygon)
{
	return (struct margin_outline){polygon->count, polygon->r, polygon->z};
}

#endif
