/* Only the layout is settled here. Versions 3 and 4 differ in the sign of psi (COCOS 11 and 17),
 * which the solver reads from the data, as it does the factor of 2 pi. */
#include "protocol/files/imas_equilibrium.h"

#include "protocol/codec/text.h"
#include "protocol/files/imas.h"
#include "protocol/files/limiter_outline.h"
#include "solver/geometry/lagrange.h"
#include "solver/snapshot_copy.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	PATH_SIZE = 128,
	GRID_RECTANGULAR = 1, /* grid_type.index */
	MAPS_MAX = 16, /* entries of profiles_2d, and of description_2d, that are looked at */
	PROFILE_POINTS_MIN = 4,
	RESAMPLED_POINTS = 257,
	CUBIC = 4, /* points */
};

/* Shares of one step, and of the flux from the axis to the boundary. The second allows for profiles
 * that begin on the first surface off the axis, or stop just inside a separatrix. */
static const double UNEVEN_STEP = 1e-3, EXTRAPOLATION_MAX = 0.03;

struct slice {
	const struct imas_tree *tree;
	char prefix[PATH_SIZE];
	char *why;
};

/* Room for whatever cannot be borrowed from the tree. */
struct workspace {
	double psi_n[MARGIN_OUTLINE_MAX];
	double profiles[5][MARGIN_GRID_MAX];
	double limiter_r_m[MARGIN_OUTLINE_MAX], limiter_z_m[MARGIN_OUTLINE_MAX];
	double map[];
};

/* An array that is absent or empty has no rows. */
__attribute__((format(printf, 2, 3))) static struct imas_array find(const struct imas_tree *tree,
								    const char *format, ...)
{
	char path[2 * PATH_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);
	struct imas_array array = {0};
	bool found = tree->find(tree->context, path, &array) && array.rows > 0 &&
		     array.columns > 0 && !imas_is_empty(array.values[0]);
	return found ? array : (struct imas_array){0};
}

static struct imas_array find_in(const struct slice *slice, const char *path)
{
	return find(slice->tree, "%s.%s", slice->prefix, path);
}

static double number_of(struct imas_array array)
{
	return array.rows == 1 && array.columns == 1 ? array.values[0] : NAN;
}

static void read_label(const struct slice *slice, int index, struct snapshot_label *label)
{
	/* The common list comes first: a slice's own time is often left at 0. */
	struct imas_array times = find(slice->tree, "equilibrium.time");
	double time_s =
		index < times.rows ? times.values[index] : number_of(find_in(slice, "time"));
	label->time_s = isfinite(time_s) ? time_s : NAN;
	double pulse = number_of(find(slice->tree, "dataset_description.data_entry.pulse"));
	pulse = isnan(pulse) ? number_of(find(slice->tree, "dataset_description.pulse")) : pulse;
	pulse = isnan(pulse) ? number_of(find(slice->tree, "summary.pulse")) : pulse;
	label->shot = pulse > 0 && pulse < 0x1p53 ? (int64_t)pulse : 0;
}

static bool is_even(const double *values, int count)
{
	double step = (values[count - 1] - values[0]) / (count - 1);
	for (int k = 0; k < count; k++) {
		if (!(fabs(values[k] - values[0] - k * step) < UNEVEN_STEP * fabs(step))) {
			return false;
		}
	}
	return true;
}

struct map {
	struct imas_array r, z, psi;
};

static bool check_axis(const struct slice *slice, struct imas_array axis, const char *name)
{
	if (axis.rows < MARGIN_GRID_MIN || axis.rows > MARGIN_GRID_MAX || axis.columns != 1) {
		return text_fail(slice->why,
				 "profiles_2d.grid.%s has %d points and should have %d to %d", name,
				 axis.rows, MARGIN_GRID_MIN, MARGIN_GRID_MAX);
	}
	return is_even(axis.values, axis.rows) ||
	       text_fail(slice->why, "profiles_2d.grid.%s should have equal steps", name);
}

