#include "solver/planning/timing_model.h"

#include "solver/blocks/cost.h"
#include "solver/energy/coupling.h"
#include "solver/planning/gpu_model.h"
#include "solver/support/numeric.h"

/* Times are in nanoseconds here, which makes GB/s bytes and GFlop/s flops per unit of time. Stages
 * outside the block algebra are counted in tile products that take as long. */
static const double TILE_BYTES = sizeof(struct tile), CACHE_BYTES = 24 << 20, NS_PER_MS = 1e6;

/* One stall of the machine must not make the planner timid for long. */
static const double SURPRISE_MAX = 1.5;

struct margin_host model_typical_host(int cores)
{
	struct margin_host host = {
		.cores = cores,
		.nodes = 1,
		.gflops = {80, 72, 68, 66, 64, 62, 60, 60},
		.assembly_gb_s = 120,
		.cache_gb_s = 50,
		.core_gb_s = 20,
		.memory_gb_s = fmin(20 * cores, 100),
		.handover_us = 1,
		.message_us = 2,
		.network_gb_s = 10,
	};
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		host.correction[MARGIN_IN_CACHE][stage] = host.correction[MARGIN_IN_MEMORY][stage] =
			1;
	}
	return host;
}

struct matrix_size model_size_of(const struct layout *layout)
{
	const struct mesh *mesh = &layout->mesh;
	double cubes = 0;
	for (int e = 0; e < mesh->count; e++) {
		cubes += band_size(mesh->bands[e]) * square(band_size(mesh->bands[e]));
	}
	struct coupling typical;
	coupling_prepare(&typical, mesh, layout->stations[layout->station_count * 2 / 3]);
	return (struct matrix_size){
		.band_share = fmin(1, (double)typical.band / typical.size),
		.elements = mesh->count,
		.order = mesh->order,
		.stations = layout->station_count,
		.stencil = layout->stencil,
		.tiles = cbrt(cubes / mesh->count),
		.edge_tiles = layout->nodes[mesh->count].size,
		.probe_tiles = layout->nodes[mesh->count + 1].size,
	};
}

static double triangle(double size)
{
	return size * (size + 1) / 2;
}

/* Of the factor, for one element swept with an anchor of the given size. */
static double stored_tiles(const struct matrix_size *size, double anchor)
{
	double t = size->tiles, interior = (size->order - 1) * t;
	return triangle(interior) + 2 * t * interior + triangle(t) + t * (t + anchor);
}

enum margin_regime model_regime(const struct matrix_size *size)
{
	double tiles =
		size->elements * stored_tiles(size, 0) + size->stations * 4 * triangle(size->tiles);
	return tiles * TILE_BYTES > CACHE_BYTES ? MARGIN_IN_MEMORY : MARGIN_IN_CACHE;
}

static double product_ns(const struct margin_host *host, double tiles)
{
	const int *sizes = MARGIN_HOST_BLOCK_SIZES;
	int i = 0;
	while (i + 2 < MARGIN_HOST_SIZES && sizes[i + 1] < TILE * tiles) {
		i++;
	}
	double share = fmin(fmax((TILE * tiles - sizes[i]) / (sizes[i + 1] - sizes[i]), 0), 1);
	return PRODUCT_FLOPS / ((1 - share) * host->gflops[i] + share * host->gflops[i + 1]);
}

static double step_ns(const struct margin_host *host, double pivot, double sides)
{
	return cost_of_step(pivot, sides) * product_ns(host, pivot);
}

static double handover_ns(const struct margin_host *host)
{
	return host->cores > 1 ? 1e3 * host->handover_us : 0;
}

static double message_ns(const struct margin_host *host, double bytes)
{
	return host->nodes > 1 ? 1e3 * host->message_us + bytes / host->network_gb_s : 0;
}

/* To fetch one tile of a matrix, while `busy` cores in all do the same. */
static double fetch_ns(const struct margin_host *host, const struct matrix_size *size, double busy)
{
	double shared = host->memory_gb_s / fmax(1, fmin(busy / host->nodes, host->cores));
	return TILE_BYTES / (model_regime(size) == MARGIN_IN_CACHE ? host->cache_gb_s
								   : fmin(host->core_gb_s, shared));
}

static void add(struct margin_timing *timing, enum margin_stage stage, double ns)
{
	timing->ms[stage] += ns / NS_PER_MS;
}

