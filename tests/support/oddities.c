#include "solver/support/numeric.h"
#include "tests/support/specimen.h"

#include <stddef.h>

static void scale_map(struct specimen *s, double factor, double shift)
{
	for (int i = 0; i < s->snapshot.r_count * s->snapshot.z_count; i++) {
		s->psi[i] = s->psi[i] * factor + shift;
	}
}

static void scale_column(const struct specimen *s, double *column, double factor)
{
	for (int i = 0; i < s->snapshot.profile_count; i++) {
		column[i] *= factor;
	}
}

static void set_header(struct specimen *s, double axis, double boundary)
{
	s->snapshot.psi_axis = s->snapshot.psi_axis_repeated = axis;
	s->snapshot.psi_boundary = s->snapshot.psi_boundary_repeated = boundary;
}

static double flux_at(const struct specimen *s, double psi_n)
{
	return s->snapshot.psi_axis + psi_n * (s->snapshot.psi_boundary - s->snapshot.psi_axis);
}

static void change_flux(struct specimen *s, double factor, double shift)
{
	scale_map(s, factor, shift);
	set_header(s, flux_at(s, 0) * factor + shift, flux_at(s, 1) * factor + shift);
	scale_column(s, s->p_prime, 1 / factor);
	scale_column(s, s->ff_prime, 1 / factor);
}

static void flux_negated(struct specimen *s)
{
	change_flux(s, -1, 0);
}

static void field_and_current_negated(struct specimen *s)
{
	scale_column(s, s->f_tm, -1);
	s->snapshot.ip_a *= -1;
}

static void total_flux(struct specimen *s)
{
	change_flux(s, -TAU, 0);
}

static void map_negated(struct specimen *s)
{
	scale_map(s, -1, 0);
}

static void map_total(struct specimen *s)
{
	scale_map(s, TAU, 0);
}

static void map_shifted(struct specimen *s)
{
	scale_map(s, 1, 17.3 * (flux_at(s, 1) - flux_at(s, 0)));
	s->snapshot.boundary.count = 0;
}

static void slopes_misscaled(struct specimen *s)
{
	scale_column(s, s->p_prime, -TAU);
	scale_column(s, s->ff_prime, 1 / TAU);
}

static void kilopascals(struct specimen *s)
{
	scale_column(s, s->pressure_pa, 1e-3);
}

static void megapascals_and_total_flux(struct specimen *s)
{
	scale_column(s, s->pressure_pa, 1e-6);
	total_flux(s);
}

static void pressure_empty(struct specimen *s)
{
	scale_column(s, s->pressure_pa, 0);
}

static void profiles_reversed(struct specimen *s)
{
	double *columns[] = {s->f_tm, s->pressure_pa, s->p_prime, s->ff_prime};
	for (int k = 0; k < 4; k++) {
		for (int i = 0, j = s->snapshot.profile_count - 1; i < j; i++, j--) {
			double first = columns[k][i];
			columns[k][i] = columns[k][j];
			columns[k][j] = first;
		}
	}
	s->snapshot.q = NULL;
}

static void header_swapped(struct specimen *s)
{
	set_header(s, flux_at(s, 1), flux_at(s, 0));
}

static void first_copy_wrong(struct specimen *s)
{
	s->snapshot.psi_boundary = flux_at(s, 0.9);
}

static void axis_flux_wrong(struct specimen *s)
{
	set_header(s, flux_at(s, 0.3), flux_at(s, 1));
}

static void axis_misplaced(struct specimen *s)
{
	s->snapshot.axis_r_m = s->snapshot.axis_z_m = 0;
}

static void bare(struct specimen *s)
{
	struct margin_snapshot *t = &s->snapshot;
	t->psi_axis = t->psi_axis_repeated = t->psi_boundary_repeated = NAN;
	t->axis_r_m = t->axis_z_m = t->ip_a = NAN;
	t->ff_prime = t->p_prime = t->q = NULL;
	t->boundary = t->limiter = (struct margin_outline){0};
}

/* Keeps what can be reached from the axis, uphill and below the boundary. */
static void fill_outside(struct specimen *s, double filler)
{
	static bool kept[MARGIN_GRID_MAX * MARGIN_GRID_MAX];
	static int queue[MARGIN_GRID_MAX * MARGIN_GRID_MAX];
	const struct margin_snapshot *t = &s->snapshot;
	int row = t->r_count, count = row * t->z_count, queued = 1;
	double axis = flux_at(s, 0), span = flux_at(s, 1) - axis;
	queue[0] = (int)((t->axis_r_m - t->r_min_m) / (t->r_max_m - t->r_min_m) * (row - 1)) +
		   row * (int)((t->axis_z_m - t->z_min_m) / (t->z_max_m - t->z_min_m) *
			       (t->z_count - 1));
	for (int k = 0; k < queued; k++) {
		double here = (s->psi[queue[k]] - axis) / span;
		for (int move = 0; move < 9; move++) {
			int next = int_clamp(queue[k] + move % 3 - 1 + row * (move / 3 - 1), 0,
					     count - 1);
			double there = (s->psi[next] - axis) / span;
			if (!kept[next] && there < 1 && (there >= here || here < 0.5)) {
				kept[next] = true;
				queue[queued] = next;
				queued = int_min(queued + 1, count - 1);
			}
		}
	}
	for (int i = 0; i < count; i++) {
		s->psi[i] = kept[i] ? s->psi[i] : filler;
		kept[i] = false;
	}
}

static void clamped_outside(struct specimen *s)
{
	fill_outside(s, flux_at(s, 1));
}

static void zero_outside_and_on_axis(struct specimen *s)
{
	change_flux(s, 1, -flux_at(s, 0));
	fill_outside(s, 0);
}

static void nan_outside(struct specimen *s)
{
	fill_outside(s, NAN);
}

const struct oddity ODDITIES[] = {
	{"flux negated", flux_negated, NULL, 1e-8},
	{"field and current negated", field_and_current_negated, NULL, 1e-8},
	{"total flux", total_flux, "total flux", 1e-8},
	{"map negated", map_negated, "opposite sign", 1e-8},
	{"map total, header per radian", map_total, "differ by 2 pi", 1e-8},
	{"map shifted", map_shifted, "offset", 0.01},
	{"slopes misscaled", slopes_misscaled, "p' column is -6.28 times", 1e-8},
	{"kPa", kilopascals, "in kPa", 1e-8},
	{"MPa and total flux", megapascals_and_total_flux, "in MPa", 1e-8},
	{"pressure empty", pressure_empty, "integrated", 1e-5},
	{"profiles reversed", profiles_reversed, "from the boundary to the axis", 1e-8},
	{"header swapped", header_swapped, "swapped", 1e-8},
	{"first copy wrong", first_copy_wrong, "the second fits", 1e-8},
	{"axis flux wrong", axis_flux_wrong, "axis flux", 1e-8},
	{"axis misplaced", axis_misplaced, "magnetic axis", 1e-8},
	{"nothing optional", bare, NULL, 1e-8},
	{"clamped outside", clamped_outside, "held constant", 2e-3},
	{"zero outside and on the axis", zero_outside_and_on_axis, "held constant", 2e-3},
	{"NaN outside", nan_outside, "absent", 2e-3},
};
const int ODDITY_COUNT = sizeof ODDITIES / sizeof *ODDITIES;
