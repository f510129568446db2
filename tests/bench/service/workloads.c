#include "tests/bench/service/workloads.h"

#include "client/library/margin_client.h"
#include "client/marginctl/command.h"
#include "solver/snapshot_copy.h"
#include "solver/support/random.h"

#include <stdlib.h>
#include <string.h>

struct ramp_recipe workload_recipe(const char *seed, const char *base)
{
	struct ramp_recipe recipe = {.base_path = base, .seed = strtoull(seed, NULL, 10)};
	if (strcmp(base, "usual") == 0) {
		recipe.base_path = ramp_usual_base();
	} else if (strcmp(base, "simulated") == 0) {
		recipe.base_path = NULL;
	}
	return recipe;
}

static struct playlist blank_playlist(int count)
{
	return (struct playlist){.slices = command_need(calloc(count, sizeof(struct slice))),
				 .capacity = count};
}

static struct slice *add_slice(struct playlist *playlist, size_t bytes)
{
	struct slice *slice = &playlist->slices[playlist->count++];
	*slice = (struct slice){.storage = command_need(malloc(bytes)), .recorded = MARGIN_SKIPPED};
	return slice;
}

static void add_map(struct playlist *playlist, const struct margin_snapshot *map)
{
	struct slice *slice =
		add_slice(playlist, sizeof(double) * margin_snapshot_value_count(map));
	slice->message.label.time_s = NAN;
	slice->message.equilibrium = margin_snapshot_copy(map, slice->storage);
}

struct playlist workload_maps(struct ramp_recipe recipe)
{
	struct playlist playlist = blank_playlist(recipe.period);
	struct ramp *ramp = ramp_create(recipe);
	while (playlist.count < recipe.period) {
		add_map(&playlist, ramp_next(ramp));
	}
	ramp_destroy(ramp);
	return playlist;
}

struct playlist workload_sensors(struct simulation *simulation, int count)
{
	enum { SLICE_BYTES = 1 << 16 };
	struct playlist playlist = blank_playlist(count);
	double step_s = (SIMULATION_END_S - SIMULATION_HEATING_S) / (count + 1);
	while (playlist.count < count) {
		struct margin_magnetics magnetics;
		double time_s = SIMULATION_HEATING_S + step_s * (double)(playlist.count + 1);
		simulation_step(simulation, step_s, simulation_default_heating(time_s), &magnetics);
		struct slice *slice = add_slice(&playlist, SLICE_BYTES);
		struct wire_buffer buffer = {slice->storage, SLICE_BYTES, 0};
		need(margin_pack_magnetics(&magnetics, &buffer, &slice->message),
		     "a slice of measurements is too large");
	}
	return playlist;
}

struct playlist workload_shuffled(const char *folder, uint64_t seed, int count)
{
	char why[MARGIN_DETAIL_SIZE];
	struct playlist files = {.wanted = count}, playlist = blank_playlist(count);
	need(playlist_add(&files, folder, why), why);
	for (int64_t at = 0; playlist.count < count;) {
		at = (at + (int64_t)random_between(&seed, 1, (double)files.count)) % files.count;
		add_map(&playlist, &files.slices[at].message.equilibrium);
	}
	playlist_free(&files);
	return playlist;
}
