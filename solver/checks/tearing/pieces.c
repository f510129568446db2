#include "solver/checks/tearing/pieces.h"

#include "solver/checks/tearing/large.h"
#include "solver/energy/coupling.h"

#include <string.h>

/* One element, or the two of a window. */
struct task {
	const struct energy *energy;
	int element, count;
	int piece, window; /* the index of its first piece, and of its window or -1 */
};

struct making {
	struct pieces *pieces;
	struct layout windowed, between; /* the same mesh at the windows' order and at the rung's */
	struct energy in_windows, between_windows, outside;
	struct series_rule rule;
	const struct deadline *deadline;
	struct task *tasks;
	int task_count;
	char *scratch;
	size_t scratch_bytes; /* for each member of the team */
	atomic_bool failed, indefinite[CORES];
};

static int first_m(const struct layout *layout, int node)
{
	const struct mesh *mesh = &layout->mesh;
	return mesh->m_low + TILE * layout->node_bands[int_min(node, mesh->count)].first;
}

static struct piece take_piece(const struct task *task, int element, struct arena *arena)
{
	const struct layout *layout = task->energy->layout;
	int inner = layout->nodes[element].size, outer = layout->nodes[element + 1].size;
	struct piece piece = {.inner_m = first_m(layout, element),
			      .outer_m = first_m(layout, element + 1),
			      .window = task->window};
	piece.inner = block_take_lower(arena, inner);
	piece.outer = block_take_lower(arena, outer);
	piece.coupling = block_take(arena, inner, outer);
	if (task->window >= 0) {
		piece.inner_load = ARENA_ARRAY(arena, struct strip, inner);
		piece.outer_load = ARENA_ARRAY(arena, struct strip, outer);
	}
	return piece;
}

static bool touches_pin(const struct task *task)
{
	return task->energy->pin.m > 0 && task->element <= task->energy->pin.elements;
}

/* Away from the pin, both cores share the same pieces. */
static void add_task(struct making *making, struct task task, struct arena *arena)
{
	struct pieces *pieces = making->pieces;
	task.piece = pieces->count;
	making->tasks[making->task_count++] = task;
	for (int element = task.element; element < task.element + task.count; element++) {
		struct piece piece = take_piece(&task, element, arena);
		pieces->list[CORE_AS_SOLVED][pieces->count] = piece;
		pieces->list[CORE_FREED][pieces->count++] =
			touches_pin(&task) ? take_piece(&task, element, arena) : piece;
	}
}

static bool plan_tasks(struct making *making, const struct windows *windows, struct arena *arena)
{
	int last_outside = making->outside.layout->mesh.count;
	int most = windows->mesh.count + last_outside + 1;
	making->tasks = ARENA_ARRAY(arena, struct task, most);
	for (enum core core = 0; core < CORES; core++) {
		making->pieces->list[core] = ARENA_ARRAY(arena, struct piece, most);
	}
	if (arena->exhausted) {
		return false;
	}
	for (int e = 0, window = 0; e < windows->mesh.count; e = making->pieces->count) {
		if (window < windows->count && e + 1 == windows->nodes[window]) {
			add_task(making,
				 (struct task){&making->in_windows, e, 2, .window = window++},
				 arena);
		} else {
			add_task(making,
				 (struct task){&making->between_windows, e, 1, .window = -1},
				 arena);
		}
	}
	for (int e = windows->last_solved_node; e <= last_outside; e++) {
		add_task(making, (struct task){&making->outside, e, 1, .window = -1}, arena);
	}
	return !arena->exhausted;
}

/* Moves a node's strips out of the load, so that the window's other element finds none. */
static void move_load(struct span node, struct strip *load, struct strip *to)
{
	memcpy(to, load + node.offset, node.size * sizeof *to);
	memset(load + node.offset, 0, node.size * sizeof *to);
}

