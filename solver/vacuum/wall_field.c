#include "solver/vacuum/wall_field.h"

#include "solver/geometry/gauss.h"
#include "solver/vacuum/green.h"
#include "solver/vacuum/wall_mesh.h"

#include <assert.h>
#include <string.h>

enum { ON_EDGE = -1, SAMPLES = 352, SAMPLES_PER_PANEL_MAX = 96, ROWS_PER_TASK = 16 };

/* Exact for a cubic plus a cubic times log(t). */
static const struct quadrature GAUSS_LOG = {
	4,
	{0.011802590997844918, 0.1428256799774837, 0.48920152265457448, 0.8786799740691837},
	{0.043391028778414391, 0.24045209765946068, 0.42140345225977593, 0.294753421302349}};

/* Distances from a panel's centre, in panel lengths, beyond which each plain rule is enough. */
static const double INDUCTANCE_GAUSS_2_BEYOND = 3.2, POTENTIAL_GAUSS_2_BEYOND = 6;
static const double GAUSS_4_BEYOND = 1.2;

/* In panel lengths. */
static const double CROWDED_WITHIN = 0.3, PIECE_MIN = 0.002, TOUCHING = 1e-4;

/* Keeps the logarithm of Q finite when a sample falls on its target. */
static const double EXCESS_MIN = 1e-40;

/* In units of R / (2 pi) for a unit current; over ten times what four points were seen to lose. */
static const double CROWDED_INDUCTANCE = 0.015;

struct wall_field {
	const struct polygon *wall;
	const struct vacuum_edge *edge;
	int n;
	double *from_start, *from_end; /* what each panel adds to the columns of its two vertices */
	double *potential;
};

/* A batch of quadrature points on the wall, and their Green's functions to one target. A weight is
 * a share of its panel, and (dr, dz) is the whole panel. */
struct samples {
	int count;
	int panel[SAMPLES];
	double at[SAMPLES], weight[SAMPLES], r[SAMPLES], z[SAMPLES], dr[SAMPLES], dz[SAMPLES];
	double excess[SAMPLES], value[SAMPLES], below[SAMPLES];
};

INLINED void add_samples(struct samples *samples, const struct polygon *wall, int panel,
			 const struct quadrature *rule, double from, double span)
{
	struct point a = polygon_vertex(wall, panel), b = polygon_vertex(wall, panel + 1);
	assert(samples->count + rule->count <= SAMPLES);
	for (int k = 0; k < rule->count; k++) {
		int i = samples->count + k;
		samples->panel[i] = panel;
		samples->at[i] = from + span * rule->at[k];
		samples->weight[i] = fabs(span) * rule->weight[k];
		samples->dr[i] = b.r_m - a.r_m;
		samples->dz[i] = b.z_m - a.z_m;
		samples->r[i] = a.r_m + samples->at[i] * (b.r_m - a.r_m);
		samples->z[i] = a.z_m + samples->at[i] * (b.z_m - a.z_m);
	}
	samples->count += rule->count;
}

/* Pieces that triple in length away from the place nearest the target. */
static void add_graded_samples(struct samples *samples, const struct wall_field *field, int panel,
			       struct point target)
{
	struct point a = polygon_vertex(field->wall, panel);
	struct point b = polygon_vertex(field->wall, panel + 1);
	double foot = point_projection(target, a, b), length = point_distance(a, b);
	double distance = point_distance(target, point_between(a, b, foot)) / length;
	bool on_panel = distance < TOUCHING;
	double first = on_panel ? fmax(target.r_m / (field->n * length), TOUCHING) : 1.5 * distance;
	for (int way = -1; way <= 1; way += 2) {
		double room = way < 0 ? foot : 1 - foot, done = 0;
		while (done < room) {
			double next = done > 0 ? 3 * done : first;
			next = next < room ? next : room;
			add_samples(samples, field->wall, panel,
				    on_panel && done == 0 ? &GAUSS_LOG : gauss_rule(4),
				    foot + way * done, way * (next - done));
			done = next;
		}
	}
}

INLINED void sample_panel(const struct wall_field *field, struct point target, int panel,
			  double gauss_2_beyond, struct samples *samples)
{
	const struct polygon *wall = field->wall;
	struct point a = polygon_vertex(wall, panel), b = polygon_vertex(wall, panel + 1);
	double distance_squared = point_distance_squared(target, point_between(a, b, 0.5));
	double length_squared = point_distance_squared(a, b);
	if (distance_squared > square(gauss_2_beyond) * length_squared) {
		add_samples(samples, wall, panel, gauss_rule(2), 0, 1);
	} else if (distance_squared > square(GAUSS_4_BEYOND) * length_squared) {
		add_samples(samples, wall, panel, gauss_rule(4), 0, 1);
	} else {
		add_graded_samples(samples, field, panel, target);
	}
}

