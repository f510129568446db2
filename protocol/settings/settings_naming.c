/* The settings that every verdict names. */
#include "protocol/settings/settings.h"

#include "protocol/codec/text.h"

#include <string.h>

void settings_name_in_verdict(const struct settings *settings, struct verdict_message *message)
{
	const struct margin_options *solver = &settings->solver;
	if (solver->wall.kind == MARGIN_WALL_CONFORMAL) {
		snprintf(message->wall, sizeof message->wall, "conformal:%.10g", solver->wall.gap);
	} else {
		const char *wall =
			solver->wall.kind == MARGIN_WALL_OUTLINE ? settings->wall_file : "none";
		text_clean(message->wall, sizeof message->wall, wall, strlen(wall));
	}
	snprintf(message->sawtooth, sizeof message->sawtooth, "%s",
		 solver->tolerate_sawtooth ? "tolerate" : "report");
}
