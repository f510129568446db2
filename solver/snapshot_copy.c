#include "solver/snapshot_copy.h"

#include <string.h>

void snapshot_list_arrays(struct margin_snapshot *snapshot,
			  struct snapshot_array arrays[SNAPSHOT_ARRAYS])
{
	const struct snapshot_array list[SNAPSHOT_ARRAYS] = {
		{&snapshot->psi, (size_t)snapshot->r_count * snapshot->z_count},
		{&snapshot->f_tm, snapshot->profile_count},
		{&snapshot->pressure_pa, snapshot->profile_count},
		{&snapshot->ff_prime, snapshot->profile_count},
		{&snapshot->p_prime, snapshot->profile_count},
		{&snapshot->q, snapshot->profile_count},
		{&snapshot->boundary.r_m, snapshot->boundary.count},
		{&snapshot->boundary.z_m, snapshot->boundary.count},
		{&snapshot->limiter.r_m, snapshot->limiter.count},
		{&snapshot->limiter.z_m, snapshot->limiter.count},
	};
	for (int i = 0; i < SNAPSHOT_ARRAYS; i++) {
		arrays[i] = list[i];
		arrays[i].count = *list[i].values ? list[i].count : 0;
	}
}

size_t margin_snapshot_value_count(const struct margin_snapshot *snapshot)
{
	struct margin_snapshot listed = *snapshot;
	struct snapshot_array arrays[SNAPSHOT_ARRAYS];
	snapshot_list_arrays(&listed, arrays);
	size_t count = 0;
	for (int i = 0; i < SNAPSHOT_ARRAYS; i++) {
		count += arrays[i].count;
	}
	return count;
}

struct margin_snapshot margin_snapshot_copy(const struct margin_snapshot *from, double *storage)
{
	struct margin_snapshot copy = *from;
	struct snapshot_array arrays[SNAPSHOT_ARRAYS];
	snapshot_list_arrays(&copy, arrays);
	for (int i = 0; i < SNAPSHOT_ARRAYS; i++) {
		if (arrays[i].count > 0) {
			size_t bytes = arrays[i].count * sizeof *storage;
			*arrays[i].values = memcpy(storage, *arrays[i].values, bytes);
			storage += arrays[i].count;
		}
	}
	return copy;
}