/* Two panels far apart act alike on each other, so the earlier one counts the pair twice. */
INLINED void sample_pair(const struct wall_field *field, struct point target, int own, int panel,
			 struct samples *samples)
{
	const struct polygon *wall = field->wall;
	struct point a = polygon_vertex(wall, own), b = polygon_vertex(wall, own + 1);
	struct point c = polygon_vertex(wall, panel), d = polygon_vertex(wall, panel + 1);
	double apart = point_distance_squared(point_between(a, b, 0.5), point_between(c, d, 0.5));
	if (apart < square(INDUCTANCE_GAUSS_2_BEYOND) * point_distance_squared(a, b) ||
	    apart < square(INDUCTANCE_GAUSS_2_BEYOND) * point_distance_squared(c, d)) {
		sample_panel(field, target, panel, INDUCTANCE_GAUSS_2_BEYOND, samples);
	} else if (own < panel) {
		add_samples(samples, wall, panel, gauss_rule(2), 0, 1);
		samples->weight[samples->count - 1] *= 2;
		samples->weight[samples->count - 2] *= 2;
	}
}

/* Samples panels from `panel` on until the batch is full, and returns the next. The target is on
 * the panel `own`, or ON_EDGE. Leaves 1 / (2 pi sqrt(R R')) in the weights. */
INLINED int sample_wall(const struct wall_field *field, struct point target, int own, int panel,
			struct samples *samples)
{
	samples->count = 0;
	for (; panel < field->wall->count && samples->count + SAMPLES_PER_PANEL_MAX <= SAMPLES;
	     panel++) {
		if (own == ON_EDGE) {
			sample_panel(field, target, panel, POTENTIAL_GAUSS_2_BEYOND, samples);
		} else {
			sample_pair(field, target, own, panel, samples);
		}
	}
	for (int i = 0; i < samples->count; i++) {
		double inverse = 1 / (target.r_m * samples->r[i]);
		struct point source = {samples->r[i], samples->z[i]};
		samples->excess[i] =
			0.5 * inverse * point_distance_squared(target, source) + EXCESS_MIN;
		samples->weight[i] *= sqrt(inverse) * (1 / TAU);
	}
	green_legendre_q(field->n, samples->count, samples->excess, samples->value, samples->below);
	return panel;
}

/* Adds what each sample gives to the vertices of its panel. The row has one place to spare. */
INLINED void scatter(const struct samples *samples, const double *start, const double *end,
		     double *row)
{
	for (int i = 0; i < samples->count; i++) {
		row[samples->panel[i]] += start[i];
		row[samples->panel[i] + 1] += end[i];
	}
}

/* The double layer's potential at one point of the edge. */
VECTORISED static void fill_potential(const struct wall_field *field, int point, struct samples *s)
{
	struct point target = {field->edge->r[point], field->edge->z[point]};
	int count = field->wall->count, n = field->n;
	double row[WALL_PANELS_MAX + 1], start[SAMPLES], end[SAMPLES], inverse_r = 1 / target.r_m;
	memset(row, 0, sizeof(double) * (count + 1));
	for (int panel = 0; panel < count;) {
		panel = sample_wall(field, target, ON_EDGE, panel, s);
		for (int i = 0; i < s->count; i++) {
			double slope = green_slope(n, s->excess[i], s->value[i], s->below[i]);
			double approach = (s->r[i] - target.r_m) * s->dz[i] -
					  (s->z[i] - target.z_m) * s->dr[i];
			double whole = s->weight[i] * green_flux(s->excess[i], s->value[i], slope,
								 approach * inverse_r, s->dz[i]);
			end[i] = whole * s->at[i];
			start[i] = whole - end[i];
		}
		scatter(s, start, end, row);
	}
	row[0] += row[count];
	for (int j = 0; j < count; j++) {
		field->potential[point + j * field->edge->count] = row[j];
	}
}

/* Neumann's integral of K . K' / (4 pi distance), from one Gauss point of a panel. A stream
 * function u cos(n phi) has the current du/ds cos(n phi) round the torus and n u sin(n phi) / R
 * along the panel, so only logarithms are singular. */
VECTORISED static void add_inductance(const struct wall_field *field, int own, double at,
				      double weight, struct samples *s)
{
	struct point a = polygon_vertex(field->wall, own), b = polygon_vertex(field->wall, own + 1);
	struct point target = point_between(a, b, at);
	int count = field->wall->count, n = field->n;
	double n_dr = n * (b.r_m - a.r_m), n_dz = n * (b.z_m - a.z_m);
	double toroidal[2][SAMPLES], poloidal[2][SAMPLES];
	double by_slope[WALL_PANELS_MAX + 1], by_value[WALL_PANELS_MAX + 1];
	memset(by_slope, 0, sizeof(double) * (count + 1));
	memset(by_value, 0, sizeof(double) * (count + 1));
	for (int panel = 0; panel < count;) {
		panel = sample_wall(field, target, own, panel, s);
		for (int i = 0; i < s->count; i++) {
			double above = green_above(n, s->excess[i], s->value[i], s->below[i]);
			double cosine = 0.5 * s->weight[i] * (s->below[i] + above);
			double sine = 0.5 * s->weight[i] * (s->below[i] - above);
			double mixed = n * s->dr[i] * sine;
			double along = n * (n_dr * s->dr[i] * cosine +
					    n_dz * s->dz[i] * s->weight[i] * s->value[i]);
			toroidal[1][i] = s->at[i] * mixed + s->r[i] * cosine;
			toroidal[0][i] = mixed - toroidal[1][i];
			poloidal[1][i] = s->at[i] * along + s->r[i] * n_dr * sine;
			poloidal[0][i] = along - poloidal[1][i];
		}
		scatter(s, toroidal[0], toroidal[1], by_slope);
		scatter(s, poloidal[0], poloidal[1], by_value);
	}
	by_slope[0] += by_slope[count];
	by_value[0] += by_value[count];
	double *from_start = field->from_start + own * count,
	       *from_end = field->from_end + own * count;
	for (int j = 0; j < count; j++) {
		from_start[j] += weight * ((1 - at) * by_value[j] - target.r_m * by_slope[j]);
		from_end[j] += weight * (at * by_value[j] + target.r_m * by_slope[j]);
	}
}

