/* The pieces of a free-boundary equilibrium, against formulas that they do not use. */
#include "solver/free_boundary/picard.h"
#include "solver/free_boundary/rings.h"
#include "solver/simulation/simulated_machine.h"
#include "solver/support/numeric.h"
#include "tests/support/check.h"

static struct simulated_machine storage;
static struct tables tables;
static struct shapes shapes;
static struct plasma plasma;
static double psi[LATTICE_NODES];

static void a_ring_matches_the_integral_of_its_vector_potential(void)
{
	const struct point ring = {1.3, 0.2},
			   places[] = {{0.05, 3}, {1.31, 0.21}, {2.5, -1}, {40, 9}};
	for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
		enum { STEPS = 20000 };
		double r = places[k].r_m, sum = 0;
		for (int step = 0; step < STEPS; step++) {
			double cosine = cos(TAU * (step + 0.5) / STEPS);
			sum += cosine / sqrt(r * r + square(ring.r_m) - 2 * r * ring.r_m * cosine +
					     square(places[k].z_m - ring.z_m));
		}
		double expected = MU0 / 2 * r * ring.r_m * sum / STEPS;
		CHECK_NEAR(rings_flux(places[k], ring, 1e-9) / expected, 1, 1e-7);
	}
}

/* Looking along +phi, with R to the right and Z up, a positive current's field turns clockwise. */
static void probes_around_a_coil_obey_amperes_law(void)
{
	enum { PROBES = 64 };
	const struct margin_conductor coil = {7, {1, 1.1, 1.15, 1.05}, {0, 0, 0.2, 0.2}};
	static struct taps source, sensor;
	rings_conductor_taps(&coil, 0.05, &source);
	double circulation = 0, radius = 0.4;
	for (int k = 0; k < PROBES; k++) {
		double angle = TAU * k / PROBES;
		struct margin_channel probe = {.r_m = 1.1 + radius * cos(angle),
					       .z_m = 0.1 + radius * sin(angle),
					       .angle_rad = M_PI / 2 - angle};
		rings_probe_taps(&probe, &sensor);
		circulation += rings_coupling(&source, &sensor, 1e-9) * TAU * radius / PROBES;
	}
	CHECK_NEAR(circulation / MU0, 7, 1e-5);
}

static void draw_blob(struct point centre, double radius)
{
	shapes.cell_count = 0;
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point at = lattice_point(&tables.lattice, node);
		double inside =
			1 - square(hypot(at.r_m - centre.r_m, at.z_m - centre.z_m) / radius);
		if (inside > 0) {
			shapes.node[shapes.cell_count] = node;
			shapes.current_a[0][shapes.cell_count++] = (float)(1e4 * square(inside));
		}
	}
	tables_plasma_flux(&tables, &shapes, 1, &(double){1}, psi);
	plasma.axis = centre;
}

static void the_poisson_solver_gives_the_flux_in_free_space(void)
{
	struct point centre = {1.4, 0.3};
	draw_blob(centre, 0.3);
	double peak = lattice_value(&tables.lattice, psi, centre);
	for (int node = 0; node < LATTICE_NODES; node += 4) {
		struct point at = lattice_point(&tables.lattice, node);
		double direct = 0;
		for (int cell = 0; cell < shapes.cell_count; cell++) {
			struct point source = lattice_point(&tables.lattice, shapes.node[cell]);
			direct += shapes.current_a[0][cell] * rings_flux(at, source, 1e-9);
		}
		if (hypot(at.r_m - centre.r_m, at.z_m - centre.z_m) > 0.35) {
			check_case("R = %g, Z = %g", at.r_m, at.z_m);
			CHECK_NEAR(psi[node], direct, 5e-4 * peak);
		}
	}
}

/* psi = -(x^2 + y^2) - y^3 / reach has its axis at the origin and an X-point below it. */
static void draw_cubic(double reach)
{
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point at = lattice_point(&tables.lattice, node);
		double x = at.r_m - 1.45, y = at.z_m - 0.013;
		psi[node] = -(x * x + y * y) - y * y * y / reach;
	}
	plasma.axis = (struct point){1.6, 0.2};
}

static void the_boundary_is_the_x_point_when_that_comes_first(void)
{
	double reach = 0.9, depth = 2 * reach / 3;
	draw_cubic(reach);
	CHECK(plasma_find(&tables, psi, &plasma));
	CHECK(plasma_is_diverted(&plasma));
	CHECK_NEAR(plasma.axis.r_m, 1.45, 1e-4);
	CHECK_NEAR(plasma.axis.z_m, 0.013, 5e-4);
	CHECK_NEAR(plasma.psi_boundary, -square(depth) / 3, 1e-5);
	/* The loop of this curve, without the private flux beyond it, has a closed-form area. */
	CHECK_NEAR(plasma.area_m2, 8 * square(reach) / 15, 0.004);
}

static void the_boundary_is_the_limiter_when_that_comes_first(void)
{
	draw_cubic(1.5);
	CHECK(plasma_find(&tables, psi, &plasma));
	CHECK(!plasma_is_diverted(&plasma));
	CHECK_NEAR(plasma.psi_boundary, -square(1.45 - SIMULATED_INNER_WALL_M), 1e-5);
}

static void a_map_with_no_peak_holds_no_plasma(void)
{
	for (int node = 0; node < LATTICE_NODES; node++) {
		psi[node] = square(lattice_point(&tables.lattice, node).r_m);
	}
	CHECK(!plasma_find(&tables, psi, &plasma));
}

/* Five-point differences give psi = -(x^2 + y^2 + y^4) a second derivative along Z that is off by
 * 2 dz^2, and the current that they need is too large by as much. */
static void the_correction_is_the_error_of_the_differences(void)
{
	static struct picard picard;
	static float current_a[LATTICE_NODES];
	const struct lattice *lattice = &tables.lattice;
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point at = lattice_point(lattice, node);
		picard.psi[node] = -(square(at.r_m - 1.5) + square(at.z_m) + pow(at.z_m, 4));
	}
	picard.plasma.axis = (struct point){1.5, 0};
	CHECK(plasma_find(&tables, picard.psi, &picard.plasma));
	picard_correct_core(&picard, lattice, current_a);
	for (int cell = 0; cell < picard.plasma.cell_count; cell++) {
		double r = picard.plasma.r_m[cell], psi_n = picard.plasma.psi_n[cell];
		double along_z = 2 * square(lattice->dz_m);
		double along_r = 4 * square(lattice->dr_m / r) / 12; /* from the operator's 1 / R */
		double expected = (along_z + along_r) * lattice->dr_m * lattice->dz_m / (MU0 * r);
		if (psi_n < 0.5 || psi_n > 0.8) {
			CHECK_NEAR(current_a[cell], psi_n < 0.5 ? expected : 0, 0.01 * expected);
		}
	}
}

int main(void)
{
	struct arena arena;
	simulated_machine_build(&storage);
	if (!arena_create(&arena, 16 << 20) || !tables_create(&tables, &storage.machine, &arena)) {
		return 1;
	}
	RUN(a_ring_matches_the_integral_of_its_vector_potential);
	RUN(probes_around_a_coil_obey_amperes_law);
	RUN(the_poisson_solver_gives_the_flux_in_free_space);
	RUN(the_boundary_is_the_x_point_when_that_comes_first);
	RUN(the_boundary_is_the_limiter_when_that_comes_first);
	RUN(a_map_with_no_peak_holds_no_plasma);
	RUN(the_correction_is_the_error_of_the_differences);
	arena_destroy(&arena);
	return check_finish();
}
