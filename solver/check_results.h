/* What the checks beside the ideal kink find: plain data, part of the verdict. A figure that does
 * not apply is NaN. docs/checks.md says what each means. */
#ifndef SOLVER_CHECK_RESULTS_H
#define SOLVER_CHECK_RESULTS_H

#include <stdbool.h>

/* In the order in which they run. A set of them is a mask of 1 << check. */
enum margin_check {
	MARGIN_CHECK_BALLOONING,
	MARGIN_CHECK_VERTICAL,
	MARGIN_CHECK_WALL_MODE, /* gives wall_growth_rate_per_s in each mode */
	MARGIN_CHECK_TEARING,
	MARGIN_CHECK_HIGHER_N, /* solves n above those asked when the core balloons */
	MARGIN_CHECKS,
};

enum {
	MARGIN_CHECK_WHY_SIZE = 96,
	MARGIN_TEARING_MAX = 64,
	MARGIN_BALLOONING_RANGES_MAX = 8,
	MARGIN_HIGHER_MODES_MAX = 4,
};

enum margin_check_state {
	MARGIN_CHECK_NOT_RUN,
	MARGIN_CHECK_DONE, /* the only state with figures */
	MARGIN_CHECK_OFF,
	MARGIN_CHECK_INAPPLICABLE, /* the input does not allow it, or does not call for it */
	MARGIN_CHECK_LATE,
	MARGIN_CHECK_FAILED,
};

struct margin_check_status {
	enum margin_check_state state;
	char why[MARGIN_CHECK_WHY_SIZE]; /* empty when done or off */
	double time_s; /* of the snapshot that was checked, which in a stream may be an earlier one
			*/
};

/* The rates are 0 when the plasma is stable, and NaN past the ideal limit, where margin <= 0. */
struct margin_vertical {
	double growth_rate_per_s;	  /* with the coils' currents held */
	double growth_rate_shorted_per_s; /* with each coil closed through its resistance */
	double margin;			  /* NaN when the plasma is stable without any conductor */
};

/* One rational surface. delta_prime and its error are NaN where they are ill-conditioned. */
struct margin_tearing {
	short n, m;
	float psi_n;
	float delta_prime, delta_prime_error, d_r;
};

struct margin_range {
	float from, to; /* psi_N */
};

struct margin_ballooning {
	int unstable_count;
	struct margin_range unstable[MARGIN_BALLOONING_RANGES_MAX];

	/* By how much p' could rise on the weakest surface, and where that is. Below 1 it is
	 * unstable. NaN when no surface has a limit within reach. */
	double pressure_factor, psi_n;

	/* Unstable between the sawtooth and the pedestal, where that is no ordinary state. */
	bool core_unstable;
};

#endif
