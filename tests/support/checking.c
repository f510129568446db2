#include "tests/support/checking.h"

#include "tests/support/check.h"
#include "tests/support/solving.h"

enum { SOLVES_TO_RECALL = 4 };

static const struct margin_verdict *check_last(const struct margin_snapshot *snapshot,
					       struct margin_options options,
					       const struct margin_machine *machine, int solves)
{
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	options.checks_off |= 1U << MARGIN_CHECK_HIGHER_N;
	struct margin_solver *solver = solving_create(options);
	struct margin_checker *checker = margin_checker_create(solver, machine, why);
	struct margin_call call = {.history = margin_history_create()};
	CHECK(checker && call.history);
	for (int i = 0; i < solves; i++) {
		margin_solve(solver, snapshot, &call, &verdict);
	}
	margin_check(checker, snapshot, NULL, &verdict);
	margin_history_destroy(call.history);
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	return &verdict;
}

const struct margin_verdict *checking_once(const struct margin_snapshot *snapshot,
					   struct margin_options options,
					   const struct margin_machine *machine)
{
	return check_last(snapshot, options, machine, 1);
}

const struct margin_verdict *checking_recalled(const struct margin_snapshot *snapshot,
					       struct margin_options options)
{
	const struct margin_verdict *verdict =
		check_last(snapshot, options, NULL, SOLVES_TO_RECALL);
	CHECK(verdict->modes[0].order == 3);
	return verdict;
}

const struct margin_verdict *checking_file(const char *path, struct margin_options options)
{
	struct geqdsk file = solving_read(path);
	const struct margin_verdict *verdict = checking_once(&file.snapshot, options, NULL);
	geqdsk_free(&file);
	return verdict;
}
