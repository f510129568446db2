/* Snapshots from files of any kind, held in memory so that reading never disturbs the sending. */
#ifndef CLIENT_MARGINCTL_STREAMING_PLAYLIST_H
#define CLIENT_MARGINCTL_STREAMING_PLAYLIST_H

#include "protocol/verdict_message.h"

struct slice {
	struct snapshot_message message;
	void *storage; /* what the message points into */
	double gap_s;  /* since the slice before, as it happened; NaN when that is not known */

	/* From a recording. MARGIN_SKIPPED when there is no judgement to compare with. */
	enum margin_outcome recorded;
	double recorded_margin;
	enum alarm_level recorded_level; /* ALARM_NONE when it is not from a recording */
	enum alarm_cause recorded_cause;
};

/* All zero but `wanted` is an empty list. */
struct playlist {
	int64_t wanted; /* reading stops at this many */
	int64_t shot;	/* unless 0, the snapshots of other shots are left out */
	struct slice *slices;
	int64_t count, capacity;
	size_t bytes;
	int64_t passed_over;		/* recorded messages that were never valid snapshots */
	struct verdict_message fullest; /* the recorded verdict with the most modes */
};

/* Adds the snapshots of a file or a folder, as the loader gives them. why names the file. */
bool playlist_add(struct playlist *playlist, const char *path, char why[MARGIN_DETAIL_SIZE]);
void playlist_free(struct playlist *playlist);

#endif
