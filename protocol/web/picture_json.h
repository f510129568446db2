/* A mode's picture as JSON, for the status page, the report and the mode file. */
#ifndef PROTOCOL_WEB_PICTURE_JSON_H
#define PROTOCOL_WEB_PICTURE_JSON_H

#include "solver/picture.h"
#include "solver/verdict.h"

#include <jansson.h>

enum picture_detail {
	PICTURE_FOR_DRAWING, /* four decimals, and the outline of every third surface */
	PICTURE_IN_FULL,
};

/* A new reference. docs/page.md lists the keys. */
json_t *picture_to_json(const struct margin_picture *picture, enum picture_detail detail);

/* The index of the mode whose margin is the verdict's or, when there is no margin, of the first
 * with its outcome. -1 when there is none. */
int picture_choose_mode(const struct margin_verdict *verdict);

#endif
