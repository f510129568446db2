/* The full accuracy survey: margin_error against much finer runs, and the smooth scans.
 * Usage: survey FIRST MEMBERS FOLDER [FILE...]. Equilibria that fail are written to FOLDER. */
#include "protocol/geqdsk.h"
#include "tests/support/family.h"
#include "tests/support/properties.h"
#include "tests/support/solving.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FILES = FAMILY_TRAITS, ALL, GROUPS, ERRORS_MAX = 1 << 14 };

static const double JUMP_MAX = 0.01;

struct tally {
	int refused, modes, outcomes[MARGIN_UNSTABLE + 1];
	int false_stable, false_unstable, uncovered, compared;
	double errors[ERRORS_MAX]; /* each as a share of 1 + |margin| */
};

struct survey {
	const char *folder;
	struct tally tallies[GROUPS];
	int failures;
};

static void keep_case(struct survey *survey, const char *name,
		      const struct margin_snapshot *snapshot)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s.geqdsk", survey->folder, name);
	FILE *stream = fopen(path, "w");
	if (!stream || !geqdsk_write(stream, snapshot, 0, NAN)) {
		perror(path);
	}
	if (stream) {
		fclose(stream);
	}
}

static void count(struct tally *tally, const struct comparison *pair)
{
	tally->modes++;
	tally->outcomes[pair->chosen.verdict]++;
	tally->false_stable += pair->false_stable;
	tally->false_unstable += pair->false_unstable;
	tally->uncovered += !pair->covered;
	if (!isnan(pair->error) && tally->compared < ERRORS_MAX) {
		tally->errors[tally->compared++] = pair->error / (1 + fabs(pair->finer.margin));
	}
}

/* Prints a line for a mode that is wrong or unknown. Returns whether it did. */
static bool remark(const char *name, const struct comparison *pair)
{
	const struct margin_mode *chosen = &pair->chosen, *finer = &pair->finer;
	const char *what = pair->false_stable	  ? "FALSE STABLE"
			   : pair->false_unstable ? "false unstable"
			   : !pair->covered	  ? "not covered"
			   : !chosen->verdict	  ? "unknown"
						  : NULL;
	if (what) {
		printf("%s: %s, n = %d: margin %.4f +- %.4f, lambda %.3g; finer %.4f, lambda %.3g, "
		       "m = %d at psi_N %.3f\n",
		       what, name, chosen->n, chosen->margin, chosen->margin_error, chosen->lambda,
		       finer->margin, finer->lambda, finer->dominant_m, finer->peak_psi_n);
		fflush(stdout);
	}
	return what;
}

static void examine(struct survey *survey, int group, const char *name, bool walled,
		    const struct margin_snapshot *snapshot)
{
	static struct margin_verdict verdict;
	struct margin_options options = margin_options_default();
	options.threads = 1;
	if (walled) {
		options.wall = (struct margin_wall){.kind = MARGIN_WALL_CONFORMAL, .gap = 0.3};
	}
	verdict = *solving_once(snapshot, options);
	if (verdict.mode_count == 0) {
		printf("refused: %s: %s\n", name, verdict.detail);
		survey->tallies[group].refused++;
		survey->tallies[ALL].refused++;
	}
	for (int i = 0; i < verdict.mode_count; i++) {
		struct comparison pair = properties_compare(options, snapshot, &verdict.modes[i]);
		count(&survey->tallies[group], &pair);
		count(&survey->tallies[ALL], &pair);
		survey->failures += pair.false_stable;
		if (remark(name, &pair) && group != FILES) {
			keep_case(survey, name, snapshot);
		}
	}
}

static void examine_file(struct survey *survey, const char *path)
{
	struct geqdsk file;
	char why[MARGIN_DETAIL_SIZE];
	if (!geqdsk_read(path, &file, why)) {
		printf("%s: %s\n", path, why);
		survey->failures++;
		return;
	}
	examine(survey, FILES, basename(path), false, &file.snapshot);
	geqdsk_free(&file);
}