static bool find_map(const struct slice *slice, struct map *map)
{
	for (int k = 0; k < MAPS_MAX; k++) {
		char entry[2 * PATH_SIZE];
		snprintf(entry, sizeof entry, "%s.profiles_2d.%d", slice->prefix, k);
		double type = number_of(find(slice->tree, "%s.grid_type.index", entry));
		if ((!isnan(type) && type != GRID_RECTANGULAR) ||
		    (map->psi = find(slice->tree, "%s.psi", entry)).rows == 0) {
			continue;
		}
		map->r = find(slice->tree, "%s.grid.dim1", entry);
		map->z = find(slice->tree, "%s.grid.dim2", entry);
		if (!check_axis(slice, map->r, "dim1") || !check_axis(slice, map->z, "dim2")) {
			return false;
		}
		return (map->psi.rows == map->r.rows && map->psi.columns == map->z.rows) ||
		       text_fail(slice->why, "profiles_2d.psi is %d x %d, and its grid %d x %d",
				 map->psi.rows, map->psi.columns, map->r.rows, map->z.rows);
	}
	return text_fail(slice->why, "no entry of profiles_2d has psi on a rectangular grid "
				     "(grid_type.index 1)");
}

/* IMAS has psi[R][Z], and either axis may run backwards. */
static void copy_map(const struct map *map, double *psi, struct margin_snapshot *snapshot)
{
	int r_count = map->r.rows, z_count = map->z.rows;
	const double *r = map->r.values, *z = map->z.values;
	for (int j = 0; j < z_count; j++) {
		int column = z[0] < z[1] ? j : z_count - 1 - j;
		for (int i = 0; i < r_count; i++) {
			int row = r[0] < r[1] ? i : r_count - 1 - i;
			psi[i + r_count * j] = map->psi.values[row * z_count + column];
		}
	}
	snapshot->psi = psi;
	snapshot->r_count = r_count;
	snapshot->z_count = z_count;
	snapshot->r_min_m = fmin(r[0], r[r_count - 1]);
	snapshot->r_max_m = fmax(r[0], r[r_count - 1]);
	snapshot->z_min_m = fmin(z[0], z[z_count - 1]);
	snapshot->z_max_m = fmax(z[0], z[z_count - 1]);
}

/* The profiles' points, from the axis outwards. */
struct profile_grid {
	int count;
	const double *psi_n;
	bool reversed; /* the file's run inwards */
	bool as_it_is; /* they are a snapshot's equal steps already */
};

static double first_number(const struct slice *slice, const char *path, const char *other_path)
{
	double number = number_of(find_in(slice, path));
	return isnan(number) ? number_of(find_in(slice, other_path)) : number;
}

/* Where the flux of the axis or of the boundary is not stated, the profiles' end gives it. */
static void read_fluxes(const struct slice *slice, double first, double last,
			struct margin_snapshot *snapshot)
{
	double axis = first_number(slice, "global_quantities.psi_axis",
				   "global_quantities.psi_magnetic_axis");
	double boundary = first_number(slice, "global_quantities.psi_boundary", "boundary.psi");
	bool unset = axis == boundary;
	snapshot->psi_axis = unset || isnan(axis) ? first : axis;
	snapshot->psi_boundary = unset || isnan(boundary) ? last : boundary;
	snapshot->psi_axis_repeated = snapshot->psi_boundary_repeated = NAN;
}

