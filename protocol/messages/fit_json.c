#include "protocol/messages/fit_json.h"

#include "protocol/codec/json.h"

#include <string.h>

static const char *const STATES[] = {
	[MARGIN_CHANNEL_OFF] = "off",
	[MARGIN_CHANNEL_LEFT_OUT] = "left_out",
	[MARGIN_CHANNEL_FIXED] = "fixed",
	[MARGIN_CHANNEL_USED] = "used",
};

static const char *const KINDS[MARGIN_GROUPS] = {"coil", "passive", "loop", "probe"};

bool fit_entry_at(const struct margin_machine *machine, const struct margin_fit *fit, int index,
		  struct fit_entry *entry)
{
	int group = 0;
	for (; group < MARGIN_GROUPS && index >= machine->count[group]; group++) {
		index -= machine->count[group];
	}
	if (group < MARGIN_GROUPS) {
		*entry = (struct fit_entry){.kind = KINDS[group],
					    .fit = &fit->channels[group][index]};
		memcpy(entry->name, machine->channels[group][index].name, sizeof entry->name);
	} else if (index == 0) {
		*entry = (struct fit_entry){.name = "ip", .kind = "ip", .fit = &fit->ip};
	} else if (index - 1 < fit->mse_count) {
		*entry = (struct fit_entry){.kind = "mse", .fit = &fit->mse[index - 1]};
		snprintf(entry->name, sizeof entry->name, MARGIN_MSE_NAME, index - 1);
	} else {
		return false;
	}
	entry->state = STATES[entry->fit->state];
	return true;
}

json_t *fit_to_json(const struct margin_machine *machine, const struct margin_fit *fit)
{
	json_t *channels = json_array();
	struct fit_entry entry;
	for (int index = 0; fit_entry_at(machine, fit, index, &entry); index++) {
		json_array_append_new(channels,
				      json_pack("{ss ss ss ss? so so so so}", "name", entry.name,
						"kind", entry.kind, "state", entry.state, "fault",
						entry.fit->fault, "measured",
						json_real_or_null(entry.fit->measured), "fitted",
						json_real_or_null(entry.fit->fitted), "sigma",
						json_real_or_null(entry.fit->sigma), "chi_squared",
						json_real_or_null(entry.fit->chi_squared)));
	}
	return json_pack("{si sf si so si so so}", "iterations", fit->iterations, "elapsed_ms",
			 fit->elapsed_ms, "extra_solves", fit->extra_solves, "chi_squared",
			 json_real_or_null(fit->chi_squared), "channels_used", fit->channels_used,
			 "loop_offset_wb", json_real_or_null(fit->loop_offset_wb), "channels",
			 channels);
}
