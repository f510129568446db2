#include "solver/checks/vertical/response.h"

/* The boundary is sought this far beyond the pilot's surface, which stops short of an X-point. */
static const double REACH = 1.2;

/* A point that sets the boundary lies at psi_N = 1, give or take the errors of the map. */
static const double CONTACT_LEAST_PSI_N = 0.9, CONTACT_MOST_PSI_N = 1.1;

/* Contacts closer than this in psi_N share the boundary, as the X-points of a double null do: a
 * displacement of a millimetre or so hands it from one to the other. */
static const double SHARED_WITHIN_PSI_N = 0.003;

/* Near the axis a cell spans too little flux to take a difference over. */
static const double CELL_LEAST_PSI_N = 0.01;

enum { UPPER_X, LOWER_X, LIMITER, CONTACTS };

/* The places that could set the boundary. One that does not exist has an infinite psi_N. */
struct contacts {
	struct flux_point points[CONTACTS];
	double weights[CONTACTS];
};

static struct point axis_of(const struct equilibrium *equilibrium)
{
	return (struct point){equilibrium->axis_r_m, equilibrium->axis_z_m};
}

static struct point place_of(struct flux_point point)
{
	return (struct point){point.r_m, point.z_m};
}

static bool is_within_reach(const struct equilibrium *equilibrium, struct point point,
			    double slack_m)
{
	struct point axis = axis_of(equilibrium);
	float angle = atan2f((float)(point.z_m - axis.z_m), (float)(point.r_m - axis.r_m));
	int ray = (int)(PILOT_RAYS * (1 + angle / TAU) + 0.5) % PILOT_RAYS;
	double reach_m = REACH * equilibrium->pilot.length_m[ray] + slack_m;
	return point_distance_squared(point, axis) < square(reach_m) &&
	       flux_map_depth_m(&equilibrium->psi_n, point.r_m, point.z_m) > 0;
}

/* Behind an X-point the flux is private. */
static bool is_behind_x_point(const struct equilibrium *equilibrium,
			      const struct contacts *contacts, struct point point)
{
	struct point axis = axis_of(equilibrium);
	for (int k = UPPER_X; k <= LOWER_X; k++) {
		struct flux_point x = contacts->points[k];
		double beyond = (point.r_m - x.r_m) * (x.r_m - axis.r_m) +
				(point.z_m - x.z_m) * (x.z_m - axis.z_m);
		if (isfinite(x.value) && beyond > 0) {
			return true;
		}
	}
	return false;
}

/* Starts from the weakest field on half of the pilot's surface. */
static struct flux_point find_x_point(const struct equilibrium *equilibrium, int first_ray)
{
	const struct flux_map *map = &equilibrium->psi_n;
	struct flux_point x = {0};
	double weakest = INFINITY;
	for (int ray = first_ray; ray < first_ray + PILOT_RAYS / 2; ray++) {
		double cosine, sine, length_m = equilibrium->pilot.length_m[ray];
		unit_vector(TAU * ray / PILOT_RAYS, &cosine, &sine);
		struct flux_point at = {equilibrium->axis_r_m + length_m * cosine,
					equilibrium->axis_z_m + length_m * sine, 0};
		struct flux_sample sample = flux_map_sample(map, at.r_m, at.z_m);
		if (square(sample.r) + square(sample.z) < weakest) {
			weakest = square(sample.r) + square(sample.z);
			x = at;
		}
	}
	bool found = flux_map_settle(map, &x) && x.value > CONTACT_LEAST_PSI_N &&
		     flux_sample_determinant(flux_map_sample(map, x.r_m, x.z_m)) < 0 &&
		     is_within_reach(equilibrium, place_of(x), 0);
	return found ? x : (struct flux_point){.value = INFINITY};
}

/* Moves the touch to the point if that is further into the plasma. */
static bool try_touch(const struct equilibrium *equilibrium, const struct contacts *contacts,
		      struct point at, struct flux_point *touch)
{
	if (!is_within_reach(equilibrium, at, 0) || is_behind_x_point(equilibrium, contacts, at)) {
		return false;
	}
	double psi_n = flux_map_sample(&equilibrium->psi_n, at.r_m, at.z_m).value;
	if (psi_n >= touch->value) {
		return false;
	}
	*touch = (struct flux_point){at.r_m, at.z_m, psi_n};
	return true;
}

