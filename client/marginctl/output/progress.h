/* A line on standard error that shows how far a long job has come. Only a terminal gets it. */
#ifndef CLIENT_MARGINCTL_OUTPUT_PROGRESS_H
#define CLIENT_MARGINCTL_OUTPUT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
	int64_t total, start_mono_ns, next_mono_ns;
	bool wanted, drawn;
};

struct progress progress_start(int64_t total);
void progress_show(struct progress *progress, int64_t done);

/* Call before other output, and at the end. */
void progress_clear(struct progress *progress);

#endif
