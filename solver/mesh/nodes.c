#include "solver/mesh/mesh.h"

#include "solver/support/numeric.h"

enum { BREAKS_MAX = 1024 };

/* Closer breaks would make an element whose own rounding outweighs its energy. */
static const double BREAK_GAP_MIN = 1e-7;

/* An extremum of q gets a node when n q is this close to an integer there. */
static const double NEAR_RATIONAL = 0.15;

/* Nearer the axis, an extremum is the grid's noise. */
static const double EXTREMUM_RHO_MIN = 0.15;

/* The nodes that the physics fixes, from the axis to the edge. */
struct breaks {
	int count;
	double rho[BREAKS_MAX];
	int m[BREAKS_MAX];
};

/* A measure of radius in which the solution varies about evenly, at the profile's samples. */
struct stretch {
	const double *rho;
	double length[Q_PROFILE_SAMPLES];
};

static void add_break(struct breaks *breaks, double rho, int m, double edge_rho)
{
	if (breaks->count < BREAKS_MAX && rho > breaks->rho[breaks->count - 1] + BREAK_GAP_MIN &&
	    rho < edge_rho - BREAK_GAP_MIN) {
		breaks->rho[breaks->count] = rho;
		breaks->m[breaks->count++] = m;
	}
}

/* The distance from n q to the nearest m that can resonate. */
static double detuning(double nq)
{
	return fabs(nq - fmax(1, round(nq)));
}

static bool find_breaks(struct breaks *breaks, const struct q_profile *profile, int n,
			double edge_rho)
{
	breaks->count = 1;
	breaks->rho[0] = breaks->m[0] = 0;
	for (int i = 0; i + 1 < Q_PROFILE_SAMPLES && profile->rho[i] < edge_rho; i++) {
		double from = n * profile->q[i], to = n * profile->q[i + 1];
		if (!(fmax(from, to) < BREAKS_MAX)) {
			return false;
		}
		if (profile->turns[i] && detuning(from) < NEAR_RATIONAL &&
		    profile->rho[i] > EXTREMUM_RHO_MIN) {
			add_break(breaks, profile->rho[i], 0, edge_rho);
		}
		int crossings = (int)fabs(floor(to) - floor(from));
		for (int c = 0; c < crossings; c++) {
			int m = to > from ? (int)from + 1 + c : (int)from - c;
			add_break(breaks, q_profile_crossing(profile, i, (double)m / n), m,
				  edge_rho);
		}
	}
	if (breaks->count == BREAKS_MAX) {
		return false;
	}
	breaks->rho[breaks->count] = edge_rho;
	breaks->m[breaks->count++] = 0;
	return true;
}

static void insert_break(struct breaks *breaks, double rho)
{
	int after = 0;
	while (after < breaks->count && breaks->rho[after] < rho - BREAK_GAP_MIN) {
		after++;
	}
	bool is_new = after < breaks->count && breaks->rho[after] > rho + BREAK_GAP_MIN;
	if (!is_new || breaks->count == BREAKS_MAX) {
		return;
	}
	for (int b = breaks->count++; b > after; b--) {
		breaks->rho[b] = breaks->rho[b - 1];
		breaks->m[b] = breaks->m[b - 1];
	}
	breaks->rho[after] = rho;
	breaks->m[after] = 0;
}

/* The mesh's measure grows with the radius, with the shear, towards the edge, across a
 * pedestal, and where q lingers near a rational, since weakly bent field lines there let the mode
 * have fine structure. The weights were fitted to the errors over real and random equilibria, and
 * none is critical. */
static const double SHEAR_WEIGHT = 0.35;
static const double LINGERING_WEIGHT = 0.1, LINGERING_WIDTH = 0.05; /* in n q */
static const double EDGE_WEIGHT = 0.05, EDGE_POLE_RHO = 1.02;
static const double PEDESTAL_WEIGHT = 0.2; /* times psi_N^2, which leaves the core out */

/* How much a pedestal's drive changes at sample i. On its crest that is nothing, and there its bend
 * over a few samples counts instead. */
static double pedestal_change(const double *drive, int i)
{
	enum { BEND_SAMPLES = 4 };
	double step = drive[i] - drive[i - 1];
	double next_step = i + 1 < Q_PROFILE_SAMPLES ? drive[i + 1] - drive[i] : step;
	return sqrt(square(step) + square(BEND_SAMPLES * (next_step - step)));
}

