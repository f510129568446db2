#include "solver/analysis/mode_shape.h"

#include "solver/geometry/lagrange.h"
#include "solver/judging/edge_rule.h"
#include "solver/support/random.h"

#include <string.h>

/* Against a guide whose largest entry is 1. */
static const double NOISE = 2e-3;

enum { ELEMENTS_PER_TASK = 32 };

void mode_shape_at(struct mode_shape shape, double rho, int m_low, int count, double complex *y)
{
	const struct mesh *mesh = &shape.layout->mesh;
	int element = mesh_element_at(mesh, rho);
	double at = (rho - mesh->rho[element]) / (mesh->rho[element + 1] - mesh->rho[element]);
	double weights[BASIS_NODES_MAX];
	struct strip sum[STRIPS_MAX];
	lagrange_weights(mesh->order + 1, shape.layout->basis.nodes, at, weights, NULL);
	layout_gather(shape.layout, shape.vector, element, weights, sum);
	struct band band = mesh->bands[element];
	for (int h = 0; h < count; h++) {
		int index = m_low + h - mesh->m_low - TILE * band.first;
		y[h] = index >= 0 && index < TILE * band_size(band) ? strips_get(sum, index) : 0;
	}
}

VECTORISED struct mode_peak mode_shape_peak(struct mode_shape shape)
{
	const struct layout *layout = shape.layout;
	const struct mesh *mesh = &layout->mesh;
	double total[MARGIN_HARMONICS_MAX] = {0}, densest[MARGIN_HARMONICS_MAX] = {0};
	double where[MARGIN_HARMONICS_MAX] = {0}, in_layer[MARGIN_HARMONICS_MAX] = {0};
	for (int p = 0; p < mesh->count * mesh->order; p++) {
		const struct quadrature_point *point = &layout->points[p];
		struct band band = mesh->bands[p / mesh->order];
		double layer_weight = square(point->rho) > EDGE_MODE_PSI_N ? point->weight : 0;
		struct strip y[STRIPS_MAX];
		layout_gather(layout, shape.vector, p / mesh->order,
			      layout->basis.value[p % mesh->order], y);
		for (int t = 0; t < band_size(band); t++) {
			int first = TILE * (band.first + t);
#pragma omp simd
			for (int i = 0; i < TILE; i++) {
				double k = mesh->m_low + first + LANE_INDEX[i] - point->nq;
				double density =
					(square(y[t].re[i]) + square(y[t].im[i])) / (1 + k * k);
				total[first + i] += point->weight * density;
				in_layer[first + i] += layer_weight * density;
				bool denser = density > densest[first + i];
				where[first + i] = denser ? point->rho : where[first + i];
				densest[first + i] = denser ? density : densest[first + i];
			}
		}
	}
	int best = 0;
	double whole = 0, layer = 0;
	for (int h = 0; h < mesh->harmonics; h++) {
		best = total[h] > total[best] ? h : best;
		whole += total[h];
		layer += in_layer[h];
	}
	return (struct mode_peak){mesh->m_low + best, where[best], whole, layer / whole};
}

struct starting {
	struct mode_shape guide;
	double guide_scale;
	const struct layout *layout;
	struct strip *start;
};

static void start_node(const struct starting *starting, int element, int node, uint64_t *seed)
{
	const struct mesh *mesh = &starting->layout->mesh;
	struct local_node local = layout_node(starting->layout, element, node);
	double rho = layout_node_rho(starting->layout, element, node);
	int count = TILE * band_size(local.band), m_low = mesh->m_low + TILE * local.band.first;
	double complex y[MARGIN_HARMONICS_MAX];
	if (starting->guide.vector) {
		mode_shape_at(starting->guide, rho, m_low, count, y);
	} else {
		memset(y, 0, count * sizeof *y);
	}
	for (int h = 0; h < count; h++) {
		strips_set(starting->start + local.offset, h,
			   starting->guide_scale * y[h] + random_between(seed, -NOISE, NOISE));
	}
}

static void start_elements(void *context, int task, int member)
{
	(void)member;
	const struct starting *starting = context;
	const struct mesh *mesh = &starting->layout->mesh;
	uint64_t seed = task;
	int end = int_min(ELEMENTS_PER_TASK * (task + 1), mesh->count);
	for (int element = ELEMENTS_PER_TASK * task; element < end; element++) {
		for (int node = 1; node <= mesh->order; node++) {
			start_node(starting, element, node, &seed);
		}
	}
}

static double largest_entry(struct mode_shape shape)
{
	double largest = 0;
	int length = shape.layout->nodes[shape.layout->mesh.count + 1].offset;
	for (int i = 0; i < TILE * length; i++) {
		double complex value = strips_get(shape.vector, i);
		double size = creal(value * conj(value));
		largest = size > largest ? size : largest;
	}
	return sqrt(largest);
}

void mode_shape_start(struct mode_shape guide, const struct layout *layout, struct core_pin pin,
		      struct team *team, struct strip *start)
{
	int count = layout->mesh.count;
	struct starting starting = {guide, guide.vector ? 1 / largest_entry(guide) : 0, layout,
				    start};
	team_run(team, (count + ELEMENTS_PER_TASK - 1) / ELEMENTS_PER_TASK, start_elements,
		 &starting);
	struct span probes = layout->nodes[count + 1];
	memset(start + probes.offset, 0, probes.size * sizeof *start);
	for (int element = 0; element < count; element++) {
		layout_clear_held(layout, pin, element, start);
	}
}
