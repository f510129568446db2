/* What a surface gives the energy. Free of other headers, so that CUDA C++ can read it too. */
#ifndef SOLVER_SURFACES_QUANTITIES_H
#define SOLVER_SURFACES_QUANTITIES_H

/* A prime is d/dpsi. */
struct surface_profiles {
	double q, q_prime, jacobian, jacobian_prime, mu0_p_prime, f_prime;
};

/* The functions (e_i . e_j) / J of theta. */
enum metric_term {
	METRIC_PSI_PSI,
	METRIC_PSI_THETA,
	METRIC_PSI_ZETA,
	METRIC_THETA_THETA,
	METRIC_THETA_ZETA,
	METRIC_ZETA_ZETA,
	METRIC_TERMS,
};

#endif
