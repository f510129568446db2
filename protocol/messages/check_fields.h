/* The checks' figures, as parts of a verdict's table. */
#ifndef PROTOCOL_MESSAGES_CHECK_FIELDS_H
#define PROTOCOL_MESSAGES_CHECK_FIELDS_H

#include "protocol/codec/fields.h"

/* check_status_fields describes the whole array of statuses, as a map by the checks' names. */
extern const struct fields vertical_fields, tearing_fields, ballooning_fields, check_status_fields;

#endif