/* The mode's flux changes sign about here, so the place is needed to a small part of a cell. */
static struct flux_point find_touch(const struct equilibrium *equilibrium,
				    const struct tables *tables, const struct contacts *contacts)
{
	enum { STEPS = 16 };
	const struct point *limiter = tables->limiter;
	struct flux_point touch = {.value = INFINITY};
	int count = tables->limiter_count, best = 0;
	for (int k = 0; k < count; k++) {
		best = try_touch(equilibrium, contacts, limiter[k], &touch) ? k : best;
	}
	for (int step = -STEPS; step <= STEPS; step++) {
		struct point next = limiter[(best + (step < 0 ? count - 1 : 1)) % count];
		struct point at = point_between(limiter[best], next, fabs((double)step / STEPS));
		try_touch(equilibrium, contacts, at, &touch);
	}
	return touch;
}

/* Returns the least psi_N among them. */
static double find_contacts(const struct equilibrium *equilibrium, const struct tables *tables,
			    struct contacts *contacts)
{
	contacts->points[UPPER_X] = find_x_point(equilibrium, 0);
	contacts->points[LOWER_X] = find_x_point(equilibrium, PILOT_RAYS / 2);
	contacts->points[LIMITER] = tables->machine->limiter_is_estimated
					    ? (struct flux_point){.value = INFINITY}
					    : find_touch(equilibrium, tables, contacts);
	double least = INFINITY, total = 0;
	for (int k = 0; k < CONTACTS; k++) {
		least = fmin(least, contacts->points[k].value);
	}
	for (int k = 0; k < CONTACTS; k++) {
		double further = (contacts->points[k].value - least) / SHARED_WITHIN_PSI_N;
		total += contacts->weights[k] = fmax(1 - further, 0);
	}
	for (int k = 0; k < CONTACTS; k++) {
		contacts->weights[k] /= total;
	}
	return least;
}

/* The node's weight in bilinear interpolation at a place. */
static double tent(const struct lattice *lattice, struct point node, struct point place)
{
	double across = 1 - fabs(node.r_m - place.r_m) / lattice->dr_m;
	double up = 1 - fabs(node.z_m - place.z_m) / lattice->dz_m;
	return across > 0 && up > 0 ? across * up : 0;
}

/* By the Grad-Shafranov equation, averaged over a width of psi_N. It is zero outside the plasma. */
static double current_density(const struct equilibrium *equilibrium, double r_m, double psi_n,
			      double width)
{
	double inner = psi_n - width / 2, outer = fmin(psi_n + width / 2, 1);
	if (inner >= 1) {
		return 0;
	}
	double middle = (inner + outer) / 2;
	double ff_prime = profile_value(&equilibrium->f_tm, middle) *
			  profile_slope(&equilibrium->f_tm, middle);
	double p_prime = profile_slope(&equilibrium->mu0_p, middle);
	double density = -(r_m * p_prime + ff_prime / r_m) / (MU0 * equilibrium->psi_span);
	return density * (outer - inner) / width;
}

/* The slope is the mean over the whole cell, as a difference between two of its sides. So it takes
 * in a pedestal that is narrower than the cell, and the step of the current on the boundary,
 * however that lies across the lattice. False when the cell has no current. */
static bool fill_cell(struct response *response, const struct equilibrium *equilibrium,
		      const struct lattice *lattice, struct point at, double slack_m)
{
	struct flux_sample psi_n = flux_map_sample(&equilibrium->psi_n, at.r_m, at.z_m);
	double across = fabs(psi_n.r * lattice->dr_m), up = fabs(psi_n.z * lattice->dz_m);
	double between_sides = fmax(fmax(across, up), CELL_LEAST_PSI_N);
	double along_side = fmax(fmin(across, up), 1e-3 * CELL_LEAST_PSI_N);
	double bend = psi_n.rr * square(lattice->dr_m) + psi_n.zz * square(lattice->dz_m);
	double mean = psi_n.value + bend / 24;
	double inner = fmax(mean - between_sides / 2, 0), outer = inner + between_sides;
	int cell = response->count;
	response->psi_n[cell] = (float)psi_n.value;
	response->upwards[cell] = (float)psi_n.z;
	response->outwards[cell] = (float)psi_n.r;
	if (inner - along_side / 2 >= 1 || !is_within_reach(equilibrium, at, slack_m)) {
		return false;
	}
	double area_m2 = lattice->dr_m * lattice->dz_m;
	double rise = current_density(equilibrium, at.r_m, outer, along_side) -
		      current_density(equilibrium, at.r_m, inner, along_side);
	double spread = sqrt(square(between_sides) + square(along_side));
	response->slope_a[cell] = (float)(area_m2 * rise / between_sides / equilibrium->psi_span);
	response->share[cell] =
		(float)(area_m2 * current_density(equilibrium, at.r_m, mean, spread));
	return true;
}

