/* Draws the mode of a logged verdict, by solving its recorded snapshot again on one thread. */
#ifndef PROTOCOL_STORY_REDRAW_H
#define PROTOCOL_STORY_REDRAW_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"
#include "solver/reconstruction/reconstruction.h"

#include <jansson.h>

/* Keeps what is slow to make from one moment to the next. Starts as all zero. */
struct redraw {
	struct settings solver_settings;
	struct margin_solver *solver;
	char machine_path[SETTINGS_PATH_SIZE];
	struct margin_machine *machine;
	struct margin_reconstructor *reconstructor;
};

/* {shape, margin}, or {absent} with the reason in words. The row gives n, the wall and the sawtooth
 * rule, and the settings all else, the state directory and the machine included. cancel may be
 * NULL. */
json_t *redraw_mode(struct redraw *redraw, const struct settings *settings,
		    const struct verdict_message *row, const atomic_bool *cancel);

/* Leaves it as at the start. */
void redraw_release(struct redraw *redraw);

#endif
