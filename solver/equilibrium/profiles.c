#include "solver/equilibrium/profiles.h"

#include "solver/equilibrium/checks.h"

/* p or F^2 / 2, beside the integral of its slope column; both from their values on the boundary. */
struct comparison {
	int count;
	double edge, table[MARGIN_GRID_MAX], integral[MARGIN_GRID_MAX];
};

static bool compare(const struct margin_snapshot *s, bool pressure, struct comparison *both)
{
	const double *slope = pressure ? s->p_prime : s->ff_prime;
	int last = s->profile_count - 1;
	if (!slope) {
		return false;
	}
	both->count = s->profile_count;
	both->edge = pressure ? s->pressure_pa[last] : square(s->f_tm[last]) / 2;
	both->table[last] = both->integral[last] = 0;
	for (int i = last - 1; i >= 0; i--) {
		both->table[i] =
			(pressure ? s->pressure_pa[i] : square(s->f_tm[i]) / 2) - both->edge;
		both->integral[i] = both->integral[i + 1] - (slope[i] + slope[i + 1]) / (2 * last);
	}
	return column_range(both->integral, both->count) > 0;
}

static double best_factor(const struct comparison *both)
{
	double product = 0, norm = 0;
	for (int i = 0; i < both->count; i++) {
		product += both->table[i] * both->integral[i];
		norm += square(both->integral[i]);
	}
	return column_range(both->table, both->count) > 0 ? product / norm : NAN;
}

double profiles_column_factor(const struct margin_snapshot *snapshot, bool pressure)
{
	struct comparison both;
	return compare(snapshot, pressure, &both) ? best_factor(&both) : NAN;
}

/* A slope column may stand in for a table that is empty, or that is the same curve rounded. One
 * that says something else must not overrule it: nothing shows which of them is meant. */
static void integrate_slope(const struct margin_snapshot *s, bool pressure, double span,
			    double *values)
{
	struct comparison both;
	if (!compare(s, pressure, &both)) {
		return;
	}
	double range = column_range(both.table, both.count);
	double factor = range > 0 ? best_factor(&both) : span;
	for (int i = 0; range > 0 && i < both.count; i++) {
		if (!(fabs(factor * both.integral[i] - both.table[i]) < 0.05 * range)) {
			return;
		}
	}
	for (int i = 0; i < both.count; i++) {
		double value = both.edge + factor * both.integral[i];
		values[i] = pressure ? value : sqrt(2 * value);
	}
}

struct layout {
	bool reversed;
	int slope_sign; /* 0: the tables as they are */
};

static bool fit(const struct margin_snapshot *s, struct layout layout, double span,
		struct arena *arena, struct profiles *profiles)
{
	*profiles =
		(struct profiles){.reversed = layout.reversed, .from_slopes = layout.slope_sign};
	for (int pressure = 0; pressure < 2; pressure++) {
		double values[MARGIN_GRID_MAX];
		for (int i = 0; i < s->profile_count; i++) {
			int from = layout.reversed ? s->profile_count - 1 - i : i;
			values[i] = pressure ? s->pressure_pa[from] : fabs(s->f_tm[from]);
		}
		if (layout.slope_sign) {
			integrate_slope(s, pressure, layout.slope_sign * span, values);
		}
		if (!profile_fit(pressure ? &profiles->mu0_p : &profiles->f_tm, values,
				 s->profile_count, arena)) {
			return false;
		}
	}
	profile_scale(&profiles->mu0_p, MU0);
	return true;
}

/* Pascals stand unless another unit brings the forces into balance, and clearly does better. */
static void choose_units(const struct balance_nodes *nodes, double span, struct profiles *profiles)
{
	static const struct {
		const char *name;
		double pascals;
	} units[] = {{NULL, 1}, {"kPa", 1e3}, {"bar", 1e5}, {"MPa", 1e6}, {"T^2 (mu0 p)", 1 / MU0}};
	struct balance sums = balance_weigh(nodes, &profiles->f_tm, &profiles->mu0_p);
	double pascals = 1, to_beat = INFINITY;
	profiles->error = INFINITY;
	for (size_t unit = 0; unit < sizeof units / sizeof *units; unit++) {
		for (int total = 0; total < 2; total++) {
			double error = balance_error(&sums, total ? span / TAU : span,
						     units[unit].pascals);
			if (error < to_beat) {
				profiles->error = to_beat = error;
				profiles->total_flux = total;
				profiles->pressure_unit = units[unit].name;
				pascals = units[unit].pascals;
			}
		}
		to_beat = unit ? to_beat : fmin(CLEARLY_BETTER * to_beat, BALANCE_LIMIT);
	}
	profile_scale(&profiles->mu0_p, pascals);
}

bool profiles_choose(const struct margin_snapshot *s, const struct balance_nodes *nodes,
		     double map_span, struct arena *arena, struct profiles *profiles)
{
	static const struct layout layouts[] = {{false, 0}, {true, 0}, {false, 1}, {false, -1}};
	bool has_empty_table =
		(s->p_prime && column_range(s->pressure_pa, s->profile_count) == 0) ||
		(s->ff_prime && column_range(s->f_tm, s->profile_count) == 0);
	for (size_t k = 0; k < sizeof layouts / sizeof *layouts; k++) {
		/* A negated pressure has the slope of a reversed one, but does not peak at the far
		 * end. */
		if (layouts[k].reversed &&
		    s->pressure_pa[s->profile_count - 1] < fabs(s->pressure_pa[0])) {
			continue;
		}
		struct profiles trial;
		if (!fit(s, layouts[k], map_span, arena, &trial)) {
			return false;
		}
		choose_units(nodes, map_span, &trial);
		if (k == 0 || trial.error < fmin(0.5 * profiles->error, BALANCE_LIMIT)) {
			*profiles = trial;
		}
		if (profiles->error < (has_empty_table ? 1e-3 : BALANCE_SOUND)) {
			break;
		}
	}
	return true;
}
