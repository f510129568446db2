/* Scans the surfaces for ballooning: the unstable ranges, and the weakest surface. */
#include "solver/judging/ballooning.h"
#include "solver/checks/ballooning/trace.h"
#include "solver/checks/check.h"

enum {
	BANDS = 4, /* runs of surfaces, each traced outwards by one thread */
	SURFACES = 40,
	RANGE_HALVINGS = 4,
	FACTOR_HALVINGS = 8,
};
static const double INNER_PSI_N = 0.015, OUTER_PSI_N = 0.99;

/* Stability returns at a steep enough gradient, so the factor on p' is raised in steps of this
 * ratio, to 11 in all, and not found by bisection alone. */
static const double RUNG_RATIO = 1.16;

struct scanned {
	struct field_line line;
	double psi_n, q;
	int rung; /* the least power of RUNG_RATIO at which it is unstable, or NO_RUNG */
};
enum { NO_RUNG = LINE_TRIALS + 1 };

struct scan {
	const struct equilibrium *equilibrium;
	struct fan fan;
	double fan_memory[FAN_ARRAYS * LINE_POINTS];
	struct line_trials rungs;
	struct scanned surfaces[SURFACES];
};

/* Closest in psi_N near the axis and in the pedestal. */
static double surface_psi_n(int index)
{
	double share = (double)index / (SURFACES - 1);
	double crowded = square(sin(M_PI / 2 * share));
	return INNER_PSI_N + (OUTER_PSI_N - INNER_PSI_N) * (0.2 * share + 0.8 * crowded);
}

static int first_unstable_rung(const struct scan *scan, const struct field_line *line)
{
	if (field_line_is_unstable(line, 1)) {
		return 0;
	}
	unsigned unstable = field_line_try(line, &scan->rungs);
	return unstable ? 1 + __builtin_ctz(unstable) : NO_RUNG;
}

static void scan_band(void *context, int band, int member)
{
	(void)member;
	struct scan *scan = context;
	double memory[CONTOUR_ARRAYS * LINE_POINTS];
	struct contour contour = contour_blank(LINE_POINTS, memory);
	for (int i = band * SURFACES / BANDS; i < (band + 1) * SURFACES / BANDS; i++) {
		struct scanned *surface = &scan->surfaces[i];
		surface->psi_n = surface_psi_n(i);
		surface->q = field_line_trace(scan->equilibrium, &scan->fan, &contour,
					      sqrt(surface->psi_n), &surface->line);
		if (isnan(surface->q)) {
			return;
		}
		surface->rung = first_unstable_rung(scan, &surface->line);
	}
}

/* Where stability changes between two surfaces. */
static float find_border(const struct scan *scan, double stable_psi_n, double unstable_psi_n)
{
	double memory[CONTOUR_ARRAYS * LINE_POINTS];
	struct contour contour = contour_blank(LINE_POINTS, memory);
	for (int halving = 0; halving < RANGE_HALVINGS; halving++) {
		struct field_line line;
		double middle = (stable_psi_n + unstable_psi_n) / 2;
		double q = field_line_trace(scan->equilibrium, &scan->fan, &contour, sqrt(middle),
					    &line);
		if (isnan(q) || field_line_is_unstable(&line, 1)) {
			unstable_psi_n = middle;
		} else {
			stable_psi_n = middle;
		}
	}
	return (float)((stable_psi_n + unstable_psi_n) / 2);
}

/* The last range takes in any that there is no room for. */
static void add_range(struct margin_ballooning *result, struct margin_range range)
{
	if (result->unstable_count < MARGIN_BALLOONING_RANGES_MAX) {
		result->unstable[result->unstable_count++].from = range.from;
	}
	result->unstable[result->unstable_count - 1].to = range.to;
}

/* The width of the part of a range that is in the core, given its first and last surfaces. */
static double core_width(struct margin_range range, const struct scanned *first,
			 const struct scanned *last)
{
	double from = INFINITY, to = 0;
	for (const struct scanned *surface = first; surface <= last; surface++) {
		if (ballooning_is_in_core(surface->psi_n, surface->q)) {
			from = fmin(from, surface == first ? range.from : surface->psi_n);
			to = surface == last ? range.to : surface->psi_n;
		}
	}
	return fmax(to - from, 0);
}

