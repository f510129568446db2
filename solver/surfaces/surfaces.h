/* Flux surfaces in Hamada coordinates, traced once for a snapshot and then read at any
 * rho = sqrt(psi_N) from any thread. A prime is d/dpsi. */
#ifndef SOLVER_SURFACES_SURFACES_H
#define SOLVER_SURFACES_SURFACES_H

#include "solver/equilibrium/equilibrium.h"
#include "solver/surfaces/quantities.h"

#include <complex.h>

struct surfaces;

struct surfaces_request {
	double outer_psi_n; /* the outermost surface that will be read */
	int fineness;	    /* 0 to SURFACES_FINENESS_MAX; each step doubles the surfaces */
	int harmonics;	    /* the widest block that will be built; sets the angles */
};
enum { SURFACES_FINENESS_MAX = 2 };

/* The result lives in the arena and borrows the equilibrium. NULL, with the cause in the verdict,
 * on failure. */
const struct surfaces *surfaces_trace(const struct equilibrium *equilibrium,
				      struct surfaces_request request, struct team *team,
				      struct arena *arena, struct margin_verdict *verdict);

/* The same in two steps, for a rank that reads only some radii: a table with nothing traced, and
 * then the surfaces that a range of rho needs and that it does not have yet. Tracing stops, as
 * late, at the deadline. */
struct surfaces *surfaces_reserve(const struct equilibrium *equilibrium,
				  struct surfaces_request request, struct arena *arena,
				  struct margin_verdict *verdict);
bool surfaces_trace_range(struct surfaces *surfaces, double inner_rho, double outer_rho,
			  struct team *team, const struct deadline *deadline, struct arena scratch,
			  struct margin_verdict *verdict);

/* The same surfaces, but with the p' and F' that the map implies. NULL when the arena is full. */
const struct surfaces *surfaces_implied(const struct surfaces *surfaces, struct arena *arena);

struct surfaces_request surfaces_request_of(const struct surfaces *surfaces);

/* Smooth, cheap, and valid from rho = 0. */
double surfaces_q(const struct surfaces *surfaces, double rho);

struct surface_profiles surfaces_profiles(const struct surfaces *surfaces, double rho);

/* With the p' and F' that the map implies. */
struct surface_profiles surfaces_implied_profiles(const struct surfaces *surfaces, double rho);

/* Writes the mean over theta of term * exp(-i d theta) to coefficients[term * count + d], for d
 * from 0 to count - 1, with zero beyond what the angles resolve. rho is above 0. */
void surfaces_metric(const struct surfaces *surfaces, double rho, int count,
		     double complex *coefficients);

/* Those of one term alone. */
void surfaces_metric_term(const struct surfaces *surfaces, double rho, int term, int count,
			  double complex *coefficients);

/* R, Z and nu at `count` equal steps of theta, anticlockwise in the (R, Z) plane. count is any
 * number from 32 to 1,024. */
void surfaces_outline(const struct surfaces *surfaces, double rho, int count, double *r_m,
		      double *z_m, double *nu);

/* Mercier's D_I: -1/4 with no pressure gradient, and above 0 when interchanges are unstable. */
double surfaces_mercier(const struct surfaces *surfaces, double rho);

/* The resistive index D_R: 0 with no pressure gradient, and below 0 where curvature resists
 * tearing.
 */
double surfaces_resistive_index(const struct surfaces *surfaces, double rho);

#endif
