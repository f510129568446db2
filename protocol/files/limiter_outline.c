#include "protocol/files/limiter_outline.h"

#include "solver/geometry/polygon.h"

#include <assert.h>
#include <stdlib.h>

/* Rays pass this close to each side of a corner, in radians. */
static const double BESIDE_CORNER = 1e-9;

/* Two hits closer than this are one corner. */
static const double SAME_POINT_M = 1e-6;

enum { SECTORS = 48 };

/* Tiles stand in front of the sensors: at the inner midplane of six machines, by 2 to 9% of the
 * half-width. A plasma that comes closer than that may rest on them. */
static const double TILE_DEPTH = 0.09;

/* A sector's nearest point that is this much further out than its neighbours lies behind them. */
static const double BEHIND_RATIO = 1.15;

static struct point point_of(struct margin_outline outline, int k)
{
	return (struct point){outline.r_m[k], outline.z_m[k]};
}

/* NaN when the ray meets nothing. */
static struct point first_hit(const struct limiter_unit *units, int unit_count, struct point centre,
			      double angle)
{
	struct point ahead = {centre.r_m + cos(angle), centre.z_m + sin(angle)};
	double nearest_m = NAN;
	for (const struct limiter_unit *unit = units; unit < units + unit_count; unit++) {
		int count = unit->points.count;
		for (int k = 0; k < (unit->closed ? count : count - 1); k++) {
			struct point a = point_of(unit->points, k);
			struct point b = point_of(unit->points, k + 1 < count ? k + 1 : 0);
			double left_a = point_area(centre, ahead, a);
			double left_b = point_area(centre, ahead, b);
			if ((left_a > 0) == (left_b > 0)) {
				continue;
			}
			double distance_m = point_area(centre, a, b) / (left_b - left_a);
			nearest_m = distance_m > 0 ? fmin(nearest_m, distance_m) : nearest_m;
		}
	}
	return point_between(centre, ahead, nearest_m);
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int limiter_join(const struct limiter_unit *units, int unit_count, double *r_m, double *z_m)
{
	struct box box = outline_box(units[0].points);
	for (int u = 1; u < unit_count; u++) {
		box = box_joined(box, outline_box(units[u].points));
	}
	struct point centre = box_centre(box);
	double angles[2 * LIMITER_UNIT_POINTS_MAX];
	int ray_count = 0;
	for (int u = 0; u < unit_count; u++) {
		for (int k = 0; k < units[u].points.count; k++) {
			assert(ray_count < 2 * LIMITER_UNIT_POINTS_MAX);
			struct point corner = point_of(units[u].points, k);
			double angle = atan2(corner.z_m - centre.z_m, corner.r_m - centre.r_m);
			angles[ray_count++] = angle - BESIDE_CORNER;
			angles[ray_count++] = angle + BESIDE_CORNER;
		}
	}
	qsort(angles, ray_count, sizeof *angles, compare_doubles);
	int count = 0;
	for (int ray = 0; ray < ray_count; ray++) {
		struct point hit = first_hit(units, unit_count, centre, angles[ray]);
		struct point last = {count ? r_m[count - 1] : NAN, count ? z_m[count - 1] : NAN};
		if (!isnan(hit.r_m) && !(point_distance(hit, last) < SAME_POINT_M)) {
			r_m[count] = hit.r_m;
			z_m[count++] = hit.z_m;
		}
	}
	return count;
}

/* The nearest point in each sector about the middle of the sensors, whose box is scaled to a
 * square. */
struct sectors {
	struct box box;
	struct point nearest[SECTORS];
	double distance[SECTORS]; /* INFINITY: the sector is empty */
};

static void offer(struct sectors *sectors, double r_m, double z_m)
{
	struct point centre = box_centre(sectors->box);
	double x = (r_m - centre.r_m) / box_half_width_m(sectors->box);
	double y = (z_m - centre.z_m) / box_half_height_m(sectors->box);
	int sector = (int)((atan2(y, x) / TAU + 1) * SECTORS) % SECTORS;
	if (r_m > 0 && hypot(x, y) < sectors->distance[sector]) {
		sectors->distance[sector] = hypot(x, y);
		sectors->nearest[sector] = (struct point){r_m, z_m};
	}
}

static double neighbour_distance(const struct sectors *sectors, int sector, int step)
{
	int other = sector;
	do {
		other = (other + step + SECTORS) % SECTORS;
	} while (isinf(sectors->distance[other]));
	return sectors->distance[other];
}

/* Between two sensors on the vessel a sector may hold only a coil, far outside. */
static bool drop_furthest_behind(struct sectors *sectors)
{
	int worst = -1;
	double worst_ratio = BEHIND_RATIO;
	for (int sector = 0; sector < SECTORS; sector++) {
		if (isinf(sectors->distance[sector])) {
			continue;
		}
		double around = (neighbour_distance(sectors, sector, -1) +
				 neighbour_distance(sectors, sector, 1)) /
				2;
		if (sectors->distance[sector] > worst_ratio * around) {
			worst_ratio = sectors->distance[sector] / around;
			worst = sector;
		}
	}
	if (worst >= 0) {
		sectors->distance[worst] = INFINITY;
	}
	return worst >= 0;
}

static struct box box_of_sensors(const struct margin_machine *machine)
{
	struct box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
	for (int group = MARGIN_LOOPS; group <= MARGIN_PROBES; group++) {
		for (int k = 0; k < machine->count[group]; k++) {
			const struct margin_channel *sensor = &machine->channels[group][k];
			struct point place = {sensor->r_m, sensor->z_m};
			box = sensor->unmodelled ? box
						 : box_joined(box, (struct box){place, place});
		}
	}
	return box;
}

static void offer_channel(struct sectors *sectors, const struct margin_channel *channel)
{
	for (int c = 0; c < channel->conductor_count; c++) {
		for (int corner = 0; corner < 4; corner++) {
			offer(sectors, channel->conductors[c].r_m[corner],
			      channel->conductors[c].z_m[corner]);
		}
	}
	offer(sectors, channel->r_m, channel->z_m); /* R is 0 unless it is a sensor with a place */
}

int limiter_estimate(const struct margin_machine *machine, double *r_m, double *z_m)
{
	struct sectors sectors = {.box = box_of_sensors(machine)};
	if (!(box_half_width_m(sectors.box) > 0 && box_half_height_m(sectors.box) > 0)) {
		return 0;
	}
	for (int sector = 0; sector < SECTORS; sector++) {
		sectors.distance[sector] = INFINITY;
	}
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		for (int k = 0; k < machine->count[group]; k++) {
			offer_channel(&sectors, &machine->channels[group][k]);
		}
	}
	while (drop_furthest_behind(&sectors)) {
	}
	int count = 0;
	for (int sector = 0; sector < SECTORS; sector++) {
		if (!isinf(sectors.distance[sector])) {
			double centre_r_m = box_centre(sectors.box).r_m;
			r_m[count] = sectors.nearest[sector].r_m +
				     TILE_DEPTH * (centre_r_m - sectors.nearest[sector].r_m);
			z_m[count++] = sectors.nearest[sector].z_m;
		}
	}
	return count;
}
