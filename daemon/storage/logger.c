#include "daemon/storage/logger.h"

#include "daemon/storage/retention.h"
#include "daemon/system/mailbox.h"
#include "daemon/system/threads.h"
#include "daemon/system/times.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BACKLOG_BYTES = 64 << 20, BATCH_LETTERS = 2048 };
enum { LETTER_ROW, LETTER_EVENT };

/* A crash loses what came since the last commit, which with the commit's own time must stay under
 * 100 ms. The short pause lets a verdict reach its subscribers before we want a processor. */
static const int64_t COMMIT_PERIOD_NS = 40 * MILLISECOND, PAUSE_NS = MILLISECOND / 4;
static const int64_t RETRY_NS = 100 * MILLISECOND, STALLED_AFTER_NS = SECOND;
static const int64_t GIVE_UP_AFTER_NS = 5 * SECOND, IDLE_NS = SECOND;
static const int64_t LOOK_BACK_NS = 100 * MILLISECOND;

struct logger {
	pthread_t thread;
	struct mailbox mailbox;
	struct faults *faults;
	const char *run;
	char path[PATH_MAX];
	atomic_bool stopping;
	_Atomic int64_t retention_ns, written, attempts, busy_since_mono_ns, earlier_run_unix_ns;

	/* The event loop's. */
	int64_t created_mono_ns, accepted, lost, lost_unmarked;

