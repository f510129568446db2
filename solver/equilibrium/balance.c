#include "solver/equilibrium/balance.h"

enum { LINES_KEPT = 48 }; /* at least, each way, when nodes are skipped */

static bool is_evidence(const struct region *region, int node, double psi_n)
{
	const bool *inside = region->inside + node;
	int row = region->map.r_count;
	return *inside && region->map.nodes[node] < psi_n &&
	       (!region->extended || (inside[-1] && inside[1] && inside[-row] && inside[row]));
}

bool balance_gather(const struct region *region, double psi_n, struct arena *arena,
		    struct balance_nodes *nodes)
{
	const struct flux_map *map = &region->map;
	int row = map->r_count, r_stride = int_max(row / LINES_KEPT, 1);
	int z_stride = int_max(map->z_count / LINES_KEPT, 1);
	int most = (row / r_stride + 1) * (map->z_count / z_stride + 1);
	*nodes = (struct balance_nodes){0, ARENA_ARRAY(arena, double, most),
					ARENA_ARRAY(arena, double, most),
					ARENA_ARRAY(arena, double, most)};
	if (!nodes->psi_n || !nodes->r_squared || !nodes->delta_star) {
		return false;
	}
	double per_r = 1 / map->r_step_m, per_z = 1 / map->z_step_m;
	for (int j = 1; j < map->z_count - 1; j += z_stride) {
		/* Staggered, so that every column takes part. */
		for (int i = 1 + j / z_stride % r_stride; i < row - 1; i += r_stride) {
			const double *at = map->nodes + i + row * j;
			double r = map->r_min_m + i * map->r_step_m;
			if (!is_evidence(region, i + row * j, psi_n)) {
				continue;
			}
			nodes->psi_n[nodes->count] = *at;
			nodes->r_squared[nodes->count] = r * r;
			nodes->delta_star[nodes->count++] =
				((at[1] + at[-1] - 2 * *at) * per_r - (at[1] - at[-1]) / (2 * r)) *
					per_r +
				(at[row] + at[-row] - 2 * *at) * per_z * per_z;
		}
	}
	return true;
}

/* mu0 dp/dpsi_N and F dF/dpsi_N at each psi_N. */
INLINED void balance_sources(const struct profile *f_tm, const struct profile *mu0_p, int count,
			     const double *psi_n, double *restrict p_slope,
			     double *restrict ff_slope)
{
	const struct profile f = *f_tm, p = *mu0_p;
	for (int k = 0; k < count; k++) {
		p_slope[k] = profile_slope(&p, psi_n[k]);
		ff_slope[k] = profile_value(&f, psi_n[k]) * profile_slope(&f, psi_n[k]);
	}
}

VECTORISED struct balance balance_weigh(const struct balance_nodes *nodes,
					const struct profile *f_tm, const struct profile *mu0_p,
					struct balance_trial trial)
{
	enum { BATCH = 128 };
	double map_map = 0, map_p = 0, map_f = 0, p_p = 0, p_f = 0, f_f = 0;
	double per_end = 1 / trial.end;
	for (int first = 0; first < nodes->count; first += BATCH) {
		int count = int_min(BATCH, nodes->count - first);
		double psi_n[BATCH], p_slope[BATCH], ff_slope[BATCH];
		for (int k = 0; k < count; k++) {
			psi_n[k] = nodes->psi_n[first + k] * per_end;
		}
		balance_sources(f_tm, mu0_p, count, psi_n, p_slope, ff_slope);
#pragma omp simd reduction(+ : map_map, map_p, map_f, p_p, p_f, f_f)
		for (int k = 0; k < count; k++) {
			double counts = nodes->psi_n[first + k] < trial.evidence ? 1 : 0;
			double map = counts * nodes->delta_star[first + k];
			double steepening = counts * per_end;
			double p = steepening * nodes->r_squared[first + k] * p_slope[k];
			double f = steepening * ff_slope[k];
			map_map += map * map;
			map_p += map * p;
			map_f += map * f;
			p_p += p * p;
			p_f += p * f;
			f_f += f * f;
		}
	}
	return (struct balance){map_map, map_p, map_f, p_p, p_f, f_f};
}

double balance_error(const struct balance *sums, double psi_span, double pressure_factor)
{
	double f = 1 / square(psi_span), p = f * pressure_factor;
	double squared = 1 + (2 * (p * sums->map_p + f * sums->map_f + p * f * sums->p_f) +
			      p * p * sums->p_p + f * f * sums->f_f) /
				     sums->map_map;
	return isfinite(squared) ? sqrt(fmax(squared, 0)) : INFINITY;
}

/* Least squares in the two factors, by Gram and Schmidt. Either term may be absent. */
double balance_error_rescaled(const struct balance *sums)
{
	double p_share = sums->p_p > 0 ? sums->p_f / sums->p_p : 0;
	double f_f = sums->f_f - p_share * sums->p_f, map_f = sums->map_f - p_share * sums->map_p;
	double explained = (sums->p_p > 0 ? square(sums->map_p) / sums->p_p : 0) +
			   (f_f > 0 ? square(map_f) / f_f : 0);
	return sqrt(fmax(1 - explained / sums->map_map, 0));
}
