/* Writes a large log as the daemon does, and times every combination of filters on it. */
#include "daemon/storage/log_writer.h"
#include "daemon/system/times.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHOT_ROWS = 5000, BATCH_ROWS = 2048, SHOWN_ROWS = 100 };

static const int64_t FIRST_UNIX_NS = 1800000000 * SECOND, STEP_NS = 10 * MILLISECOND;

static char why[MARGIN_DETAIL_SIZE];

/* The first half of the log is shots of the usual length, and the second is one long shot. Only
 * the early shots have unstable rows, so a search for the newest has far to go. */
static void make_row(struct verdict_message *message, long index, long rows)
{
	bool unstable = index < rows / 100 && index % SHOT_ROWS > SHOT_ROWS - 50;
	message->sequence = message->label.id = index + 1;
	message->label.shot = 1 + (index < rows / 2 ? index : rows / 2) / SHOT_ROWS;
	message->received_unix_ns = message->published_unix_ns = FIRST_UNIX_NS + index * STEP_NS;
	message->result.verdict = message->result.modes[0].verdict =
		unstable ? MARGIN_UNSTABLE : MARGIN_STABLE;
	message->margin = message->result.modes[0].margin = 0.3 + 0.1 * sin((double)index);
}

static bool write_log(const char *path, long rows)
{
	static char golden[WIRE_MESSAGE_BYTES_MAX];
	static struct verdict_message message;
	FILE *file = fopen("tests/data/golden/verdict.bin", "rb");
	if (!file) {
		return false;
	}
	size_t size = fread(golden, 1, sizeof golden, file);
	fclose(file);
	struct log_writer writer = {0};
	bool good = verdict_message_decode(golden, size, &message, why) &&
		    log_writer_open(&writer, path);
	message.faults = message.result.equilibrium.assumed_count = 0;
	for (long i = 0; good && i < rows; i++) {
		make_row(&message, i, rows);
		good = (i % BATCH_ROWS || log_writer_begin(&writer)) &&
		       log_writer_add_row(&writer, &message) &&
		       ((i + 1 < rows && (i + 1) % BATCH_ROWS) || log_writer_commit(&writer));
	}
	log_writer_close(&writer);
	return good || !fprintf(stderr, "%s\n", writer.why);
}

static bool take_row(const struct verdict_message *row, void *context)
{
	(void)row, (void)context;
	return true;
}

static bool take_shot(const struct log_shot *row, void *context)
{
	(void)row, (void)context;
	return true;
}

/* From opening the log to the last row; with no query, every shot's summary. */
static double time_query(const char *folder, const struct log_query *query)
{
	int64_t start = clock_mono_ns();
	struct log_reader *reader = log_reader_open(folder, why);
	if (!reader || !(query ? log_read_verdicts(reader, query, take_row, NULL, why)
			       : log_read_shots(reader, 0, take_shot, NULL, why))) {
		fprintf(stderr, "%s\n", why);
		exit(EXIT_FAILURE);
	}
	log_reader_close(reader);
	return ms_of_ns(clock_mono_ns() - start);
}

static void time_queries(const char *folder, long rows)
{
	const int64_t shots[] = {0, 3, 1 + rows / 2 / SHOT_ROWS}, total = rows * STEP_NS;
	const int64_t ranges[][2] = {
		{0, total}, {0, total / 10}, {total / 2, total / 4 * 3}, {-total, -1}};
	const unsigned verdicts[] = {0, 1U << MARGIN_STABLE, 1U << MARGIN_UNSTABLE,
				     1U << MARGIN_UNKNOWN};
	enum { COMBINATIONS = 3 * 5 * 4 * 3 };
	double worst = 0, sum = 0;
	for (int i = 0; i < COMBINATIONS; i++) {
		struct log_query query = {.shot = shots[i % 3],
					  .verdicts = verdicts[i / 3 % 4],
					  .n = i / 12 % 3,
					  .limit = SHOWN_ROWS};
		if (i / 36 < 4) {
			query.since_unix_ns = FIRST_UNIX_NS + ranges[i / 36][0];
			query.until_unix_ns = FIRST_UNIX_NS + ranges[i / 36][1];
		}
		double ms = time_query(folder, &query);
		worst = fmax(worst, ms);
		sum += ms;
	}
	printf("newest %d rows, %d combinations of shot, time, verdict and n: mean %.1f ms, worst "
	       "%.1f ms\n",
	       SHOWN_ROWS, COMBINATIONS, sum / COMBINATIONS, worst);
	printf("a whole shot of %d rows: %.1f ms\n", SHOT_ROWS,
	       time_query(folder, &(struct log_query){.shot = 2}));
	printf("one row by its sequence: %.1f ms\n",
	       time_query(folder, &(struct log_query){.sequence = rows / 3}));
	printf("every shot's summary: %.1f ms\n", time_query(folder, NULL));
}

int main(int count, char **words)
{
	if (count != 3) {
		fprintf(stderr, "usage: log_bench FOLDER ROWS\n");
		return EXIT_FAILURE;
	}
	char path[PATH_MAX];
	long rows = strtol(words[2], NULL, 10);
	snprintf(path, sizeof path, "%s/" LOG_FILE_NAME, words[1]);
	clock_t start = clock();
	if (access(path, F_OK) == 0 || !write_log(path, rows)) {
		fprintf(stderr, "cannot write a new %s\n", path);
		return EXIT_FAILURE;
	}
	printf("wrote %ld rows, in %.1f us of processor time each\n", rows,
	       1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / (double)rows);
	time_queries(words[1], rows);
	static const char *const endings[] = {"", "-wal", "-shm"};
	for (int i = 0; i < 3; i++) {
		snprintf(path, sizeof path, "%s/" LOG_FILE_NAME "%s", words[1], endings[i]);
		unlink(path);
	}
	return EXIT_SUCCESS;
}
