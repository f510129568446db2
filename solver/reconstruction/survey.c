#include "solver/reconstruction/survey.h"

#include <string.h>

_Static_assert((int)SURVEY_MOMENTS <= (int)TABLES_SHAPES_MAX, "a shape for each moment");

/* The moments fill an ellipse of this share of the limiter's size. */
static const double FILLED_SHARE = 0.7;

/* A weak prior, in typical currents, for machines with too few sensors to see every moment. */
static const double MOMENT_SIGMA = 10;

static void draw_moments(const struct tables *tables, struct shapes *shapes)
{
	enum { EVERY = 4 }; /* nodes */
	struct point centre = box_centre(tables->box);
	shapes->cell_count = 0;
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point point = lattice_point(&tables->lattice, node);
		double x =
			(point.r_m - centre.r_m) / (FILLED_SHARE * box_half_width_m(tables->box));
		double y =
			(point.z_m - centre.z_m) / (FILLED_SHARE * box_half_height_m(tables->box));
		double envelope = 1 - x * x - y * y;
		if (node % LATTICE_SIDE % EVERY != 0 || node / LATTICE_SIDE % EVERY != 0 ||
		    envelope <= 0) {
			continue;
		}
		const double powers[SURVEY_MOMENTS] = {1,     x,	 y,	    x * x,    y * y,
						       x * y, x * x * x, y * y * y, x * y * y};
		for (int m = 0; m < SURVEY_MOMENTS; m++) {
			shapes->current_a[m][shapes->cell_count] = (float)(envelope * powers[m]);
		}
		shapes->node[shapes->cell_count++] = node;
	}
}

void survey_prepare(const struct tables *tables, struct shapes *shapes, struct arena *arena,
		    struct survey_moments *moments)
{
	*moments = (struct survey_moments){
		.response = ARENA_ARRAY(arena, float, (SURVEY_MOMENTS * tables->sensor_stride))};
	if (!moments->response) {
		return;
	}
	draw_moments(tables, shapes);
	tables_respond(tables, shapes, SURVEY_MOMENTS, moments->response);
	for (int cell = 0; cell < shapes->cell_count; cell++) {
		struct point point = lattice_point(&tables->lattice, shapes->node[cell]);
		for (int m = 0; m < SURVEY_MOMENTS; m++) {
			double current = shapes->current_a[m][cell];
			moments->current_a[m] += current;
			moments->first_moment[m].r_m += current * point.r_m;
			moments->first_moment[m].z_m += current * point.z_m;
		}
	}
}

/* The moments take the place of the first amplitudes, and the others are seen by no channel. */
static void observe_moments(struct channels *channels, const struct survey_moments *moments)
{
	size_t row_bytes = channels->tables->sensor_stride * sizeof(float);
	memset(channels->response, 0, AMPLITUDES * row_bytes);
	memcpy(channels->response, moments->response, SURVEY_MOMENTS * row_bytes);
	memset(channels->shape_current_a, 0, sizeof channels->shape_current_a);
	memcpy(channels->shape_current_a, moments->current_a, sizeof moments->current_a);
	channels_observe(channels);
}

bool survey_take(struct channels *channels, const struct survey_moments *moments,
		 struct survey *survey)
{
	struct regression *regression = &channels->regression;
	observe_moments(channels, moments);
	struct belief belief = {0};
	for (int a = 1; a < AMPLITUDES; a++) {
		belief_hold(&belief, a,
			    MOMENT_SIGMA * channels->typical_ip_a / moments->current_a[0]);
	}
	if (!regression_solve(regression, &belief, SCREEN_CLEAR)) {
		return false;
	}
	channels_settle(channels);
	double change[AMPLITUDES];
	*survey = (struct survey){
		.ip_a = amplitudes_dot(regression->amplitudes, channels->shape_current_a),
		.ip_sigma_a =
			sqrt(regression_variance(regression, channels->shape_current_a, change))};
	for (int m = 0; m < SURVEY_MOMENTS; m++) {
		double share = regression->amplitudes[m] / survey->ip_a;
		survey->centre.r_m += share * moments->first_moment[m].r_m;
		survey->centre.z_m += share * moments->first_moment[m].z_m;
	}
	for (int c = 0; c < channels->tables->circuit_count; c++) {
		survey->currents_a[c] = copysign(1, survey->ip_a) * channels->currents_a[c];
	}
	return true;
}
