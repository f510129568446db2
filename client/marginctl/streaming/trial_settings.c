#include "client/marginctl/streaming/trial_settings.h"

#include "protocol/codec/text.h"

#include <string.h>

enum { FIRST_KEY = 0x5000, STATUS_TIMEOUT_MS = 200 };

static bool is_at(const struct setting *setting, size_t offset, size_t size)
{
	return setting->offset >= offset && setting->offset < offset + size;
}

#define IS(setting, member) \
	is_at(setting, offsetof(struct settings, member), sizeof(((struct settings *)0)->member))

/* Nothing that would make the private daemon take the real one's sockets, files or processors. */
static bool decides(const struct setting *setting)
{
	return (setting->solver && !IS(setting, solver.backend)) || IS(setting, alarm) ||
	       IS(setting, limit_every_s) || IS(setting, machine);
}

static error_t on_option(int key, char *value, struct argp_state *state)
{
	if (key < FIRST_KEY || key >= FIRST_KEY + settings_count) {
		return ARGP_ERR_UNKNOWN;
	}
	struct trial_changes *changes = state->input;
	const char *name = settings_table[key - FIRST_KEY].name;
	struct settings scratch = {0};
	char why[MARGIN_DETAIL_SIZE];
	if (!settings_set(&scratch, name, value, why)) {
		argp_error(state, "--%s: %s", name, why);
	}
	changes->values[key - FIRST_KEY] = value;
	changes->any = true;
	return 0;
}

const struct argp *trial_changes_argp(void)
{
	static struct argp_option options[SETTINGS_MAX + 1];
	static const struct argp argp = {.options = options, .parser = on_option};
	struct argp_option *next = options;
	for (int i = 0; i < settings_count; i++) {
		const struct setting *setting = &settings_table[i];
		if (decides(setting) || IS(setting, config)) {
			*next++ = (struct argp_option){.name = setting->name,
						       .key = FIRST_KEY + i,
						       .arg = setting->argument,
						       .doc = setting->help};
		}
	}
	return &argp;
}

static const char *value_given(const struct trial_changes *changes, const char *name)
{
	return changes->values[setting_named(name) - settings_table];
}

static bool set(struct settings *settings, const char *name, const char *value,
		char why[MARGIN_DETAIL_SIZE])
{
	return !value || !*value || settings_set(settings, name, value, why) ||
	       text_fail(why, "%s: %s", name, why);
}

static bool take_running(const struct status_pairs *running, struct settings *settings,
			 char why[MARGIN_DETAIL_SIZE])
{
	for (int i = 0; i < running->count; i++) {
		const struct status_pair *pair = &running->pairs[i];
		const struct setting *setting = setting_named(pair->name);
		if (setting && decides(setting) && !set(settings, pair->name, pair->value, why)) {
			return false;
		}
	}
	return true;
}

static bool take_recorded(const struct verdict_message *recorded, struct settings *settings,
			  char why[MARGIN_DETAIL_SIZE])
{
	const struct margin_verdict *result = &recorded->result;
	if (result->mode_count) {
		settings->solver.n_count = result->mode_count;
		for (int i = 0; i < result->mode_count; i++) {
			settings->solver.n[i] = result->modes[i].n;
		}
	}
	return set(settings, "wall", recorded->wall, why) &&
	       set(settings, "sawtooth", recorded->sawtooth, why);
}

bool trial_find_base(const struct margin_address *address, const struct verdict_message *recorded,
		     struct trial_base *base, char why[MARGIN_DETAIL_SIZE])
{
	struct status status;
	settings_default(&base->settings);
	bool running = !address->endpoint &&
		       margin_control(address, CONTROL_STATUS, STATUS_TIMEOUT_MS, &status, why);
	base->origin = running ? "daemon" : "defaults";
	if (running && !take_running(&status.settings, &base->settings, why)) {
		return false;
	}
	return take_recorded(recorded, &base->settings, why);
}

bool trial_apply(const struct trial_changes *changes, const struct settings *base,
		 struct settings *tried, char why[MARGIN_DETAIL_SIZE])
{
	const char *config = value_given(changes, "config");
	*tried = *base;
	if (config) {
		settings_default(tried);
		if (!set(tried, "machine", base->machine, why) ||
		    !settings_read_file(tried, config, why)) {
			return false;
		}
	}
	for (int i = 0; i < settings_count; i++) {
		if (!set(tried, settings_table[i].name, changes->values[i], why)) {
			return false;
		}
	}
	return true;
}

json_t *trial_differences(const struct settings *base, const struct settings *tried)
{
	struct status_pairs before, after;
	settings_describe(base, &before);
	settings_describe(tried, &after);
	json_t *differences = json_object();
	for (int i = 0; i < settings_count; i++) {
		const char *was = before.pairs[i].value, *is = after.pairs[i].value;
		if (decides(&settings_table[i]) && strcmp(was, is) != 0) {
			json_object_set_new(differences, settings_table[i].name,
					    json_pack("{ss ss}", "before", was, "after", is));
		}
	}
	return differences;
}

void trial_options_for(const struct settings *settings, struct trial_options *options)
{
	struct status_pairs described;
	settings_describe(settings, &described);
	int count = 0;
	options->words[count++] = "--deadline-ms=600000";
	options->words[count++] = "--record=off";
	for (int i = 0; i < settings_count; i++) {
		const struct status_pair *pair = &described.pairs[i];
		if (decides(&settings_table[i]) && *pair->value) {
			snprintf(options->texts[i], sizeof options->texts[i], "--%s=%s", pair->name,
				 pair->value);
			options->words[count++] = options->texts[i];
		}
	}
	options->words[count] = NULL;
}
