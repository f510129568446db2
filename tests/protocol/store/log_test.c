#include "daemon/storage/log_writer.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#include <string.h>

enum { ROWS = 3000 };

static char why[MARGIN_DETAIL_SIZE];
static struct verdict_message message;
static uint64_t seed = 7;

static struct row {
	int64_t shot, unix_ns;
	int outcomes[3]; /* of the whole, and of n = 1 and 2; -1: no such mode */
} rows[ROWS];

static int pick(int count)
{
	return (int)random_between(&seed, 0, count);
}

static void write_row(struct log_writer *writer, int index)
{
	/* The clock steps back part of the way through. */
	struct row *row = &rows[index];
	*row = (struct row){
		pick(3), 1000 + index - (index > 2200) * 1500, {pick(4), pick(4) - 1, pick(4) - 1}};
	verdict_message_clear(&message);
	message.sequence = index + 1;
	message.label.shot = row->shot;
	message.received_unix_ns = row->unix_ns;
	message.result.verdict = row->outcomes[0];
	for (int n = 1; n <= 2; n++) {
		if (row->outcomes[n] >= 0) {
			struct margin_mode *mode =
				&message.result.modes[message.result.mode_count++];
			*mode = margin_mode_blank(n);
			mode->verdict = row->outcomes[n];
		}
	}
	CHECK(log_writer_add_row(writer, &message));
}

static bool matches(const struct log_query *query, int index)
{
	const struct row *row = &rows[index];
	int outcome = row->outcomes[query->n];
	return outcome >= 0 && (!query->verdicts || query->verdicts & 1U << outcome) &&
	       (!query->shot || query->shot == row->shot) && row->unix_ns >= query->since_unix_ns &&
	       (!query->until_unix_ns || row->unix_ns <= query->until_unix_ns) &&
	       (!query->sequence || query->sequence == index + 1);
}

struct found {
	int count;
	int64_t sequences[ROWS];
};

static bool note(const struct verdict_message *row, void *context)
{
	struct found *found = context;
	found->sequences[found->count++] = row->sequence;
	message = *row;
	return true;
}

static void check_query(struct log_reader *reader, const struct log_query *query)
{
	static struct found found;
	found.count = 0;
	CHECK(log_read_verdicts(reader, query, note, &found, why));
	int expected = 0;
	for (int i = ROWS - 1; i >= 0 && (!query->limit || expected < query->limit); i--) {
		if (matches(query, i)) {
			expected++;
			CHECK(expected <= found.count &&
			      found.sequences[found.count - expected] == i + 1);
		}
	}
	CHECK(expected == found.count);
}

static void queries_agree_with_a_plain_search(void)
{
	struct log_writer writer;
	const char *folder = scratch_folder();
	CHECK(log_writer_open(&writer, scratch_path(LOG_FILE_NAME)) && log_writer_begin(&writer));
	for (int i = 0; i < ROWS; i++) {
		write_row(&writer, i);
	}
	CHECK(log_writer_commit(&writer));
	log_writer_close(&writer);
	struct log_reader *reader = log_reader_open(folder, why);
	CHECK(reader);
	for (int round = 0; round < 200; round++) {
		check_case("round %d", round);
		struct log_query query = {0};
		query.shot = pick(3);
		query.since_unix_ns = pick(2) ? pick(4000) : 0;
		query.until_unix_ns = pick(2) ? pick(4000) : 0;
		query.verdicts = pick(2) ? pick(16) : 0;
		query.n = pick(3);
		query.sequence = pick(8) ? 0 : pick(ROWS);
		query.limit = pick(4) ? pick(100) : 0;
		check_query(reader, &query);
	}
	log_reader_close(reader);
}

/* The file is the log of the first release, holding the golden verdict. */
static void first_version_opens_whole_and_takes_new_rows(void)
{
	sqlite3 *database;
	const char *folder = scratch_folder();
	CHECK(sqlite3_open(scratch_path(LOG_FILE_NAME), &database) == SQLITE_OK);
	const char *sql = scratch_read("tests/data/golden/log-version-1.sql").bytes;
	CHECK(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
	sqlite3_close(database);

	static struct found found;
	struct wire_span sent = scratch_read("tests/data/golden/verdict.bin");
	static char golden_bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer golden = {.bytes = golden_bytes, .capacity = sizeof golden_bytes};
	CHECK(verdict_message_decode(sent.bytes, sent.size, &message, why));
	CHECK(verdict_message_encode(&message, &golden));
	for (int count = 1; count <= 2; count++) {
		struct log_reader *reader = log_reader_open(folder, why);
		found.count = 0;
		CHECK(reader &&
		      log_read_verdicts(reader, &(struct log_query){0}, note, &found, why));
		log_reader_close(reader);
		char bytes[WIRE_MESSAGE_BYTES_MAX];
		struct wire_buffer frame = {.bytes = bytes, .capacity = sizeof bytes};
		CHECK(found.count == count && verdict_message_encode(&message, &frame));
		CHECK(frame.size == golden.size && memcmp(bytes, golden.bytes, golden.size) == 0);

		struct log_writer writer;
		CHECK(log_writer_open(&writer, scratch_path(LOG_FILE_NAME)));
		CHECK(log_writer_add_row(&writer, &message));
		log_writer_close(&writer);
	}
}

int main(void)
{
	RUN(queries_agree_with_a_plain_search);
	RUN(first_version_opens_whole_and_takes_new_rows);
	return check_finish();
}