/* One step of block Cholesky on the element's interior. `load` is a whole vector, or NULL. */
static bool condense(const struct energy *energy, int element, struct strip *load,
		     struct piece *piece, struct arena scratch)
{
	const struct kernels *kernels = energy->kernels;
	const struct layout *layout = energy->layout;
	struct span interior = layout->interiors[element];
	struct element_blocks blocks = {
		.near = piece->outer, .far = piece->inner, .far_near = piece->coupling};
	blocks.interior = block_take_lower(&scratch, interior.size);
	blocks.near_interior = block_take(&scratch, piece->outer.rows, interior.size);
	blocks.far_interior = block_take(&scratch, piece->inner.rows, interior.size);
	block_clear(blocks.near);
	energy_fill(energy, element, 0, false, &blocks);
	if (interior.size == 0 || !kernels->factor(blocks.interior)) {
		return interior.size == 0;
	}
	kernels->divide(blocks.near_interior, blocks.interior);
	kernels->divide(blocks.far_interior, blocks.interior);
	kernels->subtract(blocks.near, blocks.near_interior, blocks.near_interior, true);
	kernels->subtract(blocks.far, blocks.far_interior, blocks.far_interior, true);
	kernels->subtract(blocks.far_near, blocks.far_interior, blocks.near_interior, true);
	if (load) {
		struct strip *own = load + interior.offset;
		move_load(layout->nodes[element], load, piece->inner_load);
		move_load(layout->nodes[element + 1], load, piece->outer_load);
		kernels->solve(blocks.interior, own);
		kernels->apply(blocks.far_interior, own, piece->inner_load);
		kernels->apply(blocks.near_interior, own, piece->outer_load);
		piece->released = strips_dot(interior.size, own, own);
	}
	return true;
}

static struct window_figures figures_of(const struct large *large, const struct window *window)
{
	/* From the window's z to psi_N. */
	const double *rho = &window->energy->layout->mesh.rho[window->node];
	double half_width_psi_n = 2 * rho[0] * (rho[1] - rho[0]);
	double scale = pow(half_width_psi_n, -2 * large->root) / (2 * large->root * large->bending);
	double unresolved = large_energy_unresolved(large, window);
	return (struct window_figures){
		.per_energy = scale,
		.own = scale * (unresolved - large_energy(large, window)),
		.unresolved = scale * unresolved,
		.ripple = scale * large_ripple(large, window),
		.mercier = -square(large->root),
	};
}

/* The window's load, in a vector of which only the window's part is set. */
static struct strip *find_load(const struct large *large, const struct window *window,
			       struct arena *scratch)
{
	const struct layout *layout = window->energy->layout;
	struct strip *load = ARENA_ARRAY(scratch, struct strip, layout->length);
	int start = layout->nodes[window->node - 1].offset;
	int end = layout->interiors[window->node + 1].offset;
	memset(load + start, 0, (end - start) * sizeof *load);
	if (large) {
		large_add_load(large, window, load);
	}
	return load;
}

/* NULL when the surface has no large solution. */
static const struct large *find_large(const struct window *window, struct window_figures *figures,
				      struct arena *scratch)
{
	struct large *large = arena_take(scratch, sizeof *large);
	bool exists = large_make(large, window, scratch);
	*figures = exists ? figures_of(large, window) : (struct window_figures){.per_energy = NAN};
	return exists ? large : NULL;
}

static void run_task(void *context, int index, int member)
{
	struct making *making = context;
	const struct task *task = &making->tasks[index];
	struct arena scratch = {.base = making->scratch + member * making->scratch_bytes,
				.size = making->scratch_bytes};
	struct energy energy = *task->energy;
	const struct mesh *mesh = &energy.layout->mesh;
	struct density *densities =
		ARENA_ARRAY(&scratch, struct density, energy.layout->station_count);
	energy.densities = densities;
	if (task->element < mesh->count &&
	    density_make(energy.layout, task->element * mesh->order, task->count * mesh->order,
			 energy.kernels, NULL, making->deadline, &scratch,
			 densities) != FACTOR_DONE) {
		making->failed = true;
		return;
	}
	struct window window = {0};
	const struct large *large = NULL;
	if (task->window >= 0) {
		window = window_at(&energy, &making->rule, task->element + 1);
		large = find_large(&window, &making->pieces->figures[task->window], &scratch);
	}
	for (enum core core = 0; core < (touches_pin(task) ? CORES : 1); core++) {
		struct arena own = scratch;
		energy.pin = core == CORE_FREED ? (struct core_pin){0} : energy.pin;
		struct strip *load = task->window >= 0 ? find_load(large, &window, &own) : NULL;
		for (int i = 0; i < task->count; i++) {
			struct piece *piece = &making->pieces->list[core][task->piece + i];
			if (!condense(&energy, task->element + i, load, piece, own)) {
				making->indefinite[core] = true;
			}
			if (!touches_pin(task)) {
				making->pieces->list[CORE_FREED][task->piece + i] = *piece;
			}
		}
	}
}

