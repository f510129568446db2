/* Delta' on each rational surface, by the method of Pletzer and Dewar.
 * The solution is the large one u of large.h, plus what lowers the energy most among our unknowns,
 * which are the small solutions. With A their matrix, r their energy with u, a = sqrt(-D_I) and f
 * the bending,
 *
 *   2 a f Delta' = r^H A^-1 r - W(u). */
#include "solver/judging/tearing.h"
#include "solver/checks/check.h"
#include "solver/checks/tearing/sweep.h"

#include <string.h>

/* A surface's own harmonics couple further than those of the weakest mode, for which a rung's were
 * chosen. */
static const double REACH_LEAST = 1.2;

/* One n. */
struct problem {
	const struct margin_mode *mode;
	double rung_margin; /* of the rung that it is built on */
	const struct deadline *deadline;
	struct windows windows;
	struct margin_tearing *surfaces[MARGIN_TEARING_MAX]; /* of each window */
	struct pieces pieces;

	struct arena scratch[CORES];
	enum factor_status statuses[CORES];
	double released[CORES][MARGIN_TEARING_MAX];
};

static double outer_rho(const struct analysis *analysis, const struct mesh *mesh)
{
	double cut_rho = mesh->rho[mesh->count];
	return analysis->options->edge_psi_n > 0
		       ? cut_rho
		       : sqrt(tearing_outer_psi_n(analysis->equilibrium.diverted, square(cut_rho)));
}

/* Adds them to the verdict with no Delta' yet, and gives a window to each that can have one. */
static void list_surfaces(struct problem *problem, const struct mesh *mesh,
			  const struct analysis *analysis, struct margin_verdict *verdict)
{
	struct windows *windows = &problem->windows;
	windows->count = 0;
	for (int node = 1; node < mesh->count && verdict->tearing_count < MARGIN_TEARING_MAX;
	     node++) {
		int m = mesh->resonant_m[node];
		double rho = mesh->rho[node];
		if (m == 0) {
			continue;
		}
		struct margin_tearing *surface = &verdict->tearing[verdict->tearing_count++];
		*surface = (struct margin_tearing){
			.n = (short)mesh->n,
			.m = (short)m,
			.psi_n = (float)square(rho),
			.delta_prime = NAN,
			.delta_prime_error = NAN,
			.d_r = (float)surfaces_resistive_index(mesh->surfaces, rho),
		};
		bool held = m <= mesh->n && rho <= analysis->zones.core.rho;
		if (!held && rho <= outer_rho(analysis, mesh) &&
		    tearing_is_well_posed(surfaces_mercier(mesh->surfaces, rho))) {
			problem->surfaces[windows->count] = surface;
			windows->solved_nodes[windows->count++] = node;
		}
	}
}

static void sweep_core(void *context, int core, int member)
{
	(void)member;
	struct problem *problem = context;
	problem->statuses[core] =
		sweep_release(&problem->pieces, core, problem->windows.count, problem->deadline,
			      problem->scratch[core], problem->released[core]);
}

/* An unstable core is no failure: it leaves NaN. */
static enum factor_status sweep_cores(struct problem *problem, struct team *team,
				      struct arena arena)
{
	size_t bytes = sweep_scratch_bytes(&problem->pieces, problem->windows.count);
	for (int core = 0; core < problem->pieces.cores; core++) {
		problem->scratch[core] = (struct arena){arena_take(&arena, bytes), .size = bytes};
	}
	if (arena.exhausted) {
		return FACTOR_FAILED;
	}
	team_run(team, problem->pieces.cores, sweep_core, problem);
	for (int core = 0; core < problem->pieces.cores; core++) {
		if (problem->statuses[core] != FACTOR_DONE &&
		    problem->statuses[core] != FACTOR_INDEFINITE) {
			return problem->statuses[core];
		}
	}
	return FACTOR_DONE;
}

static void publish(const struct problem *problem, int window)
{
	struct margin_tearing *surface = problem->surfaces[window];
	const struct window_figures *local = &problem->pieces.figures[window];
	double as_solved = problem->released[CORE_AS_SOLVED][window];
	double freed = problem->released[problem->pieces.cores - 1][window];
	struct tearing_figure figure = tearing_judge((struct tearing_evidence){
		.delta_prime = local->own + local->per_energy * as_solved,
		.mercier = local->mercier,
		.unresolved = local->unresolved,
		.ripple = local->ripple,
		.margin = problem->mode->margin,
		.margin_error = problem->mode->margin_error,
		.rung_margin = problem->rung_margin,
		.q = (double)surface->m / surface->n,
		.core_gain = local->per_energy * (freed - as_solved),
	});
	surface->delta_prime = (float)figure.delta_prime;
	surface->delta_prime_error = (float)figure.error;
}

/* The rung whose nodes are used, and whose elements and vacuum lie outside the last window. */
static const struct rung *rung_to_build_on(const struct ladder *ladder,
					   const struct margin_options *options)
{
	const struct rung *first = ladder->opening[0];
	struct tearing_rungs rungs = {
		.first_margin = first->deciding.margin,
		.finest_margin = ladder->finest->deciding.margin,
		.hurried = first->level<RESOLUTION_USUAL, .edge_is_given = options->edge_psi_n> 0};
	return tearing_first_rung_serves(rungs) ? first : ladder->finest;
}

static bool make_mesh(struct windows *windows, const struct rung *rung, const struct rung *first,
		      struct arena *arena)
{
	struct resolution resolution = resolution_of_level(rung->level);
	resolution.reach = fmax(resolution.reach, REACH_LEAST);
	const struct mesh *coarser = rung == first ? NULL : &first->layout.mesh;
	return windows_make_mesh(windows, &rung->layout.mesh, &resolution, coarser, arena);
}

/* Adds the surfaces of one n to the verdict. One that is ideally unstable has no Delta'. */
static enum factor_status add_mode(struct check_input *input, int index, struct arena arena)
{
	const struct analysis *analysis = input->analysis;
	const struct ladder *ladder = &input->schedule->ladders[index];
	const struct rung *rung = rung_to_build_on(ladder, input->options);
	struct problem problem = {.mode = &input->verdict->modes[index],
				  .rung_margin = rung->deciding.margin,
				  .deadline = &input->deadline};
	list_surfaces(&problem, &rung->layout.mesh, analysis, input->verdict);
	if (problem.windows.count == 0 || !rung->deciding.definite) {
		return FACTOR_DONE;
	}
	if (!make_mesh(&problem.windows, rung, ladder->opening[0], &arena)) {
		return FACTOR_FAILED;
	}
	enum factor_status status = pieces_make(&problem.pieces, &problem.windows, rung, analysis,
						problem.deadline, &arena);
	if (status == FACTOR_DONE) {
		status = sweep_cores(&problem, analysis->team, arena);
	}
	for (int window = 0; status == FACTOR_DONE && window < problem.windows.count; window++) {
		publish(&problem, window);
	}
	return status;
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
