#include "solver/equilibrium/figures.h"

enum { RAYS = 64, STEPS = 24 };

/* Integrals around one surface. */
struct loop {
	double psi_n, q;
	double volume_m3, perimeter_m;
	double mu0_current; /* the circulation of the poloidal field */
};

VECTORISED static struct loop measure_loop(const struct equilibrium *equilibrium,
					   const struct fan *fan, const struct contour *contour)
{
	double q = 0, volume = 0, perimeter = 0, circulation = 0, axis_r = fan->axis.r_m;
#pragma omp simd reduction(+ : q, volume, perimeter, circulation)
	for (int k = 0; k < RAYS; k++) {
		double length = contour->length_m[k], r = axis_r + length * fan->cosine[k];
		double gradient_squared = square(contour->slope[k]) + square(contour->across[k]);
		double area_rate = fan->weight[k] * length / contour->slope[k];
		q += area_rate / r;
		circulation += area_rate / r * gradient_squared;
		perimeter += area_rate * sqrt(gradient_squared);
		volume += fan->weight[k] * length * length * (axis_r + 2 * r) * (1.0 / 6);
	}
	double psi_n = square(contour->rho), span = equilibrium->psi_span;
	return (struct loop){
		.psi_n = psi_n,
		.q = q * profile_value(&equilibrium->f_tm, psi_n) / (span * RAYS),
		.volume_m3 = volume * TAU * TAU / RAYS,
		.perimeter_m = perimeter * TAU / RAYS,
		.mu0_current = circulation * span * TAU / RAYS,
	};
}

static double axis_q(const struct equilibrium *equilibrium)
{
	struct flux_sample at =
		flux_map_sample(&equilibrium->psi_n, equilibrium->axis_r_m, equilibrium->axis_z_m);
	return profile_value(&equilibrium->f_tm, 0) /
	       (equilibrium->axis_r_m * equilibrium->psi_span * sqrt(flux_sample_determinant(at)));
}

/* The extreme of the parabola through three values at equal steps. */
static double vertex(double before, double at, double after)
{
	double bend = before + after - 2 * at;
	return bend == 0 ? at : at - square(after - before) / (8 * bend);
}

static double least_q(const struct loop *loops)
{
	int least = 0;
	for (int i = 1; i <= STEPS; i++) {
		least = loops[i].q < loops[least].q ? i : least;
	}
	if (least == 0 || least == STEPS) {
		return loops[least].q;
	}
	return vertex(loops[least - 1].q, loops[least].q, loops[least + 1].q);
}

/* How far the surface extends from the axis: outboard for side 1, inboard for -1. */
static double extent_m(const struct fan *fan, const struct contour *contour, int side)
{
	double offset[RAYS];
	int far = 0;
	for (int k = 0; k < RAYS; k++) {
		offset[k] = side * contour->length_m[k] * fan->cosine[k];
		far = offset[k] > offset[far] ? k : far;
	}
	return vertex(offset[(far + RAYS - 1) % RAYS], offset[far], offset[(far + 1) % RAYS]);
}

/* The boundary may be a separatrix, which rays cannot trace: it is reached from these surfaces. */
static const double NEAR_PSI_N[3] = {0.975, 0.988, PILOT_PSI_N};

static double on_boundary(double at_middle, double at_last)
{
	return at_last +
	       (at_last - at_middle) * (1 - NEAR_PSI_N[2]) / (NEAR_PSI_N[2] - NEAR_PSI_N[1]);
}

struct boundary {
	struct loop loop;
	double inboard_m, outboard_m;
	double current_ratio; /* d ln I / d ln V */
};

/* A surface reaches into an X-point's corner as the square root of the flux that is left, so the
 * perimeter is a parabola in that root. */
static double boundary_perimeter_m(const struct boundary near[3], double saddle_psi_n)
{
	double pole = fmax(fmin(saddle_psi_n, 1.02), 1), sum = 0;
	for (int i = 0; i < 3; i++) {
		double term = near[i].loop.perimeter_m;
		for (int other = 1; other < 3; other++) {
			double root = sqrt(pole - NEAR_PSI_N[(i + other) % 3]);
			term *= (sqrt(pole - 1) - root) / (sqrt(pole - NEAR_PSI_N[i]) - root);
		}
		sum += term;
	}
	return sum;
}

