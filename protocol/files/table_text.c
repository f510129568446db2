#include "protocol/files/table_text.h"

#include "protocol/codec/text.h"
#include "protocol/files/geqdsk_scan.h"

#include <errno.h>
#include <string.h>

enum { NUMBER_SIZE = 96, GROUP_DIGITS = 3 };

/* A line that has not ended by here never will: the stream may be endless. */
static const size_t GIVE_UP_BYTES = 64 * (size_t)TABLE_LINE_BYTES_MAX;

static const char DIGITS[] = "0123456789";

/* Returns the whole line's length, and keeps as much as fits. */
static size_t read_line(struct table_lines *lines)
{
	size_t length = 0;
	int c;
	while ((c = getc_unlocked(lines->stream)) != EOF && c != '\n' && c != '\r' &&
	       length < GIVE_UP_BYTES) {
		if (length < TABLE_LINE_BYTES_MAX) {
			lines->text[length] = (char)c;
		}
		length++;
	}
	lines->text[length < TABLE_LINE_BYTES_MAX ? length : TABLE_LINE_BYTES_MAX] = '\0';
	lines->ended = c == EOF || length == GIVE_UP_BYTES;
	if (c == '\r' && (c = getc_unlocked(lines->stream)) != '\n') {
		ungetc(c, lines->stream);
	}
	return length;
}

enum table_line table_next_line(struct table_lines *lines, char why[MARGIN_DETAIL_SIZE])
{
	if (lines->ended) {
		return TABLE_END;
	}
	size_t length = read_line(lines), mark_size = strlen(TEXT_BYTE_ORDER_MARK);
	lines->number++;
	if (ferror(lines->stream)) {
		text_fail(why, "cannot read it: %s", strerror(errno));
	} else if (length > TABLE_LINE_BYTES_MAX) {
		text_fail(why, "line %ld is longer than %d MB", lines->number,
			  TABLE_LINE_BYTES_MAX >> 20);
	} else if (strlen(lines->text) < length) {
		text_fail(why,
			  "line %ld has a NUL byte, so it is damaged or not UTF-8 text (UTF-16 and "
			  "workbooks are not read)",
			  lines->number);
	} else {
		if (strncmp(lines->text, TEXT_BYTE_ORDER_MARK, mark_size) == 0) {
			memmove(lines->text, lines->text + mark_size, length - mark_size + 1);
		}
		return lines->ended && length == 0 ? TABLE_END : TABLE_LINE;
	}
	return TABLE_BAD_LINE;
}

void table_make_plain(char *text)
{
	static const struct {
		const char *typeset;
		char plain;
	} lookalikes[] = {
		{"\t", ' '}, {"\u00a0", ' '}, {"\u202f", ' '}, {"\u2212", '-'}, {"\u2013", '-'},
	};
	char *to = text;
	for (const char *from = text; *from;) {
		char plain = *from;
		size_t size = 1;
		bool unusual = plain == '\t' || (unsigned char)plain >= 0x80;
		for (size_t k = 0; unusual && k < sizeof lookalikes / sizeof *lookalikes; k++) {
			if (strncmp(from, lookalikes[k].typeset, strlen(lookalikes[k].typeset)) ==
			    0) {
				plain = lookalikes[k].plain;
				size = strlen(lookalikes[k].typeset);
			}
		}
		*to++ = plain;
		from += size;
	}
	*to = '\0';
}

/* Takes the marks out of a whole part such as 1,234,567. 0,125 has no such part. */
static void remove_grouping(char *text, char decimal_mark)
{
	const char marks[] = {decimal_mark == ',' ? '.' : ',', ' ', '\'', '\0'};
	char *first = text + (*text == '-' || *text == '+');
	size_t leading = strspn(first, DIGITS);
	if (leading == 0 || leading > GROUP_DIGITS || *first == '0') {
		return;
	}
	for (char *at = first + leading;
	     *at && strchr(marks, *at) && strspn(at + 1, DIGITS) == GROUP_DIGITS;
	     at += GROUP_DIGITS) {
		memmove(at, at + 1, strlen(at));
	}
}

bool table_number(const char *cell, char decimal_mark, double *value)
{
	char text[NUMBER_SIZE];
	if (strlen(cell) >= sizeof text) {
		return false;
	}
	memcpy(text, cell, strlen(cell) + 1);
	table_make_plain(text);
	remove_grouping(text, decimal_mark);
	if (decimal_mark == ',') {
		if (strchr(text, '.')) {
			return false;
		}
		char *comma = strchr(text, ',');
		if (comma) {
			*comma = '.';
		}
	}
	struct geqdsk_scan scan = {text, text + strlen(text), 1};
	return geqdsk_scan_number(&scan, value) >= GEQDSK_TOKEN_INTEGER && scan.at == scan.end;
}

int table_mark_vote(const char *cell)
{
	if (!strpbrk(cell, ".,")) {
		return 0;
	}
	double value;
	bool with_comma = table_number(cell, ',', &value),
	     with_point = table_number(cell, '.', &value);
	if (with_comma && with_point) {
		return strchr(cell, ',') ? 1 : -1;
	}
	return with_comma ? TABLE_SURE : with_point ? -TABLE_SURE : 0;
}
