#include "daemon/storage/recorder.h"

#include "daemon/storage/recording_store.h"
#include "daemon/system/mailbox.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	BACKLOG_BYTES = 128 << 20,
	RECENT_BYTES_MAX = 64 << 20,
	RING = SETTINGS_RECORD_BEFORE_MAX + 1
};

/* An event is written in one burst, just when verdicts matter most. At this niceness that takes a
 * tenth of a processor that the solver wants. */
enum { NICER_BY = 10 };

/* A pause this long ends a recording, and what came before it is no part of the next event. */
static const int64_t PAUSE_NS = 60 * SECOND;

static const int64_t GIVE_UP_AFTER_NS = 5 * SECOND;

/* A letter's contents. */
struct kept {
	bool starts_file;
	int64_t received_mono_ns, shot, cap_bytes;
	size_t snapshot_size, verdict_size;
	char frames[];
};

struct recorder {
	const struct settings *settings;
	struct faults *faults;
	pthread_t thread;
	struct mailbox mailbox;
	atomic_bool stopping;
	_Atomic int64_t written;
	struct recording_store store;

	/* The event loop's: the latest snapshots that have not been recorded, oldest first. */
	struct letter *recent[RING];
	int first, count;
	size_t recent_bytes;
	bool alarmed, unstable, replayed, file_continues;
	int64_t shot, last_mono_ns, still_to_record;
};

static struct kept *kept_in(struct letter *letter)
{
	return (struct kept *)letter->bytes;
}

static void write_kept(struct recorder *recorder, const struct kept *kept)
{
	char why[MARGIN_DETAIL_SIZE];
	struct recording_entry entry = {kept->received_mono_ns, kept->frames, kept->snapshot_size,
					kept->frames + kept->snapshot_size, kept->verdict_size};
	if (kept->starts_file) {
		recording_store_close(&recorder->store);
	}
	if (recording_store_add(&recorder->store, &entry, kept->shot, kept->cap_bytes, why)) {
		atomic_fetch_add(&recorder->written, 1);
		faults_clear(recorder->faults, FAULT_RECORDING_FAILING);
	} else {
		faults_raise(recorder->faults, FAULT_RECORDING_FAILING, "%s", why);
	}
}

static void *run(void *argument)
{
	struct recorder *recorder = argument;
	thread_take_role(ROLE_HELPER, 0);
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + NICER_BY);
	for (bool last = false; !last;) {
		mailbox_wait(&recorder->mailbox, clock_mono_ns() + PAUSE_NS);
		sleep_for(MILLISECOND / 4); /* let the verdict reach its subscribers first */
		last = atomic_load(&recorder->stopping);
		for (struct letter *letter; (letter = mailbox_next(&recorder->mailbox, NULL));) {
			write_kept(recorder, kept_in(letter));
			mailbox_release(&recorder->mailbox, letter);
		}
	}
	recording_store_close(&recorder->store);
	return NULL;
}

static struct letter *take_oldest(struct recorder *recorder)
{
	struct letter *letter = recorder->recent[recorder->first];
	recorder->first = (recorder->first + 1) % RING;
	recorder->count--;
	recorder->recent_bytes -= letter->size;
	return letter;
}

static void keep_recent(struct recorder *recorder, int most)
{
	while (recorder->count > most ||
	       (recorder->count && recorder->recent_bytes > RECENT_BYTES_MAX)) {
		free(take_oldest(recorder));
		recorder->file_continues = false;
	}
}

static void record_recent(struct recorder *recorder)
{
	while (recorder->count) {
		struct letter *letter = take_oldest(recorder);
		struct kept *kept = kept_in(letter);
		kept->starts_file = !recorder->file_continues;
		kept->shot = recorder->shot;
		kept->cap_bytes = recorder->settings->record_max_mb * INT64_C(1000000);
		recorder->file_continues = mailbox_post(&recorder->mailbox, letter);
		if (!recorder->file_continues) {
			faults_raise(recorder->faults, FAULT_RECORDING_FAILING,
				     "snapshots come faster than they can be written");
		}
	}
}

