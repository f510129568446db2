/* Recordings: snapshots as they arrived, each with its answer, compressed. */
#ifndef PROTOCOL_STORE_RECORDING_H
#define PROTOCOL_STORE_RECORDING_H

#include "protocol/wire.h"

#include <stdint.h>

#define RECORDING_FOLDER "recordings" /* in the state directory; names sort by time */
#define RECORDING_SUFFIX ".mrec"

struct recording_entry {
	int64_t received_mono_ns; /* only differences within one file mean anything */
	const void *snapshot;	  /* for snapshot_message_decode() */
	size_t snapshot_size;
	const void *verdict; /* for verdict_message_decode() */
	size_t verdict_size;
};

enum recording_step { RECORDING_FAILED, RECORDING_ENTRY, RECORDING_END };

struct recording_reader;
struct recording_writer;

/* The name of a file that the daemon begins at that time. */
void recording_name(char *name, size_t size, int64_t unix_ns, int64_t shot);

/* A recording that someone has renamed is theirs, and no longer the daemon's. */
bool recording_name_is_ours(const char *name);

/* By its first bytes, whatever its name. */
bool recording_is_one(const char *path);
bool recording_starts(const void *bytes, size_t size);

struct recording_reader *recording_open(const char *path, char why[MARGIN_DETAIL_SIZE]);
void recording_close(struct recording_reader *reader);

/* How many whole entries it has. */
long recording_count(const struct recording_reader *reader);

/* The entry is borrowed until the next call. A last entry that a crash cut short is the end. */
enum recording_step recording_next(struct recording_reader *reader, struct recording_entry *entry,
				   char why[MARGIN_DETAIL_SIZE]);

/* Never replaces a file. */
struct recording_writer *recording_create(const char *path, char why[MARGIN_DETAIL_SIZE]);
bool recording_append(struct recording_writer *writer, const struct recording_entry *entry,
		      char why[MARGIN_DETAIL_SIZE]);
size_t recording_size(const struct recording_writer *writer);
void recording_finish(struct recording_writer *writer);

#endif
