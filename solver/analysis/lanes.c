#include "solver/analysis/lanes.h"

#include <stdlib.h>

/* Threads that share one matrix keep about this share of their speed. */
static const double SHARING_EFFICIENCY = 0.7;

struct lanes *lanes_create(const struct margin_options *options, int threads)
{
	bool suits = options->backend == MARGIN_BACKEND_CPU && !resolution_is_given(options) &&
		     threads > 1 && threads <= options->n_count;
	int count = suits ? threads : 0;
	struct lanes *lanes = calloc(1, sizeof *lanes + count * sizeof *lanes->list);
	for (; lanes && lanes->count < count; lanes->count++) {
		struct backend *backend = backend_create_cpu(NULL);
		if (!backend) {
			lanes_destroy(lanes);
			return NULL;
		}
		lanes->list[lanes->count].backend = backend;
	}
	return lanes;
}

void lanes_destroy(struct lanes *lanes)
{
	for (int i = 0; lanes && i < lanes->count; i++) {
		lanes->list[i].backend->destroy(lanes->list[i].backend);
	}
	free(lanes);
}

struct opening {
	struct lanes *lanes;
	int count;
	struct ladder *order[MARGIN_MODES_MAX];
	atomic_int next, unfinished;
	schedule_listener *progress;
	void *context;
};

static double work_of(const struct ladder *ladder)
{
	const struct matrix_size *size = &ladder->opening[1]->size;
	return size->elements * size->tiles * size->tiles * size->tiles;
}

/* The weakest n stays first. The rest go largest first, so that the threads finish together.
 * Returns whether lanes beat sharing. */
static bool order_work(struct opening *opening, const struct schedule *schedule)
{
	double total = 0, largest = 0;
	for (int i = 0; i < schedule->count; i++) {
		struct ladder *ladder = schedule->queue[i];
		if (ladder->finished) {
			continue;
		}
		int at = opening->count++;
		for (; at > 1 && work_of(opening->order[at - 1]) < work_of(ladder); at--) {
			opening->order[at] = opening->order[at - 1];
		}
		opening->order[at] = ladder;
		total += work_of(ladder);
		largest = fmax(largest, work_of(ladder));
	}
	return largest < total / (SHARING_EFFICIENCY * opening->lanes->count);
}

/* Each lane has an equal part of the work's memory. What it keeps must outlast the lanes, so the
 * analysis gives up a part of its own for good. */
static void fork_lanes(struct lanes *lanes, struct analysis *analysis)
{
	struct arena work = analysis->work;
	size_t work_bytes = (work.size - work.used) / lanes->count;
	size_t kept_bytes = analysis->kept.size / (lanes->count + 1);
	for (int i = 0; i < lanes->count; i++) {
		struct lane *lane = &lanes->list[i];
		lane->verdict.reason = MARGIN_REASON_NONE;
		lane->verdict.equilibrium = analysis->verdict->equilibrium;
		lane->analysis = *analysis;
		lane->analysis.team = NULL;
		lane->analysis.backend = lane->analysis.sketch_backend = lane->backend;
		lane->analysis.verdict = &lane->verdict;
		lane->analysis.work = arena_split(&work, work_bytes);
		lane->analysis.kept = arena_split(&analysis->kept, kept_bytes);
		lane->analysis.stopwatch = stopwatch_start();
	}
}

static bool join_lanes(const struct lanes *lanes, struct analysis *analysis)
{
	struct stopwatch watches[MARGIN_MODES_MAX];
	for (int i = 0; i < lanes->count; i++) {
		watches[i] = lanes->list[i].analysis.stopwatch;
	}
	stopwatch_join(&analysis->stopwatch, watches, lanes->count);
	for (int i = 0; i < lanes->count; i++) {
		const struct margin_verdict *own = &lanes->list[i].verdict;
		if (own->reason != MARGIN_REASON_NONE) {
			return margin_verdict_refuse(analysis->verdict, own->reason, "%s",
						     own->detail);
		}
		for (int k = 0; k < own->equilibrium.assumed_count; k++) {
			margin_verdict_assume(analysis->verdict, "%s", own->equilibrium.assumed[k]);
		}
	}
	return true;
}

static void open_ladder(void *context, int task, int member)
{
	(void)task; /* the ladders are taken in their order, whichever member comes */
	struct opening *opening = context;
	struct ladder *ladder = opening->order[opening->next++];
	struct analysis *analysis = &opening->lanes->list[member].analysis;
	bool sound =
		analysis->verdict->reason == MARGIN_REASON_NONE && ladder_climb(ladder, analysis);
	bool work_remains = --opening->unfinished > 0;
	if (sound && work_remains && member == 0) {
		opening->progress(opening->context, analysis, ladder);
	}
}

bool lanes_open(struct lanes *lanes, struct schedule *schedule, struct analysis *analysis,
		schedule_listener *progress, void *context)
{
	struct opening opening = {.lanes = lanes, .progress = progress, .context = context};
	bool has_memory = analysis->kept.used < analysis->kept.size / (lanes->count + 1);
	if (lanes->count == 0 || !has_memory || !order_work(&opening, schedule)) {
		return true;
	}
	opening.unfinished = opening.count;
	fork_lanes(lanes, analysis);
	team_run(analysis->team, opening.count, open_ladder, &opening);
	return join_lanes(lanes, analysis);
}
