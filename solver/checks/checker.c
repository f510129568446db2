#include "solver/checks/checker.h"

#include "solver/checks/check.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct check ballooning_check, vertical_check, wall_mode_check, tearing_check,
	higher_n_check;

static const struct check *const CHECKS[MARGIN_CHECKS] = {
	[MARGIN_CHECK_BALLOONING] = &ballooning_check, [MARGIN_CHECK_VERTICAL] = &vertical_check,
	[MARGIN_CHECK_WALL_MODE] = &wall_mode_check,   [MARGIN_CHECK_TEARING] = &tearing_check,
	[MARGIN_CHECK_HIGHER_N] = &higher_n_check,
};

struct margin_checker {
	struct margin_solver *solver;
	unsigned off;
	void *selves[MARGIN_CHECKS];
};

static unsigned checks_off(const struct margin_options *options)
{
	unsigned off = options->checks_off;
	if (off & 1U << MARGIN_CHECK_BALLOONING) {
		off |= 1U << MARGIN_CHECK_HIGHER_N;
	}
	if (options->wall_resistance_ohm == 0) {
		off |= 1U << MARGIN_CHECK_WALL_MODE;
	}
	return off;
}

static bool is_on(const struct margin_checker *checker, enum margin_check check)
{
	return !(checker->off & 1U << check);
}

struct margin_checker *margin_checker_create(struct margin_solver *solver,
					     const struct margin_machine *machine,
					     char why[MARGIN_DETAIL_SIZE])
{
	const struct margin_options *options = &solver->options;
	struct margin_checker *checker = calloc(1, sizeof *checker);
	bool made = checker != NULL;
	if (made) {
		checker->solver = solver;
		checker->off = checks_off(options);
	}
	for (int check = 0; made && check < MARGIN_CHECKS; check++) {
		if (is_on(checker, check) && CHECKS[check]->create) {
			made = CHECKS[check]->create(options, machine, &checker->selves[check]);
		}
	}
	if (!made) {
		snprintf(why, MARGIN_DETAIL_SIZE, "there is no memory for the checks");
		margin_checker_destroy(checker);
		return NULL;
	}
	return checker;
}

void margin_checker_destroy(struct margin_checker *checker)
{
	if (!checker) {
		return;
	}
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		if (checker->selves[check]) {
			CHECKS[check]->destroy(checker->selves[check]);
		}
	}
	free(checker);
}

unsigned margin_checker_list(const struct margin_checker *checker)
{
	return ~checker->off & ((1U << MARGIN_CHECKS) - 1);
}

/* The density over Greenwald's limit, Ip / (pi a^2) in MA, m and 1e20 m^-3: Nucl. Fusion 28, 2199.
 */
static double greenwald_fraction(double line_density_m3, const struct margin_equilibrium *figures)
{
	double area_m2 = M_PI * square(figures->minor_radius_m);
	double limit_m3 = 1e20 * (1e-6 * fabs(figures->ip_a)) / area_m2;
	return line_density_m3 > 0 && isfinite(line_density_m3) ? line_density_m3 / limit_m3 : NAN;
}

static void run_check(struct margin_checker *checker, enum margin_check check,
		      struct check_input input)
{
	if (!input.snapshot || input.verdict->mode_count == 0 ||
	    isnan(input.verdict->equilibrium.q95)) {
		check_refuse(&input, MARGIN_CHECK_INAPPLICABLE, "no equilibrium was solved");
	} else if (deadline_passed(&input.deadline)) {
		check_refuse_late(&input);
	} else if (CHECKS[check]->run(checker->selves[check], &input)) {
		input.status->state = MARGIN_CHECK_DONE;
	}
}

void margin_check(struct margin_checker *checker, const struct margin_snapshot *snapshot,
		  const struct margin_check_call *call, struct margin_verdict *verdict)
{
	const struct margin_check_call plain = {.time_s = NAN};
	call = call ? call : &plain;
	struct margin_solver *solver = checker->solver;
	struct check_input input = {
		.snapshot = snapshot,
		.options = &solver->options,
		.analysis = &solver->analysis,
		.schedule = &solver->schedule,
		.deadline = {call->deadline_mono_ns, call->cancel},
		.scratch = solver->work, /* the solve has touched its pages already */
		.verdict = verdict,
	};
	if (snapshot) {
		verdict->greenwald_fraction =
			greenwald_fraction(snapshot->line_density_m3, &verdict->equilibrium);
	}
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		input.status = &verdict->checks[check];
		if (!is_on(checker, check)) {
			input.status->state = MARGIN_CHECK_OFF;
		} else if (!(call->deferred & 1U << check)) {
			*input.status = (struct margin_check_status){.time_s = call->time_s};
			run_check(checker, check, input);
		}
	}
}

void margin_check_copy(enum margin_check check, const struct margin_verdict *from,
		       struct margin_verdict *to)
{
	to->checks[check] = from->checks[check];
	if (from->checks[check].state == MARGIN_CHECK_DONE) {
		CHECKS[check]->copy(from, to);
	}
}