	/* The thread's. */
	struct log_writer writer;
	struct stat refused; /* the file as it was when it was found unusable */
	bool looked_back;
	struct retention retention;
	struct verdict_message row;
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool be_open(struct logger *logger)
{
	struct log_writer *writer = &logger->writer;
	struct stat facts;
	if (writer->database && log_writer_has_moved(writer)) {
		log_writer_close(writer);
	}
	if (writer->database) {
		return true;
	}
	bool still_unusable =
		stat(logger->path, &facts) == 0 && same_file(&facts, &logger->refused);
	return !still_unusable && log_writer_open(writer, logger->path);
}

static bool has_rows_to_expire(struct logger *logger)
{
	return retention_is_due(&logger->retention, atomic_load(&logger->retention_ns));
}

/* Before this run's first entry. */
static bool look_back(struct logger *logger)
{
	int64_t last_unix_ns;
	if (!log_writer_find_last_time(&logger->writer, &last_unix_ns)) {
		return false;
	}
	atomic_store(&logger->earlier_run_unix_ns, last_unix_ns);
	logger->retention = retention_start(last_unix_ns);
	return log_writer_mark_gap(&logger->writer, logger->run);
}

static bool add_letter(struct logger *logger, const struct letter *letter)
{
	char why[MARGIN_DETAIL_SIZE];
	if (letter->kind == LETTER_EVENT) {
		return log_writer_add_event(&logger->writer,
					    (const struct log_event *)letter->bytes);
	}
	verdict_message_decode(letter->bytes, letter->size, &logger->row, why);
	return log_writer_add_row(&logger->writer, &logger->row);
}

/* Letters leave the mailbox only when their transaction has been committed. */
static bool write_batch(struct logger *logger)
{
	struct log_writer *writer = &logger->writer;
	if (!be_open(logger) || !log_writer_begin(writer) ||
	    !(logger->looked_back || look_back(logger))) {
		return false;
	}
	struct retention retention = logger->retention;
	int64_t age_ns = atomic_load(&logger->retention_ns);
	if (!retention_apply(&retention, age_ns, writer, logger->run)) {
		return false;
	}
	struct letter *last = NULL, *letter;
	int rows = 0;
	for (int i = 0; i < BATCH_LETTERS && (letter = mailbox_next(&logger->mailbox, last)); i++) {
		if (!add_letter(logger, letter)) {
			return false;
		}
		rows += letter->kind == LETTER_ROW;
		last = letter;
	}
	if (!log_writer_commit(writer)) {
		return false;
	}
	logger->looked_back = true;
	logger->retention = retention;
	atomic_fetch_add(&logger->written, rows);
	if (last) {
		mailbox_release(&logger->mailbox, last);
	}
	return true;
}

static bool attempt(struct logger *logger)
{
	struct log_writer *writer = &logger->writer;
	atomic_store(&logger->busy_since_mono_ns, clock_mono_ns());
	bool written = write_batch(logger);
	atomic_store(&logger->busy_since_mono_ns, 0);
	bool unusable = !written && writer->state == LOG_UNUSABLE;
	if (unusable) {
		log_writer_close(writer);
		stat(logger->path, &logger->refused);
		faults_raise(logger->faults, FAULT_LOG_UNUSABLE,
			     "%s; it is left untouched, and rows are kept until it is moved away",
			     writer->why);
	} else {
		faults_clear(logger->faults, FAULT_LOG_UNUSABLE);
	}
	if (written || unusable) {
		faults_clear(logger->faults, FAULT_LOG_FAILING);
	} else {
		faults_raise(logger->faults, FAULT_LOG_FAILING, "%s", writer->why);
	}
	atomic_fetch_add(&logger->attempts, 1);
	return written;
}

/* Writes what is left, for as long as the disk takes some of it now and then. */
static void finish(struct logger *logger)
{
	int64_t give_up_at = clock_mono_ns() + GIVE_UP_AFTER_NS;
	while (mailbox_next(&logger->mailbox, NULL)) {
		if (attempt(logger)) {
			give_up_at = clock_mono_ns() + GIVE_UP_AFTER_NS;
		} else if (logger->writer.state == LOG_UNUSABLE || clock_mono_ns() > give_up_at) {
			return;
		} else {
			sleep_for(RETRY_NS);
		}
	}
}

/* Between shots, so that whoever copies or moves the one file has every row. */
static void idle(struct logger *logger)
{
	int64_t until = clock_mono_ns() + IDLE_NS;
	mailbox_wait(&logger->mailbox, until);
	if (clock_mono_ns() >= until) {
		log_writer_settle(&logger->writer);
	}
}

static void *run_logger(void *argument)
{
	struct logger *logger = argument;
	thread_take_role(ROLE_HELPER, 0);
	int64_t next_mono_ns = 0;
	while (!atomic_load(&logger->stopping)) {
		if (!mailbox_next(&logger->mailbox, NULL) && !has_rows_to_expire(logger)) {
			idle(logger);
			continue;
		}
		sleep_for(greater_ns(next_mono_ns - clock_mono_ns(), PAUSE_NS));
		int64_t started = clock_mono_ns(), before = atomic_load(&logger->written);
		if (!attempt(logger)) {
			next_mono_ns = clock_mono_ns() + RETRY_NS;
			continue;
		}
		bool catching_up = atomic_load(&logger->written) - before > BATCH_LETTERS / 2;
		next_mono_ns = catching_up ? 0 : started + COMMIT_PERIOD_NS;
	}
	finish(logger);
	log_writer_close(&logger->writer);
	return NULL;
}

struct logger *logger_create(const struct settings *settings, const char *run,
			     struct faults *faults)
{
	struct logger *logger = calloc(1, sizeof *logger);
	if (!logger || !mailbox_create(&logger->mailbox, BACKLOG_BYTES)) {
		free(logger);
		return NULL;
	}
	logger->faults = faults;
	logger->run = run;
	snprintf(logger->path, sizeof logger->path, "%s/" LOG_FILE_NAME, settings->state_dir);
	bool is_new = access(logger->path, F_OK) != 0;
	logger->earlier_run_unix_ns = is_new ? 0 : LOGGER_LONG_AGO;
	logger->created_mono_ns = clock_mono_ns();
	logger_set_retention(logger, settings->retention_days);
	logger_add_event(logger, "start", "margind " MARGIND_VERSION);
	if (!thread_start(&logger->thread, "logger", run_logger, logger)) {
		mailbox_destroy(&logger->mailbox);
		free(logger);
		return NULL;
	}
	int64_t until = logger->created_mono_ns + LOOK_BACK_NS;
	while (!is_new && !atomic_load(&logger->attempts) && clock_mono_ns() < until) {
		sleep_for(MILLISECOND);
	}
	return logger;
}

int64_t logger_destroy(struct logger *logger)
{
	if (!logger) {
		return 0;
	}
	atomic_store(&logger->stopping, true);
	mailbox_wake(&logger->mailbox);
	bool joined =
		thread_join_while_counting(logger->thread, &logger->attempts, GIVE_UP_AFTER_NS);
	int64_t lost = logger->lost + logger->accepted - atomic_load(&logger->written);
	if (joined) {
		mailbox_destroy(&logger->mailbox);
		free(logger);
	}
	return lost;
}

bool logger_is_opening(const struct logger *logger)
{
	return !atomic_load(&logger->attempts) &&
	       clock_mono_ns() < logger->created_mono_ns + GIVE_UP_AFTER_NS;
}

int64_t logger_earlier_run_unix_ns(const struct logger *logger)
{
	return atomic_load(&logger->earlier_run_unix_ns);
}

void logger_set_retention(struct logger *logger, double days)
{
	atomic_store(&logger->retention_ns, (int64_t)(days * DAY));
	mailbox_wake(&logger->mailbox);
}

static bool post_event(struct logger *logger, const char *name, const char *detail)
{
	struct log_event event = log_event_now(logger->run, name, detail);
	return mailbox_post(&logger->mailbox, letter_create(LETTER_EVENT, &event, sizeof event));
}

static void mark_losses(struct logger *logger)
{
	if (!logger->lost_unmarked) {
		return;
	}
	char detail[MARGIN_DETAIL_SIZE];
	snprintf(detail, sizeof detail, "%" PRId64 " rows before this were lost",
		 logger->lost_unmarked);
	if (post_event(logger, "rows_lost", detail)) {
		logger->lost_unmarked = 0;
	}
}

void logger_add_event(struct logger *logger, const char *event, const char *detail)
{
	mark_losses(logger);
	post_event(logger, event, detail);
}

void logger_add_row(struct logger *logger, struct wire_span frame)
{
	if (mailbox_post(&logger->mailbox, letter_create(LETTER_ROW, frame.bytes, frame.size))) {
		logger->accepted++;
		return;
	}
	logger->lost_unmarked++;
	faults_raise(logger->faults, FAULT_LOG_ROWS_LOST,
		     "%" PRId64 " rows did not fit in the %d MB that wait for the disk",
		     ++logger->lost, BACKLOG_BYTES >> 20);
}

void logger_watch(struct logger *logger, struct status_counters *counters)
{
	int64_t since = atomic_load(&logger->busy_since_mono_ns);
	if (since && clock_mono_ns() > since + STALLED_AFTER_NS) {
		faults_raise(logger->faults, FAULT_LOG_FAILING, "%s: the disk has stalled",
			     logger->path);
		if (since != atomic_load(&logger->busy_since_mono_ns)) {
			faults_clear(logger->faults, FAULT_LOG_FAILING); /* it ended as we spoke */
		}
	}
	if (!faults_has(logger->faults, FAULT_LOG_FAILING) &&
	    !faults_has(logger->faults, FAULT_LOG_UNUSABLE)) {
		mark_losses(logger);
	}
	counters->logged = atomic_load(&logger->written);
	counters->log_waiting = logger->accepted - counters->logged;
	counters->log_lost = logger->lost;
}
