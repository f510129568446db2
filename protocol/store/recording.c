/* The file is a Zstandard stream: a skippable frame that names the format, then one frame with a
 * checksum for each entry, holding a MessagePack map. */
#include "protocol/store/recording.h"

#include "protocol/codec/fields.h"
#include "protocol/codec/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	RECORDING_VERSION = 1,
	ENTRY_BYTES_MAX = WIRE_SNAPSHOT_BYTES_MAX + 2 * WIRE_MESSAGE_BYTES_MAX,
	COMPRESSED_BYTES_MAX = ZSTD_COMPRESSBOUND(ENTRY_BYTES_MAX),
};

static const char signature[] = "\x50\x2a\x4d\x18\x11\0\0\0margind recording";
enum { SIGNATURE_BYTES = sizeof signature - 1 };

struct stored {
	int64_t received_mono_ns;
	struct wire_span snapshot, verdict;
};

#define STORED(member, kind) FIELD(struct stored, #member, member, kind)
static const struct field stored_list[] = {
	{STORED(received_mono_ns, INTEGER)}, {STORED(snapshot, BINARY)}, {STORED(verdict, BINARY)}};
static const struct fields stored_fields = {FIELDS(stored_list)};

/* Of the large arrays here, only the pages that are used take memory. */
struct recording_reader {
	char *file;
	size_t size, offset;
	long entries;
	char plain[ENTRY_BYTES_MAX];
};

struct recording_writer {
	FILE *file;
	size_t size;
	ZSTD_CCtx *compressor;
	char plain[ENTRY_BYTES_MAX], compressed[COMPRESSED_BYTES_MAX];
};

bool recording_starts(const void *bytes, size_t size)
{
	return size >= SIGNATURE_BYTES && memcmp(bytes, signature, SIGNATURE_BYTES) == 0;
}

void recording_name(char *name, size_t size, int64_t unix_ns, int64_t shot)
{
	time_t seconds = unix_ns / 1000000000;
	int microseconds = (int)(unix_ns / 1000 % 1000000);
	struct tm utc;
	char when[32];
	strftime(when, sizeof when, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	snprintf(name, size, "%s.%06dZ-shot%" PRId64 RECORDING_SUFFIX, when, microseconds, shot);
}

bool recording_name_is_ours(const char *name)
{
	return fnmatch("[0-9]*T*.??????Z-shot*" RECORDING_SUFFIX, name, 0) == 0;
}

bool recording_is_one(const char *path)
{
	/* A look into a pipe would take its first bytes from whoever reads it next. */
	struct stat facts;
	int file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? open(path, O_RDONLY) : -1;
	if (file < 0) {
		return false;
	}
	char start[SIGNATURE_BYTES];
	bool is_one = read(file, start, sizeof start) == sizeof start &&
		      recording_starts(start, sizeof start);
	close(file);
	return is_one;
}

struct recording_reader *recording_open(const char *path, char why[MARGIN_DETAIL_SIZE])
{
	if (!recording_is_one(path)) {
		text_fail(why, "%s",
			  access(path, R_OK) ? strerror(errno) : "not a margind recording");
		return NULL;
	}
	struct recording_reader *reader = calloc(1, sizeof *reader);
	int file = open(path, O_RDONLY);
	struct stat facts;
	if (reader && file >= 0 && fstat(file, &facts) == 0 &&
	    (reader->file = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)) !=
		    MAP_FAILED) {
		reader->size = facts.st_size;
		reader->offset = SIGNATURE_BYTES;
	} else {
		text_fail(why, "%s", strerror(errno));
		free(reader);
		reader = NULL;
	}
	close(file);
	return reader;
}

void recording_close(struct recording_reader *reader)
{
	if (reader) {
		munmap(reader->file, reader->size);
		free(reader);
	}
}

long recording_count(const struct recording_reader *reader)
{
	long count = 0;
	for (size_t offset = SIGNATURE_BYTES;; count++) {
		size_t size =
			ZSTD_findFrameCompressedSize(reader->file + offset, reader->size - offset);
		if (ZSTD_isError(size)) {
			return count;
		}
		offset += size;
	}
}

enum recording_step recording_next(struct recording_reader *reader, struct recording_entry *entry,
				   char why[MARGIN_DETAIL_SIZE])
{
	const char *frame = reader->file + reader->offset;
	size_t size = ZSTD_findFrameCompressedSize(frame, reader->size - reader->offset);
	if (ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong) {
		return RECORDING_END;
	}
	reader->entries++;
	if (!ZSTD_isError(size)) {
		reader->offset += size;
		size = ZSTD_decompress(reader->plain, sizeof reader->plain, frame, size);
	}
	if (ZSTD_isError(size)) {
		text_fail(why, "entry %ld is damaged: %s", reader->entries,
			  ZSTD_getErrorName(size));
		return RECORDING_FAILED;
	}
	struct stored stored = {0};
	if (!fields_decode(&stored_fields, &stored, (struct wire_span){reader->plain, size},
			   RECORDING_VERSION, why)) {
		text_fail(why, "entry %ld: %s", reader->entries, why);
		return RECORDING_FAILED;
	}
	*entry = (struct recording_entry){stored.received_mono_ns, stored.snapshot.bytes,
					  stored.snapshot.size, stored.verdict.bytes,
					  stored.verdict.size};
	return RECORDING_ENTRY;
}

static bool write_out(struct recording_writer *writer, const void *bytes, size_t size,
		      char why[MARGIN_DETAIL_SIZE])
{
	writer->size += size;
	return (fwrite(bytes, 1, size, writer->file) == size && fflush(writer->file) == 0) ||
	       text_fail(why, "%s", strerror(errno));
}

struct recording_writer *recording_create(const char *path, char why[MARGIN_DETAIL_SIZE])
{
	struct recording_writer *writer = calloc(1, sizeof *writer);
	if (!writer || !(writer->compressor = ZSTD_createCCtx()) ||
	    !(writer->file = fopen(path, "wbxe"))) {
		text_fail(why, "%s", strerror(errno));
	} else if (write_out(writer, signature, SIGNATURE_BYTES, why)) {
		/* Entropy coding gains little on doubles, and takes a core from the solver. */
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, -1);
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
		return writer;
	} else {
		unlink(path);
	}
	recording_finish(writer);
	return NULL;
}

bool recording_append(struct recording_writer *writer, const struct recording_entry *entry,
		      char why[MARGIN_DETAIL_SIZE])
{
	struct stored stored = {entry->received_mono_ns,
				{entry->snapshot, entry->snapshot_size},
				{entry->verdict, entry->verdict_size}};
	struct wire_buffer plain = {.bytes = writer->plain, .capacity = sizeof writer->plain};
	fields_put(&plain, &stored_fields, &stored, RECORDING_VERSION);
	if (plain.size > plain.capacity) {
		return text_fail(why, "an entry of %zu bytes is too large", plain.size);
	}
	size_t size = ZSTD_compress2(writer->compressor, writer->compressed,
				     sizeof writer->compressed, plain.bytes, plain.size);
	return ZSTD_isError(size) ? text_fail(why, "%s", ZSTD_getErrorName(size))
				  : write_out(writer, writer->compressed, size, why);
}

size_t recording_size(const struct recording_writer *writer)
{
	return writer->size;
}

void recording_finish(struct recording_writer *writer)
{
	if (!writer) {
		return;
	}
	if (writer->file) {
		fsync(fileno(writer->file));
		fclose(writer->file);
	}
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}
