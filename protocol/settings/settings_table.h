/* The table of settings, shared by the files that read and describe them. */
#ifndef PROTOCOL_SETTINGS_SETTINGS_TABLE_H
#define PROTOCOL_SETTINGS_SETTINGS_TABLE_H

#include "protocol/settings/settings.h"

enum setting_type {
	SETTING_INTEGER,
	SETTING_REAL,
	SETTING_CHOICE,
	SETTING_SWITCH, /* a choice of two, kept in a bool */
	SETTING_TEXT,
	SETTING_MODES,
	SETTING_WALL,
	SETTING_CHECKS,
	SETTING_CPUS,
	SETTING_ADDRESS,
};

struct setting {
	const char *name, *argument; /* no argument: a flag on the command line */
	enum setting_type type;
	size_t offset;
	const char *initial; /* as it would be typed */
	const char *help;
	double low, high;
	const char *zero_word; /* "auto" or "off": stands for 0, outside the range */
	const struct names *names;
	const char *heading; /* starts a group in --help */
	bool solver, needs_restart;
};

#define SETTING_CONFORMAL "conformal:"

/* The other checks follow from these, or from the wall's resistance. */
static const unsigned CHOSEN_CHECKS =
	1U << MARGIN_CHECK_VERTICAL | 1U << MARGIN_CHECK_TEARING | 1U << MARGIN_CHECK_BALLOONING;

enum { SETTINGS_MAX = STATUS_PAIRS_MAX };

extern const struct setting settings_table[];
extern const int settings_count;

/* "_" is as good as "-", and case does not matter. */
const struct setting *setting_named(const char *name);

#endif
