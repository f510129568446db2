/* How a slice of measurements was fitted, channel by channel. */
#ifndef PROTOCOL_MESSAGES_FIT_JSON_H
#define PROTOCOL_MESSAGES_FIT_JSON_H

#include "solver/reconstruction/reconstruction.h"

#include <jansson.h>

struct fit_entry {
	char name[MARGIN_NAME_SIZE];
	const char *kind, *state;
	const struct margin_channel_fit *fit;
};

/* The channels of every group in turn, the plasma current, then the MSE. False past the end. */
bool fit_entry_at(const struct margin_machine *machine, const struct margin_fit *fit, int index,
		  struct fit_entry *entry);

/* A new reference. The fit must have its channels. */
json_t *fit_to_json(const struct margin_machine *machine, const struct margin_fit *fit);

#endif