void model_add_equilibrium(const struct margin_host *host, struct margin_timing *timing)
{
	add(timing, MARGIN_STAGE_EQUILIBRIUM, (3000 + 2000.0 / host->cores) * product_ns(host, 4));
}

void model_add_surfaces(const struct margin_host *host, int fineness, int harmonics,
			struct margin_timing *timing)
{
	double rays = fmax(4 * harmonics, 128 * (1 + fineness)), rows = 64 << fineness;
	double products = rows * rays * (0.42 + 0.008 * harmonics);
	add(timing, MARGIN_STAGE_SURFACES, (300 + products / host->cores) * product_ns(host, 4));
}

void model_add_vacuum(const struct margin_host *host, int harmonics, struct margin_timing *timing)
{
	double products = 1500 + 1.9 * square(harmonics) * (0.5 + 0.5 / host->cores) *
					 (1 + harmonics / 400.0);
	add(timing, MARGIN_STAGE_VACUUM, products * product_ns(host, 4));
}

static double density_ns(const struct margin_host *host, const struct matrix_size *size)
{
	double t = size->tiles, workers = host->cores * host->nodes;
	/* The factor fills in to the right of the band, so a third of the work always remains. */
	double banded = 1 - 0.7 * square(1 - size->band_share);
	double station = banded * step_ns(host, t, 2 * t) +
			 (3 * t * t + 8 * t) * product_ns(host, t) +
			 2 * triangle(t) * fetch_ns(host, size, workers);
	return ceil(size->stations / workers) * station + handover_ns(host);
}

static double fill_ns(const struct margin_host *host, const struct matrix_size *size, double busy)
{
	double gathered = 4.0 * size->order * size->stencil;
	double summed = gathered + (size->order + 1) * (4 * size->order +
							(size->order + 1) * (2 * size->order + 8));
	/* The stations in use compete for the cache with the factor as it streams out. */
	double crowding =
		fmin(1, 2 * busy * gathered * triangle(size->tiles) * TILE_BYTES / CACHE_BYTES);
	double fetched = gathered * ((1 - crowding) * TILE_BYTES / host->cache_gb_s +
				     crowding * fetch_ns(host, size, busy));
	return triangle(size->tiles) * (summed * TILE_BYTES / host->assembly_gb_s + fetched) +
	       stored_tiles(size, 0) * fetch_ns(host, size, busy) / 2;
}

/* The time of an element in each kind of part, and of a step of the reduction. */
struct pass {
	double from_axis, from_edge, between, joint, joint_bytes;
};

/* Parts are balanced, so that all finish together; then come the levels of cyclic reduction. */
static double simulate_pass(const struct margin_host *host, const struct matrix_size *size,
			    int parts, struct pass pass)
{
	double workers = host->cores * host->nodes;
	double speed = 1 / pass.from_axis +
		       (parts > 1 ? 1 / pass.from_edge + (parts - 2) / pass.between : 0);
	double ns = parts > size->elements
			    ? ceil(parts / workers) * pass.from_axis
			    : size->elements / speed + (parts > 1) * pass.from_axis / 4;
	ns += (parts > 1) * handover_ns(host);
	for (int joints = parts; joints > 1; joints = (joints + 1) / 2) {
		for (int colour = 0; colour < 2; colour++) {
			int count = (joints / 2 + 1 - colour) / 2;
			ns += ceil(count / workers) * pass.joint + (count > 1) * handover_ns(host);
		}
		ns += joints <= host->nodes ? message_ns(host, pass.joint_bytes) : 0;
	}
	return ns;
}

static double factor_ns(const struct margin_host *host, const struct matrix_size *size, int parts)
{
	double t = size->tiles, edge = size->edge_tiles;
	double element = fill_ns(host, size, parts) + step_ns(host, (size->order - 1) * t, 2 * t);
	bool swept = parts <= size->elements;
	struct pass pass = {
		.from_axis = element + swept * step_ns(host, t, t),
		.from_edge = element + step_ns(host, t, t + size->probe_tiles),
		.between = element + step_ns(host, t, 2 * t),
		.joint = step_ns(host, t, parts > 2 ? 2 * t : size->probe_tiles),
		.joint_bytes = 2 * t * t * TILE_BYTES,
	};
	return simulate_pass(host, size, parts, pass) + step_ns(host, edge, size->probe_tiles);
}

