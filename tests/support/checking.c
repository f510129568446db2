#include "tests/support/checking.h"

#include "tests/support/check.h"
#include "tests/support/solving.h"

const struct margin_verdict *checking_once(const struct margin_snapshot *snapshot,
					   struct margin_options options,
					   const struct margin_machine *machine)
{
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	options.checks_off |= 1U << MARGIN_CHECK_HIGHER_N;
	struct margin_solver *solver = solving_create(options);
	struct margin_checker *checker = margin_checker_create(solver, machine, why);
	CHECK(checker);
	margin_solve(solver, snapshot, NULL, &verdict);
	margin_check(checker, snapshot, NULL, &verdict);
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	return &verdict;
}

const struct margin_verdict *checking_file(const char *path, struct margin_options options)
{
	struct geqdsk file = solving_read(path);
	const struct margin_verdict *verdict = checking_once(&file.snapshot, options, NULL);
	geqdsk_free(&file);
	return verdict;
}
