#include "client/marginctl/output/progress.h"

#include "solver/support/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { QUIET_NS = 300000000, REDRAW_NS = 100000000, BAR_WIDTH = 30 };

struct progress progress_start(int64_t total)
{
	int64_t now_ns = clock_mono_ns();
	return (struct progress){.total = total,
				 .start_mono_ns = now_ns,
				 .next_mono_ns = now_ns + QUIET_NS,
				 .wanted = isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, int64_t done)
{
	int64_t now_ns = clock_mono_ns();
	if (!progress->wanted || done == 0 || now_ns < progress->next_mono_ns) {
		return;
	}
	double share = (double)done / progress->total;
	fprintf(stderr, "\r[%-*.*s] %" PRId64 "/%" PRId64 ", %.0f s left\033[K", BAR_WIDTH,
		(int)(share * BAR_WIDTH), "##############################", done, progress->total,
		1e-9 * (now_ns - progress->start_mono_ns) * (1 / share - 1));
	progress->next_mono_ns = now_ns + REDRAW_NS;
	progress->drawn = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->drawn) {
		fputs("\r\033[K", stderr);
		progress->drawn = false;
		progress->next_mono_ns = 0;
	}
}
