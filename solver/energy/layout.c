#include "solver/energy/layout.h"

#include "solver/energy/current.h"
#include "solver/geometry/lagrange.h"
#include "solver/support/numeric.h"

#include <string.h>

/* Stations lie at equal steps of station_coordinate(), this many to a unit of it. A rational
 * surface magnifies the error of interpolation by m^2, so a higher n q needs more. */
static const double STATIONS_PER_UNIT = 24, STATIONS_PER_UNIT_AND_M = 5;

void layout_set_probes(struct layout *layout, int tiles)
{
	struct span *probes = &layout->nodes[layout->mesh.count + 1];
	probes->size = tiles;
	layout->length = probes->offset + tiles;
}

/* y is continuous, so a node has only the harmonics that both its elements have. */
static struct band band_at_node(const struct mesh *mesh, int node)
{
	struct band inner = mesh->bands[node - 1],
		    outer = mesh->bands[int_min(node, mesh->count - 1)];
	return (struct band){int_max(inner.first, outer.first), int_min(inner.end, outer.end)};
}

static void place_unknowns(struct layout *layout)
{
	const struct mesh *mesh = &layout->mesh;
	int offset = 0;
	for (int node = 0; node <= mesh->count; node++) {
		struct band band = node > 0 ? band_at_node(mesh, node) : (struct band){0};
		layout->node_bands[node] = band;
		layout->nodes[node] = (struct span){offset, band_size(band)};
		offset += band_size(band);
		int interior = node < mesh->count ? band_size(mesh->bands[node]) : 0;
		layout->interiors[node] = (struct span){offset, (mesh->order - 1) * interior};
		offset += layout->interiors[node].size;
	}
	layout->nodes[mesh->count + 1].offset = offset;
	layout_set_probes(layout, band_size(mesh->bands[mesh->count - 1]));
}

static void place_points(struct layout *layout, const struct equilibrium *equilibrium)
{
	const struct mesh *mesh = &layout->mesh;
	for (int p = 0; p < mesh->count * mesh->order; p++) {
		int e = p / mesh->order, g = p % mesh->order;
		double width = mesh->rho[e + 1] - mesh->rho[e];
		double rho = mesh->rho[e] + layout->basis.points[g] * width;
		layout->points[p] = (struct quadrature_point){
			.rho = rho,
			.nq = mesh->n * surfaces_q(mesh->surfaces, rho),
			.d_psi = 2 * rho * equilibrium->psi_span * width,
			.weight = layout->basis.weights[g] * width / equilibrium->axis_r_m,
			.first_station = p,
			.station_weights = {1},
		};
		layout->stations[p] = (struct station){rho, mesh->bands[e]};
	}
	layout->station_count = mesh->count * mesh->order;
	layout->stencil = 1;
}

/* From the polynomial through each element's nodes, which keeps the integral of the slope exact
 * where the mesh does not resolve the current's profile. */
static void find_current_slopes(struct layout *layout)
{
	const struct mesh *mesh = &layout->mesh;
	double current[BASIS_NODES_MAX];
	current[mesh->order] = current_at(mesh, 0);
	for (int e = 0; e < mesh->count; e++) {
		current[0] = current[mesh->order];
		for (int node = 1; node <= mesh->order; node++) {
			current[node] = current_at(mesh, layout_node_rho(layout, e, node));
		}
		for (int g = 0; g < mesh->order; g++) {
			struct quadrature_point *point = &layout->points[e * mesh->order + g];
			for (int node = 0; node <= mesh->order; node++) {
				point->current_slope +=
					layout->basis.slope[g][node] * current[node] / point->d_psi;
			}
		}
	}
}

/* The density has powers of rho at the axis, and a separatrix just outside the edge. */
static double station_coordinate(double rho)
{
	return 1.5 * rho + 0.25 * log(rho) - 0.4 * log(1.003 - rho);
}

static double station_rho(double coordinate, double low, double high)
{
	for (int step = 0; step < 30; step++) {
		double middle = (low + high) / 2;
		if (station_coordinate(middle) < coordinate) {
			low = middle;
		} else {
			high = middle;
		}
	}
	return high;
}

