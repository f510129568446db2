#include "solver/vacuum/wall_mesh.h"

#include "solver/vacuum/scratch.h"

#include <assert.h>

/* As shares of a panel's distance from the plasma: its length, and how far it strays from the wall.
 * Very close to the plasma it need only follow the harmonics. */
static const double PANEL_LENGTH = 0.6, PANEL_STRAY = 0.015;
static const double CLOSE_PANEL_LENGTH = 0.25;

/* The current is singular at a corner that points into the vacuum, so panels shrink towards it. */
static const double CORNER_RADIANS = 0.45, CORNER_SHRINKS = 4, FIN_RADIANS = 3.1;

/* The gap may be far smaller at the ends of a long chord than at its centre, so such a chord may
 * stray this many times less. */
static const double LONG_CHORD_STRICTNESS = 16;

static const double COARSENESS_STEP = 1.5;
enum { COARSENINGS = 6 };

/* A place on the wall, on the side that starts at `vertex`. Vertices count on past a full turn. */
struct mark {
	int vertex;
	struct point point;
	double shrink; /* what a panel that ends here divides its length by */
};

struct mesher {
	const struct polygon *wall, *edge;
	struct wall_scales scales;
	double coarseness;
	double handedness; /* 1 when the wall runs anticlockwise, or -1 */
	int splits;
	struct polygon *panels;
	double *lost_area; /* between each panel and the wall, positive to the panel's right */
};

static struct point vertex_at(const struct mesher *mesher, int vertex)
{
	int count = mesher->wall->count;
	return polygon_vertex(mesher->wall, vertex < count ? vertex : vertex - count);
}

static struct mark mark_vertex(const struct mesher *mesher, int vertex)
{
	int count = mesher->wall->count;
	struct point before = vertex_at(mesher, (vertex + count - 1) % count);
	struct point here = vertex_at(mesher, vertex),
		     after = vertex_at(mesher, (vertex + 1) % count);
	double ahead = (here.r_m - before.r_m) * (after.r_m - here.r_m) +
		       (here.z_m - before.z_m) * (after.z_m - here.z_m);
	double inward = atan2(-2 * mesher->handedness * point_area(before, here, after), ahead);
	/* A fin doubles back, and rounding decides to which side. */
	inward = inward < -FIN_RADIANS ? M_PI : inward;
	double shrink = inward > CORNER_RADIANS ? 1 + CORNER_SHRINKS * square(inward) : 1;
	return (struct mark){vertex, here, shrink};
}

/* The place on the wall that lies across from the middle of the chord. */
static struct mark mark_middle(const struct mesher *mesher, struct mark from, struct mark to)
{
	struct mark here = from;
	for (;;) {
		struct point next =
			here.vertex < to.vertex ? vertex_at(mesher, here.vertex + 1) : to.point;
		double reached = point_projection(next, from.point, to.point);
		if (reached > 0.5 || here.vertex == to.vertex) {
			double start = point_projection(here.point, from.point, to.point);
			double share = (0.5 - start) / (reached - start);
			return (struct mark){here.vertex, point_between(here.point, next, share),
					     1};
		}
		here = (struct mark){here.vertex + 1, next, 1};
	}
}

static double longest_panel(const struct mesher *mesher, double gap)
{
	double close = CLOSE_PANEL_LENGTH * cbrt(gap * square(mesher->scales.wavelength));
	return mesher->coarseness * fmax(PANEL_LENGTH * gap, close);
}

/* Douglas and Peucker's simplification, which also halves panels that are too long. */
static bool divide(struct mesher *mesher, struct mark from, struct mark to)
{
	double stray_squared = 0, area = 0;
	int farthest = 0;
	struct point previous = from.point;
	for (int i = from.vertex + 1; i <= to.vertex; i++) {
		struct point here = vertex_at(mesher, i);
		double squared =
			point_distance_squared(here, point_foot(here, from.point, to.point));
		if (squared > stray_squared) {
			farthest = i;
			stray_squared = squared;
		}
		area += point_area(from.point, previous, here);
		previous = here;
	}
	area += point_area(from.point, previous, to.point);
	struct point centre = point_between(from.point, to.point, 0.5);
	double length = point_distance(from.point, to.point);
	double gap = fmax(polygon_nearest(mesher->edge, centre).distance, mesher->scales.least_gap);
	double stray = mesher->coarseness * PANEL_STRAY * gap;
	bool too_long = length * fmax(from.shrink, to.shrink) > longest_panel(mesher, gap);
	if (too_long && length > gap) {
		stray /= LONG_CHORD_STRICTNESS;
	}
	bool strays = stray_squared > square(stray);
	if (!strays && !too_long) {
		assert(mesher->panels->count < WALL_PANELS_MAX);
		mesher->lost_area[mesher->panels->count] = area;
		mesher->panels->r[mesher->panels->count] = from.point.r_m;
		mesher->panels->z[mesher->panels->count++] = from.point.z_m;
		return true;
	}
	if (++mesher->splits >= WALL_PANELS_MAX) {
		return false;
	}
	struct mark middle = strays ? mark_vertex(mesher, farthest) : mark_middle(mesher, from, to);
	return divide(mesher, from, middle) && divide(mesher, middle, to);
}

/* Chords cut inside a curved wall, which would flatter the plasma: moves each vertex across its
 * neighbours' chord to give back half the area that its two panels lost. */
static void restore_area(struct polygon *panels, const double *lost_area)
{
	struct point before = polygon_vertex(panels, panels->count - 1);
	for (int i = 0; i < panels->count; i++) {
		struct point here = polygon_vertex(panels, i),
			     after = polygon_vertex(panels, i + 1);
		double area = lost_area[i] + lost_area[(i + panels->count - 1) % panels->count];
		double along =
			area / square(point_distance(before, here) + point_distance(here, after));
		panels->r[i] += along * (after.z_m - before.z_m);
		panels->z[i] -= along * (after.r_m - before.r_m);
		before = here;
	}
	polygon_close(panels);
}

bool wall_mesh(const struct polygon *wall, const struct polygon *edge, struct wall_scales scales,
	       struct arena *arena, struct polygon *panels, struct margin_verdict *verdict)
{
	*panels = polygon_take(arena, WALL_PANELS_MAX);
	struct mesher mesher = {wall,
				edge,
				scales,
				.coarseness = 1,
				.panels = panels,
				.lost_area = ARENA_ARRAY(arena, double, WALL_PANELS_MAX)};
	if (arena->exhausted) {
		return scratch_refuse(verdict);
	}
	/* Starting from a vertex that the shape picks makes the order of the points immaterial. */
	struct point origin = polygon_vertex(edge, 0);
	double area = 0, reach = 0;
	int start = 0;
	for (int i = 0; i < wall->count; i++) {
		double distance = point_distance_squared(origin, polygon_vertex(wall, i));
		if (distance > reach) {
			start = i;
			reach = distance;
		}
		area += point_area(origin, polygon_vertex(wall, i), polygon_vertex(wall, i + 1));
	}
	mesher.handedness = copysign(1, area);
	for (int attempt = 0; attempt < COARSENINGS; attempt++) {
		mesher.splits = panels->count = 0;
		if (divide(&mesher, mark_vertex(&mesher, start),
			   mark_vertex(&mesher, start + wall->count))) {
			polygon_close(panels);
			restore_area(panels, mesher.lost_area);
			return true;
		}
		mesher.coarseness *= COARSENESS_STEP;
	}
	return margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
				     "the wall has more detail close to the plasma than %d panels "
				     "can follow: smooth its outline",
				     WALL_PANELS_MAX);
}
