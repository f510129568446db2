#include "client/marginctl/streaming/playlist.h"

#include "client/marginctl/command.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY_MAX_MB = 4096 };

static bool is_full(const struct playlist *playlist)
{
	return playlist->count >= playlist->wanted;
}

/* Takes over what the slice owns, on failure too. */
static bool append(struct playlist *playlist, const struct slice *slice,
		   char why[MARGIN_DETAIL_SIZE])
{
	if (playlist->count == playlist->capacity) {
		playlist->capacity = 2 * playlist->capacity + 16;
		playlist->slices = command_need(
			reallocarray(playlist->slices, playlist->capacity, sizeof *slice));
	}
	playlist->slices[playlist->count++] = *slice;
	playlist->bytes += snapshot_message_size(&slice->message) + sizeof *slice;
	return playlist->bytes >> 20 < MEMORY_MAX_MB ||
	       text_fail(why, "more than %d MiB of snapshots; play fewer at a time", MEMORY_MAX_MB);
}

/* A file of the user's is played at the pace of the shot's own clock. */
static double gap_by_label(const struct playlist *playlist, const struct snapshot_label *label)
{
	if (playlist->count == 0) {
		return NAN;
	}
	const struct snapshot_label *before = &playlist->slices[playlist->count - 1].message.label;
	bool follows = before->shot == label->shot && label->time_s > before->time_s;
	return follows ? label->time_s - before->time_s : NAN;
}

/* Entries are in the order of their answers, and a skipped one can overtake. */
static double gap_by_arrival(int64_t received_mono_ns, int64_t *latest_mono_ns)
{
	double gap_s = *latest_mono_ns ? fmax(0, 1e-9 * (received_mono_ns - *latest_mono_ns)) : NAN;
	if (received_mono_ns > *latest_mono_ns) {
		*latest_mono_ns = received_mono_ns;
	}
	return gap_s;
}

static void note_recorded_verdict(struct playlist *playlist, struct wire_span frame,
				  struct slice *slice)
{
	char why[MARGIN_DETAIL_SIZE];
	struct verdict_message verdict;
	if (!verdict_message_decode(frame.bytes, frame.size, &verdict, why)) {
		return;
	}
	slice->recorded_level = verdict.alarm;
	slice->recorded_cause = verdict.alarm_cause;
	if (verdict.result.reason != MARGIN_REASON_LATE) {
		slice->recorded = verdict.result.verdict;
		slice->recorded_margin = verdict.margin;
	}
	if (verdict.result.mode_count > playlist->fullest.result.mode_count) {
		playlist->fullest = verdict;
	}
}

static struct slice slice_of(struct playlist *playlist, const struct loaded *loaded,
			     int64_t *latest_mono_ns)
{
	struct slice slice = {.message = loaded->message,
			      .storage = loaded->storage,
			      .recorded = MARGIN_SKIPPED,
			      .recorded_margin = NAN};
	if (loaded->received_mono_ns) {
		/* Whichever command sends it, it is no longer news of the machine. */
		slice.message.label.replayed = true;
		slice.message.force = false;
		slice.gap_s = gap_by_arrival(loaded->received_mono_ns, latest_mono_ns);
		note_recorded_verdict(playlist, loaded->recorded_verdict, &slice);
	} else {
		struct snapshot_label *label = &slice.message.label;
		const char *name = basename(loaded->path);
		text_clean(label->source, sizeof label->source, name, strlen(name));
		slice.gap_s = gap_by_label(playlist, label);
	}
	return slice;
}

/* A bad file in a folder, or a bad slice in a file, does not stop the others. */
static bool is_one_of_many(const struct loader *loader, const struct loaded *loaded)
{
	return loaded->in_folder || loaded->message.kind == SNAPSHOT_MAGNETICS ||
	       loader_expected(loader) > 1;
}

bool playlist_add(struct playlist *playlist, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	if (is_full(playlist)) {
		return true;
	}
	struct loader *loader = command_need(loader_open(&path, 1));
	int64_t before = playlist->count, latest_mono_ns = 0;
	char cause[MARGIN_DETAIL_SIZE];
	struct loaded loaded;
	enum loader_step step;
	bool sound = true;
	while (sound && !is_full(playlist) &&
	       (step = loader_next(loader, &loaded, cause)) != LOADER_END) {
		latest_mono_ns = loaded.index == 0 ? 0 : latest_mono_ns;
		if (step == LOADER_SNAPSHOT && playlist->shot &&
		    loaded.message.label.shot != playlist->shot) {
			free(loaded.storage);
		} else if (step == LOADER_SNAPSHOT) {
			struct slice slice = slice_of(playlist, &loaded, &latest_mono_ns);
			sound = append(playlist, &slice, why);
		} else if (loaded.received_mono_ns) {
			playlist->passed_over++;
		} else if (is_one_of_many(loader, &loaded) ||
			   (playlist->shot && loaded.in_folder)) {
			command_fail("passing over %s: %s", loaded.path, cause);
		} else {
			sound = text_fail(why, "%s: %s", loaded.path, cause);
		}
	}
	loader_close(loader);
	if (!sound || playlist->count > before) {
		return sound;
	}
	return text_fail(why, "%s holds no snapshots%s", path,
			 playlist->shot ? " of that shot" : "");
}

void playlist_free(struct playlist *playlist)
{
	for (int64_t i = 0; i < playlist->count; i++) {
		free(playlist->slices[i].storage);
	}
	free(playlist->slices);
}
