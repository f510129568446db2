/* Hand-written because strtod cannot tell where run-together fields end, knows neither D nor
 * Fortran's bare exponent, follows the locale, and would take longer than the verdict. */
#include "protocol/files/geqdsk_scan.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIELD_WIDTH = 16, EXACT_POWER_MAX = 22, EXPONENT_DIGITS_MAX = 4 };

static const uint64_t MANTISSA_FULL = 1000000000000000000;

struct decimal {
	uint64_t mantissa;
	int exponent;
};

static bool is_digit(char c)
{
	return (unsigned)(c - '0') < 10;
}

static bool is_sign(char c)
{
	return c == '-' || c == '+';
}

static bool is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\f';
}

static inline bool to_word(struct geqdsk_scan *scan)
{
	const char *at = scan->at;
	for (; at < scan->end && (is_blank(*at) || is_line_end(*at)); at++) {
		bool before_newline = at + 1 < scan->end && at[1] == '\n';
		scan->line += *at == '\n' || (*at == '\r' && !before_newline);
	}
	scan->at = at;
	return at < scan->end;
}

bool geqdsk_scan_to_word(struct geqdsk_scan *scan)
{
	return to_word(scan);
}

struct geqdsk_scan geqdsk_scan_line(struct geqdsk_scan *scan)
{
	struct geqdsk_scan line = *scan;
	while (scan->at < scan->end && !is_line_end(*scan->at)) {
		scan->at++;
	}
	line.end = scan->at;
	return line;
}

/* Takes eight digits at once, if they are there: the usual field has nine. */
static inline bool read_eight_digits(const char *at, uint64_t *value)
{
	uint64_t word;
	memcpy(&word, at, sizeof word);
	word -= 0x3030303030303030;
	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
	    ((word | (word + 0x7676767676767676)) & 0x8080808080808080) != 0) {
		return false;
	}
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	*value = (word * 10000 + (word >> 32)) & 0xffffffff;
	return true;
}

static inline const char *read_digits(const char *at, const char *end, bool fraction,
				      struct decimal *number)
{
	uint64_t eight;
	if (fraction && end - at >= 8 && number->mantissa < 10 && read_eight_digits(at, &eight)) {
		number->mantissa = number->mantissa * 100000000 + eight;
		number->exponent -= 8;
		at += 8;
	}
	for (; at < end && is_digit(*at); at++) {
		if (number->mantissa < MANTISSA_FULL) {
			number->mantissa = number->mantissa * 10 + (uint64_t)(*at - '0');
			number->exponent -= fraction;
		} else {
			number->exponent += !fraction;
		}
	}
	return at;
}

/* Returns `start` when no exponent is there. Fortran drops the letter from one of three digits. */
static inline const char *read_exponent(const char *start, const char *end, bool after_point,
					int *exponent)
{
	const char *at = start;
	bool lettered = at < end && ((*at | 0x20) == 'e' || (*at | 0x20) == 'd');
	at += lettered;
	bool has_sign = at < end && is_sign(*at);
	bool negative = has_sign && *at == '-';
	at += has_sign;
	int length = 0;
	while (at + length < end && is_digit(at[length])) {
		length++;
	}
	bool point_follows = at + length < end && at[length] == '.';
	if (!lettered && !(after_point && has_sign && length == 3 && !point_follows)) {
		return start;
	}
	if (point_follows && length > 2) {
		length--; /* fields with no gap: that digit begins the next one */
	}
	if (length == 0 || length > EXPONENT_DIGITS_MAX) {
		return start;
	}
	int size = 0;
	for (int i = 0; i < length; i++) {
		size = size * 10 + (at[i] - '0');
	}
	*exponent += negative ? -size : size;
	return at + length;
}

static inline double to_double(struct decimal number)
{
	static const double powers[EXACT_POWER_MAX + 1] = {
		1e0,  1e1,  1e2,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,  1e10, 1e11,
		1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
	};
	if (abs(number.exponent) <= EXACT_POWER_MAX) {
		/* Correctly rounded up to 15 digits, and within one unit of the last place beyond.
		 */
		double mantissa = (double)number.mantissa;
		return number.exponent < 0 ? mantissa / powers[-number.exponent]
					   : mantissa * powers[number.exponent];
	}
	char text[48];
	snprintf(text, sizeof text, "%llue%d", (unsigned long long)number.mantissa,
		 number.exponent);
	return strtod(text, NULL);
}

/* Returns `at` unless a word for a value that is not finite is there. */
static const char *read_not_finite(const char *at, const char *end, double *value)
{
	static const struct {
		const char *word;
		double value;
	} words[] = {{"nan(ind)", NAN},
		     {"nanq", NAN},
		     {"nan", NAN},
		     {"infinity", INFINITY},
		     {"inf", INFINITY}};
	for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
		long length = (long)strlen(words[i].word);
		if (end - at >= length && strncasecmp(at, words[i].word, length) == 0) {
			*value = words[i].value;
			return at + length;
		}
	}
	*value = NAN;
	bool stars = end - at >= FIELD_WIDTH && memcmp(at, "****************", FIELD_WIDTH) == 0;
	return stars ? at + FIELD_WIDTH : at;
}

enum geqdsk_token geqdsk_scan_number(struct geqdsk_scan *scan, double *value)
{
	if (!to_word(scan)) {
		return GEQDSK_TOKEN_END;
	}
	const char *end = scan->end, *first = scan->at + is_sign(*scan->at);
	struct decimal number = {0};
	const char *whole_end = read_digits(first, end, false, &number), *at = whole_end;
	bool point = at < end && *at == '.';
	if (point) {
		at = read_digits(at + 1, end, true, &number);
	}
	bool may_abut = false; /* only an exponent shows where a field with no gap after it ends */
	double size;
	if (at - first > point) {
		const char *digits_end = at;
		at = read_exponent(at, end, point, &number.exponent);
		may_abut = at != digits_end;
		size = to_double(number);
	} else if ((at = read_not_finite(first, end, &size)) == first) {
		return GEQDSK_TOKEN_TEXT;
	}
	if (at < end && !is_blank(*at) && !is_line_end(*at) && !is_sign(*at) && *at != '*' &&
	    !(may_abut && (is_digit(*at) || *at == '.'))) {
		return GEQDSK_TOKEN_TEXT;
	}
	*value = *scan->at == '-' ? -size : size;
	scan->at = at;
	return at == whole_end ? GEQDSK_TOKEN_INTEGER : GEQDSK_TOKEN_REAL;
}
