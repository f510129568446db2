#include "solver/equilibrium/checks.h"

#include "solver/support/numeric.h"

#include <float.h>

/* The index of the first infinity, or NaN unless those are allowed; count when there is none. */
VECTORISED static int first_not_finite(const double *values, int count, bool allow_nan)
{
	long found = 0;
	for (int i = 0; i < count; i++) {
		found += !(fabs(values[i]) <= DBL_MAX);
	}
	for (int i = 0; found && i < count; i++) {
		if (isinf(values[i]) || (isnan(values[i]) && !allow_nan)) {
			return i;
		}
	}
	return count;
}

double column_range(const double *values, int count)
{
	if (!values || first_not_finite(values, count, false) < count) {
		return 0;
	}
	double low = values[0], high = values[0];
	for (int i = 1; i < count; i++) {
		low = values[i] < low ? values[i] : low;
		high = values[i] > high ? values[i] : high;
	}
	return high - low;
}

static bool check_shape(const struct margin_snapshot *s, struct margin_verdict *verdict)
{
	enum { PROFILE_MIN = 4 };
	if (int_min(s->r_count, s->z_count) < MARGIN_GRID_MIN ||
	    int_max(s->r_count, s->z_count) > MARGIN_GRID_MAX) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"the grid has %d x %d points; each side must have %d to %d", s->r_count,
			s->z_count, MARGIN_GRID_MIN, MARGIN_GRID_MAX);
	}
	if (s->profile_count < PROFILE_MIN || s->profile_count > MARGIN_GRID_MAX) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the profiles have %d points; they must have %d to %d",
					     s->profile_count, PROFILE_MIN, MARGIN_GRID_MAX);
	}

	double width = s->r_max_m - s->r_min_m, height = s->z_max_m - s->z_min_m;
	if (!(isnormal(width) && isnormal(height) && width > 0 && height > 0 && s->r_max_m > 0)) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"the grid runs from R = %g to %g m and Z = %g to %g m; both must be finite "
			"and rise, with R above 0",
			s->r_min_m, s->r_max_m, s->z_min_m, s->z_max_m);
	}
	return true;
}

static const char *oddity(double value)
{
	return isnan(value) ? "NaN" : "infinite";
}

static bool check_finite(const struct margin_snapshot *s, struct margin_verdict *verdict)
{
	/* NaN all the way round is a mask for the outside; anywhere else it is damage. */
	int count = s->r_count * s->z_count;
	bool masked = isnan(s->psi[0]) && isnan(s->psi[s->r_count - 1]) &&
		      isnan(s->psi[count - s->r_count]) && isnan(s->psi[count - 1]);
	int bad = first_not_finite(s->psi, count, masked);
	if (bad < count) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"psi is %s at point %d along R and %d along Z: the flux map must be finite",
			oddity(s->psi[bad]), bad % s->r_count + 1, bad / s->r_count + 1);
	}
	const double *profiles[] = {s->f_tm, s->pressure_pa};
	for (int i = 0; i < 2; i++) {
		bad = first_not_finite(profiles[i], s->profile_count, false);
		if (bad < s->profile_count) {
			return margin_verdict_refuse(
				verdict, MARGIN_REASON_BAD_INPUT,
				"%s is %s at point %d of %d: the profiles must be finite",
				i ? "the pressure" : "F", oddity(profiles[i][bad]), bad + 1,
				s->profile_count);
		}
	}
	return true;
}

bool checks_profiles_are_flat(const struct margin_snapshot *s)
{
	return column_range(s->f_tm, s->profile_count) == 0 &&
	       column_range(s->pressure_pa, s->profile_count) == 0;
}

static bool check_field(const struct margin_snapshot *s, struct margin_verdict *verdict)
{
	for (int i = 0; i < s->profile_count; i++) {
		if (s->f_tm[i] == 0 || (s->f_tm[i] > 0) != (s->f_tm[0] > 0)) {
			return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
						     "F = R B_phi is zero or changes sign at point "
						     "%d of %d: a tokamak's "
						     "toroidal field does neither",
						     i + 1, s->profile_count);
		}
	}
	return true;
}

bool checks_pass(const struct margin_snapshot *snapshot, struct margin_verdict *verdict)
{
	if (!snapshot->psi || !snapshot->f_tm || !snapshot->pressure_pa) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the flux map, F or the pressure is missing");
	}
	return check_shape(snapshot, verdict) && check_finite(snapshot, verdict) &&
	       (checks_profiles_are_flat(snapshot) || check_field(snapshot, verdict));
}
