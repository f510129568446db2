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

/* How the profiles might be stored. */
struct storage {
	bool reversed;
	int slope_sign; /* 0: the tables as they are; otherwise the slope columns, integrated */
	bool tables_are_wrong; /* and not only empty or rounded */
};

/* A table that is within this share of its range of the integrated slope is that curve, rounded. */
static const double SAME_CURVE = 0.05;

/* The scale of a slope column is often off, so it is taken from a table that is only rounded. */
static void integrate_slope(const struct margin_snapshot *s, bool pressure, struct storage storage,
			    double span, double *values)
{
	struct comparison both;
	if (!compare(s, pressure, &both)) {
		return;
	}
	double range = storage.tables_are_wrong ? 0 : column_range(both.table, both.count);
	double factor = range > 0 ? best_factor(&both) : storage.slope_sign * span;
	for (int i = 0; range > 0 && i < both.count; i++) {
		if (!(fabs(factor * both.integral[i] - both.table[i]) < SAME_CURVE * range)) {
			return;
		}
	}
	for (int i = 0; i < both.count; i++) {
		double value = both.edge + factor * both.integral[i];
		values[i] = pressure ? value : sqrt(2 * value);
	}
}

static bool fit(const struct margin_snapshot *s, struct storage storage, double span,
		struct arena *arena, struct profiles *profiles)
{
	*profiles =
		(struct profiles){.reversed = storage.reversed, .from_slopes = storage.slope_sign};
	for (int pressure = 0; pressure < 2; pressure++) {
		double values[MARGIN_GRID_MAX];
		for (int i = 0; i < s->profile_count; i++) {
			int from = storage.reversed ? s->profile_count - 1 - i : i;
			values[i] = pressure ? s->pressure_pa[from] : fabs(s->f_tm[from]);
		}
		if (storage.slope_sign) {
			integrate_slope(s, pressure, storage, span, values);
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
	struct balance sums = balance_weigh(nodes, &profiles->f_tm, &profiles->mu0_p,
					    (struct balance_trial){1, BALANCE_PSI_N});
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
		to_beat =
			unit ? to_beat : fmin(BALANCE_CLEARLY_BETTER * to_beat, BALANCE_CONVINCING);
	}
	profile_scale(&profiles->mu0_p, pascals);
}

bool profiles_choose(const struct margin_snapshot *s, const struct balance_nodes *nodes,
		     double map_span, bool by_slopes, struct arena *arena,
		     struct profiles *profiles)
{
	const struct storage storages[] = {
		{0},
		{.reversed = true},
		{.slope_sign = 1, .tables_are_wrong = by_slopes},
		{.slope_sign = -1, .tables_are_wrong = by_slopes},
	};
	bool has_empty_table =
		(s->p_prime && column_range(s->pressure_pa, s->profile_count) == 0) ||
		(s->ff_prime && column_range(s->f_tm, s->profile_count) == 0);
	for (size_t k = 0; k < sizeof storages / sizeof *storages; k++) {
		/* A negated pressure has the slope of a reversed one, but does not peak at the far
		 * end. */
		if (storages[k].reversed &&
		    s->pressure_pa[s->profile_count - 1] < fabs(s->pressure_pa[0])) {
			continue;
		}
		struct profiles trial;
		if (!fit(s, storages[k], map_span, arena, &trial)) {
			return false;
		}
		choose_units(nodes, map_span, &trial);
		if (k == 0 || trial.error < balance_rule_to_beat(profiles->error)) {
			*profiles = trial;
		}
		if (profiles->error < (has_empty_table ? 1e-3 : BALANCE_SOUND)) {
			break;
		}
	}
	return true;
}

static double error_ending_at(const struct profiles *profiles, const struct balance_nodes *nodes,
			      double psi_span, struct balance_trial trial)
{
	struct balance sums = balance_weigh(nodes, &profiles->f_tm, &profiles->mu0_p, trial);
	return balance_error(&sums, psi_span, 1);
}

/* The squared error is nearly a parabola in the end, and is fitted with one at each step. That
 * holds only on nodes inside the true plasma, so the search begins with those that surely are. */
double profiles_better_end(const struct profiles *profiles, const struct balance_nodes *nodes,
			   double psi_span)
{
	static const double STEPS[] = {0.02, 0.02, 0.004};
	static const double MOVE_LEAST = 0.004, MOVE_MOST = 0.15;
	if (profiles->error < MOVE_LEAST) {
		return 1;
	}
	double end = 1, evidence = BALANCE_PSI_N * (1 - MOVE_MOST);
	for (size_t k = 0; k < sizeof STEPS / sizeof *STEPS; k++) {
		double squared[3];
		for (int i = 0; i < 3; i++) {
			struct balance_trial trial = {end + (i - 1) * STEPS[k], evidence};
			squared[i] = square(error_ending_at(profiles, nodes, psi_span, trial));
		}
		double curvature = squared[0] - 2 * squared[1] + squared[2];
		end += STEPS[k] * (squared[0] - squared[2]) / (2 * curvature);
		if (!(fabs(end - 1) > MOVE_LEAST && fabs(end - 1) < MOVE_MOST)) {
			return 1;
		}
		evidence = BALANCE_PSI_N * end;
	}
	double error =
		error_ending_at(profiles, nodes, psi_span, (struct balance_trial){end, evidence});
	struct balance as_written = balance_weigh(nodes, &profiles->f_tm, &profiles->mu0_p,
						  (struct balance_trial){1, evidence});
	bool beats_rescaling = error < BALANCE_CLEARLY_BETTER * balance_error_rescaled(&as_written);
	double to_beat = balance_rule_to_beat(balance_error(&as_written, psi_span, 1));
	return beats_rescaling && error < to_beat ? end : 1;
}