static void remember(struct recorder *recorder, const struct recording_entry *entry)
{
	struct letter *letter = letter_create(
		0, NULL, sizeof(struct kept) + entry->snapshot_size + entry->verdict_size);
	if (!letter) {
		return;
	}
	struct kept *kept = kept_in(letter);
	*kept = (struct kept){.received_mono_ns = entry->received_mono_ns,
			      .snapshot_size = entry->snapshot_size,
			      .verdict_size = entry->verdict_size};
	memcpy(kept->frames, entry->snapshot, entry->snapshot_size);
	memcpy(kept->frames + entry->snapshot_size, entry->verdict, entry->verdict_size);
	recorder->recent[(recorder->first + recorder->count++) % RING] = letter;
	recorder->recent_bytes += letter->size;
}

/* An event is a rise to `alarm`, or a turn to `unstable`, which may come long after that. A verdict
 * that is merely unknown does not end an instability. */
static bool starts_event(struct recorder *recorder, const struct verdict_message *message)
{
	const struct margin_verdict *verdict = &message->result;
	bool same_shot = message->label.shot == recorder->shot &&
			 message->label.replayed == recorder->replayed;
	bool was_alarmed = same_shot && recorder->alarmed;
	bool was_unstable = same_shot && recorder->unstable;
	bool undecided =
		verdict->verdict == MARGIN_UNKNOWN && verdict->reason != MARGIN_REASON_NO_PLASMA;
	recorder->shot = message->label.shot;
	recorder->replayed = message->label.replayed;
	recorder->alarmed = message->alarm == ALARM_ALARM;
	recorder->unstable = undecided ? was_unstable : verdict->verdict == MARGIN_UNSTABLE;
	return (recorder->alarmed && !was_alarmed) || (recorder->unstable && !was_unstable);
}

void recorder_add(struct recorder *recorder, const struct recording_entry *entry,
		  const struct verdict_message *message)
{
	const struct settings *settings = recorder->settings;
	if (settings->record == RECORD_OFF ||
	    entry->received_mono_ns > recorder->last_mono_ns + PAUSE_NS) {
		keep_recent(recorder, 0);
		recorder->file_continues = recorder->alarmed = recorder->unstable = false;
		recorder->still_to_record = 0;
	}
	if (settings->record == RECORD_OFF) {
		return;
	}
	recorder->last_mono_ns = entry->received_mono_ns;
	remember(recorder, entry);
	if (starts_event(recorder, message)) {
		recorder->still_to_record = 1 + settings->record_after;
	}
	if (recorder->still_to_record || settings->record == RECORD_ALL) {
		recorder->still_to_record -= recorder->still_to_record > 0;
		record_recent(recorder);
	}
	keep_recent(recorder, settings->record_before);
}

int64_t recorder_written(const struct recorder *recorder)
{
	return atomic_load(&recorder->written);
}

struct recorder *recorder_create(const struct settings *settings, struct faults *faults)
{
	struct recorder *recorder = calloc(1, sizeof *recorder);
	if (recorder && mailbox_create(&recorder->mailbox, BACKLOG_BYTES)) {
		recorder->settings = settings;
		recorder->faults = faults;
		recording_store_init(&recorder->store, settings->state_dir);
		if (thread_start(&recorder->thread, "recorder", run, recorder)) {
			return recorder;
		}
		mailbox_destroy(&recorder->mailbox);
	}
	free(recorder);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder) {
		return;
	}
	keep_recent(recorder, 0);
	atomic_store(&recorder->stopping, true);
	mailbox_wake(&recorder->mailbox);
	if (!thread_join_while_counting(recorder->thread, &recorder->written, GIVE_UP_AFTER_NS)) {
		faults_raise(recorder->faults, FAULT_RECORDING_FAILING,
			     "the disk has stalled, so the last recording may be cut short");
		return;
	}
	mailbox_destroy(&recorder->mailbox);
	free(recorder);
}
