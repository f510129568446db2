#include "solver/equilibrium/admission.h"

#include "solver/equilibrium/checks.h"
#include "solver/judging/balance_rule.h"

/* Each rewrites a copy of the snapshot as its producer may have meant it. False if it cannot. */
typedef bool rewriter(struct margin_snapshot *snapshot, struct arena *arena);

static bool transpose(struct margin_snapshot *snapshot, struct arena *arena)
{
	double *psi = ARENA_ARRAY(arena, double, snapshot->r_count * snapshot->z_count);
	for (int j = 0; psi && j < snapshot->z_count; j++) {
		for (int i = 0; i < snapshot->r_count; i++) {
			psi[i + snapshot->r_count * j] = snapshot->psi[j + snapshot->z_count * i];
		}
	}
	snapshot->psi = psi;
	return psi;
}

/* The profiles' points lie at these rising psi_N. Moves F and p to equal steps. */
static bool regrid(struct margin_snapshot *snapshot, const double *psi_n, struct arena *arena)
{
	int last = snapshot->profile_count - 1;
	const double **columns[] = {&snapshot->f_tm, &snapshot->pressure_pa};
	for (int column = 0; column < 2; column++) {
		struct profile by_point;
		double *values = ARENA_ARRAY(arena, double, last + 1);
		if (!values || !profile_fit(&by_point, *columns[column], last + 1, arena)) {
			return false;
		}
		for (int i = 0, below = 0; i <= last; i++) {
			double wanted = (double)i / last;
			while (below + 1 < last && psi_n[below + 1] < wanted) {
				below++;
			}
			double inner = sqrt(psi_n[below]), outer = sqrt(psi_n[below + 1]);
			double point = below + (sqrt(wanted) - inner) / (outer - inner);
			values[i] = profile_value(&by_point, point / last);
		}
		*columns[column] = values;
	}
	snapshot->p_prime = snapshot->ff_prime = snapshot->q = NULL;
	return true;
}

static bool from_poloidal_radius(struct margin_snapshot *snapshot, struct arena *arena)
{
	double psi_n[MARGIN_GRID_MAX];
	for (int i = 0; i < snapshot->profile_count; i++) {
		psi_n[i] = square(i / (snapshot->profile_count - 1.0));
	}
	return regrid(snapshot, psi_n, arena);
}

/* The toroidal flux is rho^2, and dpsi is its step over q. */
static bool from_toroidal_radius(struct margin_snapshot *snapshot, struct arena *arena)
{
	int last = snapshot->profile_count - 1;
	if (column_range(snapshot->q, last + 1) == 0) {
		return false;
	}
	double psi_n[MARGIN_GRID_MAX] = {0};
	for (int i = 1; i <= last; i++) {
		psi_n[i] = psi_n[i - 1] + (2 * i - 1) / fabs(snapshot->q[i - 1] + snapshot->q[i]);
	}
	for (int i = 1; i <= last; i++) {
		psi_n[i] /= psi_n[last];
	}
	return regrid(snapshot, psi_n, arena);
}

static const struct mistake {
	rewriter *rewrite;
	const char *words;
} MISTAKES[] = {
	{transpose, "the flux map is transposed: send it with R varying fastest"},
	{from_poloidal_radius,
	 "the profiles are on equal steps of sqrt(psi_N): send them on equal steps of psi"},
	{from_toroidal_radius, "the profiles are on equal steps of the toroidal flux's root: send "
			       "them on equal steps of psi"},
};

/* The words for the mistake that best explains a force-balance error, or NULL. */
static const char *find_mistake(const struct margin_snapshot *snapshot, double error,
				struct arena scratch)
{
	struct margin_verdict *trial = arena_take(&scratch, sizeof *trial);
	const char *words = NULL;
	double to_beat = balance_rule_to_beat(error);
	for (size_t k = 0; trial && k < sizeof MISTAKES / sizeof *MISTAKES; k++) {
		struct margin_snapshot meant = *snapshot;
		struct arena arena = scratch;
		struct equilibrium equilibrium;
		margin_verdict_clear(trial);
		if (MISTAKES[k].rewrite(&meant, &arena) &&
		    equilibrium_build(&meant, &arena, &equilibrium, trial) &&
		    trial->equilibrium.force_balance_error < to_beat) {
			to_beat = trial->equilibrium.force_balance_error;
			words = MISTAKES[k].words;
		}
	}
	return words;
}

bool equilibrium_admit(const struct margin_snapshot *snapshot, struct arena *arena,
		       struct equilibrium *equilibrium, struct margin_verdict *verdict)
{
	bool built = equilibrium_build(snapshot, arena, equilibrium, verdict);
	double error = built ? verdict->equilibrium.force_balance_error : INFINITY;
	if (error < BALANCE_CONVINCING) {
		return true;
	}
	if (!built &&
	    (verdict->reason != MARGIN_REASON_BAD_INPUT || !checks_pass(snapshot, verdict))) {
		return false;
	}
	const char *mistake = find_mistake(snapshot, error, *arena);
	if (mistake) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the forces balance only if %s", mistake);
	}
	if (built && !(error < BALANCE_LIMIT)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the equilibrium is far from force balance: its "
					     "Grad-Shafranov residual is %.2f",
					     error);
	}
	return built;
}
