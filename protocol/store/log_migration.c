/* Makes the log's tables, or adds to an older log what it lacks. Nothing here reads or rewrites the
 * rows of `verdicts` or `modes`: an index added to either would take minutes on a large log. */
#include "protocol/store/log_schema.h"

/* With their keys alone. The other columns follow from the tables of fields. */
static const char tables[] =
	"CREATE TABLE IF NOT EXISTS verdicts (row_id INTEGER PRIMARY KEY);"
	"CREATE TABLE IF NOT EXISTS modes (row_id INTEGER, position INTEGER, shot INTEGER,"
	" PRIMARY KEY (row_id, position)) WITHOUT ROWID;"
	"CREATE TABLE IF NOT EXISTS shots (shot INTEGER PRIMARY KEY, last_row_id INTEGER);"
	"CREATE TABLE IF NOT EXISTS events (unix_ns INTEGER);"
	"CREATE TABLE IF NOT EXISTS unseen_times (until_unix_ns INTEGER, length_ns INTEGER);"
	"CREATE TABLE IF NOT EXISTS spans (span INTEGER PRIMARY KEY, least_unix_ns INTEGER,"
	" most_unix_ns INTEGER);";

/* Every index ends in row_id, so each query reads its rows in order and stops at its limit. */
static const char indexes[] =
	"CREATE INDEX IF NOT EXISTS verdicts_by_verdict ON verdicts (verdict);"
	"CREATE INDEX IF NOT EXISTS verdicts_by_shot ON verdicts (shot, verdict);"
	"CREATE INDEX IF NOT EXISTS verdicts_by_sequence ON verdicts (sequence);"
	"CREATE INDEX IF NOT EXISTS modes_by_n ON modes (n, verdict, row_id);"
	"CREATE INDEX IF NOT EXISTS modes_by_shot ON modes (shot, n, verdict, row_id);";

/* Version 1 did not keep them, but each start in its events ends one. */
static const char unseen_times[] =
	"INSERT INTO unseen_times SELECT unix_ns, length_ns FROM"
	" (SELECT event, unix_ns, unix_ns - lag(unix_ns) OVER (ORDER BY rowid) AS length_ns"
	"  FROM events WHERE (SELECT user_version FROM pragma_user_version) = 1)"
	" WHERE event = 'start' AND length_ns >= %d * 1000000000";

/* A shot's summary is of its live rows, or of its replayed ones for as long as it has no others. */
#define ITS_SUMMARY "shot = ifnull(new.shot, 0) AND replayed = new.replayed"

/* The wall clock can step, so time is not indexed: `spans` holds its range over each block of rows.
 */
static const char summaries[] =
	"DROP TRIGGER IF EXISTS summarise;"
	"CREATE TRIGGER summarise AFTER INSERT ON verdicts BEGIN\n"
	" INSERT INTO spans VALUES (new.row_id / %d, new.received_unix_ns, new.received_unix_ns)\n"
	"  ON CONFLICT DO UPDATE SET least_unix_ns = min(least_unix_ns, new.received_unix_ns),\n"
	"  most_unix_ns = max(most_unix_ns, new.received_unix_ns);\n"
	" DELETE FROM shots WHERE NOT new.replayed AND shot = ifnull(new.shot, 0) AND replayed;\n"
	" INSERT INTO shots (shot, replayed, first_unix_ns, stable, unstable, unknown, skipped)\n"
	"  VALUES (ifnull(new.shot, 0), new.replayed, new.received_unix_ns, 0, 0, 0, 0)\n"
	"  ON CONFLICT DO NOTHING;\n"
	" UPDATE shots SET last_row_id = new.row_id, last_unix_ns = new.received_unix_ns,\n"
	"  stable = stable + (new.verdict = 'stable'),\n"
	"  unstable = unstable + (new.verdict = 'unstable'),\n"
	"  unknown = unknown + (new.verdict = 'unknown'),\n"
	"  skipped = skipped + (new.verdict = 'skipped') WHERE " ITS_SUMMARY ";\n"
	" UPDATE shots SET least_margin = new.margin, least_margin_time_s = new.time_s\n"
	"  WHERE new.margin NOTNULL AND " ITS_SUMMARY "\n"
	"  AND (least_margin ISNULL OR new.margin < least_margin);\n"
	/* Every shot starts with `no_plasma`, which is a warning but no news. */
	" UPDATE shots SET first_warning_unix_ns = new.received_unix_ns,\n"
	"  first_warning_time_s = new.time_s\n"
	"  WHERE new.alarm IN ('warning', 'alarm') AND new.reason IS NOT 'no_plasma'\n"
	"  AND " ITS_SUMMARY " AND first_warning_unix_ns ISNULL;\n"
	" UPDATE shots SET first_alarm_unix_ns = new.received_unix_ns,\n"
	"  first_alarm_time_s = new.time_s\n"
	"  WHERE new.alarm = 'alarm' AND " ITS_SUMMARY " AND first_alarm_unix_ns ISNULL;\n"
	"END;"
	"PRAGMA application_id = %d; PRAGMA user_version = %d;";

/* Set where a row repeats the tearing list of an earlier one, and holds an empty list itself. */
static const char tearing_row[] = "ALTER TABLE verdicts ADD COLUMN tearing_row_id INTEGER";

static bool execute(sqlite3 *database, const char *sql)
{
	return sql && sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

bool log_migrate(sqlite3 *database)
{
	char *catching_up = sqlite3_mprintf(unseen_times, LOG_UNSEEN_MIN_S);
	char *ending = sqlite3_mprintf(summaries, LOG_SPAN_ROWS, LOG_APPLICATION_ID, LOG_VERSION);
	bool done = execute(database, tables) &&
		    log_add_missing_columns(database, "verdicts", &verdict_fields) &&
		    (log_has_column(database, "verdicts", "tearing_row_id") ||
		     execute(database, tearing_row)) &&
		    log_add_missing_columns(database, "modes", &mode_fields) &&
		    log_add_missing_columns(database, "shots", &log_shot_fields) &&
		    log_add_missing_columns(database, "events", &log_event_fields) &&
		    execute(database, indexes) && execute(database, catching_up) &&
		    execute(database, ending);
	sqlite3_free(catching_up);
	sqlite3_free(ending);
	return done;
}
