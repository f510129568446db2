#include "daemon/storage/retention.h"

#include "daemon/system/times.h"

#include <stdio.h>

static const int64_t CHECK_PERIOD_NS = 60 * SECOND;

struct retention retention_start(int64_t last_unix_ns)
{
	return (struct retention){.seen_unix_ns = last_unix_ns ? last_unix_ns : clock_unix_ns(),
				  .seen_mono_ns = clock_mono_ns()};
}

bool retention_is_due(const struct retention *retention, int64_t age_ns)
{
	return age_ns && (age_ns != retention->age_ns || clock_mono_ns() >= retention->due_mono_ns);
}

static bool tell(struct log_writer *writer, const char *run, const char *name, const char *detail)
{
	struct log_event event = log_event_now(run, name, detail);
	return log_writer_add_event(writer, &event);
}

/* Also while nothing is deleted, as retention may be switched on later. It is then no event. */
static bool note_unseen_time(struct retention *retention, bool is_event, struct log_writer *writer,
			     const char *run)
{
	int64_t unix_ns = clock_unix_ns(), mono_ns = clock_mono_ns();
	int64_t unseen_ns =
		(unix_ns - retention->seen_unix_ns) - (mono_ns - retention->seen_mono_ns);
	retention->seen_unix_ns = unix_ns;
	retention->seen_mono_ns = mono_ns;
	if (unseen_ns < LOG_UNSEEN_MIN_S * SECOND) {
		return true;
	}
	char detail[MARGIN_DETAIL_SIZE];
	snprintf(detail, sizeof detail,
		 "the clock has moved on by %.2f days that the daemon did not see pass; they do "
		 "not count towards retention-days",
		 (double)unseen_ns / DAY);
	return log_writer_add_unseen_time(writer, unix_ns, unseen_ns) &&
	       (!is_event || tell(writer, run, "clock", detail));
}

bool retention_apply(struct retention *retention, int64_t age_ns, struct log_writer *writer,
		     const char *run)
{
	if (!note_unseen_time(retention, age_ns > 0, writer, run)) {
		return false;
	}
	if (!retention_is_due(retention, age_ns)) {
		return true;
	}
	int deleted;
	if (!log_writer_expire(writer, retention->seen_unix_ns, age_ns, &deleted)) {
		return false;
	}
	int64_t now = retention->seen_mono_ns;
	retention->age_ns = age_ns;
	retention->due_mono_ns = deleted == LOG_SPAN_ROWS ? now : now + CHECK_PERIOD_NS;
	if (!deleted || now < retention->tell_from_mono_ns) {
		return true;
	}
	retention->tell_from_mono_ns = now + DAY;
	return tell(writer, run, "expired", "rows older than retention-days are being deleted");
}
