#include "protocol/files/efit_name.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOT_DIGITS_MAX = 15, TIME_DIGITS_MIN = 3, TIME_DIGITS_MAX = 9, MICROSECOND_DIGITS = 3 };

static const double TIME_MAX_S = 1e6;

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

bool efit_name_read(const char *path, struct snapshot_label *label)
{
	const char *name = basename(path);
	size_t shot_digits = name[0] == 'g' ? count_digits(name + 1) : 0;
	if (shot_digits == 0 || shot_digits > SHOT_DIGITS_MAX || name[1 + shot_digits] != '.') {
		return false;
	}
	const char *time = name + 1 + shot_digits + 1;
	bool negative = time[0] == '-';
	time += negative;
	size_t time_digits = count_digits(time);
	if (time_digits < TIME_DIGITS_MIN || time_digits > TIME_DIGITS_MAX) {
		return false;
	}
	int64_t microseconds = 1000 * strtoll(time, NULL, 10);
	const char *rest = time + time_digits;
	if (rest[0] == '_' && count_digits(rest + 1) == MICROSECOND_DIGITS) {
		microseconds += strtoll(rest + 1, NULL, 10);
	}
	label->shot = strtoll(name + 1, NULL, 10);
	label->time_s = (negative ? -microseconds : microseconds) / 1e6;
	return true;
}

void efit_name_write(char name[EFIT_NAME_SIZE], int64_t shot, double time_s)
{
	long microseconds = fabs(time_s) < TIME_MAX_S ? lround(1e6 * fabs(time_s)) : 0;
	int used = snprintf(name, EFIT_NAME_SIZE, "g%06" PRId64 ".%s%05ld", shot,
			    time_s < 0 && microseconds > 0 ? "-" : "", microseconds / 1000);
	if (microseconds % 1000 != 0) {
		snprintf(name + used, EFIT_NAME_SIZE - used, "_%03ld", microseconds % 1000);
	}
}
