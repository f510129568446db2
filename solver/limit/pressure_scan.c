#include "solver/limit/pressure_scan.h"

#include "solver/limit/anchor.h"
#include "solver/support/numeric.h"
#include "solver/surfaces/surfaces.h"

#include <cblas.h>

enum { KNOWN_MAX = 64, PREDICTED_FROM = 3, HALVINGS_MAX = 2, TRACED_HARMONICS = 48 };

static const double OUTLINE_TOLERANCE = 1e-4; /* of the mean radius */
static const double AXIS_PSI_N = 1e-6;	      /* stands in for the axis, which is no surface */

/* Beside a separatrix q rises as a logarithm, which takes finer elements. */
static const struct radial_grading LIMITED = {
	.edge_width = 0.025, .growth = 1.4, .core_width = 0.1};
static const struct radial_grading DIVERTED = {
	.edge_width = 0.004, .growth = 1.4, .core_width = 0.1};

static const double DISTINCT_SCALES = 0.02; /* closer ones would spoil an interpolation */

struct pressure_scan {
	const struct deadline *deadline;
	struct arena *arena;
	struct equilibrium equilibrium;
	struct anchor anchor;
	struct fixed_mesh mesh;
	int solved_count;
	struct fixed_solution known[KNOWN_MAX], current;
	struct margin_snapshot snapshot;
	double drawn_scale; /* of the snapshot, or NaN */
};

static struct fixed_profiles traced_profiles(double psi_n, const void *surfaces)
{
	double rho = sqrt(fmax(psi_n, AXIS_PSI_N) * ANCHOR_EDGE_PSI_N);
	struct surface_profiles profiles = surfaces_profiles(surfaces, rho);
	return (struct fixed_profiles){profiles.q, profiles.mu0_p_prime};
}

/* Hamada's angle crowds its points at an X-point and leaves too few for the surfaces inside, while
 * equal arcs would miss the corner. This takes an angle between the two. */
static void trace_outline(const struct surfaces *surfaces, double *r_m, double *z_m)
{
	enum { COUNT = 2 * FIXED_OUTLINE_POINTS };
	double r[COUNT], z[COUNT], angle[COUNT + 1];
	surfaces_outline(surfaces, sqrt(ANCHOR_EDGE_PSI_N), COUNT, r, z, angle);
	angle[0] = 0;
	for (int i = 0; i < COUNT; i++) {
		int next = (i + 1) % COUNT;
		angle[i + 1] = angle[i] + sqrt(hypot(r[next] - r[i], z[next] - z[i]));
	}
	for (int j = 0, i = 0; j < FIXED_OUTLINE_POINTS; j++) {
		double wanted = angle[COUNT] * j / FIXED_OUTLINE_POINTS;
		while (angle[i + 1] < wanted) {
			i++;
		}
		double share = (wanted - angle[i]) / (angle[i + 1] - angle[i]);
		r_m[j] = r[i] + share * (r[(i + 1) % COUNT] - r[i]);
		z_m[j] = z[i] + share * (z[(i + 1) % COUNT] - z[i]);
	}
}

static bool build_mesh(const struct equilibrium *equilibrium, struct arena scratch,
		       struct fixed_mesh *mesh, struct margin_verdict *verdict)
{
	struct surfaces_request request = {.outer_psi_n = ANCHOR_EDGE_PSI_N,
					   .harmonics = TRACED_HARMONICS};
	const struct surfaces *surfaces =
		surfaces_trace(equilibrium, request, NULL, &scratch, verdict);
	if (!surfaces) {
		return false;
	}
	double r_m[FIXED_OUTLINE_POINTS], z_m[FIXED_OUTLINE_POINTS];
	trace_outline(surfaces, r_m, z_m);
	struct fixed_problem problem = {
		.r_m = r_m,
		.z_m = z_m,
		.axis_r_m = equilibrium->axis_r_m,
		.axis_z_m = equilibrium->axis_z_m,
		.psi_span = equilibrium->psi_span * ANCHOR_EDGE_PSI_N,
		.profiles = traced_profiles,
		.context = surfaces,
		.angles = fixed_angles_needed(r_m, z_m, OUTLINE_TOLERANCE),
		.grading = equilibrium->diverted ? DIVERTED : LIMITED,
	};
	fixed_mesh_build(mesh, &problem);
	return true;
}

