#include "solver/checks/tearing/windows.h"

#include "solver/support/numeric.h"

/* Of the way to the next rational surface, the axis or the edge. */
static const double WINDOW_SHARE_MOST = 0.3;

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

static struct anchor anchor_at(const struct mesh *mesh, int node, double outer_rho)
{
	struct anchor anchor = {node, mesh->rho[node], 0};
	if (mesh->resonant_m[node] == 0 || anchor.rho > outer_rho) {
		return anchor;
	}
	anchor.width = INFINITY;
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

bool windows_make_mesh(struct mesh *mesh, const struct mesh *solved, double outer_rho,
		       struct arena *arena)
{
	int most = (3 + 2 * ADDED_MAX) * solved->count;
	*mesh = *solved;
	mesh->order = WINDOW_ORDER;
	mesh->rho = ARENA_ARRAY(arena, double, most + 1);
	mesh->resonant_m = ARENA_ARRAY(arena, int, most + 1);
	mesh->bands = ARENA_ARRAY(arena, struct band, most);
	if (arena->exhausted) {
		return false;
	}
	mesh->count = -1;
	append(mesh, 0, 0);
	for (struct anchor inner = {0}; inner.node < solved->count;) {
		struct anchor outer =
			anchor_at(solved, next_fixed(solved, inner.node, 1), outer_rho);
		append_interval(mesh, solved, inner, outer);
		inner = outer;
	}
	for (int e = mesh->count - 1; e >= 0; e--) {
		double near_outer_end = mesh->rho[e + 1] - 1e-3 * (mesh->rho[e + 1] - mesh->rho[e]);
		bool in_window = mesh->resonant_m[e + 1] > 0 && mesh->rho[e + 1] <= outer_rho;
		mesh->bands[e] = in_window ? mesh->bands[e + 1]
					   : solved->bands[mesh_element_at(solved, near_outer_end)];
	}
	return true;
}
