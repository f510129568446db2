#include "protocol/store/log_select.h"

#include "protocol/store/log_schema.h"

#include <limits.h>

/* A query, and the range of row_id to which it has been narrowed so far. */
struct selection {
	sqlite3 *database;
	const struct log_query *query;
	long long first_row, last_row;
};

static bool is_timed(const struct log_query *query)
{
	return query->since_unix_ns || query->until_unix_ns;
}

static long long until_of(const struct log_query *query)
{
	return query->until_unix_ns ? query->until_unix_ns : LLONG_MAX;
}

/* Consumes the text. */
static sqlite3_stmt *prepare(sqlite3 *database, char *sql)
{
	sqlite3_stmt *statement = NULL;
	sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
	sqlite3_free(sql);
	return statement;
}

/* A log of an older release lacks some columns, and no row of it has what they would hold. */
static const char *column_or(sqlite3 *database, const char *column, const char *otherwise)
{
	return log_has_column(database, "verdicts", column) ? column : otherwise;
}

static void append_any_of(sqlite3_str *sql, const char *column, const struct names *names,
			  unsigned wanted)
{
	if (!wanted) {
		return;
	}
	sqlite3_str_appendf(sql, " AND %s IN (NULL", column);
	for (int value = 0; value < names->count; value++) {
		if (wanted & 1U << value) {
			sqlite3_str_appendf(sql, ", %Q", names_word(names, value));
		}
	}
	sqlite3_str_appendall(sql, ")");
}

/* The conditions that need the row of `verdicts` itself, and not only an index. */
static void append_row_conditions(sqlite3_str *sql, const struct selection *selection)
{
	const struct log_query *query = selection->query;
	sqlite3 *database = selection->database;
	if (is_timed(query)) {
		sqlite3_str_appendf(sql, " AND received_unix_ns BETWEEN %lld AND %lld",
				    (long long)query->since_unix_ns, until_of(query));
	}
	if (query->run) {
		sqlite3_str_appendf(sql, " AND run = %Q", query->run);
	}
	append_any_of(sql, "alarm", &alarm_names, query->levels);
	append_any_of(sql, column_or(database, "alarm_cause", "NULL"), &alarm_cause_names,
		      query->causes);

	/* As parameters, since a number printed and read again may miss a row's own time. */
	sqlite3_str_appendall(sql, query->from.given ? " AND time_s >= :from" : "");
	sqlite3_str_appendall(sql, query->to.given ? " AND time_s <= :to" : "");
	sqlite3_str_appendall(sql, query->at.given ? " AND time_s NOTNULL" : "");
	if (query->replayed) {
		sqlite3_str_appendf(sql, " AND %s", column_or(database, "replayed", "0"));
	} else if (query->shot && log_has_column(database, "verdicts", "replayed")) {
		sqlite3_str_appendf(
			sql,
			" AND (NOT replayed OR (SELECT replayed FROM shots WHERE shot = %lld))",
			(long long)query->shot);
	}
}

static void append_source(sqlite3_str *sql, const struct log_query *query)
{
	if (query->sequence) {
		sqlite3_str_appendf(sql, "verdicts v INDEXED BY verdicts_by_sequence%s",
				    query->n ? " CROSS JOIN modes m USING (row_id)" : "");
	} else if (query->n) {
		sqlite3_str_appendf(
			sql, "modes m INDEXED BY modes_by_%s CROSS JOIN verdicts v USING (row_id)",
			query->shot ? "shot" : "n");
	} else {
		sqlite3_str_appendf(sql, "verdicts v INDEXED BY verdicts_by_%s",
				    query->shot ? "shot" : "verdict");
	}
}

static void append_outcome(sqlite3_str *sql, const struct selection *selection, int outcome)
{
	const struct log_query *query = selection->query;
	const char *table = query->n ? "m" : "v";
	sqlite3_str_appendall(sql, " FROM ");
	append_source(sql, query);
	sqlite3_str_appendf(sql, " WHERE %s.verdict = %Q AND %s.row_id BETWEEN %lld AND %lld",
			    table, names_word(&outcome_names, outcome), table, selection->first_row,
			    selection->last_row);
	if (query->sequence) {
		sqlite3_str_appendf(sql, " AND sequence = %lld", (long long)query->sequence);
	}
	if (query->n) {
		sqlite3_str_appendf(sql, " AND n = %d", query->n);
	}
	if (query->shot) {
		sqlite3_str_appendf(sql, " AND %s.shot = %lld", table, (long long)query->shot);
	}
	append_row_conditions(sql, selection);
}

