/* The sentences of a verdict's `assumed` list. Signs of current, field and flux need none, since
 * stability does not depend on them. */
#include "solver/equilibrium/attempt.h"
#include "solver/equilibrium/checks.h"

static void explain_source(const struct attempt *attempt, struct margin_verdict *verdict)
{
	static const char *const origins[] = {
		[READING_OUTLINE] = "the boundary outline",
		[READING_FILLER] = "the constant that fills the outside",
		[READING_LIMITER] = "the last surface inside the limiter",
		[READING_LAST_CLOSED] = "the map's separatrix",
		[READING_PROFILES_END] = "where the profiles must end to balance the map",
	};
	enum reading_source source = attempt->reading.source;
	if (source == READING_REPEATED) {
		margin_verdict_assume(verdict,
				      "the header's two copies of the axis and boundary flux "
				      "disagree: the second fits the map, and is used");
	} else if (source == READING_SWAPPED) {
		margin_verdict_assume(verdict, "the header's axis and boundary flux are swapped");
	} else if (source == READING_SPAN_ALONE) {
		margin_verdict_assume(verdict,
				      "the header's axis and boundary flux are offset from the "
				      "map: only their difference is used");
	} else if (origins[source]) {
		margin_verdict_assume(
			verdict,
			"the header's boundary flux is absent or does not fit the map: "
			"%.6g is taken from %s",
			attempt->psi_boundary, origins[source]);
	}
	if (!origins[source] && attempt->moved_to_psi_n < 1) {
		margin_verdict_assume(
			verdict,
			"the header's boundary is outside the separatrix, at its psi_N = "
			"%.4f: the separatrix is taken as the boundary",
			attempt->moved_to_psi_n);
	}
}

static void explain_header(const struct attempt *attempt, const struct grid *grid,
			   struct margin_verdict *verdict)
{
	const struct margin_snapshot *s = grid->snapshot;
	const struct equilibrium *equilibrium = &attempt->equilibrium;
	double factor = attempt->reading.header_factor;
	if (factor < 0) {
		margin_verdict_assume(verdict, "the flux map has the opposite sign to the header's "
					       "axis and boundary flux");
	}
	if (fabs(factor) != 1) {
		margin_verdict_assume(verdict, "the flux map and the header's flux differ by 2 pi");
	}
	explain_source(attempt, verdict);
	enum reading_source source = attempt->reading.source;
	double miss = (factor * s->psi_axis - attempt->psi_axis) /
		      (attempt->psi_boundary - attempt->psi_axis);
	if ((source == READING_HEADER || source == READING_BOUNDARY_ALONE) && fabs(miss) > 0.005) {
		margin_verdict_assume(
			verdict, "the header's axis flux, %.6g, is not the map's: %.6g is used",
			s->psi_axis, attempt->psi_axis);
	}
	double r_miss = s->axis_r_m - equilibrium->axis_r_m;
	double z_miss = s->axis_z_m - equilibrium->axis_z_m;
	if (hypot(r_miss / equilibrium->psi_n.r_step_m, z_miss / equilibrium->psi_n.z_step_m) > 1) {
		margin_verdict_assume(
			verdict,
			"the header's magnetic axis is %.3g m from the map's, which is used",
			hypot(r_miss, z_miss));
	}
}

static void explain_profiles(const struct attempt *attempt, const struct margin_snapshot *s,
			     struct margin_verdict *verdict)
{
	const struct profiles *profiles = &attempt->profiles;
	if (profiles->total_flux) {
		margin_verdict_assume(verdict, "psi is the total flux in Wb, not flux per radian");
	}
	if (profiles->pressure_unit) {
		margin_verdict_assume(
			verdict, "the pressure is in %s, not Pa: only that balances the forces",
			profiles->pressure_unit);
	}
	if (profiles->reversed) {
		margin_verdict_assume(verdict, "the profiles run from the boundary to the axis");
		return;
	}
	if (attempt->profiles_end_psi_n > 0) {
		margin_verdict_assume(
			verdict,
			"the profiles are used as given, but would balance the map on a "
			"grid that ends at psi_N = %.3f",
			attempt->profiles_end_psi_n);
	}
	if (profiles->from_slopes) {
		margin_verdict_assume(verdict,
				      "the p or F column is empty, too coarse or out of balance: "
				      "p' and FF' are integrated instead");
		return;
	}
	if (column_range(s->pressure_pa, s->profile_count) == 0 &&
	    column_range(s->p_prime, s->profile_count) > 0) {
		margin_verdict_assume(verdict, "the pressure is constant, as its column says: the "
					       "p' column does not improve the force balance");
	}
	double span = (attempt->psi_boundary - attempt->psi_axis) / attempt->reading.header_factor;
	for (int pressure = 0; pressure < 2; pressure++) {
		double ratio = span / profiles_column_factor(s, pressure);
		if (fabs(ratio - 1) > 0.15) {
			margin_verdict_assume(
				verdict,
				"the %s column is %.3g times what %s gives, and is not used",
				pressure ? "p'" : "FF'", ratio, pressure ? "the pressure" : "F");
		}
	}
}

/* These two are never used. A ratio of 0 is a column or scalar that was left empty. */
static void explain_witnesses(const struct attempt *attempt, const struct margin_snapshot *s,
			      struct margin_verdict *verdict)
{
	double ratio = s->ip_a / verdict->equilibrium.ip_a;
	if (ratio > 0 && fabs(ratio - 1) > 0.1) {
		margin_verdict_assume(
			verdict,
			"the header's current is %.3g times what Ampere's law gives from "
			"the map, and is not used",
			ratio);
	}
	double place = (attempt->profiles.reversed ? 0.05 : 0.95) * (s->profile_count - 1);
	int i = (int)place;
	double stated = s->q ? s->q[i] + (place - i) * (s->q[i + 1] - s->q[i]) : 0;
	ratio = fabs(stated) / verdict->equilibrium.q95;
	if (ratio > 0 && fabs(ratio - 1) > 0.15) {
		margin_verdict_assume(verdict,
				      "the q column is %.3g times the map's q95, and is not used",
				      ratio);
	}
}

void attempt_explain(const struct attempt *attempt, const struct grid *grid,
		     struct margin_verdict *verdict)
{
	explain_header(attempt, grid, verdict);
	if (grid->has_gaps) {
		margin_verdict_assume(verdict,
				      "psi is %s outside the plasma: it is extended from inside",
				      isnan(grid->filler) ? "absent" : "held constant");
	}
	explain_profiles(attempt, grid->snapshot, verdict);
	explain_witnesses(attempt, grid->snapshot, verdict);
}
