/* What to solve for, and how. Zero means the default in every field but the list of n. */
#ifndef SOLVER_OPTIONS_H
#define SOLVER_OPTIONS_H

#include "solver/snapshot.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
	MARGIN_MODES_MAX = 24, /* values of n for one snapshot */
	MARGIN_N_MAX = 30,
	MARGIN_ELEMENTS_MAX = 16384,
	MARGIN_ORDER_MAX = 6,
	MARGIN_HARMONICS_MIN = 4,
	MARGIN_HARMONICS_MAX = 320,
	MARGIN_THREADS_MAX = 64,
};

enum margin_wall_kind { MARGIN_WALL_NONE, MARGIN_WALL_CONFORMAL, MARGIN_WALL_OUTLINE };

struct margin_wall {
	enum margin_wall_kind kind;
	double gap; /* conformal: in units of the plasma's half-width in R */
	struct margin_outline outline;
};

enum margin_preconditioner {
	MARGIN_PRECONDITIONER_LU,
	MARGIN_PRECONDITIONER_CYCLIC,
	MARGIN_PRECONDITIONER_LOCAL_LU,
	MARGIN_PRECONDITIONER_DIAGONAL,
	MARGIN_PRECONDITIONER_NONE,
};

enum margin_backend { MARGIN_BACKEND_CPU, MARGIN_BACKEND_CUDA, MARGIN_BACKEND_MPI };

struct margin_options {
	int n_count;
	int n[MARGIN_MODES_MAX];
	struct margin_wall wall;
	double edge_psi_n; /* 0: by the edge rule; otherwise 0.5 to 1 */
	bool tolerate_sawtooth;
	int elements, order, harmonics; /* 0: chosen for each snapshot */
	enum margin_preconditioner preconditioner;
	int threads; /* 0: every core that the process may use */
	enum margin_backend backend;

	/* For margin_check(). */
	unsigned checks_off;	    /* 1 << enum margin_check for each that is not wanted */
	double wall_resistance_ohm; /* resistivity over thickness; 0: no wall mode's rate */
};

/* n = 1, 2, 3 and every other default. */
struct margin_options margin_options_default(void);

/* The same physics, for work beside the verdict: on the CPU, at the solver's own resolution. One
 * that was chosen for a cluster or a GPU would never finish there. */
struct margin_options margin_options_plain(struct margin_options options);

/* False, with the cause in words, when a value is out of range. */
bool margin_options_check(const struct margin_options *options, char *why, size_t size);

#ifdef __cplusplus
}
#endif

#endif
