#include "tests/support/specimen.h"

#include <string.h>

static void point_inwards(struct specimen *specimen)
{
	specimen->snapshot.psi = specimen->psi;
	specimen->snapshot.f_tm = specimen->f_tm;
	specimen->snapshot.pressure_pa = specimen->pressure_pa;
	specimen->snapshot.ff_prime = specimen->ff_prime;
	specimen->snapshot.p_prime = specimen->p_prime;
}

void specimen_solovev(struct specimen *specimen, struct solovev shape)
{
	struct solovev_arrays arrays = {specimen->psi, specimen->f_tm, specimen->pressure_pa,
					specimen->ff_prime, specimen->p_prime};
	specimen->snapshot = solovev_make(shape, arrays);
}

void specimen_copy(struct specimen *specimen, const struct margin_snapshot *from)
{
	size_t bytes = sizeof(double) * from->profile_count;
	specimen->snapshot = *from;
	memcpy(specimen->psi, from->psi, sizeof(double) * from->r_count * from->z_count);
	memcpy(specimen->f_tm, from->f_tm, bytes);
	memcpy(specimen->pressure_pa, from->pressure_pa, bytes);
	memcpy(specimen->ff_prime, from->ff_prime, bytes);
	memcpy(specimen->p_prime, from->p_prime, bytes);
	point_inwards(specimen);
}
