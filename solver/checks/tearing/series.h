/* The energy in a rational surface's window as a power series in z, which runs from -1 to 1 across
 * the window. It acts on a state (y_z, w), where w is y but for the resonant harmonic's y / z. In
 * those terms it is smooth, although the solutions are not. */
#ifndef SOLVER_CHECKS_TEARING_SERIES_H
#define SOLVER_CHECKS_TEARING_SERIES_H

#include "solver/checks/tearing/windows.h"
#include "solver/energy/energy.h"

/* The series passes through the values at every quadrature point, so it is the energy of the
 * matrix. */
enum { WINDOW_POINTS = 2 * WINDOW_ORDER, SERIES_TERMS = WINDOW_POINTS };

/* What all windows share. */
struct series_rule {
	double z[WINDOW_POINTS];		 /* the quadrature points of both elements */
	double fit[SERIES_TERMS][WINDOW_POINTS]; /* from values there to powers of z */
	double basis[BASIS_NODES_MAX][WINDOW_ORDER + 1]; /* [node][power of |z|], node 0 at z = 0 */
};

void series_rule_make(struct series_rule *rule, const struct basis *basis);

struct window {
	const struct energy *energy;
	const struct series_rule *rule;
	int node; /* of the mesh */
	int size; /* in strips */
	int first_m;
	int resonant; /* its index among the window's harmonics */
};

struct window window_at(const struct energy *energy, const struct series_rule *rule, int node);

/* A state, or what the energy makes of one: the momentum, and the force on w. */
struct state {
	struct strip slope[STRIPS_MAX], value[STRIPS_MAX];
};

/* The energy's matrix times a fixed state, power by power. */
void series_apply(const struct window *window, const struct state *state,
		  struct state terms[SERIES_TERMS]);

/* The matrix of y_z on the surface itself, into a lower block of the window's size. */
void series_bending(const struct window *window, struct block bending);

#endif
