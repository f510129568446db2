/* Snapshots that tests may alter: exact Solovev equilibria and copies of files, and the oddities
 * that producers put into them. */
#ifndef TESTS_SUPPORT_SPECIMEN_H
#define TESTS_SUPPORT_SPECIMEN_H

#include "solver/planning/solovev.h"

/* Some 9 MB: keep it static. The snapshot points into the arrays. */
struct specimen {
	struct margin_snapshot snapshot;
	double psi[MARGIN_GRID_MAX * MARGIN_GRID_MAX];
	double f_tm[MARGIN_GRID_MAX], pressure_pa[MARGIN_GRID_MAX];
	double ff_prime[MARGIN_GRID_MAX], p_prime[MARGIN_GRID_MAX];
};

void specimen_solovev(struct specimen *specimen, struct solovev shape);

/* The outlines and the q column stay borrowed. */
void specimen_copy(struct specimen *specimen, const struct margin_snapshot *from);

/* A way of writing the same plasma, and words that `assumed` must then hold, or NULL. */
struct oddity {
	const char *name;
	void (*apply)(struct specimen *specimen);
	const char *assumed;
	double tolerance; /* on q, relative */
};
extern const struct oddity ODDITIES[];
extern const int ODDITY_COUNT;

#endif