static void measure_radius(struct stretch *stretch, const struct q_profile *profile, int n)
{
	stretch->rho = profile->rho;
	stretch->length[0] = 0;
	for (int i = 1; i < Q_PROFILE_SAMPLES; i++) {
		double width = profile->rho[i] - profile->rho[i - 1];
		double q = (profile->q[i] + profile->q[i - 1]) / 2;
		double rise = fabs(profile->q[i] - profile->q[i - 1]);
		double lingering =
			LINGERING_WEIGHT / (LINGERING_WIDTH + detuning(n * q) + n * rise);
		double edge = EDGE_WEIGHT / (EDGE_POLE_RHO - profile->rho[i]);
		double pedestal = PEDESTAL_WEIGHT * square(square(profile->rho[i])) *
				  pedestal_change(profile->pressure_drive, i);
		stretch->length[i] = stretch->length[i - 1] + width * (1 + lingering + edge) +
				     SHEAR_WEIGHT * rise * sqrt(n / q) + pedestal;
	}
}

/* The interval of rising values that holds `at`, or the nearest one. */
static int interval_of(const double *values, int intervals, double at)
{
	int low = 0, high = intervals;
	while (high - low > 1) {
		int middle = (low + high) / 2;
		if (values[middle] > at) {
			high = middle;
		} else {
			low = middle;
		}
	}
	return low;
}

static double interpolate(const double *from, const double *to, double at)
{
	int i = interval_of(from, Q_PROFILE_SAMPLES - 1, at);
	return to[i] + (at - from[i]) * (to[i + 1] - to[i]) / (from[i + 1] - from[i]);
}

/* Crowds the steps u towards the ends at which y is singular. Finer meshes crowd harder, which the
 * algebraic singularity at a rational surface needs. */
static double grade(double u, bool from_axis, int elements)
{
	double crowded = from_axis ? sin(M_PI * u / 2) : (1 - cos(M_PI * u)) / 2;
	double plain = fmax(1.0 / elements, 0.05);
	return plain * u + (1 - plain) * crowded;
}

/* Writes the index of each break's node. */
static void share_elements(const double *lengths, int intervals,
			   const struct resolution *resolution, int *nodes)
{
	int spare = int_max(resolution->elements - intervals, 0);
	nodes[0] = 0;
	for (int b = 1; b <= intervals; b++) {
		double length = lengths[b] - lengths[b - 1];
		nodes[b] = resolution->elements
				   ? b + (int)lround(spare * lengths[b] / lengths[intervals])
				   : nodes[b - 1] + (int)ceil(resolution->density * length);
	}
}

bool mesh_place_nodes(struct mesh *mesh, const struct q_profile *profile, int n, double edge_rho,
		      const struct resolution *resolution, struct arena *arena)
{
	struct breaks breaks;
	struct stretch stretch;
	double lengths[BREAKS_MAX] = {0};
	int nodes[BREAKS_MAX];
	if (!find_breaks(&breaks, profile, n, edge_rho)) {
		return false;
	}
	for (int i = 0; i < RESOLUTION_NODES_ASKED; i++) {
		insert_break(&breaks, resolution->nodes_at_rho[i]);
	}
	measure_radius(&stretch, profile, n);
	for (int b = 0; b < breaks.count; b++) {
		lengths[b] = interpolate(stretch.rho, stretch.length, breaks.rho[b]);
	}
	int intervals = breaks.count - 1;
	share_elements(lengths, intervals, resolution, nodes);

	*mesh = (struct mesh){.surfaces = profile->surfaces, .n = n, .order = resolution->order};
	mesh->count = nodes[intervals];
	mesh->rho = ARENA_ARRAY(arena, double, mesh->count + 1);
	mesh->resonant_m = ARENA_ARRAY(arena, int, mesh->count + 1);
	if (arena->exhausted) {
		return false;
	}
	mesh->rho[0] = mesh->resonant_m[0] = 0;
	for (int b = 0; b < intervals; b++) {
		int count = nodes[b + 1] - nodes[b];
		for (int e = 1; e < count; e++) {
			double u = grade((double)e / count, b == 0, count);
			double length = lengths[b] + u * (lengths[b + 1] - lengths[b]);
			mesh->rho[nodes[b] + e] = interpolate(stretch.length, stretch.rho, length);
			mesh->resonant_m[nodes[b] + e] = 0;
		}
		mesh->rho[nodes[b + 1]] = breaks.rho[b + 1];
		mesh->resonant_m[nodes[b + 1]] = breaks.m[b + 1];
	}
	return true;
}

int mesh_element_at(const struct mesh *mesh, double rho)
{
	return interval_of(mesh->rho, mesh->count, rho);
}

int mesh_node_beyond(const struct mesh *mesh, double rho)
{
	return 1 + mesh_element_at(mesh, rho - 2 * BREAK_GAP_MIN);
}