/* Every third member has a wall. */
static void examine_member(struct survey *survey, int seed, struct arena arena)
{
	struct family_recipe recipe = family_recipe(seed);
	struct margin_snapshot snapshot;
	char name[64];
	bool walled = seed % 3 == 2;
	snprintf(name, sizeof name, "family_%d%s", seed, walled ? "_wall_0.3" : "");
	if (family_build(&recipe, &arena, &snapshot)) {
		examine(survey, recipe.trait, name, walled, &snapshot);
	} else {
		printf("no equilibrium: %s\n", name);
	}
}

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void print_tallies(struct survey *survey)
{
	puts("\n| equilibria | refused | verdicts | stable | unstable | unknown | false stable | "
	     "false unstable | error covered | median error | 99% | largest |\n"
	     "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |");
	for (int group = 0; group < GROUPS; group++) {
		struct tally *t = &survey->tallies[group];
		if (t->compared == 0) {
			continue;
		}
		qsort(t->errors, t->compared, sizeof *t->errors, by_size);
		printf("| %s | %d | %d | %d | %d | %d | %d | %d | %d of %d | %.4f | %.4f | %.4f "
		       "|\n",
		       group < FILES	? family_trait_name(group)
		       : group == FILES ? "files"
					: "all",
		       t->refused, t->modes, t->outcomes[MARGIN_STABLE],
		       t->outcomes[MARGIN_UNSTABLE], t->outcomes[MARGIN_UNKNOWN], t->false_stable,
		       t->false_unstable, t->compared - t->uncovered, t->compared,
		       t->errors[t->compared / 2], t->errors[t->compared * 99 / 100],
		       t->errors[t->compared - 1]);
	}
}

static void run_scan(struct survey *survey, enum scan_kind kind, struct arena arena)
{
	const char *name = kind == SCAN_SHAPED ? "shaped" : "diverted";
	struct margin_options options = margin_options_default();
	struct scan_result results[MARGIN_MODES_MAX];
	options.threads = 1;
	properties_scan(kind, 0, SCAN_POINTS, options, results);
	for (int k = 0; k < options.n_count; k++) {
		const struct scan_result *r = &results[k];
		printf("| %s | %d | %d | %d | %d | %d | %d | %.4f |\n", name, options.n[k],
		       r->stable, r->unstable, r->holes, r->crossings, r->steps, r->worst_jump);
		bool failed = r->holes > 0 || r->worst_jump > JUMP_MAX;
		survey->failures += failed;
		for (int i = 0; failed && i < 2; i++) {
			int index = (r->holes ? r->first_hole : r->worst_index) + i;
			struct margin_snapshot snapshot;
			char label[64];
			snprintf(label, sizeof label, "%s_%d_n%d", name, index, options.n[k]);
			if (properties_scan_point(kind, index, &arena, &snapshot)) {
				keep_case(survey, label, &snapshot);
			}
		}
	}
}

int main(int argc, char **argv)
{
	static struct survey survey;
	struct arena arena;
	if (argc < 4 || !arena_create(&arena, FAMILY_ARENA_BYTES)) {
		fputs("usage: survey FIRST MEMBERS FOLDER [FILE...]\n", stderr);
		return 2;
	}
	survey.folder = argv[3];
	puts("| scan | n | stable | unstable | holes | surfaces that pass the cut | steps | "
	     "largest jump |\n"
	     "| --- | --- | --- | --- | --- | --- | --- | --- |");
	for (enum scan_kind kind = 0; kind < SCAN_KINDS; kind++) {
		run_scan(&survey, kind, arena);
	}
	puts("");
	for (int i = 4; i < argc; i++) {
		examine_file(&survey, argv[i]);
	}
	int first = (int)strtol(argv[1], NULL, 10), members = (int)strtol(argv[2], NULL, 10);
	for (int seed = first; seed < first + members; seed++) {
		examine_member(&survey, seed, arena);
	}
	print_tallies(&survey);
	arena_destroy(&arena);
	return survey.failures > 0;
}
