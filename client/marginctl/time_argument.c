#include "client/marginctl/time_argument.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const int64_t second_ns = 1000000000;

/* The years that nanoseconds since 1970 can hold; and 0 would mean "no bound" to the log. */
static int64_t clamped_ns(time_t seconds, int64_t extra_ns)
{
	return seconds < 1 ? 1
			   : (seconds < 9000000000 ? seconds : 9000000000) * second_ns + extra_ns;
}

static bool parse_age(const char *text, int64_t now_unix_ns, struct moment *moment)
{
	static const char units[] = "smhdw";
	static const double unit_s[] = {1, 60, 3600, 86400, 604800};
	size_t digits = strspn(text, "0123456789.");
	const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
	char *end;
	double amount = strtod(text, &end);
	if (!digits || !unit || end != text + digits || end[1]) {
		return false;
	}
	double age_ns = 1e9 * amount * unit_s[unit - units];
	moment->first_unix_ns = age_ns < now_unix_ns ? now_unix_ns - (int64_t)age_ns : 1;
	moment->last_unix_ns = moment->first_unix_ns;
	return true;
}

struct clock_reading {
	struct tm fields;
	int64_t fraction_ns, length_ns;
};

/* Returns what follows the time of day, or NULL. */
static const char *parse_clock(const char *text, struct clock_reading *reading)
{
	const char *rest = strptime(text, "%H:%M", &reading->fields);
	reading->length_ns = 60 * second_ns;
	if (rest && *rest == ':') {
		rest = strptime(rest, ":%S", &reading->fields);
		reading->length_ns = second_ns;
	}
	if (rest && *rest == '.' && reading->length_ns == second_ns) {
		for (rest++; *rest >= '0' && *rest <= '9' && reading->length_ns > 1; rest++) {
			reading->length_ns /= 10;
			reading->fraction_ns += (*rest - '0') * reading->length_ns;
		}
	}
	return rest;
}

static time_t local_seconds(struct tm fields, int days_later)
{
	fields.tm_mday += days_later;
	fields.tm_isdst = -1;
	return mktime(&fields);
}

static bool parse_date(const char *text, struct moment *moment)
{
	struct clock_reading reading = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &reading.fields);
	struct tm checked = reading.fields;
	timegm(&checked); /* turns 30 February into March */
	if (!rest || strspn(text, "0123456789") != 4 || checked.tm_mday != reading.fields.tm_mday) {
		return false;
	}
	if (!*rest) {
		moment->first_unix_ns = clamped_ns(local_seconds(reading.fields, 0), 0);
		moment->last_unix_ns = clamped_ns(local_seconds(reading.fields, 1), -1);
		return true;
	}
	if ((*rest != 'T' && *rest != ' ') || !(rest = parse_clock(rest + 1, &reading))) {
		return false;
	}
	time_t seconds = local_seconds(reading.fields, 0);
	if (*rest) {
		struct tm zone = {0};
		rest = strptime(rest, "%z", &zone);
		seconds = timegm(&reading.fields) - zone.tm_gmtoff;
	}
	moment->first_unix_ns = clamped_ns(seconds, reading.fraction_ns);
	moment->last_unix_ns = moment->first_unix_ns + reading.length_ns - 1;
	return rest && !*rest;
}

bool time_argument_parse(const char *text, int64_t now_unix_ns, struct moment *moment)
{
	return parse_age(text, now_unix_ns, moment) || parse_date(text, moment);
}
