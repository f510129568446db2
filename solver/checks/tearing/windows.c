#include "solver/checks/tearing/windows.h"

#include "solver/support/numeric.h"

/* Of the way to the next rational surface, the axis or the edge. */
static const double WINDOW_SHARE_MOST = 0.3;

/* A measured profile has too much structure for the series of a wider window. */
static const double WINDOW_RHO_MOST = 0.015;

/* Outside its window the large solution is left to the elements, which follow it only if each ends
 * within GROWTH_MOST times as far from the surface as it begins. Below GROWTH_LEAST one is wasted.
 */
static const double GROWTH_LEAST = 1.5, GROWTH_MOST = 4.5, GROWTH_ADDED = 3;
enum { ADDED_MAX = 16 }; /* on one side: from the least gap between nodes to the whole radius */

/* A surface, the axis or the edge, and the half-width of its window or 0. */
struct anchor {
	int node;
	double rho, width;
};

static bool is_fixed(const struct mesh *mesh, int node)
{
	return node == 0 || node == mesh->count || mesh->resonant_m[node] > 0;
}

static int next_fixed(const struct mesh *mesh, int node, int way)
{
	do {
		node += way;
	} while (!is_fixed(mesh, node));
	return node;
}

static struct anchor anchor_at(const struct mesh *mesh, int node, bool has_window)
{
	struct anchor anchor = {node, mesh->rho[node], 0};
	if (!has_window) {
		return anchor;
	}
	anchor.width = WINDOW_RHO_MOST;
	for (int way = -1; way <= 1; way += 2) {
		double element = fabs(mesh->rho[node + way] - anchor.rho);
		double gap = fabs(mesh->rho[next_fixed(mesh, node, way)] - anchor.rho);
		anchor.width = fmin(anchor.width, fmin(element, WINDOW_SHARE_MOST * gap));
	}
	return anchor;
}

static void append(struct mesh *mesh, double rho, int resonant_m)
{
	mesh->count++;
	mesh->rho[mesh->count] = rho;
	mesh->resonant_m[mesh->count] = resonant_m;
}

/* Appends a node of the interval, after any that the grading about either end calls for. */
static void append_graded(struct mesh *mesh, struct anchor inner, struct anchor outer, double rho)
{
	while (inner.width > 0 &&
	       rho - inner.rho > GROWTH_MOST * (mesh->rho[mesh->count] - inner.rho)) {
		append(mesh, inner.rho + GROWTH_ADDED * (mesh->rho[mesh->count] - inner.rho), 0);
	}
	double distances[ADDED_MAX] = {outer.rho - rho};
	int count = 1;
	while (outer.width > 0 && count < ADDED_MAX &&
	       outer.rho - mesh->rho[mesh->count] > GROWTH_MOST * distances[count - 1]) {
		distances[count] = GROWTH_ADDED * distances[count - 1];
		count++;
	}
	while (count > 0) {
		append(mesh, outer.rho - distances[--count], 0);
	}
}

/* The nodes after one anchor, up to and with the next. */
static void append_interval(struct mesh *mesh, const struct mesh *solved, struct anchor inner,
			    struct anchor outer)
{
	if (inner.width > 0) {
		append(mesh, inner.rho + inner.width, 0);
	}
	for (int node = inner.node + 1; node < outer.node; node++) {
		if (solved->rho[node] > inner.rho + GROWTH_LEAST * inner.width &&
		    solved->rho[node] < outer.rho - GROWTH_LEAST * outer.width) {
			append_graded(mesh, inner, outer, solved->rho[node]);
		}
	}
	if (outer.width > 0) {
		append_graded(mesh, inner, outer, outer.rho - outer.width);
	}
	append(mesh, outer.rho, solved->resonant_m[outer.node]);
}

/* Returns the anchor of the last window. */
static struct anchor place_nodes(struct windows *windows, const struct mesh *solved)
{
	struct mesh *mesh = &windows->mesh;
	mesh->count = -1;
	append(mesh, 0, 0);
	struct anchor inner = {0};
	for (int placed = 0; placed < windows->count;) {
		int node = next_fixed(solved, inner.node, 1);
		bool has_window = node == windows->solved_nodes[placed];
		struct anchor outer = anchor_at(solved, node, has_window);
		append_interval(mesh, solved, inner, outer);
		if (has_window) {
			windows->nodes[placed++] = mesh->count;
		}
		inner = outer;
	}
	return inner;
}

/* Goes on until the rung's elements need no more grading. */
static void place_last_nodes(struct windows *windows, const struct mesh *solved, struct anchor last)
{
	int end = last.node + 1;
	while (!is_fixed(solved, end) && solved->rho[end] < last.rho + GROWTH_ADDED * last.width) {
		end++;
	}
	append_interval(&windows->mesh, solved, last, anchor_at(solved, end, false));
	windows->last_solved_node = end;
}

bool windows_make_mesh(struct windows *windows, const struct mesh *solved,
		       const struct resolution *resolution, const struct mesh *coarser,
		       struct arena *arena)
{
	int most = (3 + 2 * ADDED_MAX) * solved->count;
	struct mesh *mesh = &windows->mesh;
	*mesh = *solved;
	mesh->rho = ARENA_ARRAY(arena, double, most + 1);
	mesh->resonant_m = ARENA_ARRAY(arena, int, most + 1);
	if (arena->exhausted) {
		return false;
	}
	place_last_nodes(windows, solved, place_nodes(windows, solved));
	if (!mesh_choose_harmonics(mesh, resolution, coarser, arena)) {
		return false;
	}
	for (int i = 0; i < windows->count; i++) {
		struct band *inner = &mesh->bands[windows->nodes[i] - 1], *outer = inner + 1;
		*inner = *outer = (struct band){int_min(inner->first, outer->first), outer->end};
	}
	return true;
}
