/* How honest margin_error is about a snapshot's own error.
 * Usage: misstated SEED MEMBERS [FILE...]. Each sound equilibrium is misstated in every way. */
#include "solver/judging/balance_rule.h"
#include "tests/support/family.h"
#include "tests/support/misstatement.h"
#include "tests/support/solving.h"

#include <stdlib.h>
#include <string.h>

static const double COVERED_SHARE_MIN = 0.95;

struct trial {
	struct margin_solver *solver;
	uint64_t seed;
	struct honesty tallies[MISSTATEMENTS];
};

static void examine(struct trial *trial, const char *name, struct margin_snapshot snapshot)
{
	static struct specimen specimen;
	static struct margin_verdict sound, verdict;
	misstate(&specimen, &snapshot, MISSTATEMENTS, &trial->seed);
	margin_solve(trial->solver, &specimen.snapshot, NULL, &sound);
	if (!(sound.equilibrium.force_balance_error < BALANCE_SOUND)) {
		return;
	}
	for (enum misstatement kind = 0; kind < MISSTATEMENTS; kind++) {
		struct honesty *tally = &trial->tallies[kind];
		int false_before = tally->false_stable;
		misstate(&specimen, &snapshot, kind, &trial->seed);
		margin_solve(trial->solver, &specimen.snapshot, NULL, &verdict);
		honesty_count(tally, &verdict, &sound);
		if (tally->false_stable > false_before) {
			printf("FALSE STABLE: %s, %s\n", name, MISSTATEMENT_NAMES[kind]);
		}
	}
}

static bool print_tallies(const struct honesty *tallies)
{
	struct honesty all = {0};
	puts("| misstated | verdicts | refused | unknown | false stable | error covered |\n"
	     "| --- | --- | --- | --- | --- | --- |");
	for (enum misstatement kind = 0; kind < MISSTATEMENTS; kind++) {
		const struct honesty *t = &tallies[kind];
		printf("| %s | %d | %d | %d | %d | %d of %d |\n", MISSTATEMENT_NAMES[kind],
		       t->modes, t->refused, t->unknown, t->false_stable, t->covered, t->compared);
		all.false_stable += t->false_stable;
		all.covered += t->covered;
		all.compared += t->compared;
	}
	return all.false_stable == 0 && all.covered >= COVERED_SHARE_MIN * all.compared;
}

int main(int argc, char **argv)
{
	struct arena arena;
	if (argc < 3 || !arena_create(&arena, FAMILY_ARENA_BYTES)) {
		fputs("usage: misstated SEED MEMBERS [FILE...]\n", stderr);
		return 2;
	}
	int first = (int)strtol(argv[1], NULL, 10), count = (int)strtol(argv[2], NULL, 10);
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct trial trial = {.solver = solving_create(options), .seed = first};
	for (int i = 3; i < argc; i++) {
		struct geqdsk file = solving_read(argv[i]);
		examine(&trial, basename(argv[i]), file.snapshot);
		geqdsk_free(&file);
	}
	for (int member = first; member < first + count; member++) {
		struct family_recipe recipe = family_recipe(member);
		struct margin_snapshot snapshot;
		struct arena scratch = arena;
		char name[32];
		snprintf(name, sizeof name, "member %d", member);
		if (family_build(&recipe, &scratch, &snapshot)) {
			examine(&trial, name, snapshot);
		}
	}
	margin_solver_destroy(trial.solver);
	arena_destroy(&arena);
	return !print_tallies(trial.tallies);
}
