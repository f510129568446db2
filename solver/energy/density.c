#include "solver/energy/density.h"

#include "solver/energy/coupling.h"

struct making {
	const struct layout *layout;
	int first_station;
	const struct kernels *kernels;
	const struct deadline *deadline;
	struct density *densities;
	char *scratch;
	size_t scratch_bytes;
	atomic_bool late, broken;
};

static void split_mixed(struct block mixed, const struct density *density)
{
	for (int row = 0; row < mixed.rows; row++) {
		for (int column = 0; column <= row; column++) {
			block_row(density->parts[DENSITY_X_SLOPE], row)[column] =
				block_row(mixed, row)[column];
			tile_adjoint(&block_row(mixed, column)[row],
				     &block_row(density->parts[DENSITY_SLOPE_X], row)[column]);
		}
	}
}

static void make_station(void *context, int task, int member)
{
	struct making *making = context;
	const struct kernels *kernels = making->kernels;
	if (deadline_passed(making->deadline)) {
		making->late = true;
		return;
	}
	int station = making->first_station + task;
	struct arena scratch = {.base = making->scratch + member * making->scratch_bytes,
				.size = making->scratch_bytes};
	struct coupling coupling;
	struct poloidal_field b;
	coupling_prepare(&coupling, &making->layout->mesh, making->layout->stations[station]);
	if (!coupling_factor_b(&coupling, kernels, &scratch, &b)) {
		making->broken = true;
		return;
	}
	kernels->divide(b.slope, b.factor);
	kernels->divide(b.x, b.factor);

	const struct density *density = &making->densities[station];
	struct block mixed = block_take(&scratch, coupling.size, coupling.size);
	coupling_fill(&coupling, COUPLING_SLOPE_SLOPE, density->parts[DENSITY_SLOPE_SLOPE]);
	kernels->subtract(density->parts[DENSITY_SLOPE_SLOPE], b.slope, b.slope, true);
	coupling_fill(&coupling, COUPLING_X_X, density->parts[DENSITY_X_X]);
	kernels->subtract(density->parts[DENSITY_X_X], b.x, b.x, true);
	coupling_fill(&coupling, COUPLING_X_SLOPE, mixed);
	kernels->subtract(mixed, b.x, b.slope, true);
	split_mixed(mixed, density);
}

enum factor_status density_make(const struct layout *layout, int first, int count,
				const struct kernels *kernels, struct team *team,
				const struct deadline *deadline, struct arena *arena,
				struct density *densities)
{
	for (int s = first; s < first + count; s++) {
		for (int part = 0; part < DENSITY_PARTS; part++) {
			densities[s].parts[part] =
				block_take_lower(arena, band_size(layout->stations[s].band));
		}
	}
	struct making making = {
		.layout = layout,
		.first_station = first,
		.kernels = kernels,
		.deadline = deadline,
		.densities = densities,
		.scratch_bytes = coupling_scratch_bytes(tiles_for(layout->mesh.harmonics)),
	};
	struct arena scratch = *arena;
	making.scratch = arena_take(&scratch, team_size(team) * making.scratch_bytes);
	if (scratch.exhausted) {
		return FACTOR_FAILED;
	}
	team_run(team, count, make_station, &making);
	if (making.late) {
		return FACTOR_LATE;
	}
	return making.broken ? FACTOR_FAILED : FACTOR_DONE;
}
