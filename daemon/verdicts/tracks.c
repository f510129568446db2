#include "daemon/verdicts/tracks.h"

#include <string.h>

static struct track *find_recent(struct tracks *tracks, const struct snapshot_label *label,
				 int64_t since_mono_ns)
{
	for (struct track *track = tracks->list; track < tracks->list + TRACKS_MAX; track++) {
		bool recent = track->used_mono_ns && track->used_mono_ns > since_mono_ns;
		if (recent && track->shot == label->shot && track->replayed == label->replayed) {
			return track;
		}
	}
	return NULL;
}

/* In place of the one that has been left for longest. */
static struct track *start_track(struct tracks *tracks, const struct snapshot_label *label)
{
	struct track *oldest = NULL;
	for (struct track *track = tracks->list; track < tracks->list + TRACKS_MAX; track++) {
		bool in_use = track == tracks->latest[false] || track == tracks->latest[true];
		if (!in_use && (!oldest || track->used_mono_ns < oldest->used_mono_ns)) {
			oldest = track;
		}
	}
	memset(oldest, 0, sizeof *oldest);
	oldest->shot = label->shot;
	oldest->replayed = label->replayed;
	return oldest;
}

struct track *tracks_find(struct tracks *tracks, const struct verdict_message *message,
			  int64_t now_mono_ns, int64_t memory_ns,
			  const struct track **interleaved_with)
{
	const struct snapshot_label *label = &message->label;
	struct track *track = tracks->latest[label->replayed];
	*interleaved_with = NULL;

	/* A message too damaged to name its shot belongs to the one in hand. */
	bool nameless = !label->shot && message->result.verdict == MARGIN_UNKNOWN;
	if (!track || (track->shot != label->shot && !nameless)) {
		struct track *resumed = find_recent(tracks, label, now_mono_ns - memory_ns);
		*interleaved_with = resumed && !label->replayed ? track : NULL;
		track = resumed ? resumed : start_track(tracks, label);
	}
	track->used_mono_ns = now_mono_ns;
	tracks->latest[label->replayed] = track;
	return track;
}
