#include "protocol/files/json_text.h"

#include "protocol/codec/text.h"

#include <string.h>

/* Hands the text to the parser piece by piece, so that a large file is not copied. */
struct feed {
	const char *at, *end;
	bool quoted;
};

static bool pass_word(struct feed *feed, const char *word)
{
	size_t length = strlen(word);
	bool found =
		(size_t)(feed->end - feed->at) >= length && memcmp(feed->at, word, length) == 0;
	feed->at += found ? length : 0;
	return found;
}

static bool pass_not_finite(struct feed *feed)
{
	return !feed->quoted && (pass_word(feed, "NaN") || pass_word(feed, "Infinity") ||
				 pass_word(feed, "-Infinity") || pass_word(feed, "-NaN"));
}

static size_t fill(void *buffer, size_t room, void *context)
{
	static const char null[] = {'n', 'u', 'l', 'l'};
	struct feed *feed = context;
	char *to = buffer;
	size_t used = 0;
	while (feed->at < feed->end && used + sizeof null <= room) {
		char next = *feed->at;
		if ((next == 'N' || next == 'I' || next == '-') && pass_not_finite(feed)) {
			memcpy(to + used, null, sizeof null);
			used += sizeof null;
			continue;
		}
		feed->quoted ^= next == '"';
		to[used++] = *feed->at++;
		if (next == '\\' && feed->at < feed->end) {
			to[used++] = *feed->at++;
		}
	}
	return used;
}

json_t *json_text_parse(const char *text, size_t size, json_error_t *error)
{
	struct feed feed = {.at = text, .end = text + size};
	pass_word(&feed, TEXT_BYTE_ORDER_MARK);
	return json_load_callback(fill, &feed, JSON_REJECT_DUPLICATES, error);
}
