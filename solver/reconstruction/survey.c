#include "solver/reconstruction/survey.h"

#include "solver/support/numeric.h"

void survey_prepare(const struct tables *tables, struct shapes *shapes)
{
	shapes->cell_count = 0;
	for (int node = 0; node < LATTICE_NODES; node++) {
		struct point point = lattice_point(&tables->lattice, node);
		double x = (point.r_m - box_centre(tables->box).r_m) /
			   (0.7 * box_half_width_m(tables->box));
		double y = (point.z_m - box_centre(tables->box).z_m) /
			   (0.7 * box_half_height_m(tables->box));
		if (node % LATTICE_SIDE % 4 != 0 || node / LATTICE_SIDE % 4 != 0 ||
		    x * x + y * y >= 1) {
			continue;
		}
		const double moments[AMPLITUDES] = {1,	   x,	      y,	 x * x,	   y * y,
						    x * y, x * x * x, y * y * y, x * y * y};
		for (int a = 0; a < AMPLITUDES; a++) {
			shapes->current_a[a][shapes->cell_count] =
				(float)((1 - x * x - y * y) * moments[a]);
		}
		shapes->node[shapes->cell_count++] = node;
	}
}

bool survey_take(struct channels *channels, const struct shapes *shapes, struct survey *survey)
{
	struct regression *regression = &channels->regression;
	channels_observe(channels, shapes);
	/* A weak prior, for machines with too few sensors to see every moment. */
	struct belief belief = {0};
	for (int a = 1; a < AMPLITUDES; a++) {
		belief.precision[a][a] =
			square(channels->shape_current_a[0] / (10 * channels->typical_ip_a));
	}
	if (!regression_solve(regression, &belief, SCREEN_CLEAR)) {
		return false;
	}
	channels_settle(channels);
	double change[AMPLITUDES];
	*survey = (struct survey){
		.ip_a = amplitudes_dot(regression->amplitudes, channels->shape_current_a),
		.ip_sigma_a = sqrt(covariance_along((double *)regression->covariance,
						    channels->shape_current_a, change))};
	for (int cell = 0; cell < shapes->cell_count; cell++) {
		struct point point = lattice_point(&channels->tables->lattice, shapes->node[cell]);
		for (int a = 0; a < AMPLITUDES; a++) {
			double share = regression->amplitudes[a] * shapes->current_a[a][cell] /
				       survey->ip_a;
			survey->centre.r_m += share * point.r_m;
			survey->centre.z_m += share * point.z_m;
		}
	}
	return true;
}
