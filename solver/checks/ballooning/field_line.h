/* The marginal ballooning equation on one surface (Connor, Hastie and Taylor, Proc. R. Soc. A 365,
 * 1). Over the points of a field line, where X changes by dX, the energy is the sum of
 *
 *   (bending + bending_per_s2 S^2) dX^2 - f (drive + drive_per_s S) X^2,
 *
 * where S = shear + q' (2 pi turn - theta0) + (f - 1) shear_per_factor is the local shear
 * integrated from the ballooning angle theta0. f multiplies p' on this surface alone, keeping its
 * shape, q and q' (Greene and Chance, Nucl. Fusion 21). */
#ifndef SOLVER_CHECKS_BALLOONING_FIELD_LINE_H
#define SOLVER_CHECKS_BALLOONING_FIELD_LINE_H

#include <stdbool.h>

enum { LINE_POINTS = 64, LINE_TRIALS = 16 };

/* One poloidal turn from the outboard midplane, scaled so that bending is about 1 for a radian. */
struct field_line {
	double q_prime;
	double mercier; /* D_I */
	float bending[LINE_POINTS], bending_per_s2[LINE_POINTS];
	float drive[LINE_POINTS], drive_per_s[LINE_POINTS];
	float shear[LINE_POINTS], shear_per_factor[LINE_POINTS];
};

/* Tried side by side. */
struct line_trials {
	float theta0[LINE_TRIALS], factor[LINE_TRIALS];
};

/* A bit for each trial in which the energy can be negative. */
unsigned field_line_try(const struct field_line *line, const struct line_trials *trials);

/* Whether it can at any ballooning angle. */
bool field_line_is_unstable(const struct field_line *line, double factor);

#endif
