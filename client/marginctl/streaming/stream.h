/* Sends a playlist to the daemon on a timetable, and accounts for every answer. */
#ifndef CLIENT_MARGINCTL_STREAMING_STREAM_H
#define CLIENT_MARGINCTL_STREAMING_STREAM_H

#include "client/library/margin_client.h"
#include "client/marginctl/streaming/blend.h"
#include "client/marginctl/streaming/playlist.h"

enum { STREAM_COUNT_MAX = 100000000, STREAM_DIFFERENCES_MAX = 20 };
enum { STREAM_WAKE_MS = 100 }; /* a wait is cut into such pieces, to notice Ctrl-C */

struct stream_plan {
	const struct playlist *playlist;
	int64_t steps;	    /* from one slice to the next; above 1 they are interpolated */
	int64_t count;	    /* cycling */
	double rate_hz;	    /* on average; 0 is the original pace */
	int64_t burst;	    /* sent at once */
	double deadline_ms; /* the daemon's; NaN when it is not known */
	bool force;	    /* even over a live producer's verdict */

	/* May be NULL. index counts the snapshots sent, from 0. */
	void (*on_answer)(const struct verdict_message *answer, int64_t index, void *context);
	void *context;
};

struct stream_difference {
	int64_t index;
	const struct slice *slice;
	enum margin_outcome verdict;
	double margin;
};

/* sent = stable + unstable + unknown + skipped + lost. */
struct stream_report {
	int64_t sent, stable, unstable, unknown, skipped, lost;
	int64_t late, bad_input; /* parts of unknown */
	int64_t gave_way;	 /* the part of skipped that met a live producer */
	int64_t overdue;	 /* published after the deadline, whatever the verdict */
	int64_t differing;	 /* from the recorded verdict; the first of them follow */
	struct stream_difference differences[STREAM_DIFFERENCES_MAX];
	double seconds;
	char first_refusal[MARGIN_DETAIL_SIZE];

	/* Sorted, without the skipped. Each counts from when its snapshot was due, not from when it
	 * went, so a stall is charged to every snapshot that it held up. The caller frees them. */
	float *latencies_ms;
	int64_t latency_count;
};

/* The snapshots in one pass through the playlist, and one of them by its index in any pass. */
int64_t stream_pass_length(const struct stream_plan *plan);
const struct snapshot_message *stream_snapshot(const struct stream_plan *plan, int64_t index,
					       struct snapshot_blend *blend);

/* The time from the snapshot before, by the timetable. */
double stream_gap_before_s(const struct stream_plan *plan, int64_t index);

/* Always fills the report. False, saying why, when the daemon would not take a snapshot. */
bool stream_run(struct margin_submitter *submitter, const struct stream_plan *plan,
		struct stream_report *report, char why[MARGIN_DETAIL_SIZE]);

/* By nearest rank; NaN when there are no latencies. */
double stream_quantile_ms(const struct stream_report *report, double share);

#endif
