/* Delta' on each rational surface, by the method of Pletzer and Dewar (J. Plasma Phys. 45, 427).
 * The solution is the large one u of large.h, plus what lowers the energy most among our unknowns,
 * which are the small solutions. With A their matrix, r their energy with u, a = sqrt(-D_I) and f
 * the bending,
 *
 *   2 a f Delta' = r^H A^-1 r - W(u). */
#include "solver/judging/tearing.h"
#include "solver/checks/check.h"
#include "solver/checks/tearing/large.h"

#include <string.h>

/* One n, with its matrix factored. */
struct problem {
	struct layout layout;
	struct energy energy;
	struct elements elements;
	struct chain chain;
	struct series_rule rule;
	double outer_rho; /* of the surfaces that get a Delta' */
	const struct margin_mode *mode;
	const struct deadline *deadline;

	struct margin_tearing *surfaces;
	int nodes[MARGIN_TEARING_MAX]; /* of each surface */
	char *scratch;
	size_t scratch_bytes; /* for each member of the team */
};

static enum factor_status factor(struct problem *problem, const struct rung *rung,
				 const struct analysis *analysis, struct arena *arena)
{
	struct layout *layout = &problem->layout;
	const struct kernels *kernels = kernels_supported(0);
	layout_set_probes(layout, rung->edge.probe_probe.rows);
	struct density *densities = ARENA_ARRAY(arena, struct density, layout->station_count);
	if (!densities) {
		return FACTOR_FAILED;
	}
	enum factor_status status =
		density_make(layout, 0, layout->station_count, kernels, analysis->team,
			     problem->deadline, arena, densities);
	if (status != FACTOR_DONE) {
		return status;
	}
	problem->energy =
		(struct energy){.layout = layout,
				.edge = &rung->edge,
				.densities = densities,
				.kernels = kernels,
				.pin = rung_sawtooth_pin(&layout->mesh, analysis->zones.core.rho)};
	problem->elements = energy_elements(&problem->energy);
	int parts = int_min(team_size(analysis->team), 2);
	if (!chain_plan(&problem->chain, &problem->elements, parts, kernels, analysis->team,
			arena)) {
		return FACTOR_FAILED;
	}
	status = chain_factor(&problem->chain, 0, 0, problem->deadline);
	return status == FACTOR_DONE && !kernels->factor(problem->chain.last) ? FACTOR_INDEFINITE
									      : status;
}

/* r^H A^-1 r is the squared length of L^-1 r. Destroys the load. */
static double energy_released(const struct problem *problem, struct strip *load)
{
	struct chain alone = problem->chain;
	alone.team = NULL; /* its members each have a surface */
	chain_forward(&alone, load);
	alone.kernels->solve(alone.last,
			     load + problem->elements.nodes[problem->elements.count].offset);
	return strips_dot(problem->elements.length, load, load);
}

static void find_delta_prime(const struct problem *problem, const struct window *window,
			     const struct large *large, struct strip *load,
			     struct margin_tearing *surface)
{
	memset(load, 0, problem->chain.length * sizeof *load);
	large_add_load(large, window, load);
	double unresolved = large_energy_unresolved(large, window);
	double gain = energy_released(problem, load) + unresolved - large_energy(large, window);

	/* From the window's z to psi_N. */
	const double *rho = &problem->layout.mesh.rho[window->node];
	double half_width_psi_n = 2 * rho[0] * (rho[1] - rho[0]);
	double scale = pow(half_width_psi_n, -2 * large->root) / (2 * large->root * large->bending);
	double error = tearing_error((struct tearing_evidence){
		.delta_prime = scale * gain,
		.mercier = -square(large->root),
		.unresolved = scale * unresolved,
		.ripple = scale * large_ripple(large, window),
		.margin = problem->mode->margin,
		.margin_error = problem->mode->margin_error,
	});
	if (isfinite(error)) {
		surface->delta_prime = (float)(scale * gain);
		surface->delta_prime_error = (float)error;
	}
}

static void solve_surface(void *context, int index, int member)
{
	const struct problem *problem = context;
	struct margin_tearing *surface = &problem->surfaces[index];
	int node = problem->nodes[index];
	bool held = node <= problem->energy.pin.elements && surface->m <= surface->n;
	if (held || problem->layout.mesh.rho[node] > problem->outer_rho ||
	    deadline_passed(problem->deadline)) {
		return;
	}
	struct arena scratch = {.base = problem->scratch + member * problem->scratch_bytes,
				.size = problem->scratch_bytes};
	struct large *large = arena_take(&scratch, sizeof *large);
	struct strip *load = ARENA_ARRAY(&scratch, struct strip, problem->chain.length);
	struct window window = window_at(&problem->energy, &problem->rule, node);
	if (large_make(large, &window, &scratch)) {
		find_delta_prime(problem, &window, large, load, surface);
	}
}