static bool read_profile_grid(const struct slice *slice, double *psi_n, struct profile_grid *grid,
			      struct margin_snapshot *snapshot)
{
	struct imas_array psi = find_in(slice, "profiles_1d.psi");
	int count = psi.rows;
	if (count < PROFILE_POINTS_MIN || count > MARGIN_OUTLINE_MAX || psi.columns != 1) {
		return text_fail(slice->why,
				 "profiles_1d.psi has %d points and should have %d to %d", count,
				 PROFILE_POINTS_MIN, MARGIN_OUTLINE_MAX);
	}
	double first = psi.values[0], last = psi.values[count - 1];
	read_fluxes(slice, first, last, snapshot);
	bool reversed = (snapshot->psi_boundary - snapshot->psi_axis) * (last - first) < 0;
	for (int k = 0; k < count; k++) {
		psi_n[k] = (psi.values[reversed ? count - 1 - k : k] - snapshot->psi_axis) /
			   (snapshot->psi_boundary - snapshot->psi_axis);
		if (!isfinite(psi_n[k]) || (k > 0 && psi_n[k] <= psi_n[k - 1])) {
			return text_fail(slice->why,
					 "profiles_1d.psi should rise or fall at every step");
		}
	}
	/* To call the profiles' end the boundary would be to judge a smaller plasma. */
	if (fabs(psi_n[0]) > EXTRAPOLATION_MAX || psi_n[count - 1] < 1 - EXTRAPOLATION_MAX) {
		return text_fail(slice->why,
				 "profiles_1d.psi runs from %.3g to %.3g of the way from psi_axis "
				 "to psi_boundary, and should run from 0 to 1",
				 psi_n[0], psi_n[count - 1]);
	}
	bool whole = fmax(fabs(psi_n[0]), fabs(psi_n[count - 1] - 1)) * count < UNEVEN_STEP;
	bool as_it_is = whole && !reversed && count <= MARGIN_GRID_MAX && is_even(psi_n, count);
	*grid = (struct profile_grid){count, psi_n, reversed, as_it_is};
	return true;
}

/* By the cubic through the four nearest points. Those outside the boundary are passed over, since
 * profiles have a corner there. */
static void resample(const struct profile_grid *grid, const double *values, int count, double *even)
{
	int inside = grid->count;
	while (inside > CUBIC && grid->psi_n[inside - 1] > 1 + UNEVEN_STEP) {
		inside--;
	}
	for (int k = 0, first = 0; k < count; k++) {
		double psi_n = k / (count - 1.0), weights[CUBIC];
		while (first + CUBIC < inside && grid->psi_n[first + CUBIC / 2] < psi_n) {
			first++;
		}
		lagrange_weights(CUBIC, grid->psi_n + first, psi_n, weights, NULL);
		even[k] = 0;
		for (int i = first; i < first + CUBIC; i++) {
			even[k] += weights[i - first] *
				   values[grid->reversed ? grid->count - 1 - i : i];
		}
	}
}

static bool read_profiles(const struct slice *slice, struct workspace *work,
			  struct margin_snapshot *snapshot)
{
	struct profile_grid grid = {0};
	if (!read_profile_grid(slice, work->psi_n, &grid, snapshot)) {
		return false;
	}
	int resampled_count = int_clamp(2 * grid.count - 1, RESAMPLED_POINTS, MARGIN_GRID_MAX);
	snapshot->profile_count = grid.as_it_is ? grid.count : resampled_count;
	const struct {
		const char *path;
		const double **values;
		bool required;
	} profiles[] = {
		{"profiles_1d.f", &snapshot->f_tm, true},
		{"profiles_1d.pressure", &snapshot->pressure_pa, true},
		{"profiles_1d.f_df_dpsi", &snapshot->ff_prime, false},
		{"profiles_1d.dpressure_dpsi", &snapshot->p_prime, false},
		{"profiles_1d.q", &snapshot->q, false},
	};
	for (size_t i = 0; i < sizeof profiles / sizeof *profiles; i++) {
		struct imas_array given = find_in(slice, profiles[i].path);
		if (given.rows == 0 && !profiles[i].required) {
			continue;
		}
		if (given.rows != grid.count || given.columns != 1) {
			return text_fail(slice->why, "%s has %d points, and profiles_1d.psi has %d",
					 profiles[i].path, given.rows, grid.count);
		}
		if (!grid.as_it_is) {
			resample(&grid, given.values, resampled_count, work->profiles[i]);
		}
		*profiles[i].values = grid.as_it_is ? given.values : work->profiles[i];
	}
	return true;
}

