#include "solver/energy/drive.h"

#include "solver/energy/coupling.h"
#include "solver/support/numeric.h"

struct measuring {
	const struct layout *layout;
	const struct strip *mode;
	char *scratch;
	size_t scratch_bytes;
	struct drive *elements;
};

/* The mode on one surface. */
struct fields {
	struct strip y[STRIPS_MAX], slope[STRIPS_MAX], x[STRIPS_MAX], b[STRIPS_MAX];
};

static double real_dot(int size, const struct strip *a, const struct strip *b)
{
	double sum = 0;
	for (int t = 0; t < size; t++) {
#pragma omp simd reduction(+ : sum)
		for (int i = 0; i < TILE; i++) {
			sum += a[t].re[i] * b[t].re[i] + a[t].im[i] * b[t].im[i];
		}
	}
	return sum;
}

/* F' + mu0 p' F / <B^2>, where J B = e_theta + q e_zeta. */
static double parallel_current(const struct coupling *coupling)
{
	const struct surface_profiles *at = &coupling->profiles;
	double theta = coupling->re[METRIC_THETA_THETA][MARGIN_HARMONICS_MAX];
	double mixed = coupling->re[METRIC_THETA_ZETA][MARGIN_HARMONICS_MAX];
	double zeta = coupling->re[METRIC_ZETA_ZETA][MARGIN_HARMONICS_MAX];
	double f = mixed + at->q * zeta;
	double b_squared = (theta + at->q * (mixed + f)) / at->jacobian;
	return at->f_prime + at->mu0_p_prime * f / b_squared;
}

static bool recover_b(const struct coupling *coupling, struct arena scratch, struct fields *fields)
{
	const struct kernels *kernels = kernels_supported(0);
	struct poloidal_field blocks;
	if (!coupling_factor_b(coupling, kernels, &scratch, &blocks)) {
		return false;
	}
	for (int t = 0; t < coupling->size; t++) {
		fields->b[t] = (struct strip){0};
	}
	kernels->apply_adjoint(blocks.slope, fields->slope, fields->b);
	kernels->apply_adjoint(blocks.x, fields->x, fields->b);
	kernels->solve(blocks.factor, fields->b);
	kernels->solve_adjoint(blocks.factor, fields->b);
	return true;
}

VECTORISED static struct drive measure_point(const struct measuring *measuring, int element, int g,
					     struct arena scratch)
{
	const struct layout *layout = measuring->layout;
	const struct quadrature_point *point = &layout->points[element * layout->mesh.order + g];
	struct coupling coupling;
	struct fields fields;
	coupling_prepare(&coupling, &layout->mesh,
			 (struct station){point->rho, layout->mesh.bands[element]});
	double slopes[BASIS_NODES_MAX];
	for (int node = 0; node <= layout->mesh.order; node++) {
		slopes[node] = layout->basis.slope[g][node] / point->d_psi;
	}
	layout_gather(layout, measuring->mode, element, layout->basis.value[g], fields.y);
	layout_gather(layout, measuring->mode, element, slopes, fields.slope);
	int size = coupling.size;
	for (int h = 0; h < TILE * size; h++) {
		double k = coupling.first_m + h - point->nq;
		strips_set(fields.x, h, strips_get(fields.y, h) * (1 / k));
	}
	if (!recover_b(&coupling, scratch, &fields)) {
		return (struct drive){NAN, NAN, NAN};
	}
	const struct surface_profiles *at = &coupling.profiles;
	double x_x = real_dot(size, fields.x, fields.x);
	double cross = real_dot(size, fields.y, fields.b) + real_dot(size, fields.x, fields.slope);
	double kink = 2 * cross / coupling.n + at->q_prime * x_x;
	double rest =
		at->jacobian_prime * x_x - 2 * at->jacobian * real_dot(size, fields.x, fields.b);
	double current = parallel_current(&coupling) * kink;
	double d_psi = layout->basis.weights[g] * point->d_psi;
	double whole = at->f_prime * kink + at->mu0_p_prime * rest;
	struct surface_profiles implied =
		surfaces_implied_profiles(layout->mesh.surfaces, point->rho);
	return (struct drive){
		.pressure = d_psi * (whole - current),
		.current = d_psi * current,
		.implied = d_psi * (implied.f_prime * kink + implied.mu0_p_prime * rest - whole),
	};
}

static void add_drive(struct drive *sum, struct drive term)
{
	sum->pressure += term.pressure;
	sum->current += term.current;
	sum->implied += term.implied;
}

static void measure_element(void *context, int element, int member)
{
	const struct measuring *measuring = context;
	struct arena scratch = {.base = measuring->scratch + member * measuring->scratch_bytes,
				.size = measuring->scratch_bytes};
	struct drive sum = {0};
	for (int g = 0; g < measuring->layout->mesh.order; g++) {
		add_drive(&sum, measure_point(measuring, element, g, scratch));
	}
	measuring->elements[element] = sum;
}

struct drive drive_measure(const struct layout *layout, const struct strip *mode, struct team *team,
			   struct arena scratch)
{
	struct measuring measuring = {
		.layout = layout,
		.mode = mode,
		.scratch_bytes = coupling_scratch_bytes(tiles_for(layout->mesh.harmonics)),
		.elements = ARENA_ARRAY(&scratch, struct drive, layout->mesh.count),
	};
	measuring.scratch = arena_take(&scratch, team_size(team) * measuring.scratch_bytes);
	if (scratch.exhausted) {
		return (struct drive){NAN, NAN, NAN};
	}
	team_run(team, layout->mesh.count, measure_element, &measuring);
	struct drive sum = {0};
	for (int element = 0; element < layout->mesh.count; element++) {
		add_drive(&sum, measuring.elements[element]);
	}
	return sum;
}
