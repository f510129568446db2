#include "protocol/files/keys.h"

#include "protocol/codec/text.h"
#include "protocol/files/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zmq.h>

enum { KEY_BYTES = 32, LINE_SIZE = 1024 };

static bool open_key(struct output_file *file, const char *name, const char *ending,
		     struct output_rules rules, char *why)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s.%s", name, ending);
	return output_file_open(file, path, rules, why);
}

bool keys_generate(const char *name, bool force, struct key_pair *pair,
		   char why[MARGIN_DETAIL_SIZE])
{
	if (zmq_curve_keypair(pair->public_key, pair->secret_key) != 0) {
		return text_fail(why, "cannot make a key: %s", zmq_strerror(errno));
	}
	struct output_file secret = {0}, public = {0};
	struct output_rules secret_rules = {.force = force, .secret = true};
	bool written = open_key(&secret, name, "key", secret_rules, why) &&
		       open_key(&public, name, "pub", (struct output_rules){.force = force}, why);
	if (written) {
		fprintf(secret.stream, "%s\n", pair->secret_key);
		fprintf(public.stream, "%s\n", pair->public_key);
		written = output_file_commit(&secret, why) && output_file_commit(&public, why);
	}
	output_file_discard(&secret);
	output_file_discard(&public);
	return written;
}

/* "#" is also a digit of Z85, so a line is a comment only if it is not a key. */
static const char *add_line(struct key_list *list, char *line)
{
	if (strncmp(line, TEXT_BYTE_ORDER_MARK, strlen(TEXT_BYTE_ORDER_MARK)) == 0) {
		line += strlen(TEXT_BYTE_ORDER_MARK);
	}
	char *rest;
	const char *word = strtok_r(line, " \t\r\n", &rest);
	uint8_t bytes[KEY_BYTES];
	if (!word || strlen(word) != KEY_TEXT_SIZE - 1 || !zmq_z85_decode(bytes, word)) {
		return !word || word[0] == '#' ? NULL : "not a key of 40 Z85 characters";
	}
	if (list->count == KEYS_MAX) {
		return "too many keys; the limit is 256";
	}
	memcpy(list->keys[list->count++], word, KEY_TEXT_SIZE);
	return NULL;
}

bool keys_read_list(const char *path, struct key_list *list, char why[MARGIN_DETAIL_SIZE])
{
	FILE *file = fopen(path, "re");
	if (!file) {
		return text_fail(why, "%s: %s", path, strerror(errno));
	}
	char line[LINE_SIZE];
	const char *fault = NULL;
	int number = 0;
	for (list->count = 0; !fault && fgets(line, sizeof line, file); number++) {
		bool whole = strchr(line, '\n') || feof(file);
		fault = whole ? add_line(list, line) : "the line is too long, or is not text";
	}
	fault = !fault && ferror(file) ? strerror(errno) : fault;
	fclose(file);
	return !fault || text_fail(why, "%s:%d: %s", path, number, fault);
}

bool keys_read_secret(const char *path, struct key_pair *pair, char why[MARGIN_DETAIL_SIZE])
{
	struct key_list list = {0};
	struct stat facts;
	if (!keys_read_list(path, &list, why)) {
		return false;
	}
	if (stat(path, &facts) != 0 || facts.st_mode & S_IRWXO) {
		return text_fail(why, "%s is open to every user; a secret key needs chmod o-rwx",
				 path);
	}
	if (list.count != 1) {
		return text_fail(why, "%s should hold one key, but has %d", path, list.count);
	}
	memcpy(pair->secret_key, list.keys[0], KEY_TEXT_SIZE);
	return zmq_curve_public(pair->public_key, pair->secret_key) == 0 ||
	       text_fail(why, "%s: %s", path, zmq_strerror(errno));
}
