#include "solver/free_boundary/rings.h"

#include "solver/geometry/gauss.h"
#include "solver/support/numeric.h"

/* The mean converges to rounding in so many steps: for any two rings, and for rings whose least
 * distance is at least this share of their greatest. */
enum { STEPS_NEAR = 6, STEPS_FAR = 4 };
static const double FAR_SHARE = 0.04;

/* Maxwell's formula through the arithmetic-geometric mean of the greatest and least distances
 * between the rings. This form has no cancellation, and a fixed count of steps vectorises. */
INLINED double ring_flux(double r, double ring_r, double height, double core, int steps)
{
	double near_squared = square(r - ring_r) + square(height);
	near_squared = near_squared > core * core ? near_squared : core * core;
	double arithmetic = sqrt(near_squared + 4 * r * ring_r), geometric = sqrt(near_squared);
	double sum = 0, power = 0.125;
#pragma GCC unroll 6
	for (int step = 0; step < steps; step++) {
		double product = arithmetic * geometric;
		sum += power * square(arithmetic - geometric);
		power *= 2;
		arithmetic = (arithmetic + geometric) / 2;
		geometric = sqrt(product);
	}
	return MU0 * sum / (arithmetic + geometric);
}

double rings_flux(struct point a, struct point b, double core_m)
{
	return ring_flux(a.r_m, b.r_m, a.z_m - b.z_m, core_m, STEPS_NEAR);
}

static void add_tap(struct taps *taps, double r, double z, double weight)
{
	taps->r_m[taps->count] = r;
	taps->z_m[taps->count] = z;
	taps->weight[taps->count++] = weight;
}

/* Two Gauss points a panel, or a single point across a side that is thin. */
static int points_along(double r_extent, double z_extent, double panel_m)
{
	double panels = hypot(r_extent, z_extent) / panel_m;
	return panels < 0.1 ? 1 : 2 * (int)fmin(ceil(panels), RINGS_PANELS_MAX);
}

static double gauss_position(int index, int count)
{
	if (count == 1) {
		return 0.5;
	}
	int panel = index / 2, panels = count / 2;
	return (panel + gauss_rule(2)->at[index % 2]) / panels;
}

void rings_conductor_taps(const struct margin_conductor *conductor, double panel_m,
			  struct taps *taps)
{
	const double *r = conductor->r_m, *z = conductor->z_m;
	int u_count = points_along(r[1] - r[0], z[1] - z[0], panel_m);
	int v_count = points_along(r[3] - r[0], z[3] - z[0], panel_m);
	double r_twist = r[0] - r[1] + r[2] - r[3], z_twist = z[0] - z[1] + z[2] - z[3];
	double total = 0;
	taps->count = 0;
	for (int k = 0; k < u_count * v_count; k++) {
		double u = gauss_position(k % u_count, u_count);
		double v = gauss_position(k / u_count, v_count);
		double r_u = r[1] - r[0] + v * r_twist, z_u = z[1] - z[0] + v * z_twist;
		double r_v = r[3] - r[0] + u * r_twist, z_v = z[3] - z[0] + u * z_twist;
		/* The floor spreads the current evenly along a conductor with no area. */
		double area = fmax(fabs(r_u * z_v - z_u * r_v), 1e-14);
		add_tap(taps, r[0] + u * (r[1] - r[0]) + v * r_v,
			z[0] + u * (z[1] - z[0]) + v * z_v, area);
		total += area;
	}
	for (int k = 0; k < taps->count; k++) {
		taps->weight[k] *= conductor->turns / total;
	}
}

void rings_loop_taps(const struct margin_channel *loop, struct taps *taps)
{
	taps->count = 0;
	if (!loop->unmodelled) {
		add_tap(taps, loop->r_m, loop->z_m, TAU);
	}
	if (loop->reference_r_m > 0) {
		add_tap(taps, loop->reference_r_m, loop->reference_z_m, -TAU);
	}
}

/* The field along the probe is the derivative of psi across it, divided by R. */
void rings_probe_taps(const struct margin_channel *probe, struct taps *taps)
{
	double sine = sin(probe->angle_rad), cosine = cos(probe->angle_rad);
	struct point across = {-sine, -cosine}, along = {cosine, -sine};
	struct point spread = probe->length_is_across_axis ? across : along;
	int count = probe->length_m > 0 ? 4 : 1;
	double step = 1e-4 * probe->r_m;
	taps->count = 0;
	for (int k = 0; k < count && !probe->unmodelled; k++) {
		double offset = probe->length_m * (gauss_position(k, count) - 0.5);
		double r = probe->r_m + offset * spread.r_m, z = probe->z_m + offset * spread.z_m;
		double weight = 1 / (2 * step * r * count);
		add_tap(taps, r + step * across.r_m, z + step * across.z_m, weight);
		add_tap(taps, r - step * across.r_m, z - step * across.z_m, -weight);
	}
}

VECTORISED double rings_coupling(const struct taps *source, const struct taps *sensor,
				 double core_m)
{
	/* The inner loop is the one that vectorises, and the coupling is mutual. */
	const struct taps *many = source->count > sensor->count ? source : sensor;
	const struct taps *few = many == source ? sensor : source;
	double sum = 0;
	for (int s = 0; s < few->count; s++) {
		double r = few->r_m[s], z = few->z_m[s], flux = 0;
#pragma omp simd reduction(+ : flux)
		for (int k = 0; k < many->count; k++) {
			flux += many->weight[k] *
				ring_flux(r, many->r_m[k], z - many->z_m[k], core_m, STEPS_NEAR);
		}
		sum += few->weight[s] * flux;
	}
	return sum;
}

INLINED void add_to_row(struct point ring, double weight, const struct lattice *lattice,
			double core_m, int steps, double *row)
{
	double r_min = lattice->r_min_m, dr = lattice->dr_m;
#pragma omp simd
	for (int i = 0; i < LATTICE_SIDE; i++) {
		row[i] += weight * ring_flux(r_min + i * dr, ring.r_m, ring.z_m, core_m, steps);
	}
}

VECTORISED void rings_add_to_map(const struct taps *taps, const struct lattice *lattice,
				 double core_m, double *map)
{
	double r_max = lattice_point(lattice, LATTICE_SIDE - 1).r_m;
	for (int k = 0; k < taps->count; k++) {
		for (int j = 0; j < LATTICE_SIDE; j++) {
			double row_z = lattice->z_min_m + j * lattice->dz_m,
			       *row = map + LATTICE_SIDE * j;
			struct point from_row = {taps->r_m[k], taps->z_m[k] - row_z};
			if (fabs(from_row.z_m) > FAR_SHARE * (r_max + from_row.r_m)) {
				add_to_row(from_row, taps->weight[k], lattice, core_m, STEPS_FAR,
					   row);
			} else {
				add_to_row(from_row, taps->weight[k], lattice, core_m, STEPS_NEAR,
					   row);
			}
		}
	}
}
