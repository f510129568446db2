/* The beta limits as JSON, for marginctl and the Python package. */
#ifndef PROTOCOL_MESSAGES_LIMITS_JSON_H
#define PROTOCOL_MESSAGES_LIMITS_JSON_H

#include "solver/limit/limit.h"

#include <jansson.h>

/* Returns a new reference. */
json_t *limits_to_json(const struct margin_limits *limits);

#endif