static void bind_time(sqlite3_stmt *statement, const char *name, struct log_shot_time time)
{
	int index = sqlite3_bind_parameter_index(statement, name);
	if (index) {
		sqlite3_bind_double(statement, index, time.s);
	}
}

/* The row_id of the table whose index drives the query, in whose order the rows come. */
static const char *ordered_id(const struct log_query *query)
{
	return query->n && !query->sequence ? "m.row_id" : "v.row_id";
}

/* One ordered run of an index for each outcome, which SQLite merges without sorting. */
static sqlite3_stmt *select_rows(const struct selection *selection, const char *columns,
				 const char *ending)
{
	const struct log_query *query = selection->query;
	sqlite3_str *sql = sqlite3_str_new(selection->database);
	for (int outcome = 0; outcome < outcome_names.count; outcome++) {
		if (!query->verdicts || query->verdicts & 1U << outcome) {
			sqlite3_str_appendall(sql, sqlite3_str_length(sql) ? " UNION ALL " : "");
			sqlite3_str_appendf(sql, "SELECT %s",
					    columns ? columns : ordered_id(query));
			append_outcome(sql, selection, outcome);
		}
	}
	sqlite3_str_appendall(sql, ending);
	sqlite3_stmt *statement = prepare(selection->database, sqlite3_str_finish(sql));
	bind_time(statement, ":from", query->from);
	bind_time(statement, ":to", query->to);
	bind_time(statement, ":at", query->at);
	return statement;
}

/* Consumes the statement, which may give a first row_id, and a last one in the column named. */
static bool narrow(struct selection *selection, sqlite3_stmt *statement, int last_column,
		   char why[MARGIN_DETAIL_SIZE])
{
	int result = sqlite3_step(statement);
	if (result == SQLITE_ROW) {
		selection->first_row = sqlite3_column_int64(statement, 0);
		if (last_column >= 0) {
			selection->last_row = sqlite3_column_int64(statement, last_column);
		}
	} else if (result != SQLITE_DONE) {
		log_failure(selection->database, why);
	}
	sqlite3_finalize(statement);
	return result == SQLITE_ROW || result == SQLITE_DONE;
}

static bool narrow_by_clock(struct selection *selection, char why[MARGIN_DETAIL_SIZE])
{
	const struct log_query *query = selection->query;
	if (!is_timed(query)) {
		return true;
	}
	char *sql = sqlite3_mprintf("SELECT min(span) * %d, (max(span) + 1) * %d - 1 FROM spans"
				    " WHERE most_unix_ns >= %lld AND least_unix_ns <= %lld",
				    LOG_SPAN_ROWS, LOG_SPAN_ROWS, (long long)query->since_unix_ns,
				    until_of(query));
	return narrow(selection, prepare(selection->database, sql), 1, why);
}

static bool narrow_to_nearest(struct selection *selection, char why[MARGIN_DETAIL_SIZE])
{
	if (!selection->query->at.given) {
		return true;
	}
	sqlite3_stmt *nearest = select_rows(selection, "v.row_id, abs(time_s - :at)",
					    " ORDER BY 2, 1 DESC LIMIT 1");
	return narrow(selection, nearest, 0, why);
}

static bool narrow_by_limit(struct selection *selection, char why[MARGIN_DETAIL_SIZE])
{
	long long limit = selection->query->sequence ? 1 : selection->query->limit;
	if (limit <= 0) {
		return true;
	}
	char ending[64];
	sqlite3_snprintf(sizeof ending, ending, " ORDER BY 1 DESC LIMIT 1 OFFSET %lld", limit - 1);
	return narrow(selection, select_rows(selection, NULL, ending), -1, why);
}

sqlite3_stmt *log_select(sqlite3 *database, const struct log_query *query, const char *columns,
			 char why[MARGIN_DETAIL_SIZE])
{
	struct selection selection = {database, query, 0, LLONG_MAX};
	if (!narrow_by_clock(&selection, why) || !narrow_to_nearest(&selection, why) ||
	    !narrow_by_limit(&selection, why)) {
		return NULL;
	}
	sqlite3_stmt *rows = select_rows(&selection, columns, " ORDER BY 1");
	if (!rows) {
		log_failure(database, why);
	}
	return rows;
}