/* For a window's densities, its large solution and load, and one element's blocks. */
static size_t scratch_bytes(const struct layout *layout)
{
	int tiles = 0;
	for (int e = 0; e < layout->mesh.count; e++) {
		tiles = int_max(tiles, band_size(layout->mesh.bands[e]));
	}
	size_t lower = block_bytes((struct block){.rows = tiles, .lower = true});
	size_t element =
		block_bytes((struct block){.rows = (WINDOW_ORDER + 1) * tiles, .lower = true});
	size_t listed = layout->station_count * sizeof(struct density) + sizeof(struct tile);
	return listed + (WINDOW_POINTS * DENSITY_PARTS + 1) * lower + sizeof(struct large) +
	       layout->length * sizeof(struct strip) + element +
	       coupling_scratch_bytes(tiles_for(layout->mesh.harmonics));
}

static struct energy energy_on(const struct layout *layout, const struct rung *rung,
			       const struct analysis *analysis)
{
	double rho = analysis->zones.core.rho;
	struct core_pin pin = rung_sawtooth_pin(&layout->mesh, rho);
	if (rho > 0 && layout != &rung->layout) {
		pin.elements = mesh_node_beyond(&layout->mesh, rho); /* its last node is no edge */
	}
	return (struct energy){
		.layout = layout, .edge = &rung->edge, .kernels = kernels_supported(0), .pin = pin};
}

enum factor_status pieces_make(struct pieces *pieces, const struct windows *windows,
			       const struct rung *rung, const struct analysis *analysis,
			       const struct deadline *deadline, struct arena *arena)
{
	struct making making = {.pieces = pieces,
				.deadline = deadline,
				.windowed.mesh = windows->mesh,
				.between.mesh = windows->mesh};
	making.windowed.mesh.order = WINDOW_ORDER;
	if (!layout_make(&making.windowed, &analysis->equilibrium, arena) ||
	    !layout_make(&making.between, &analysis->equilibrium, arena)) {
		return FACTOR_FAILED;
	}
	making.in_windows = energy_on(&making.windowed, rung, analysis);
	making.between_windows = energy_on(&making.between, rung, analysis);
	making.outside = energy_on(&rung->layout, rung, analysis);
	series_rule_make(&making.rule, &making.windowed.basis);
	*pieces = (struct pieces){.cores = making.outside.pin.m > 0 ? CORES : 1};

	size_t bytes = (size_t)fmax(scratch_bytes(&making.windowed), scratch_bytes(&rung->layout));
	making.scratch_bytes = bytes - bytes % sizeof(struct strip);
	making.scratch = arena_take(arena, team_size(analysis->team) * making.scratch_bytes);
	if (!plan_tasks(&making, windows, arena)) {
		return FACTOR_FAILED;
	}
	team_run(analysis->team, making.task_count, run_task, &making);
	if (deadline_passed(deadline)) {
		return FACTOR_LATE;
	}
	pieces->definite[CORE_AS_SOLVED] = !making.indefinite[CORE_AS_SOLVED];
	pieces->definite[CORE_FREED] =
		pieces->definite[CORE_AS_SOLVED] && !making.indefinite[CORE_FREED];
	return making.failed ? FACTOR_FAILED : FACTOR_DONE;
}
