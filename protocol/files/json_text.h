/* JSON as Python and OMAS write it, with NaN and Infinity, which are read as null. */
#ifndef PROTOCOL_FILES_JSON_TEXT_H
#define PROTOCOL_FILES_JSON_TEXT_H

#include <jansson.h>

/* A new reference, or NULL with the error set. A byte-order mark may come first. */
json_t *json_text_parse(const char *text, size_t size, json_error_t *error);

#endif