/* The next place on a panel, after `done`, that faces a close vertex, where the field has a kink;
 * or the panel's end. */
static double next_cut(const struct polygon *wall, int own, double done)
{
	struct point a = polygon_vertex(wall, own), b = polygon_vertex(wall, own + 1);
	double cut = 1, reach_squared = square(CROWDED_WITHIN) * point_distance_squared(a, b);
	for (int i = 0; i < wall->count; i++) {
		struct point vertex = polygon_vertex(wall, i);
		double at = point_projection(vertex, a, b);
		bool close =
			point_distance_squared(vertex, point_between(a, b, at)) < reach_squared;
		if (close && at > done + PIECE_MIN && at < 1 - PIECE_MIN && at < cut) {
			cut = at;
		}
	}
	return cut;
}

/* Whether another panel runs alongside, as on the far face of a fin. */
VECTORISED static bool is_crowded(const struct polygon *wall, int own)
{
	struct point a = polygon_vertex(wall, own), b = polygon_vertex(wall, own + 1);
	struct point centre = point_between(a, b, 0.5);
	double reach_squared = square(CROWDED_WITHIN) * point_distance_squared(a, b);
	int close = 0;
	for (int i = 0; i < wall->count; i++) {
		struct point foot =
			point_foot(centre, polygon_vertex(wall, i), polygon_vertex(wall, i + 1));
		close += point_distance_squared(centre, foot) < reach_squared;
	}
	return close > 1 || next_cut(wall, own, 0) < 1;
}

/* Opposite currents in panels that run side by side have almost no energy, so the quadrature's
 * error could pass for a very strong wall. Those panels get a better rule, and more extra
 * inductance than that rule can lose. */
static void fill_inductance(const struct wall_field *field, int own, struct samples *samples)
{
	const struct polygon *wall = field->wall;
	double *from_start = field->from_start + own * wall->count;
	double *from_end = field->from_end + own * wall->count;
	memset(from_start, 0, sizeof(double) * wall->count);
	memset(from_end, 0, sizeof(double) * wall->count);
	bool crowded = is_crowded(wall, own);
	const struct quadrature *rule = crowded ? gauss_rule(4) : gauss_rule(2);
	double done = 0;
	while (done < 1) {
		double cut = crowded ? next_cut(wall, own, done) : 1, span = cut - done;
		for (int k = 0; k < rule->count; k++) {
			add_inductance(field, own, done + span * rule->at[k],
				       span * rule->weight[k], samples);
		}
		done = cut;
	}
	double extra =
		crowded ? CROWDED_INDUCTANCE * (wall->r[own] + wall->r[own + 1]) / (2 * TAU) : 0;
	int next = (own + 1) % wall->count;
	from_start[own] += extra;
	from_start[next] -= extra;
	from_end[own] -= extra;
	from_end[next] += extra;
}

/* The panels come first, then the points of the edge. */
static void fill_rows(void *context, int task, int member)
{
	(void)member;
	const struct wall_field *field = context;
	struct samples samples = {0};
	int count = field->wall->count;
	int end = int_min((task + 1) * ROWS_PER_TASK, count + field->edge->count);
	for (int row = task * ROWS_PER_TASK; row < end; row++) {
		if (row < count) {
			fill_inductance(field, row, &samples);
		} else {
			fill_potential(field, row - count, &samples);
		}
	}
}

bool wall_field_matrices(const struct polygon *wall, const struct vacuum_edge *edge, int n,
			 struct team *team, const struct deadline *deadline, struct arena scratch,
			 double *inductance, double *potential)
{
	int count = wall->count;
	struct wall_field field = {
		wall, edge, n, inductance, ARENA_ARRAY(&scratch, double, count *count), potential};
	int tasks = (count + edge->count + ROWS_PER_TASK - 1) / ROWS_PER_TASK;
	if (!field.from_end || !team_run_until(team, tasks, fill_rows, &field, deadline)) {
		return false;
	}
	for (int panel = 0; panel < count; panel++) {
		double *column = inductance + (panel + 1) % count * count;
		for (int j = 0; j < count; j++) {
			column[j] += field.from_end[j + panel * count];
		}
	}
	return true;
}