/* With no Delta' yet. Returns their count. */
static int list_surfaces(struct problem *problem, int room)
{
	const struct mesh *mesh = &problem->layout.mesh;
	int count = 0;
	for (int node = 1; node < mesh->count && count < room; node++) {
		if (mesh->resonant_m[node] > 0) {
			problem->nodes[count] = node;
			problem->surfaces[count++] = (struct margin_tearing){
				.n = (short)mesh->n,
				.m = (short)mesh->resonant_m[node],
				.psi_n = (float)square(mesh->rho[node]),
				.delta_prime = NAN,
				.delta_prime_error = NAN,
				.d_r = (float)surfaces_resistive_index(mesh->surfaces,
								       mesh->rho[node]),
			};
		}
	}
	return count;
}

static double outer_rho(const struct analysis *analysis, const struct mesh *mesh)
{
	double cut_rho = mesh->rho[mesh->count];
	return analysis->options->edge_psi_n > 0
		       ? cut_rho
		       : sqrt(tearing_outer_psi_n(analysis->equilibrium.diverted, square(cut_rho)));
}

/* Adds the surfaces of one n to the verdict. One that is ideally unstable has no Delta'. */
static enum factor_status add_mode(struct check_input *input, int index, struct arena arena)
{
	const struct analysis *analysis = input->analysis;
	const struct rung *rung = input->schedule->ladders[index].finest;
	struct margin_verdict *verdict = input->verdict;
	struct problem problem = {.mode = &verdict->modes[index],
				  .outer_rho = outer_rho(analysis, &rung->layout.mesh),
				  .deadline = &input->deadline,
				  .surfaces = verdict->tearing + verdict->tearing_count};
	if (!windows_make_mesh(&problem.layout.mesh, &rung->layout.mesh, problem.outer_rho,
			       &arena) ||
	    !layout_make(&problem.layout, &analysis->equilibrium, &arena)) {
		return FACTOR_FAILED;
	}
	int count = list_surfaces(&problem, MARGIN_TEARING_MAX - verdict->tearing_count);
	verdict->tearing_count += count;
	if (count == 0 || !rung->deciding.definite) {
		return FACTOR_DONE;
	}
	enum factor_status status = factor(&problem, rung, analysis, &arena);
	if (status != FACTOR_DONE) {
		return status == FACTOR_INDEFINITE ? FACTOR_DONE : status;
	}
	series_rule_make(&problem.rule, &problem.layout.basis);
	int tiles = tiles_for(problem.layout.mesh.harmonics);
	problem.scratch_bytes = sizeof(struct large) + problem.chain.length * sizeof(struct strip) +
				tiles * tiles * sizeof(struct tile);
	problem.scratch = arena_take(&arena, team_size(analysis->team) * problem.scratch_bytes);
	if (!problem.scratch) {
		return FACTOR_FAILED;
	}
	team_run(analysis->team, count, solve_surface, &problem);
	return deadline_passed(problem.deadline) ? FACTOR_LATE : FACTOR_DONE;
}

static bool run(void *self, struct check_input *input)
{
	(void)self;
	input->verdict->tearing_count = 0;
	int solved = 0;
	for (int index = 0; index < input->schedule->count; index++) {
		if (!input->schedule->ladders[index].judged) {
			continue;
		}
		enum factor_status status = add_mode(input, index, input->scratch);
		if (status != FACTOR_DONE) {
			input->verdict->tearing_count = 0;
			return status == FACTOR_LATE ? check_refuse_late(input)
						     : check_refuse_memory(input);
		}
		solved++;
	}
	return solved > 0 ||
	       check_refuse(input, MARGIN_CHECK_INAPPLICABLE, "no n was solved for the kink");
}

static void copy(const struct margin_verdict *from, struct margin_verdict *to)
{
	to->tearing_count = from->tearing_count;
	memcpy(to->tearing, from->tearing, from->tearing_count * sizeof *to->tearing);
}

const struct check tearing_check = {.run = run, .copy = copy};
