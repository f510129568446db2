#include "solver/vacuum/wall_shape.h"

#include "solver/vacuum/scratch.h"
#include "solver/vacuum/wall_mesh.h"

#include <string.h>

/* In half-widths of the plasma. A closer wall is moved out, which can only lower W_v; one further
 * than GAP_MAX has no effect left. */
static const double GAP_MIN = 0.005, GAP_MAX = 1000;

/* As shares of the plasma's least R: the centre column of a conformal wall, and of any wall. */
static const double CONFORMAL_COLUMN = 0.1, THINNEST_COLUMN = 1e-3;

static const double COORDINATE_MAX_M = 1e6;

/* The panels follow at least this poloidal harmonic. */
enum { HARMONIC_FOLLOWED_MIN = 16 };

struct extent {
	double least_r, half_width;
};

static struct extent extent_of(const struct vacuum_edge *edge)
{
	struct polygon sides = edge_polygon(edge);
	struct box box = outline_box(polygon_outline(&sides));
	return (struct extent){box.low.r_m, box_half_width_m(box)};
}

/* Each n meets the same wall, and one note is enough. */
static bool already_noted(const struct margin_verdict *verdict, const char *words)
{
	for (int i = 0; i < verdict->equilibrium.assumed_count; i++) {
		if (strstr(verdict->equilibrium.assumed[i], words)) {
			return true;
		}
	}
	return false;
}

static void trace_conformal(const struct vacuum_edge *edge, struct extent extent, double gap,
			    struct polygon *wall)
{
	/* The column thins as the gap grows, so that a far wall tends to none. */
	double column = CONFORMAL_COLUMN * extent.least_r * fmin(1, extent.least_r / gap);
	struct polygon sides = edge_polygon(edge);
	bool convex = true;
	for (int i = 0; i < edge->count; i++) {
		convex &= edge->turn[i] >= 0;
	}
	for (int i = 0; i < edge->count; i++) {
		/* Sides cut inside the curve; this much further out they are right on average. */
		double turn = edge->turn[i], sag = turn * (edge->arc[i] + gap * turn) / 12;
		double along = (gap + fmax(sag, 0)) / edge->arc[i];
		struct point point = {edge->r[i] + along * edge->dz[i],
				      edge->z[i] - along * edge->dr[i]};
		/* Opposite a hollow the moved curve loops back, closer than the gap. */
		double allowance = 1e-4 * gap + fabs(turn) * edge->arc[i] / 4;
		if (convex || polygon_nearest(&sides, point).distance >= gap - allowance) {
			polygon_append(wall, (struct point){fmax(point.r_m, column), point.z_m});
		}
	}
	polygon_close(wall);
}

static bool copy_outline(const struct margin_outline *outline, struct polygon *wall,
			 struct margin_verdict *verdict)
{
	for (int i = 0; i < outline->count; i++) {
		struct point point = {outline->r_m[i], outline->z_m[i]};
		if (!(point.r_m >= 0 && point.r_m < COORDINATE_MAX_M &&
		      fabs(point.z_m) < COORDINATE_MAX_M)) {
			return margin_verdict_refuse(
				verdict, MARGIN_REASON_BAD_INPUT,
				"point %d of the wall, R = %g m, Z = %g m, is not a possible place",
				i + 1, point.r_m, point.z_m);
		}
		polygon_append(wall, point);
	}
	polygon_close(wall);
	return wall->count >= 3 || margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
							 "the wall has under 3 different points");
}

static bool refuse_at(const char *fault, struct point where, struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
				     "the wall %s at R = %.3f m, Z = %.3f m", fault, where.r_m,
				     where.z_m);
}

static bool refuse_elsewhere(const struct polygon *wall, const struct polygon *edge,
			     struct margin_verdict *verdict)
{
	struct box around = outline_box(polygon_outline(wall)),
		   plasma = outline_box(polygon_outline(edge));
	bool within = outline_encloses(polygon_outline(edge), polygon_vertex(wall, 0));
	return margin_verdict_refuse(
		verdict, MARGIN_REASON_BAD_INPUT,
		"the wall %s the plasma: it spans R = %.3f to %.3f m, Z = %.3f to %.3f m, and the "
		"plasma R = %.3f to %.3f m, Z = %.3f to %.3f m",
		within ? "lies inside" : "does not enclose", around.low.r_m, around.high.r_m,
		around.low.z_m, around.high.z_m, plasma.low.r_m, plasma.high.r_m, plasma.low.z_m,
		plasma.high.z_m);
}

