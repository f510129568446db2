#include "protocol/files/keys.h"

#include "protocol/codec/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_BYTES = 32, LINE_SIZE = 1024 };

static bool write_key(const char *path, mode_t mode, const char *key, char why[MARGIN_DETAIL_SIZE])
{
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL, mode);
	if (file < 0) {
		return text_fail(why, "%s: %s", path, strerror(errno));
	}
	bool written = (dprintf(file, "%s\n", key) == KEY_TEXT_SIZE && fsync(file) == 0) ||
		       text_fail(why, "%s: %s", path, strerror(errno));
	close(file);
	if (!written) {
		unlink(path);
	}
	return written;
}

bool keys_generate(const char *name, struct key_pair *pair, char why[MARGIN_DETAIL_SIZE])
{
	char secret_path[PATH_MAX], public_path[PATH_MAX];
	snprintf(secret_path, sizeof secret_path, "%s.key", name);
	snprintf(public_path, sizeof public_path, "%s.pub", name);
	if (zmq_curve_keypair(pair->public_key, pair->secret_key) != 0) {
		return text_fail(why, "cannot make a key: %s", zmq_strerror(errno));
	}
	if (!write_key(secret_path, 0600, pair->secret_key, why)) {
		return false;
	}
	if (!write_key(public_path, 0644, pair->public_key, why)) {
		unlink(secret_path);
		return false;
	}
	return true;
}

/* "#" is also a digit of Z85, so a line is a comment only if it is not a key. */
static const char *add_line(struct key_list *list, char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0) {
		line += strlen(byte_order_mark);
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
