/* Any bytes are either refused in words, or give a snapshot that can be written back and that gets
 * a verdict, of which "stable" comes with its proof. */
#include "protocol/geqdsk.h"
#include "solver/margin.h"
#include "solver/support/clock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_written_back(const struct geqdsk *file)
{
	char *text = NULL, why[MARGIN_DETAIL_SIZE];
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);
	bool written = geqdsk_write(stream, &file->snapshot, file->shot, file->time_s);
	fclose(stream);
	struct geqdsk again;
	bool parsed = geqdsk_parse(text, size, &again, why);
	assert(written && parsed && again.snapshot.r_count == file->snapshot.r_count);
	assert(again.snapshot.boundary.count == file->snapshot.boundary.count);
	geqdsk_free(&again);
	free(text);
}

static void check_verdict(const struct margin_snapshot *snapshot)
{
	static const int64_t PATIENCE_NS = 300000000;
	static struct margin_solver *solver;
	static struct margin_verdict verdict;
	if (!solver) {
		struct margin_options options = {.n_count = 1, .n = {1}, .threads = 1};
		solver = margin_solver_create(&options, verdict.detail);
		assert(solver);
	}
	struct margin_call call = {.deadline_mono_ns = clock_mono_ns() + PATIENCE_NS};
	margin_solve(solver, snapshot, &call, &verdict);
	assert(verdict.verdict != MARGIN_UNKNOWN || (verdict.reason && verdict.detail[0]));
	assert(verdict.verdict != MARGIN_STABLE ||
	       (verdict.modes[0].lambda_lower >= 0 &&
		verdict.modes[0].margin > verdict.modes[0].margin_error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct geqdsk file;
	char why[MARGIN_DETAIL_SIZE] = "";
	if (!geqdsk_parse((const char *)data, size, &file, why)) {
		assert(strncmp(why, "line ", strlen("line ")) == 0 && !file.storage);
		return 0;
	}
	check_written_back(&file);
	check_verdict(&file.snapshot);
	geqdsk_free(&file);
	return 0;
}
