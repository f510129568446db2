#include "tests/support/properties.h"

#include "solver/support/numeric.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"
#include "tests/support/specimen.h"

enum { FINER_ORDER = 5, FINER_ELEMENTS_MIN = 64, FINER_HARMONICS_ADDED = 24 };

struct comparison properties_compare(struct margin_options options,
				     const struct margin_snapshot *snapshot,
				     const struct margin_mode *chosen)
{
	options.n_count = 1;
	options.n[0] = chosen->n;
	options.order = FINER_ORDER;
	options.elements = int_max(2 * chosen->blocks, FINER_ELEMENTS_MIN);
	options.harmonics =
		int_min(chosen->block_size + FINER_HARMONICS_ADDED, MARGIN_HARMONICS_MAX);
	const struct margin_verdict *verdict = solving_once(snapshot, options);
	struct margin_mode finer =
		verdict->mode_count ? verdict->modes[0] : margin_mode_blank(chosen->n);

	/* Lambda's sign is the finer run's own word; its verdict also leans on the chosen run. */
	double error = fabs(chosen->margin - finer.margin);
	return (struct comparison){
		.chosen = *chosen,
		.finer = finer,
		.error = error,
		.covered = isnan(error) || error <= chosen->margin_error,
		.false_stable = chosen->verdict == MARGIN_STABLE && !(finer.lambda > 0),
		.false_unstable = chosen->verdict == MARGIN_UNSTABLE && finer.lambda > 0,
	};
}

bool properties_scan_point(enum scan_kind kind, int index, struct arena *arena,
			   struct margin_snapshot *snapshot)
{
	double x = index / (SCAN_POINTS - 1.0);
	if (kind == SCAN_DIVERTED) {
		static struct specimen specimen;
		specimen_solovev(&specimen,
				 (struct solovev){0.2, 0.8, 1.1 + 0.8 * x, true, 129, 129});
		*snapshot = specimen.snapshot;
		return true;
	}
	/* q0 passes 4/3 and 3/2. The edge stays between rationals, where kinks are really abrupt.
	 */
	const struct family_recipe recipe = {
		.aspect_ratio = 3.2 - 0.4 * x,
		.elongation = 1.5 + 0.3 * x,
		.triangularity = 0.2 + 0.2 * x,
		.tilt = 0.05,
		.q0 = 1.15 + 0.4 * x,
		.q_edge = 4.18 + 0.08 * x,
		.slope = 0.8,
		.beta_n = 1 + 2.3 * x,
		.peaking = 0.3,
		.grid_points = 97,
	};
	return family_build(&recipe, arena, snapshot);
}

static bool is_hole(const struct margin_mode *modes, int i, int count)
{
	bool undecided = modes[i].verdict == MARGIN_UNKNOWN &&
			 !(fabs(modes[i].margin) <= modes[i].margin_error &&
			   modes[i].reason == MARGIN_REASON_MARGINAL);
	bool gap = i > 0 && i + 1 < count && isnan(modes[i].margin) && modes[i - 1].margin > 0 &&
		   modes[i + 1].margin > 0;
	return undecided || gap;
}

static double step_at(const struct margin_mode *modes, int i)
{
	return modes[i + 1].margin - modes[i].margin;
}

static int rationals_inside(const struct margin_mode *mode)
{
	return (int)(mode->n * mode->q_edge);
}

static struct scan_result judge_scan(const struct margin_mode *modes, int first, int count)
{
	struct scan_result result = {0};
	for (int i = 0; i < count; i++) {
		if (is_hole(modes, i, count) && result.holes++ == 0) {
			result.first_hole = first + i;
		}
		result.stable += modes[i].verdict == MARGIN_STABLE;
		result.unstable += modes[i].verdict == MARGIN_UNSTABLE;
	}
	for (int i = 1; i + 2 < count; i++) {
		double before = step_at(modes, i - 1), step = step_at(modes, i),
		       after = step_at(modes, i + 1);
		if (isnan(before + step + after)) {
			continue;
		}
		result.steps++;
		result.crossings += rationals_inside(&modes[i]) != rationals_inside(&modes[i + 1]);
		result.worst_step = fmax(result.worst_step, fabs(step));
		double jump = fmax(step - fmax(before, after), fmin(before, after) - step);
		if (jump > result.worst_jump) {
			result.worst_jump = jump;
			result.worst_index = first + i;
		}
	}
	return result;
}

void properties_scan(enum scan_kind kind, int first, int count, struct margin_options options,
		     struct scan_result *results)
{
	static struct margin_mode modes[MARGIN_MODES_MAX][SCAN_POINTS];
	static struct margin_verdict verdict;
	struct margin_solver *solver = solving_create(options);
	struct arena arena;
	bool has_memory = arena_create(&arena, FAMILY_ARENA_BYTES);
	for (int i = 0; i < count; i++) {
		struct arena scratch = arena;
		struct margin_snapshot snapshot;
		margin_verdict_clear(&verdict);
		if (has_memory && properties_scan_point(kind, first + i, &scratch, &snapshot)) {
			margin_solve(solver, &snapshot, NULL, &verdict);
		}
		for (int k = 0; k < options.n_count; k++) {
			modes[k][i] = verdict.mode_count ? verdict.modes[k]
							 : margin_mode_blank(options.n[k]);
		}
	}
	for (int k = 0; k < options.n_count; k++) {
		results[k] = judge_scan(modes[k], first, count);
	}
	arena_destroy(&arena);
	margin_solver_destroy(solver);
}