/* Outlines are optional, so one that cannot be used is dropped. */
static struct margin_outline outline_at(const struct imas_tree *tree, const char *owner, int most)
{
	struct imas_array r = find(tree, "%s.outline.r", owner),
			  z = find(tree, "%s.outline.z", owner);
	bool sound = r.rows == z.rows && r.rows > 1 && r.rows <= most;
	for (int k = 0; sound && k < r.rows; k++) {
		sound = isfinite(r.values[k]) && isfinite(z.values[k]);
	}
	return sound ? (struct margin_outline){r.rows, r.values, z.values}
		     : (struct margin_outline){0};
}

static struct margin_outline read_limiter(const struct imas_tree *tree, int description,
					  struct workspace *work)
{
	struct limiter_unit units[LIMITER_UNITS_MAX];
	int unit_count = 0, point_count = 0;
	for (; unit_count < LIMITER_UNITS_MAX; unit_count++) {
		char path[PATH_SIZE];
		snprintf(path, sizeof path, "wall.description_2d.%d.limiter.unit.%d", description,
			 unit_count);
		struct limiter_unit *unit = &units[unit_count];
		unit->points = outline_at(tree, path, MARGIN_OUTLINE_MAX);
		if (unit->points.count == 0) {
			break;
		}
		unit->closed = number_of(find(tree, "%s.closed", path)) == 1;
		point_count += unit->points.count;
	}
	if (unit_count == 1) {
		return units[0].points;
	}
	if (unit_count == 0 || point_count > LIMITER_UNIT_POINTS_MAX) {
		return (struct margin_outline){0};
	}
	int count = limiter_join(units, unit_count, work->limiter_r_m, work->limiter_z_m);
	return (struct margin_outline){count, work->limiter_r_m, work->limiter_z_m};
}

static bool read_snapshot(const struct slice *slice, const struct map *map, struct workspace *work,
			  struct loaded *loaded)
{
	struct margin_snapshot snapshot = {
		.axis_r_m = number_of(find_in(slice, "global_quantities.magnetic_axis.r")),
		.axis_z_m = number_of(find_in(slice, "global_quantities.magnetic_axis.z")),
		.ip_a = number_of(find_in(slice, "global_quantities.ip")),
	};
	if (!read_profiles(slice, work, &snapshot)) {
		return false;
	}
	copy_map(map, work->map, &snapshot);
	char boundary[PATH_SIZE + sizeof ".boundary"];
	snprintf(boundary, sizeof boundary, "%s.boundary", slice->prefix);
	snapshot.boundary = outline_at(slice->tree, boundary, MARGIN_OUTLINE_MAX);
	for (int k = 0; k < MAPS_MAX && snapshot.limiter.count == 0; k++) {
		snapshot.limiter = read_limiter(slice->tree, k, work);
	}
	loaded->storage = malloc(margin_snapshot_value_count(&snapshot) * sizeof(double));
	if (loaded->storage) {
		loaded->message.equilibrium = margin_snapshot_copy(&snapshot, loaded->storage);
	}
	return loaded->storage || text_fail(slice->why, "out of memory");
}

bool imas_equilibrium_read(const struct imas_tree *tree, int index, struct loaded *loaded,
			   char why[MARGIN_DETAIL_SIZE])
{
	struct slice slice = {.tree = tree, .why = why};
	snprintf(slice.prefix, sizeof slice.prefix, "equilibrium.time_slice.%d", index);
	loaded->message = (struct snapshot_message){.kind = SNAPSHOT_EQUILIBRIUM};
	loaded->storage = NULL;
	read_label(&slice, index, &loaded->message.label);
	struct map map = {0};
	bool read = find_map(&slice, &map);
	if (read) {
		size_t map_bytes = (size_t)map.r.rows * map.z.rows * sizeof(double);
		struct workspace *work = malloc(sizeof *work + map_bytes);
		read = work ? read_snapshot(&slice, &map, work, loaded)
			    : text_fail(why, "out of memory");
		free(work);
	}
	return read || text_fail(why, "time_slice[%d]: %s", index, why);
}
