/* The current's term in the energy, integrated by parts.
 *
 * Near a resonance the energy holds S (|y_m|^2 / k_m)', two terms in 1 / k and 1 / k^2 that nearly
 * cancel. Quadrature spoils the cancellation where q is noisy or close to a rational, and invents
 * unstable modes. So the term is taken out of the density, and put back as -S' |y_m|^2 / k_m
 * inside and S |y_m|^2 / k_m on the edge. */
#ifndef SOLVER_ENERGY_CURRENT_H
#define SOLVER_ENERGY_CURRENT_H

#include "solver/mesh/mesh.h"

/* S */
static inline double current_of(struct surface_profiles at, int n)
{
	return (at.f_prime + at.mu0_p_prime * at.jacobian / at.q) / n;
}

static inline double current_at(const struct mesh *mesh, double rho)
{
	return current_of(surfaces_profiles(mesh->surfaces, rho), mesh->n);
}

#endif
