/* Points and upright boxes in the (R, Z) plane. */
#ifndef SOLVER_GEOMETRY_POINT_H
#define SOLVER_GEOMETRY_POINT_H

#include "solver/support/numeric.h"

#include <stdbool.h>

struct point {
	double r_m, z_m;
};

struct box {
	struct point low, high;
};

INLINED struct point point_between(struct point a, struct point b, double share)
{
	return (struct point){a.r_m + share * (b.r_m - a.r_m), a.z_m + share * (b.z_m - a.z_m)};
}

INLINED double point_distance_squared(struct point a, struct point b)
{
	return square(a.r_m - b.r_m) + square(a.z_m - b.z_m);
}

INLINED double point_distance(struct point a, struct point b)
{
	return sqrt(point_distance_squared(a, b));
}

/* The area of the triangle, positive when it runs anticlockwise. */
INLINED double point_area(struct point a, struct point b, struct point c)
{
	return 0.5 * ((b.r_m - a.r_m) * (c.z_m - a.z_m) - (b.z_m - a.z_m) * (c.r_m - a.r_m));
}

/* The share of the way from a to b, 0 to 1, that comes closest to the point. */
INLINED double point_projection(struct point point, struct point a, struct point b)
{
	const double never_zero = 1e-300; /* a may equal b, and a branch would not vectorise */
	double along =
		(point.r_m - a.r_m) * (b.r_m - a.r_m) + (point.z_m - a.z_m) * (b.z_m - a.z_m);
	double share = along / (point_distance_squared(a, b) + never_zero);
	share = share > 0 ? share : 0;
	return share < 1 ? share : 1;
}

INLINED struct point point_foot(struct point point, struct point a, struct point b)
{
	return point_between(a, b, point_projection(point, a, b));
}

static inline struct box box_joined(struct box a, struct box b)
{
	return (struct box){{fmin(a.low.r_m, b.low.r_m), fmin(a.low.z_m, b.low.z_m)},
			    {fmax(a.high.r_m, b.high.r_m), fmax(a.high.z_m, b.high.z_m)}};
}

static inline bool box_overlaps(struct box a, struct box b)
{
	return a.low.r_m <= b.high.r_m && b.low.r_m <= a.high.r_m && a.low.z_m <= b.high.z_m &&
	       b.low.z_m <= a.high.z_m;
}

static inline struct point box_centre(struct box box)
{
	return (struct point){(box.low.r_m + box.high.r_m) / 2, (box.low.z_m + box.high.z_m) / 2};
}

static inline double box_half_width_m(struct box box)
{
	return (box.high.r_m - box.low.r_m) / 2;
}

static inline double box_half_height_m(struct box box)
{
	return (box.high.z_m - box.low.z_m) / 2;
}

#endif
