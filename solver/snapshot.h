/* One equilibrium as its producer wrote it: signs, units and scalars are not yet trusted. */
#ifndef SOLVER_SNAPSHOT_H
#define SOLVER_SNAPSHOT_H

enum {
	MARGIN_GRID_MIN = 17,
	MARGIN_GRID_MAX = 1025,	   /* points along R or Z, and in a profile */
	MARGIN_OUTLINE_MAX = 8192, /* points */
};

/* A closed curve in the poloidal plane. The arrays are borrowed; count 0 means none. */
struct margin_outline {
	int count;
	const double *r_m, *z_m;
};

/* Every array is borrowed. An optional scalar is NaN, and an optional array NULL, when absent. */
struct margin_snapshot {
	int r_count, z_count;
	double r_min_m, r_max_m, z_min_m, z_max_m;
	const double *psi; /* psi[i + r_count * j] at (R_i, Z_j); Wb or Wb/rad, either sign */
	double psi_axis, psi_boundary;

	int profile_count; /* equal steps of psi from the axis to the boundary */
	const double *f_tm, *pressure_pa;

	/* Optional: evidence for settling signs and units. */
	const double *ff_prime, *p_prime, *q;
	double psi_axis_repeated, psi_boundary_repeated;
	double axis_r_m, axis_z_m, ip_a;
	struct margin_outline boundary, limiter;

	double line_density_m3; /* optional: of electrons, averaged along a chord; 0 is absent too
				 */
};

#endif