static bool measure_boundary(const struct equilibrium *equilibrium, const struct fan *fan,
			     struct contour *contour, struct boundary *boundary)
{
	struct boundary near[3];
	for (int i = 0; i < 3; i++) {
		if (!contour_move(contour, fan, sqrt(NEAR_PSI_N[i]))) {
			return false;
		}
		near[i] = (struct boundary){.loop = measure_loop(equilibrium, fan, contour),
					    .inboard_m = extent_m(fan, contour, -1),
					    .outboard_m = extent_m(fan, contour, 1)};
	}
	*boundary = (struct boundary){
		.loop.psi_n = 1,
		.loop.volume_m3 = on_boundary(near[1].loop.volume_m3, near[2].loop.volume_m3),
		.loop.perimeter_m = boundary_perimeter_m(near, equilibrium->saddle_psi_n),
		.loop.mu0_current = on_boundary(near[1].loop.mu0_current, near[2].loop.mu0_current),
		.inboard_m = on_boundary(near[1].inboard_m, near[2].inboard_m),
		.outboard_m = on_boundary(near[1].outboard_m, near[2].outboard_m),
		.current_ratio = log(near[2].loop.mu0_current / near[0].loop.mu0_current) /
				 log(near[2].loop.volume_m3 / near[0].loop.volume_m3),
	};
	return true;
}

/* EFIT's definitions, with the vacuum field taken at the boundary's geometric centre. */
static void fill_averages(const struct equilibrium *equilibrium, const struct loop *loops,
			  const struct boundary *boundary, struct margin_equilibrium *figures)
{
	double mu0_p_volume = 0, field_squared_volume = 0;
	for (int i = 0; i <= STEPS; i++) {
		struct loop a = loops[i], b = i < STEPS ? loops[i + 1] : boundary->loop;
		const struct profile *p = &equilibrium->mu0_p;
		double mean = (profile_value(p, a.psi_n) + profile_value(p, b.psi_n) +
			       4 * profile_value(p, (a.psi_n + b.psi_n) / 2)) /
			      6;
		mu0_p_volume += mean * (b.volume_m3 - a.volume_m3);
		field_squared_volume += M_PI * (a.mu0_current + b.mu0_current) *
					(b.psi_n - a.psi_n) * equilibrium->psi_span;
	}
	struct loop edge = boundary->loop;
	double minor_radius = (boundary->inboard_m + boundary->outboard_m) / 2;
	double centre = equilibrium->axis_r_m + boundary->outboard_m - minor_radius;
	double toroidal_field = profile_value(&equilibrium->f_tm, 1) / centre;
	double poloidal_field = edge.mu0_current / edge.perimeter_m;
	double mu0_p_mean = mu0_p_volume / edge.volume_m3;
	figures->minor_radius_m = minor_radius;
	figures->ip_a = edge.mu0_current / MU0;
	figures->beta_p = 2 * mu0_p_mean / square(poloidal_field);
	figures->li = field_squared_volume / edge.volume_m3 / square(poloidal_field);
	figures->beta_n = 200 * mu0_p_mean / toroidal_field * minor_radius / (1e-6 * figures->ip_a);
}

bool figures_measure(struct equilibrium *equilibrium, struct margin_equilibrium *figures)
{
	double fan_memory[FAN_ARRAYS * RAYS], contour_memory[CONTOUR_ARRAYS * RAYS];
	struct fan fan = equilibrium_fan(equilibrium, RAYS, fan_memory);
	struct contour contour = contour_blank(RAYS, contour_memory);
	struct loop loops[STEPS + 1] = {{.q = axis_q(equilibrium)}};
	for (int i = 1; i <= STEPS; i++) {
		if (!contour_move(&contour, &fan, sqrt(0.95) * i / STEPS)) {
			return false;
		}
		loops[i] = measure_loop(equilibrium, &fan, &contour);
	}
	struct boundary boundary;
	if (!measure_boundary(equilibrium, &fan, &contour, &boundary)) {
		return false;
	}
	equilibrium->edge_current_ratio = boundary.current_ratio;
	figures->q0 = loops[0].q;
	figures->q_min = least_q(loops);
	figures->q95 = loops[STEPS].q;
	figures->axis_r_m = equilibrium->axis_r_m;
	figures->axis_z_m = equilibrium->axis_z_m;
	fill_averages(equilibrium, loops, &boundary, figures);
	return true;
}
