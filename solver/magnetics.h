/* One time slice of a machine's measurements: the second kind of snapshot. Plain data. */
#ifndef SOLVER_MAGNETICS_H
#define SOLVER_MAGNETICS_H

#include "solver/machine.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MARGIN_PRESSURE_POINTS_MAX = 128, MARGIN_MSE_POINTS_MAX = 128 };

/* A value that is NaN is absent or failed. Sigma is one standard deviation: NaN asks for the
 * default, INFINITY switches the channel off, and 0 holds the value fixed. */
struct margin_reading {
	double value, sigma;
};

/* Placed by psi_n or, when that is NaN, by R and Z. */
struct margin_pressure_point {
	double psi_n, r_m, z_m;
	struct margin_reading pressure_pa;
};

/* One channel of the motional Stark effect diagnostic. The pitch, with its sign, is
 * B_Z / (B_phi + b_r_share B_R). The share follows from the line of sight, and may be left 0. */
struct margin_mse_point {
	double r_m, z_m;
	struct margin_reading pitch;
	double b_r_share;
};

struct margin_magnetics {
	int64_t shot;  /* 0: not given */
	double time_s; /* NaN: not given */
	struct margin_reading ip_a;
	struct margin_reading r_bt_tm; /* R times the vacuum toroidal field */

	/* In the machine's order: A a turn, A a turn, Wb, T. Passives may have count 0. */
	int count[MARGIN_GROUPS];
	struct margin_reading readings[MARGIN_GROUPS][MARGIN_GROUP_MAX];
	double loop_offset_sigma_wb; /* of an error that all loops share; NaN: the default */

	/* Optional constraints on the core. */
	struct margin_reading q_axis;
	struct margin_reading diamagnetic_flux_wb; /* the plasma's own toroidal flux, along +phi */
	bool fit_diamagnetic_flux;		   /* without this it is carried but not used */
	bool allow_negative_pressure;
	int pressure_count;
	struct margin_pressure_point pressure[MARGIN_PRESSURE_POINTS_MAX];
	int mse_count;
	struct margin_mse_point mse[MARGIN_MSE_POINTS_MAX];

	double line_density_m3; /* not fitted: handed on to the snapshot */
};

/* No channels, and everything else absent. */
void margin_magnetics_clear(struct margin_magnetics *magnetics);

#ifdef __cplusplus
}
#endif

#endif
