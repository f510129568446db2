/* CURVE keys in files. A key is 40 characters of Z85. A list has one public key a line, with an
 * optional note after it, and comments that start with "#". A secret key's file is a list of one.
 */
#ifndef PROTOCOL_FILES_KEYS_H
#define PROTOCOL_FILES_KEYS_H

#include "solver/verdict.h"

enum { KEY_TEXT_SIZE = 41, KEYS_MAX = 256 };

struct key_list {
	int count;
	char keys[KEYS_MAX][KEY_TEXT_SIZE];
};

struct key_pair {
	char public_key[KEY_TEXT_SIZE], secret_key[KEY_TEXT_SIZE];
};

/* Makes a pair and writes NAME.key, for its owner only, and NAME.pub. Only with force does it
 * replace a file. */
bool keys_generate(const char *name, bool force, struct key_pair *pair,
		   char why[MARGIN_DETAIL_SIZE]);

/* Refuses a file that everyone can read. */
bool keys_read_secret(const char *path, struct key_pair *pair, char why[MARGIN_DETAIL_SIZE]);

/* Also reads a NAME.pub. */
bool keys_read_list(const char *path, struct key_list *list, char why[MARGIN_DETAIL_SIZE]);

#endif
