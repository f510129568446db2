#include "protocol/files/machine_file.h"
#include "solver/geometry/point.h"
#include "tests/support/check.h"

#include <string.h>

static char why[MARGIN_DETAIL_SIZE];

/* One coil of ten turns. The geometry is JSON with ' for ". */
static struct margin_machine *machine_with(const char *geometry)
{
	char text[1024];
	snprintf(text, sizeof text,
		 "{'magnetics': {}, 'pf_active': {'coil': [{'name': 'PF', 'element': "
		 "[{'turns_with_sign': 10, 'geometry': {%s}}]}]}}",
		 geometry);
	for (char *quote = text; (quote = strchr(quote, '\''));) {
		*quote = '"';
	}
	return machine_file_parse(text, strlen(text), why);
}

/* The area, and the centre of the current. */
struct moments {
	double area_m2;
	struct point centre;
};

static struct moments moments_of(const struct margin_channel *coil)
{
	struct moments moments = {0};
	for (int c = 0; c < coil->conductor_count; c++) {
		const double *r = coil->conductors[c].r_m, *z = coil->conductors[c].z_m;
		double area_m2 = 0, r_m3 = 0, z_m3 = 0;
		for (int k = 1; k <= 2; k++) {
			double triangle = fabs(point_area((struct point){r[0], z[0]},
							  (struct point){r[k], z[k]},
							  (struct point){r[k + 1], z[k + 1]}));
			area_m2 += triangle;
			r_m3 += triangle * (r[0] + r[k] + r[k + 1]) / 3;
			z_m3 += triangle * (z[0] + z[k] + z[k + 1]) / 3;
		}
		double share = area_m2 > 0 ? coil->conductors[c].turns / 10 / area_m2 : 0;
		moments.area_m2 += area_m2;
		moments.centre.r_m += share * r_m3;
		moments.centre.z_m += share * z_m3;
	}
	return moments;
}

static void each_shape_has_its_area_and_centre(void)
{
	static const struct {
		const char *geometry;
		struct moments expected;
		double area_share; /* by which chords may miss a curve */
	} cases[] = {
		{"'geometry_type': 1, 'outline': {'r': [1, 4, 1], 'z': [0, 0, 3]}",
		 {4.5, {2, 1}},
		 0},
		{"'geometry_type': 1, 'outline': {'r': [1, 4, 4, 3, 3, 2, 2, 1], "
		 "'z': [0, 0, 2, 2, 1, 1, 2, 2]}",
		 {5, {2.5, 0.9}},
		 0},
		{"'geometry_type': 2, 'rectangle': {'r': 2, 'z': 1, 'width': 4, 'height': 0.5}",
		 {2, {2, 1}},
		 0},
		{"'geometry_type': 3, 'oblique': {'r': 2, 'z': 0, 'length_alpha': 1, "
		 "'length_beta': 2, "
		 "'alpha': 0, 'beta': 1.0471975511965976}",
		 {1, {1.6339745962155614, 0.5}},
		 0},
		{"'geometry_type': 4, 'arcs_of_circle': {'r': [1, 3], 'z': [1, 1], "
		 "'curvature_radii': [1, 1]}",
		 {M_PI, {2, 1}},
		 0.03},
		{"'geometry_type': 4, 'arcs_of_circle': {'r': [1, 2, 3, 2], 'z': [0, 1, 0, -1], "
		 "'curvature_radii': [1, 1, 1, 1]}",
		 {M_PI, {2, 0}},
		 0.01},
		{"'geometry_type': 5, 'annulus': {'r': 3, 'z': -1, 'radius_inner': 1, "
		 "'radius_outer': 2}",
		 {3 * M_PI, {3, -1}},
		 0.05},
		{"'geometry_type': 6, 'thick_line': {'first_point': {'r': 1, 'z': 0}, "
		 "'second_point': {'r': 4, 'z': 4}, 'thickness': 0.2}",
		 {1, {2.5, 2}},
		 0},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct margin_machine *machine = machine_with(cases[i].geometry);
		check_case("%s: %s", cases[i].geometry, why);
		CHECK(machine);
		struct moments found = moments_of(machine->channels[MARGIN_COILS]);
		machine_file_free(machine);
		CHECK_NEAR(found.area_m2 / cases[i].expected.area_m2, 1,
			   cases[i].area_share + 1e-12);
		CHECK_NEAR(found.centre.r_m, cases[i].expected.centre.r_m, 1e-12);
		CHECK_NEAR(found.centre.z_m, cases[i].expected.centre.z_m, 1e-12);
	}
}

static void an_impossible_shape_is_named(void)
{
	static const char *const cases[][2] = {
		{"'geometry_type': 1, 'outline': {'r': [1, 3, 1, 2, 3], 'z': [0, 0, 2, 3, 2]}",
		 "outline: crosses itself"},
		{"'geometry_type': 2, 'rectangle': {'r': 1, 'z': 0, 'width': 3, 'height': 1}",
		 "rectangle: reaches across the axis"},
		{"'geometry_type': 5, 'annulus': {'r': 3, 'z': 0, 'radius_inner': 2, "
		 "'radius_outer': 1}",
		 "radius_inner: is 2 and should be at most 1"},
		{"'geometry_type': 6", "thick_line: is missing"},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		CHECK(!machine_with(cases[i][0]));
		CHECK_CONTAINS(why, cases[i][1]);
	}
}

int main(void)
{
	RUN(each_shape_has_its_area_and_centre);
	RUN(an_impossible_shape_is_named);
	return check_finish();
}