/* The known solutions nearest to the scale and apart from each other. Returns how many. */
static int choose_neighbours(const struct pressure_scan *scan, double scale,
			     const struct fixed_solution *chosen[PREDICTED_FROM])
{
	for (int count = 0; count < PREDICTED_FROM; count++) {
		chosen[count] = NULL;
		for (int i = 0; i < int_min(scan->solved_count, KNOWN_MAX); i++) {
			double known = scan->known[i].pressure_scale;
			bool apart = true;
			for (int k = 0; k < count; k++) {
				apart &= fabs(known - chosen[k]->pressure_scale) >
					 fmax(DISTINCT_SCALES * known, fabs(known - scale) / 8);
			}
			if (apart &&
			    (!chosen[count] ||
			     fabs(known - scale) < fabs(chosen[count]->pressure_scale - scale))) {
				chosen[count] = &scan->known[i];
			}
		}
		if (!chosen[count]) {
			return count;
		}
	}
	return PREDICTED_FROM;
}

/* Lagrange's polynomial in the scale, through the known solutions. */
static void predict(struct pressure_scan *scan, const struct fixed_solution *const *from, int count,
		    double scale)
{
	struct fixed_solution *guess = &scan->current;
	*guess = (struct fixed_solution){.pressure_scale = scale};
	for (int i = 0; i < count; i++) {
		double weight = 1;
		for (int k = 0; k < count; k++) {
			double other = from[k]->pressure_scale;
			weight *= k == i ? 1 : (scale - other) / (from[i]->pressure_scale - other);
		}
		guess->axis_r_m += weight * from[i]->axis_r_m;
		guess->axis_z_m += weight * from[i]->axis_z_m;
		cblas_daxpy(scan->mesh.splines * scan->mesh.angles, weight, from[i]->reach, 1,
			    guess->reach, 1);
	}
}

static bool solve_current(struct pressure_scan *scan)
{
	if (!fixed_boundary_solve(&scan->mesh, &scan->current, scan->deadline, *scan->arena)) {
		return false;
	}
	scan->known[scan->solved_count++ % KNOWN_MAX] = scan->current;
	return true;
}

/* Goes from the known solutions to the scale, by shorter steps if a long one fails. */
static bool solve_at(struct pressure_scan *scan, double scale)
{
	double share = 1;
	for (int failures = 0; failures <= HALVINGS_MAX;) {
		const struct fixed_solution *from[PREDICTED_FROM];
		if (choose_neighbours(scan, scale, from) == 0) {
			return false;
		}
		double next = scale + (1 - share) * (from[0]->pressure_scale - scale);
		predict(scan, from, choose_neighbours(scan, next, from), next);
		if (!solve_current(scan)) {
			failures++;
			share /= 2;
		} else if (share == 1) {
			return true;
		} else {
			share = 1;
		}
	}
	return false;
}

/* Straight to the snapshot's own pressure if that works, and otherwise up from none. */
static bool solve_own(struct pressure_scan *scan)
{
	fixed_solution_guess(&scan->mesh, &scan->current);
	scan->current.pressure_scale = 1;
	if (solve_current(scan)) {
		return true;
	}
	fixed_solution_guess(&scan->mesh, &scan->current);
	return solve_current(scan) && solve_at(scan, 1);
}

struct pressure_scan *pressure_scan_begin(const struct margin_snapshot *snapshot,
					  const struct deadline *deadline, struct arena *arena,
					  struct margin_verdict *verdict)
{
	struct pressure_scan *scan = ARENA_ARRAY(arena, struct pressure_scan, 1);
	if (!scan) {
		equilibrium_refuse_memory(verdict);
		return NULL;
	}
	scan->deadline = deadline;
	scan->arena = arena;
	scan->solved_count = 0;
	scan->drawn_scale = NAN;
	if (!equilibrium_build(snapshot, arena, &scan->equilibrium, verdict) ||
	    !build_mesh(&scan->equilibrium, *arena, &scan->mesh, verdict)) {
		return NULL;
	}
	if (!solve_own(scan) ||
	    !anchor_set(&scan->anchor, &scan->equilibrium, &scan->mesh, &scan->current, arena)) {
		margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
				      "no equilibrium was found with this shape, q and pressure");
		return NULL;
	}
	return scan;
}

const struct margin_snapshot *pressure_scan_at(struct pressure_scan *scan, double scale)
{
	if (scale != scan->drawn_scale) {
		bool drawn = solve_at(scan, scale) && anchor_draw(&scan->anchor, &scan->current,
								  *scan->arena, &scan->snapshot);
		scan->drawn_scale = drawn ? scale : NAN;
	}
	return isnan(scan->drawn_scale) ? NULL : &scan->snapshot;
}
