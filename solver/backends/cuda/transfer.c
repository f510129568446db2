#include "solver/backends/cuda/transfer.h"

#include "solver/energy/coupling.h"

#include <string.h>

_Static_assert((int)DEVICE_TILE == (int)TILE && (int)DEVICE_ORDER_MAX == (int)MARGIN_ORDER_MAX &&
		       (int)DEVICE_STENCIL == (int)STENCIL,
	       "device.h repeats these limits");

struct sampling {
	const struct layout *layout;
	struct device_station *stations;
	double *metric;
	const double *metric_on_device;
	size_t stride; /* between the stations' coefficients */
};

static void sample_station(void *context, int s, int member)
{
	(void)member;
	const struct sampling *sampling = context;
	struct station station = sampling->layout->stations[s];
	struct coupling coupling;
	coupling_prepare(&coupling, &sampling->layout->mesh, station);
	sampling->stations[s] =
		(struct device_station){coupling.profiles, station.band.first,
					sampling->metric_on_device + s * sampling->stride};
	double *metric = sampling->metric + s * sampling->stride;
	int count = TILE * coupling.size;
	for (int term = 0; term < METRIC_TERMS; term++) {
		memcpy(metric + term * count, &coupling.re[term][MARGIN_HARMONICS_MAX],
		       count * sizeof *metric);
		memcpy(metric + (METRIC_TERMS + term) * count,
		       &coupling.im[term][MARGIN_HARMONICS_MAX], count * sizeof *metric);
	}
}

static struct device_step station_step(struct gpu *gpu, int size)
{
	struct device_step step = {.pivot = gpu_take_lower(gpu, size), .bridge_rows = 1};
	for (int side = 0; side < 2; side++) {
		step.sides[side] = gpu_take_block(gpu, size, size);
		step.onward[side] = gpu_take_lower(gpu, size);
	}
	step.bridge = gpu_take_block(gpu, size, size);
	return step;
}

bool transfer_stations(struct device_energy *energy, const struct layout *layout, struct gpu *gpu,
		       struct team *team, struct arena scratch)
{
	int count = layout->station_count, widest = tiles_for(layout->mesh.harmonics);
	size_t stride = 2 * METRIC_TERMS * TILE * widest;
	double *metric_on_device = ARENA_ARRAY(&gpu->memory, double, count *stride);
	struct sampling sampling = {layout, ARENA_ARRAY(&scratch, struct device_station, count),
				    ARENA_ARRAY(&scratch, double, count *stride), metric_on_device,
				    stride};
	struct device_step *steps = ARENA_ARRAY(&scratch, struct device_step, count);
	if (scratch.exhausted || gpu->memory.exhausted) {
		return false;
	}
	team_run(team, count, sample_station, &sampling);
	gpu->methods->upload(gpu->device, metric_on_device, sampling.metric,
			     count * stride * sizeof *sampling.metric);
	for (int s = 0; s < count; s++) {
		steps[s] = station_step(gpu, band_size(layout->stations[s].band));
	}
	*energy = (struct device_energy){
		.n = layout->mesh.n, .m_low = layout->mesh.m_low, .widest = widest};
	energy->stations = gpu_put(gpu, sampling.stations, count * sizeof *sampling.stations);
	energy->station_steps =
		(struct device_level){.steps = gpu_put(gpu, steps, count * sizeof *steps),
				      .count = count,
				      .pivot_size = widest,
				      .side_size = widest,
				      .bridges_exist = true};
	return !gpu->memory.exhausted;
}

static struct device_point device_point_of(const struct quadrature_point *point)
{
	struct device_point copy = {.nq = point->nq,
				    .d_psi = point->d_psi,
				    .weight = point->weight,
				    .current_slope = point->current_slope,
				    .first_station = point->first_station};
	memcpy(copy.station_weights, point->station_weights, sizeof copy.station_weights);
	return copy;
}

bool transfer_elements(struct device_energy *energy, const struct backend_problem *problem,
		       struct gpu *gpu, struct arena scratch)
{
	const struct layout *layout = problem->layout;
	int count = layout->mesh.count, point_count = count * layout->mesh.order;
	struct device_element *elements = ARENA_ARRAY(&scratch, struct device_element, count);
	struct device_point *points = ARENA_ARRAY(&scratch, struct device_point, point_count);
	struct device_tile *staging =
		ARENA_ARRAY(&scratch, struct device_tile, energy->widest * energy->widest);
	if (scratch.exhausted) {
		return false;
	}
	for (int e = 0; e < count; e++) {
		elements[e] = (struct device_element){
			layout->node_bands[e].first, layout->node_bands[e + 1].first,
			layout->mesh.bands[e].first, band_size(layout->mesh.bands[e])};
	}
	for (int p = 0; p < point_count; p++) {
		points[p] = device_point_of(&layout->points[p]);
	}
	energy->order = layout->mesh.order;
	energy->stencil = layout->stencil;
	energy->element_count = count;
	memcpy(energy->weights, layout->basis.weights, sizeof energy->weights);
	memcpy(energy->value, layout->basis.value, sizeof energy->value);
	memcpy(energy->slope, layout->basis.slope, sizeof energy->slope);
	energy->elements = gpu_put(gpu, elements, count * sizeof *elements);
	energy->points = gpu_put(gpu, points, point_count * sizeof *points);
	energy->edge_edge = gpu_put_block(gpu, problem->edge->edge_edge, staging);
	energy->probe_edge = gpu_put_block(gpu, problem->edge->probe_edge, staging);
	energy->probe_probe = gpu_put_block(gpu, problem->edge->probe_probe, staging);
	return !gpu->memory.exhausted;
}
