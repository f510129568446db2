/* One n's mode and the surfaces that it lives on, sampled for drawing. Plain data. */
#ifndef SOLVER_PICTURE_H
#define SOLVER_PICTURE_H

enum {
	MARGIN_PICTURE_RADII = 64,
	MARGIN_PICTURE_ANGLES = 128,
	MARGIN_PICTURE_HARMONICS = 48,
	MARGIN_PICTURE_WALL = 256,
};

struct margin_picture {
	int n;
	float psi_n[MARGIN_PICTURE_RADII], q[MARGIN_PICTURE_RADII]; /* outwards to the edge cut */

	/* At equal steps of the Hamada angle theta. In the plane phi = 0, harmonic m varies as
	 * exp(i (m theta + n nu)). */
	float r_m[MARGIN_PICTURE_RADII][MARGIN_PICTURE_ANGLES];
	float z_m[MARGIN_PICTURE_RADII][MARGIN_PICTURE_ANGLES];
	float nu[MARGIN_PICTURE_RADII][MARGIN_PICTURE_ANGLES];

	/* The normal field y_m = (m - n q) xi . grad psi for m = m_low + index, with its largest
	 * value scaled to 1. The window holds the strongest harmonics. */
	int m_low, harmonic_count;
	float y_real[MARGIN_PICTURE_HARMONICS][MARGIN_PICTURE_RADII];
	float y_imaginary[MARGIN_PICTURE_HARMONICS][MARGIN_PICTURE_RADII];

	int wall_count;
	float wall_r_m[MARGIN_PICTURE_WALL], wall_z_m[MARGIN_PICTURE_WALL];

	/* The displacement (xi . grad psi)_m, on the scale of y_m. It jumps where m = n q. */
	float xi_real[MARGIN_PICTURE_HARMONICS][MARGIN_PICTURE_RADII];
	float xi_imaginary[MARGIN_PICTURE_HARMONICS][MARGIN_PICTURE_RADII];

	float mercier[MARGIN_PICTURE_RADII]; /* D_I on each surface; above 0 is unstable */

	/* |grad psi_N|, by which xi . grad psi is divided to give the normal displacement. */
	float grad_psi_n_per_m[MARGIN_PICTURE_RADII][MARGIN_PICTURE_ANGLES];
};

#endif
