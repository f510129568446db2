#include "solver/free_boundary/to_snapshot.h"

/* Over the step that starts at profile point k. */
static double simpson(const double *source, int k)
{
	return (source[2 * k] + 4 * source[2 * k + 1] + source[2 * k + 2]) / 6;
}

bool free_snapshot_fill(struct free_snapshot *record, const struct tables *tables,
			const struct picard *picard, const struct sources *sources, double ip_a,
			double r_bt_tm)
{
	const struct plasma *plasma = &picard->plasma;
	double flip = ip_a > 0 ? -1 : 1, step = plasma_span(plasma) / (LATTICE_SIDE - 1);
	for (int node = 0; node < LATTICE_NODES; node++) {
		record->psi[node] = flip * picard->psi[node];
	}
	double pressure = 0, f_squared = square(r_bt_tm);
	for (int k = LATTICE_SIDE - 1; k >= 0; k--) {
		if (k < LATTICE_SIDE - 1) {
			pressure += step * simpson(sources->p_prime, k);
			f_squared += 2 * step * simpson(sources->ff_prime, k);
		}
		if (!(f_squared > 0)) {
			return false;
		}
		record->pressure_pa[k] = pressure;
		record->f_tm[k] = copysign(sqrt(f_squared), r_bt_tm);
		record->p_prime[k] = flip * sources->p_prime[2 * k];
		record->ff_prime[k] = flip * sources->ff_prime[2 * k];
	}
	struct point far = lattice_point(&tables->lattice, LATTICE_NODES - 1);
	record->snapshot = (struct margin_snapshot){
		.r_count = LATTICE_SIDE,
		.z_count = LATTICE_SIDE,
		.r_min_m = tables->lattice.r_min_m,
		.r_max_m = far.r_m,
		.z_min_m = tables->lattice.z_min_m,
		.z_max_m = far.z_m,
		.psi = record->psi,
		.psi_axis = flip * plasma->psi_axis,
		.psi_boundary = flip * plasma->psi_boundary,
		.profile_count = LATTICE_SIDE,
		.f_tm = record->f_tm,
		.pressure_pa = record->pressure_pa,
		.ff_prime = record->ff_prime,
		.p_prime = record->p_prime,
		.psi_axis_repeated = flip * plasma->psi_axis,
		.psi_boundary_repeated = flip * plasma->psi_boundary,
		.axis_r_m = plasma->axis.r_m,
		.axis_z_m = plasma->axis.z_m,
		.ip_a = ip_a,
		.limiter = tables->machine->limiter,
	};
	return true;
}

/* A ray from the axis, and psi_N with its slope at some length along it. */
struct ray {
	double cosine, sine, length_m;
	struct point point;
	double psi_n, slope;
};

static struct ray ray_at(const struct free_snapshot *record, const struct lattice *lattice,
			 struct ray ray, double length_m)
{
	const struct margin_snapshot *s = &record->snapshot;
	double span = s->psi_boundary - s->psi_axis;
	ray.length_m = length_m;
	ray.point = (struct point){s->axis_r_m + length_m * ray.cosine,
				   s->axis_z_m + length_m * ray.sine};
	struct lattice_sample sample = lattice_sample(lattice, record->psi, ray.point);
	ray.psi_n = (sample.value - s->psi_axis) / span;
	ray.slope = (sample.d_r * ray.cosine + sample.d_z * ray.sine) / span;
	return ray;
}

/* Moves outwards to a surface, or to the crest of psi_N if the ray passes through an X-point. */
static struct ray ray_advance(const struct free_snapshot *record, const struct lattice *lattice,
			      struct ray ray, double psi_n)
{
	double step = fmin(lattice->dr_m, lattice->dz_m);
	for (int tries = 0, halvings = 0; halvings < 14 && tries < 8 * LATTICE_SIDE; tries++) {
		struct ray next = ray_at(record, lattice, ray, ray.length_m + step);
		bool beyond = next.psi_n > psi_n || (next.slope < 0 && next.psi_n > 0.5);
		ray = beyond ? ray : next;
		if (beyond || halvings > 0) {
			step /= 2;
			halvings++;
		}
	}
	return ray;
}

void free_snapshot_trace(struct free_snapshot *record, const struct lattice *lattice)
{
	double sums[LATTICE_SIDE] = {0};
	for (int a = 0; a < OUTLINE_RAYS; a++) {
		struct ray ray = {.cosine = cos(TAU * a / OUTLINE_RAYS),
				  .sine = sin(TAU * a / OUTLINE_RAYS)};
		for (int k = 1; k < LATTICE_SIDE; k++) {
			/* q is infinite on a separatrix, so the last value is from just inside. */
			ray = ray_advance(record, lattice, ray,
					  fmin(k / (LATTICE_SIDE - 1.0), 0.995));
			sums[k] += ray.length_m / (ray.point.r_m * ray.slope);
		}
		ray = ray_advance(record, lattice, ray, 1);
		record->boundary_r_m[a] = ray.point.r_m;
		record->boundary_z_m[a] = ray.point.z_m;
	}
	record->boundary_r_m[OUTLINE_RAYS] = record->boundary_r_m[0];
	record->boundary_z_m[OUTLINE_RAYS] = record->boundary_z_m[0];
	struct margin_snapshot *s = &record->snapshot;
	for (int k = 1; k < LATTICE_SIDE; k++) {
		record->q[k] = fabs(record->f_tm[k] / (s->psi_boundary - s->psi_axis)) * sums[k] /
			       OUTLINE_RAYS;
	}
	record->q[0] = 2 * record->q[1] - record->q[2];
	s->q = record->q;
	s->boundary = (struct margin_outline){OUTLINE_RAYS + 1, record->boundary_r_m,
					      record->boundary_z_m};
}