static bool check_outline(const struct polygon *wall, const struct polygon *edge,
			  struct arena arena, struct margin_verdict *verdict)
{
	struct point where;
	if (polygon_crossing(wall, wall, &arena, &where)) {
		return refuse_at("crosses itself", where, verdict);
	}
	if (polygon_crossing(wall, edge, &arena, &where)) {
		return refuse_at("cuts the plasma", where, verdict);
	}
	if (arena.exhausted) {
		return scratch_refuse(verdict);
	}
	int enclosed = 0;
	for (int i = 0; i < 3; i++) {
		enclosed += outline_encloses(polygon_outline(wall),
					     polygon_vertex(edge, i * edge->count / 3));
	}
	return enclosed > 0 || refuse_elsewhere(wall, edge, verdict);
}

/* Also catches a wall that enters the plasma exactly through a vertex, without a crossing. */
static bool keep_clear(struct polygon *panels, const struct polygon *edge, struct extent extent,
		       struct margin_verdict *verdict)
{
	double clearance = GAP_MIN * extent.half_width;
	struct nearest closest = {.distance = 0.9 * clearance,
				  .side = -1}; /* less is worth a note */
	int count = panels->count;
	panels->count = 0;
	for (int i = 0; i < count; i++) {
		struct point point = polygon_vertex(panels, i);
		struct nearest nearest = polygon_nearest(edge, point);
		struct point a = polygon_vertex(edge, nearest.side);
		struct point b = polygon_vertex(edge, nearest.side + 1);
		if (nearest.distance < clearance) {
			double along = clearance / point_distance(a, b);
			point = (struct point){nearest.foot.r_m + along * (b.z_m - a.z_m),
					       nearest.foot.z_m - along * (b.r_m - a.r_m)};
			closest = nearest.distance < closest.distance ? nearest : closest;
		} else if (point_area(a, b, point) > 0 &&
			   outline_encloses(polygon_outline(edge), point)) {
			return refuse_at("cuts the plasma", point, verdict);
		}
		point.r_m = fmax(point.r_m, THINNEST_COLUMN * extent.least_r);
		polygon_append(panels, point);
	}
	polygon_close(panels);
	if (closest.side >= 0 && !already_noted(verdict, "wall is moved")) {
		margin_verdict_assume(
			verdict,
			"the wall is moved out to %.2g mm from the plasma where it is "
			"closer, as at R = %.3f m, Z = %.3f m",
			1e3 * clearance, closest.foot.r_m, closest.foot.z_m);
	}
	return true;
}

static bool trace_wall(const struct margin_wall *asked, const struct vacuum_edge *edge,
		       struct extent extent, struct arena *arena, struct polygon *wall,
		       struct margin_verdict *verdict)
{
	bool conformal = asked->kind == MARGIN_WALL_CONFORMAL;
	int count = conformal ? edge->count : asked->outline.count;
	if (count < 3 || count > MARGIN_OUTLINE_MAX) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the wall has %d points, and needs 3 to %d", count,
					     MARGIN_OUTLINE_MAX);
	}
	*wall = polygon_take(arena, count);
	if (arena->exhausted) {
		return scratch_refuse(verdict);
	}
	if (!conformal) {
		struct polygon sides = edge_polygon(edge);
		return copy_outline(&asked->outline, wall, verdict) &&
		       check_outline(wall, &sides, *arena, verdict);
	}
	if (!(asked->gap > 0)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the conformal wall's gap is %g, and must be above 0",
					     asked->gap);
	}
	if (asked->gap < GAP_MIN && !already_noted(verdict, "gap is raised")) {
		margin_verdict_assume(verdict, "the conformal wall's gap is raised from %g to %g",
				      asked->gap, GAP_MIN);
	}
	double gap_m = fmin(fmax(asked->gap, GAP_MIN), GAP_MAX) * extent.half_width;
	trace_conformal(edge, extent, gap_m, wall);
	return true;
}

bool wall_shape_panels(const struct vacuum_problem *problem, const struct vacuum_edge *edge,
		       struct arena *arena, struct polygon *panels, struct margin_verdict *verdict)
{
	struct extent extent = extent_of(edge);
	struct polygon wall = {0}, sides = edge_polygon(edge);
	if (!trace_wall(problem->wall, edge, extent, arena, &wall, verdict)) {
		return false;
	}
	double perimeter = 0;
	for (int i = 0; i < edge->count; i++) {
		perimeter += edge->arc[i];
	}
	int highest_harmonic = int_max(problem->harmonics / 2, HARMONIC_FOLLOWED_MIN);
	struct wall_scales scales = {.least_gap = GAP_MIN * extent.half_width,
				     .wavelength = perimeter / highest_harmonic};
	return wall_mesh(&wall, &sides, scales, arena, panels, verdict) &&
	       keep_clear(panels, &sides, extent, verdict);
}
