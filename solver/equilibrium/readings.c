#include "solver/equilibrium/readings.h"

#include <stddef.h>

/* Shares of the flux from the axis to the boundary. A node of a coarse grid misses the axis by up
 * to half of the first; outlines are often drawn a little off the boundary. */
#define AXIS_TOLERANCE 0.08
#define OUTLINE_TOLERANCE 0.015
#define SAME_BOUNDARY 1e-3

static void add(struct readings *readings, struct reading reading, double distinct)
{
	double span = reading.axis.rise * (reading.psi_boundary - reading.axis.psi);
	if (!(span > 0 && isfinite(span)) || readings->count == READINGS_MAX) {
		return;
	}
	for (int k = 0; k < readings->count; k++) {
		const struct reading *other = &readings->list[k];
		if (other->axis.i == reading.axis.i && other->axis.j == reading.axis.j &&
		    fabs(other->psi_boundary - reading.psi_boundary) < distinct * span) {
			return;
		}
	}
	readings->list[readings->count++] = reading;
}

double readings_outline_flux(const struct grid *grid)
{
	enum { POINTS_MIN = 5, POINTS_MAX = 31 };
	struct margin_outline outline = grid->snapshot->boundary;
	double sorted[POINTS_MAX];
	int count = 0, points = int_min(outline.count, POINTS_MAX);
	for (int k = 0; k < points; k++) {
		long at = (long)k * outline.count / points;
		double psi = grid_value(grid, outline.r_m[at], outline.z_m[at]);
		if (isnan(psi)) {
			continue;
		}
		int place = count++;
		for (; place > 0 && sorted[place - 1] > psi; place--) {
			sorted[place] = sorted[place - 1];
		}
		sorted[place] = psi;
	}
	return count < POINTS_MIN ? NAN : sorted[count / 2];
}

static void add_stated(struct readings *readings, const struct margin_snapshot *s,
		       struct extremum axis)
{
	const struct {
		double axis, boundary;
		enum reading_source source;
	} pairs[] = {
		{s->psi_axis, s->psi_boundary, READING_HEADER},
		{s->psi_axis_repeated, s->psi_boundary_repeated, READING_REPEATED},
		{s->psi_boundary, s->psi_axis, READING_SWAPPED},
	};
	static const double factors[] = {1, -1, TAU, -TAU, 1 / TAU, -1 / TAU};
	for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++) {
		for (size_t f = 0; f < sizeof factors / sizeof *factors; f++) {
			double stated = factors[f] * pairs[k].axis;
			double boundary = factors[f] * pairs[k].boundary;
			if (fabs(stated - axis.psi) <
			    AXIS_TOLERANCE * axis.rise * (boundary - stated)) {
				add(readings,
				    (struct reading){axis, boundary, pairs[k].source, factors[f],
						     false},
				    SAME_BOUNDARY);
			}
		}
	}
}

struct readings readings_stated(const struct grid *grid, const struct extremum *extrema, int count)
{
	struct readings readings = {0};
	for (int k = 0; k < count; k++) {
		add_stated(&readings, grid->snapshot, extrema[k]);
	}
	if (readings.count) {
		struct reading first = readings.list[0];
		double outline = readings_outline_flux(grid);
		readings.confirmed = fabs(outline - first.psi_boundary) <
				     OUTLINE_TOLERANCE * fabs(outline - first.axis.psi);
		add(&readings, (struct reading){first.axis, outline, READING_OUTLINE, 1, false},
		    OUTLINE_TOLERANCE);
	}
	return readings;
}

struct readings readings_inferred(const struct grid *grid, struct extremum axis)
{
	const struct margin_snapshot *s = grid->snapshot;
	const struct reading all[] = {
		{axis, s->psi_boundary, READING_BOUNDARY_ALONE, 1, false},
		{axis, s->psi_boundary_repeated, READING_BOUNDARY_ALONE, 1, false},
		{axis, -s->psi_boundary, READING_BOUNDARY_ALONE, -1, false},
		{axis, readings_outline_flux(grid), READING_OUTLINE, 1, false},
		{axis, axis.psi + axis.rise * fabs(s->psi_boundary - s->psi_axis),
		 READING_SPAN_ALONE, 1, false},
		{axis, grid->has_gaps ? grid->filler : NAN, READING_FILLER, 1, false},
		{axis, grid_last_closed(grid, axis, (struct margin_outline){0}),
		 READING_LAST_CLOSED, 1, false},
		{axis, grid_last_closed(grid, axis, s->limiter), READING_LIMITER, 1, false},
	};
	struct readings readings = {0};
	for (size_t k = 0; k < sizeof all / sizeof *all; k++) {
		add(&readings, all[k], SAME_BOUNDARY);
	}
	return readings;
}
