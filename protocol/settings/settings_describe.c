/* Settings as they would be typed, and so whether two differ. */
#include "protocol/codec/text.h"
#include "protocol/settings/settings_table.h"

#include <string.h>

static void describe_modes(const struct margin_options *options, char *text, size_t size)
{
	for (int i = 0, used = 0; i < options->n_count; i++) {
		used += snprintf(text + used, size - used, "%s%d", i ? "," : "", options->n[i]);
	}
}

static void describe_checks(unsigned off, char *text, size_t size)
{
	snprintf(text, size, off ? "none" : "all");
	for (int check = 0, used = 0; off && check < MARGIN_CHECKS; check++) {
		if (CHOSEN_CHECKS & ~off & 1U << check) {
			used += snprintf(text + used, size - used, "%s%s", used ? "," : "",
					 names_word(&check_names, check));
		}
	}
}

static void describe_number(const struct setting *setting, double number, char *text, size_t size)
{
	if (number == 0 && setting->zero_word) {
		snprintf(text, size, "%s", setting->zero_word);
	} else {
		snprintf(text, size, "%.10g", number);
	}
}

static void describe_wall(const struct settings *settings, char *text, size_t size)
{
	const struct margin_wall *wall = &settings->solver.wall;
	if (wall->kind == MARGIN_WALL_CONFORMAL) {
		snprintf(text, size, SETTING_CONFORMAL "%.10g", wall->gap);
	} else {
		const char *word = wall->kind == MARGIN_WALL_OUTLINE ? settings->wall_file : "none";
		text_clean(text, size, word, strlen(word));
	}
}

static void describe(const struct settings *settings, const struct setting *setting,
		     char text[SETTINGS_PATH_SIZE])
{
	const void *at = (const char *)settings + setting->offset;
	const size_t size = SETTINGS_PATH_SIZE;
	switch (setting->type) {
	case SETTING_MODES:
		describe_modes(at, text, size);
		break;
	case SETTING_CHECKS:
		describe_checks(*(const unsigned *)at, text, size);
		break;
	case SETTING_INTEGER:
		describe_number(setting, *(const int *)at, text, size);
		break;
	case SETTING_REAL:
		describe_number(setting, *(const double *)at, text, size);
		break;
	case SETTING_CHOICE:
		snprintf(text, size, "%s", names_word(setting->names, *(const int *)at));
		break;
	case SETTING_SWITCH:
		snprintf(text, size, "%s", names_word(setting->names, *(const bool *)at));
		break;
	case SETTING_WALL:
		describe_wall(settings, text, size);
		break;
	default:
		snprintf(text, size, "%s", (const char *)at);
	}
}

void settings_name_in_verdict(const struct settings *settings, struct verdict_message *message)
{
	describe_wall(settings, message->wall, sizeof message->wall);
	snprintf(message->sawtooth, sizeof message->sawtooth, "%s",
		 names_word(setting_named("sawtooth")->names, settings->solver.tolerate_sawtooth));
}

void settings_describe(const struct settings *settings, struct status_pairs *pairs)
{
	char text[SETTINGS_PATH_SIZE];
	pairs->count = settings_count;
	for (int i = 0; i < settings_count; i++) {
		struct status_pair *pair = &pairs->pairs[i];
		describe(settings, &settings_table[i], text);
		snprintf(pair->name, sizeof pair->name, "%s", settings_table[i].name);
		text_clean(pair->value, sizeof pair->value, text, strlen(text));
	}
}

static bool differs(const struct settings *now, const struct settings *next,
		    const struct setting *setting)
{
	char before[SETTINGS_PATH_SIZE], after[SETTINGS_PATH_SIZE];
	describe(now, setting, before);
	describe(next, setting, after);
	return strcmp(before, after) != 0;
}

const char *settings_needing_restart(const struct settings *now, const struct settings *next)
{
	for (int i = 0; i < settings_count; i++) {
		if (settings_table[i].needs_restart && differs(now, next, &settings_table[i])) {
			return settings_table[i].name;
		}
	}
	return NULL;
}

bool settings_solver_differs(const struct settings *now, const struct settings *next)
{
	for (int i = 0; i < settings_count; i++) {
		if (settings_table[i].solver && differs(now, next, &settings_table[i])) {
			return true;
		}
	}
	return false;
}
