#include "solver/simulation/simulated_machine.h"

#include "solver/free_boundary/lattice.h"
#include "solver/support/numeric.h"

#include <stdio.h>

enum { CORNERS = 12 };

static const double LIMITER_R_M[CORNERS] = {
	2.08, 2.08, 1.86, 1.50, 1.12, SIMULATED_INNER_WALL_M, SIMULATED_INNER_WALL_M,
	1.06, 1.50, 1.86, 2.00, 2.08};
static const double LIMITER_Z_M[CORNERS] = {0.00,  0.32,  0.76,	 1.00,	1.00,  0.72,
					    -0.86, -1.10, -1.10, -0.76, -0.50, -0.32};

/* Copper that fills two thirds of a coil, and stainless steel. */
static const double WINDING_OHM_M = 2.6e-8, STEEL_OHM_M = 7.4e-7;

/* Each has a mirror image below the midplane. */
static const struct point UPPER_COILS[SHAPING_COILS / 2] = {
	{0.70, 0.20}, {0.70, 0.60}, {0.76, 1.05}, {1.20, 1.42},
	{1.75, 1.32}, {2.25, 0.90}, {2.42, 0.36}};

/* A point at some share of the way around the limiter, moved outwards by scaling. */
static struct point around(double share, double scale)
{
	double lengths[CORNERS], total = 0;
	for (int k = 0; k < CORNERS; k++) {
		int next = (k + 1) % CORNERS;
		lengths[k] = hypot(LIMITER_R_M[next] - LIMITER_R_M[k],
				   LIMITER_Z_M[next] - LIMITER_Z_M[k]);
		total += lengths[k];
	}
	int k = 0;
	double left = total * (share - floor(share));
	for (; k < CORNERS - 1 && left > lengths[k]; k++) {
		left -= lengths[k];
	}
	int next = (k + 1) % CORNERS;
	double along = left / lengths[k], middle = 1.52;
	double r = LIMITER_R_M[k] + along * (LIMITER_R_M[next] - LIMITER_R_M[k]);
	double z = LIMITER_Z_M[k] + along * (LIMITER_Z_M[next] - LIMITER_Z_M[k]);
	return (struct point){middle + scale * (r - middle), z * (1 + scale) / 2};
}

static struct margin_conductor rectangle(struct point centre, double width, double height,
					 double turns)
{
	double r = centre.r_m - width / 2, z = centre.z_m - height / 2;
	return (struct margin_conductor){
		turns, {r, r + width, r + width, r}, {z, z, z + height, z + height}};
}

static struct margin_conductor circuit(int index)
{
	if (index < SHAPING_COILS) {
		struct point centre = UPPER_COILS[index / 2];
		centre.z_m *= index % 2 ? -1 : 1;
		return rectangle(centre, 0.12, 0.2, 40);
	}
	if (index < SIMULATED_COILS) {
		return rectangle((struct point){0.45, 0}, 0.12, 3.2, 300);
	}
	double share = (double)(index - SIMULATED_COILS) / SIMULATED_PASSIVES;
	double end = share + 0.9 / SIMULATED_PASSIVES;
	struct point p[4] = {around(share, 1.22), around(end, 1.22), around(end, 1.25),
			     around(share, 1.25)};
	/* A straight plate between two points of the vessel. */
	double dr = p[3].r_m - p[0].r_m, dz = p[3].z_m - p[0].z_m;
	return (struct margin_conductor){1,
					 {p[0].r_m, p[1].r_m, p[1].r_m + dr, p[3].r_m},
					 {p[0].z_m, p[1].z_m, p[1].z_m + dz, p[3].z_m}};
}

/* Of all its turns in series. */
static double resistance_ohm(const struct margin_conductor *conductor, double resistivity_ohm_m)
{
	struct point corners[3];
	for (int k = 0; k < 3; k++) {
		corners[k] = (struct point){conductor->r_m[k], conductor->z_m[k]};
	}
	double area_m2 = 2 * fabs(point_area(corners[0], corners[1], corners[2]));
	double length_m = TAU * point_between(corners[0], corners[2], 0.5).r_m;
	return resistivity_ohm_m * square(conductor->turns) * length_m / area_m2;
}

/* Probes lie along the wall. */
static struct margin_channel sensor(enum margin_group group, double share)
{
	double scale = group == MARGIN_LOOPS ? 1.1 : 1.06;
	struct point at = around(share, scale), ahead = around(share + 1e-3, scale);
	struct margin_channel channel = {.r_m = at.r_m, .z_m = at.z_m};
	if (group == MARGIN_PROBES) {
		channel.angle_rad = atan2(at.z_m - ahead.z_m, ahead.r_m - at.r_m);
		channel.length_m = 0.04;
	}
	return channel;
}

void simulated_machine_build(struct simulated_machine *storage)
{
	static const char *const prefixes[MARGIN_GROUPS] = {"PF", "VESSEL", "LOOP", "PROBE"};
	storage->machine = (struct margin_machine){
		.name = "simulated",
		.count = {SIMULATED_COILS, SIMULATED_PASSIVES, SIMULATED_LOOPS, SIMULATED_PROBES},
		.limiter = {CORNERS, LIMITER_R_M, LIMITER_Z_M},
	};
	for (int group = 0, index = 0; group < MARGIN_GROUPS; group++) {
		int count = storage->machine.count[group];
		storage->machine.channels[group] = storage->channels + index;
		for (int k = 0; k < count; k++, index++) {
			struct margin_channel *channel = &storage->channels[index];
			if (index < SIMULATED_CIRCUITS) {
				storage->conductors[index] = circuit(index);
				*channel = (struct margin_channel){
					.conductor_count = 1,
					.conductors = &storage->conductors[index]};
				channel->resistance_ohm = resistance_ohm(
					channel->conductors,
					group == MARGIN_COILS ? WINDING_OHM_M : STEEL_OHM_M);
			} else {
				*channel = sensor(group, (k + 0.5) / count);
			}
			snprintf(channel->name, sizeof channel->name, "%s%02d", prefixes[group],
				 k + 1);
		}
	}
	snprintf(storage->channels[SHAPING_COILS].name, MARGIN_NAME_SIZE, "SOLENOID");
}