static void add_node(struct response *response, const struct equilibrium *equilibrium,
		     const struct lattice *lattice, const struct contacts *contacts, int node)
{
	struct point at = lattice_point(lattice, node);
	double on_boundary = 0;
	for (int k = 0; k < CONTACTS; k++) {
		on_boundary +=
			contacts->weights[k] * tent(lattice, at, place_of(contacts->points[k]));
	}
	if (on_boundary == 0 && flux_map_depth_m(&equilibrium->psi_n, at.r_m, at.z_m) <= 0) {
		return;
	}
	int cell = response->count;
	double slack_m = fmax(lattice->dr_m, lattice->dz_m);
	if (!fill_cell(response, equilibrium, lattice, at, slack_m) ||
	    is_behind_x_point(equilibrium, contacts, at)) {
		if (on_boundary == 0) {
			return;
		}
		response->slope_a[cell] = response->share[cell] = 0;
	}
	response->node[cell] = node;
	response->on_axis[cell] = (float)tent(lattice, at, axis_of(equilibrium));
	response->on_boundary[cell] = (float)on_boundary;
	response->count++;
}

/* The mode hangs on a few percent of the plasma's own field, so the profiles must carry just the
 * current that the flux map shows. */
static void scale_to_current(struct response *response, double ip_a)
{
	double total_a = 0;
	for (int cell = 0; cell < response->count; cell++) {
		total_a += response->share[cell];
	}
	for (int cell = 0; cell < response->count; cell++) {
		response->share[cell] *= (float)(1 / total_a);
		response->slope_a[cell] *= (float)(fabs(ip_a) / total_a);
	}
}

const char *response_make(struct response *response, const struct equilibrium *equilibrium,
			  double ip_a, const struct tables *tables)
{
	struct contacts contacts;
	double contact_psi_n = find_contacts(equilibrium, tables, &contacts);
	if (contact_psi_n < CONTACT_LEAST_PSI_N ||
	    !outline_encloses(tables->machine->limiter, axis_of(equilibrium))) {
		return "the plasma does not fit inside the machine's limiter";
	}
	if (contact_psi_n > CONTACT_MOST_PSI_N) {
		return "neither an X-point nor the machine's limiter bounds the plasma";
	}
	response->count = 0;
	for (int j = LATTICE_RIM; j < LATTICE_SIDE - LATTICE_RIM; j++) {
		for (int i = LATTICE_RIM; i < LATTICE_SIDE - LATTICE_RIM; i++) {
			add_node(response, equilibrium, &tables->lattice, &contacts,
				 i + LATTICE_SIDE * j);
		}
	}
	scale_to_current(response, ip_a);
	return NULL;
}

VECTORISED void response_current(const struct response *response, const float *flux,
				 float *current_a)
{
	float axis = 0, boundary = 0, gained_a = 0;
#pragma omp simd reduction(+ : axis, boundary)
	for (int cell = 0; cell < response->count; cell++) {
		axis += response->on_axis[cell] * flux[cell];
		boundary += response->on_boundary[cell] * flux[cell];
	}
#pragma omp simd reduction(+ : gained_a)
	for (int cell = 0; cell < response->count; cell++) {
		/* The change of psi_N, times psi's span. */
		float moved = axis - flux[cell] - response->psi_n[cell] * (axis - boundary);
		current_a[cell] = response->slope_a[cell] * moved;
		gained_a += current_a[cell];
	}
	for (int cell = 0; cell < response->count; cell++) {
		current_a[cell] -= response->share[cell] * gained_a;
	}
}