static void find_ranges(const struct scan *scan, struct margin_ballooning *result)
{
	const struct scanned *innermost = scan->surfaces, *outermost = innermost + SURFACES - 1;
	for (const struct scanned *first = innermost; first <= outermost; first++) {
		if (first->rung > 0) {
			continue;
		}
		const struct scanned *last = first;
		while (last < outermost && last[1].rung == 0) {
			last++;
		}
		struct margin_range range = {0, (float)last->psi_n};
		if (first > innermost) {
			range.from = find_border(scan, first[-1].psi_n, first->psi_n);
		}
		if (last < outermost) {
			range.to = find_border(scan, last[1].psi_n, last->psi_n);
		}
		add_range(result, range);
		result->core_unstable |=
			ballooning_core_is_unstable(core_width(range, first, last));
		first = last;
	}
}

/* Keeps those of the surfaces that are unstable at the factor, unless none is. */
static bool keep_unstable(const struct scanned **surfaces, int *count, double factor)
{
	int kept = 0;
	for (int i = 0; i < *count; i++) {
		if (field_line_is_unstable(&surfaces[i]->line, factor)) {
			surfaces[kept++] = surfaces[i];
		}
	}
	*count = kept ? kept : *count;
	return kept > 0;
}

/* Bisects over the surfaces of the lowest rung together. Rungs were tried at one angle, and another
 * angle may be weaker, so the search starts two rungs down. */
static void find_weakest(const struct scan *scan, struct margin_ballooning *result)
{
	const struct scanned *weakest[SURFACES];
	int rung = NO_RUNG, count = 0;
	for (int i = 0; i < SURFACES; i++) {
		rung = int_min(rung, scan->surfaces[i].rung);
	}
	if (rung == NO_RUNG) {
		return;
	}
	for (int i = 0; i < SURFACES; i++) {
		if (scan->surfaces[i].rung == rung) {
			weakest[count++] = &scan->surfaces[i];
		}
	}
	double unstable = pow(RUNG_RATIO, rung);
	double stable = rung == 0 ? 0 : pow(RUNG_RATIO, int_max(rung - 2, 0));
	for (int halving = 0; halving < FACTOR_HALVINGS; halving++) {
		double middle = (stable + unstable) / 2;
		if (keep_unstable(weakest, &count, middle)) {
			unstable = middle;
		} else {
			stable = middle;
		}
	}
	result->pressure_factor = (stable + unstable) / 2;
	result->psi_n = weakest[count / 2]->psi_n;
}

static bool run(void *self, struct check_input *input)
{
	(void)self;
	struct scan *scan = arena_take(&input->scratch, sizeof *scan);
	if (!scan) {
		return check_refuse_memory(input);
	}
	scan->equilibrium = &input->analysis->equilibrium;
	scan->fan = equilibrium_fan(scan->equilibrium, LINE_POINTS, scan->fan_memory);
	for (int i = 0; i < LINE_TRIALS; i++) {
		scan->rungs.theta0[i] = 0;
		scan->rungs.factor[i] = (float)pow(RUNG_RATIO, i + 1);
	}
	team_run(input->analysis->team, BANDS, scan_band, scan);
	for (int i = 0; i < SURFACES; i++) {
		if (isnan(scan->surfaces[i].q)) {
			return check_refuse(input, MARGIN_CHECK_FAILED,
					    "the surface at psi_N = %.3f cannot be traced",
					    scan->surfaces[i].psi_n);
		}
	}
	struct margin_ballooning result = {.pressure_factor = NAN, .psi_n = NAN};
	find_ranges(scan, &result);
	find_weakest(scan, &result);
	input->verdict->ballooning = result;
	return true;
}

static void copy(const struct margin_verdict *from, struct margin_verdict *to)
{
	to->ballooning = from->ballooning;
}

const struct check ballooning_check = {.run = run, .copy = copy};
