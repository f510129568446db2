/* Text from outside, made safe to store and to show. */
#ifndef PROTOCOL_CODEC_TEXT_H
#define PROTOCOL_CODEC_TEXT_H

#include "solver/verdict.h"

#include <stddef.h>

/* In UTF-8, with which Windows programs begin a text file. */
#define TEXT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Copies as much as fits, with a terminator. The copy is valid UTF-8 in which "?" stands for each
 * stray byte and control character. Every decoder passes its texts through this. */
void text_clean(char *to, size_t size, const char *from, size_t length);

/* Writes the cause of a failure, cleaned, and returns false. */
bool text_fail(char why[MARGIN_DETAIL_SIZE], const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
