#include "client/marginctl/streaming/playlist.h"

#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/files/measurement_file.h"
#include "protocol/geqdsk.h"
#include "protocol/store/recording.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

/* Appends a slice that was read from a file of the user's, at the pace of the shot's own clock. */
static bool append_timed(struct playlist *playlist, struct slice *slice, const char *path,
			 char why[MARGIN_DETAIL_SIZE])
{
	struct snapshot_label *label = &slice->message.label;
	text_clean(label->source, sizeof label->source, basename(path), strlen(basename(path)));
	slice->recorded = MARGIN_SKIPPED;
	slice->gap_s = NAN;
	if (playlist->count) {
		const struct snapshot_label *before =
			&playlist->slices[playlist->count - 1].message.label;
		if (before->shot == label->shot && label->time_s > before->time_s) {
			slice->gap_s = label->time_s - before->time_s;
		}
	}
	return append(playlist, slice, why);
}

static bool add_equilibrium(struct playlist *playlist, const char *path,
			    char why[MARGIN_DETAIL_SIZE])
{
	struct geqdsk file;
	if (!geqdsk_read(path, &file, why)) {
		return false;
	}
	struct slice slice = {
		.message = {.label = {.shot = file.shot, .time_s = file.time_s},
			    .equilibrium = file.snapshot},
		.storage = file.storage,
	};
	return append_timed(playlist, &slice, path, why);
}

static struct slice slice_of_measurements(const json_t *object)
{
	struct wire_buffer packed = {0};
	json_to_packed(object, &packed); /* only measures */
	packed = (struct wire_buffer){command_need(malloc(packed.size)), packed.size, 0};
	json_to_packed(object, &packed);
	const json_t *time = json_object_get(object, "time");
	double pulse = json_number_value(json_object_get(object, "pulse"));
	return (struct slice){
		.message = {.kind = SNAPSHOT_MAGNETICS,
			    .label = {.shot = pulse > 0 && pulse < 0x1p63 ? (int64_t)pulse : 0,
				      .time_s =
					      json_is_number(time) ? json_number_value(time) : NAN},
			    .measurements = {packed.bytes, packed.size}},
		.storage = packed.bytes,
	};
}

static bool add_measurements(struct playlist *playlist, const char *path,
			     char why[MARGIN_DETAIL_SIZE])
{
	struct measurement_file *file = measurement_file_open(path, why);
	if (!file) {
		return false;
	}
	enum measurement_status status = MEASUREMENT_SLICE;
	while (status == MEASUREMENT_SLICE && !is_full(playlist)) {
		json_t *object;
		status = measurement_file_next(file, &object, why);
		if (status == MEASUREMENT_SLICE) {
			struct slice slice = slice_of_measurements(object);
			json_decref(object);
			if (!append_timed(playlist, &slice, path, why)) {
				status = MEASUREMENT_REFUSED;
			}
		}
	}
	measurement_file_close(file);
	return status != MEASUREMENT_REFUSED;
}

static void note_recorded_verdict(struct slice *slice, const struct recording_entry *entry)
{
	char why[MARGIN_DETAIL_SIZE];
	struct verdict_message verdict;
	slice->recorded = MARGIN_SKIPPED;
	if (verdict_message_decode(entry->verdict, entry->verdict_size, &verdict, why) &&
	    verdict.result.reason != MARGIN_REASON_LATE) {
		slice->recorded = verdict.result.verdict;
		slice->recorded_margin = verdict.margin;
	}
}

static bool add_entry(struct playlist *playlist, const struct recording_entry *entry,
		      int64_t *last_mono_ns, char why[MARGIN_DETAIL_SIZE])
{
	struct slice slice = {.storage = command_need(malloc(entry->snapshot_size + 1))};
	if (!snapshot_message_decode(entry->snapshot, entry->snapshot_size, slice.storage,
				     &slice.message, why)) {
		free(slice.storage);
		playlist->passed_over++;
		return true;
	}
	/* Entries are in the order of their answers, and a skipped one can overtake. */
	slice.gap_s =
		*last_mono_ns ? fmax(0, 1e-9 * (entry->received_mono_ns - *last_mono_ns)) : NAN;
	if (entry->received_mono_ns > *last_mono_ns) {
		*last_mono_ns = entry->received_mono_ns;
	}
	note_recorded_verdict(&slice, entry);
	struct wire_span *measurements = &slice.message.measurements;
	if (slice.message.kind == SNAPSHOT_MAGNETICS) {
		measurements->bytes =
			memcpy(slice.storage, measurements->bytes, measurements->size);
	}
	return append(playlist, &slice, why);
}

static bool add_recording(struct playlist *playlist, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	struct recording_reader *reader = recording_open(path, why);
	if (!reader) {
		return false;
	}
	int64_t last_mono_ns = 0;
	enum recording_step step = RECORDING_ENTRY;
	while (step == RECORDING_ENTRY && !is_full(playlist)) {
		struct recording_entry entry;
		step = recording_next(reader, &entry, why);
		if (step == RECORDING_ENTRY && !add_entry(playlist, &entry, &last_mono_ns, why)) {
			step = RECORDING_FAILED;
		}
	}
	recording_close(reader);
	return step != RECORDING_FAILED;
}

static bool add_file(struct playlist *playlist, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	char cause[MARGIN_DETAIL_SIZE];
	struct stat facts;
	bool added;
	/* Looking at the first bytes of a pipe would use them up. */
	if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && recording_is_one(path)) {
		added = add_recording(playlist, path, cause);
	} else if (measurement_file_is_named(path)) {
		added = add_measurements(playlist, path, cause);
	} else {
		added = add_equilibrium(playlist, path, cause);
	}
	return added || (strstr(cause, path) ? text_fail(why, "%s", cause)
					     : text_fail(why, "%s: %s", path, cause));
}

static int is_visible_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

/* Folders hold notes and tables too, so a file that gives no snapshot at all is only reported. */
static bool add_folder(struct playlist *playlist, const char *folder, char why[MARGIN_DETAIL_SIZE])
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible_file, versionsort);
	if (count < 0) {
		return text_fail(why, "%s: %s", folder, strerror(errno));
	}
	bool sound = true;
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];
		snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
		free(entries[i]);
		int64_t before = playlist->count;
		if (sound && !is_full(playlist) && !add_file(playlist, path, why)) {
			sound = playlist->count == before;
			if (sound) {
				command_fail("passing over %s", why);
			}
		}
	}
	free(entries);
	return sound;
}

bool playlist_add(struct playlist *playlist, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	if (is_full(playlist)) {
		return true;
	}
	struct stat facts;
	int64_t before = playlist->count;
	bool is_folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
	return (is_folder ? add_folder(playlist, path, why) : add_file(playlist, path, why)) &&
	       (playlist->count > before || text_fail(why, "%s holds no snapshots", path));
}

void playlist_free(struct playlist *playlist)
{
	for (int64_t i = 0; i < playlist->count; i++) {
		free(playlist->slices[i].storage);
	}
	free(playlist->slices);
}