static double solve_ns(const struct margin_host *host, const struct matrix_size *size, int parts)
{
	double t = size->tiles, tile = fetch_ns(host, size, parts);
	double diagonals = size->order * t * product_ns(host, 4);
	bool swept = parts <= size->elements;
	struct pass pass = {
		.from_axis =
			diagonals + tile * (stored_tiles(size, 0) - !swept * (triangle(t) + t * t)),
		.from_edge = diagonals + tile * stored_tiles(size, size->probe_tiles),
		.between = diagonals + tile * stored_tiles(size, t),
		.joint = tile * (triangle(t) + 2 * t * t),
		.joint_bytes = t * sizeof(struct strip),
	};
	/* The products with B, the sums and the dot products, and their reduction over the nodes.
	 */
	double strips = size->elements * size->order * t / host->nodes;
	return 2 * simulate_pass(host, size, parts, pass) + strips * 1.2 * product_ns(host, 4) +
	       (2 + log2(host->nodes)) * message_ns(host, 200);
}

static struct matrix_times matrix_times(const struct margin_host *host,
					const struct matrix_size *size, int parts)
{
	if (host->gpu && gpu_model_is_faster(size, host->cores)) {
		return gpu_model_times(size);
	}
	return (struct matrix_times){density_ns(host, size), factor_ns(host, size, parts),
				     solve_ns(host, size, parts)};
}

void model_add_matrix(const struct margin_host *host, const struct matrix_size *size, int parts,
		      struct effort effort, struct margin_timing *timing)
{
	double unit = product_ns(host, 4), points = size->elements * size->order;
	struct matrix_times times = matrix_times(host, size, parts);
	double margin =
		(100 + 40 * square(size->probe_tiles) + 4 * pow(size->probe_tiles, 3)) * unit;
	add(timing, MARGIN_STAGE_MESH,
	    (200 + 4 * points + 6 * square(size->edge_tiles) * (2 + size->probe_tiles)) * unit);
	add(timing, MARGIN_STAGE_DENSITY, times.density_ns);
	add(timing, MARGIN_STAGE_FACTOR, effort.margins * (times.factor_ns + margin));
	add(timing, MARGIN_STAGE_EIGEN,
	    effort.shifts * times.factor_ns + effort.solves * times.solve_ns +
		    points * size->tiles * unit);
	add(timing, MARGIN_STAGE_MODE, 0.5 * points * size->tiles * unit);
}

void model_add_drive(const struct margin_host *host, const struct matrix_size *size,
		     struct margin_timing *timing)
{
	double t = size->tiles,
	       point = (3 * t * t + 8 * t) * product_ns(host, t) + step_ns(host, t, 0);
	add(timing, MARGIN_STAGE_MODE, size->elements * size->order * point / host->cores);
}

int model_best_parts(const struct margin_host *host, const struct matrix_size *size,
		     struct effort effort)
{
	int workers = host->cores * host->nodes, cyclic = size->elements + 1, best = 1;
	double least = INFINITY;
	for (int wanted = 1;; wanted = wanted < 4 ? wanted + 1 : wanted * 3 / 2) {
		int parts =
			wanted >= 2 * workers ? cyclic : int_min(int_min(wanted, workers), cyclic);
		double ns = (effort.margins + effort.shifts) * factor_ns(host, size, parts) +
			    effort.solves * solve_ns(host, size, parts);
		if (ns < least) {
			least = ns;
			best = parts;
		}
		if (parts == cyclic) {
			return best;
		}
	}
}

double model_correct(const struct margin_host *host, enum margin_regime regime,
		     const struct margin_timing *modelled, struct margin_timing *sum)
{
	double total = 0;
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		double ms = modelled->ms[stage] * host->correction[regime][stage];
		total += ms;
		if (sum) {
			sum->ms[stage] += ms;
		}
	}
	return total;
}

void model_learn(struct margin_host *host, enum margin_regime regime,
		 const struct margin_timing *modelled, const struct margin_timing *measured,
		 double rate)
{
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		double *correction = &host->correction[regime][stage];
		if (modelled->ms[stage] > 0 && measured->ms[stage] > 0) {
			double surprise = measured->ms[stage] / (modelled->ms[stage] * *correction);
			*correction *=
				pow(rate < 1 ? fmin(surprise, SURPRISE_MAX) : surprise, rate);
		}
	}
}
