/* A tokamak as its magnetic sensors see it. SI units; (R, phi, Z) is right-handed, and a positive
 * current runs along +phi. */
#ifndef SOLVER_MACHINE_H
#define SOLVER_MACHINE_H

#include "solver/snapshot.h"

#include <stdbool.h>

enum {
	MARGIN_NAME_SIZE = 48,
	MARGIN_GROUP_MAX = 1024,    /* channels in one group */
	MARGIN_CHANNELS_MAX = 2048, /* in all groups together, so that a slice fits one message */
	MARGIN_CONDUCTORS_MAX = 16384, /* in all circuits together */
};

/* The groups of channels, in the order in which they are numbered. */
enum margin_group { MARGIN_COILS, MARGIN_PASSIVES, MARGIN_LOOPS, MARGIN_PROBES, MARGIN_GROUPS };

/* A quadrilateral that carries `turns` times its circuit's current, spread evenly. */
struct margin_conductor {
	double turns;
	double r_m[4], z_m[4]; /* corners, in order around it */
};

/* A coil or passive circuit, a flux loop or a probe: something that gives one number a slice. */
struct margin_channel {
	char name[MARGIN_NAME_SIZE];

	/* Circuits. */
	int conductor_count;
	const struct margin_conductor *conductors;
	double resistance_ohm; /* 0: not given */

	/* A loop reads the upward flux through its disc. A probe reads B_R cos(angle) -
	 * B_Z sin(angle), averaged over its length. */
	double r_m, z_m;
	double angle_rad, length_m;
	bool length_is_across_axis;

	/* Unless R is 0, a loop reads its flux less that of a circle here. */
	double reference_r_m, reference_z_m;

	/* Why the sensor cannot be modelled, such as "a saddle loop"; NULL when it can. It keeps
	 * its place in a slice, but its reading is never used. */
	const char *unmodelled;
};

/* Every array is borrowed. */
struct margin_machine {
	char name[MARGIN_NAME_SIZE];
	int count[MARGIN_GROUPS];
	const struct margin_channel *channels[MARGIN_GROUPS];
	struct margin_outline limiter;
	bool limiter_is_estimated;	 /* it only bounds the plasma, which must not rest on it */
	double r_bt_min_tm, r_bt_max_tm; /* of |R*Bt| while there is a plasma; 0: not given */
};

#endif