/* Replaces the stations by fewer, if that saves enough to pay for the blending. */
static void thin_stations(struct layout *layout)
{
	int points = layout->station_count;
	double inner = layout->points[0].rho, outer = layout->points[points - 1].rho;
	double start = station_coordinate(inner), range = station_coordinate(outer) - start;
	double per_unit =
		fmax(STATIONS_PER_UNIT, STATIONS_PER_UNIT_AND_M * layout->points[points - 1].nq);
	int count = STENCIL + (int)(range * per_unit);
	if (3 * count > 2 * points) {
		return;
	}
	double step = range / (count - 1);
	for (int s = 0; s < count; s++) {
		layout->stations[s] = (struct station){station_rho(start + s * step, inner, outer),
						       layout->mesh.bands[0]};
	}
	for (int p = 0; p < points; p++) {
		struct quadrature_point *point = &layout->points[p];
		double at = (station_coordinate(point->rho) - start) / step;
		point->first_station = int_clamp((int)at - 1, 0, count - STENCIL);
		lagrange_stencil(STENCIL, at - point->first_station, point->station_weights);
	}
	layout->station_count = count;
	layout->stencil = STENCIL;
}

bool layout_make(struct layout *layout, const struct equilibrium *equilibrium, struct arena *arena)
{
	const struct mesh *mesh = &layout->mesh;
	layout->nodes = ARENA_ARRAY(arena, struct span, mesh->count + 2);
	layout->interiors = ARENA_ARRAY(arena, struct span, mesh->count + 1);
	layout->node_bands = ARENA_ARRAY(arena, struct band, mesh->count + 1);
	layout->points = ARENA_ARRAY(arena, struct quadrature_point, mesh->count * mesh->order);
	layout->stations = ARENA_ARRAY(arena, struct station, mesh->count * mesh->order);
	if (arena->exhausted) {
		return false;
	}
	basis_make(&layout->basis, mesh->order);
	place_unknowns(layout);
	place_points(layout, equilibrium);
	find_current_slopes(layout);
	if (mesh->uniform_harmonics) {
		thin_stations(layout);
	}
	return true;
}

struct local_node layout_node(const struct layout *layout, int element, int node)
{
	if (node == 0 || node == layout->mesh.order) {
		int end = element + (node > 0);
		return (struct local_node){layout->node_bands[end], layout->nodes[end].offset};
	}
	struct band band = layout->mesh.bands[element];
	return (struct local_node){band, layout->interiors[element].offset +
						 (node - 1) * band_size(band)};
}

double layout_node_rho(const struct layout *layout, int element, int node)
{
	const double *ends = &layout->mesh.rho[element];
	return ends[0] + layout->basis.nodes[node] * (ends[1] - ends[0]);
}

void layout_each_held(const struct layout *layout, struct core_pin pin, int element,
		      layout_holder *hold, void *context)
{
	const struct mesh *mesh = &layout->mesh;
	for (int node = 0; node <= mesh->order; node++) {
		struct band band = layout_node(layout, element, node).band;
		int first_m = mesh->m_low + TILE * band.first, size = TILE * band_size(band);
		bool is_end = node == 0 || node == mesh->order;
		bool pinned = element < pin.elements || (element == pin.elements && node == 0);
		int resonant_m = is_end ? mesh->resonant_m[element + (node > 0)] : 0;
		if (resonant_m > 0 && resonant_m >= first_m && resonant_m < first_m + size) {
			hold(context, node, resonant_m - first_m);
		}
		int lowest_m = int_max(pin.and_below ? 1 : pin.m, first_m);
		for (int m = lowest_m; pinned && pin.m > 0 && m <= pin.m && m < first_m + size;
		     m++) {
			hold(context, node, m - first_m);
		}
		for (int index = mesh->harmonics - TILE * band.first; index < size; index++) {
			hold(context, node, index);
		}
	}
}

struct clearing {
	const struct layout *layout;
	int element;
	struct strip *vector;
};

static void clear_unknown(void *context, int node, int index)
{
	const struct clearing *clearing = context;
	int offset = layout_node(clearing->layout, clearing->element, node).offset;
	strips_set(clearing->vector + offset, index, 0);
}

void layout_clear_held(const struct layout *layout, struct core_pin pin, int element,
		       struct strip *vector)
{
	struct clearing clearing = {layout, element, vector};
	layout_each_held(layout, pin, element, clear_unknown, &clearing);
}

VECTORISED void layout_gather(const struct layout *layout, const struct strip *vector, int element,
			      const double *weights, struct strip *sum)
{
	struct band band = layout->mesh.bands[element];
	memset(sum, 0, band_size(band) * sizeof *sum);
	for (int node = 0; node <= layout->mesh.order; node++) {
		struct local_node local = layout_node(layout, element, node);
		for (int t = 0; t < band_size(local.band); t++) {
			strip_add(&sum[local.band.first - band.first + t], weights[node],
				  &vector[local.offset + t]);
		}
	}
}
