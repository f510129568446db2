#include "protocol/codec/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the printable character that starts here, or 0 (Unicode's table 3-7). */
static size_t printable_length(const unsigned char *at, size_t left)
{
	if (at[0] < 0x80) {
		return at[0] >= 0x20 && at[0] != 0x7f;
	}
	size_t length = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
	if (at[0] < 0xc2 || at[0] > 0xf4 || length > left) {
		return 0;
	}
	unsigned code = at[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80) {
			return 0;
		}
		code = code << 6 | (at[i] & 0x3fU);
	}
	static const unsigned least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
	bool surrogate = code >= 0xd800 && code < 0xe000;
	return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void text_clean(char *to, size_t size, const char *from, size_t length)
{
	size_t used = 0;
	while (used < length) {
		size_t step = printable_length((const unsigned char *)from + used, length - used);
		if (used + (step ? step : 1) >= size) {
			break;
		}
		if (!step) {
			to[used++] = '?';
		}
		for (; step; step--, used++) {
			to[used] = from[used];
		}
	}
	to[used] = '\0';
}

bool text_fail(char why[MARGIN_DETAIL_SIZE], const char *format, ...)
{
	char raw[MARGIN_DETAIL_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(raw, sizeof raw, format, arguments);
	va_end(arguments);
	text_clean(why, MARGIN_DETAIL_SIZE, raw, strlen(raw));
	return false;
}
