/* The settings that `replay` can try in a private daemon: all that decide a verdict or its level.
 */
#ifndef CLIENT_MARGINCTL_STREAMING_TRIAL_SETTINGS_H
#define CLIENT_MARGINCTL_STREAMING_TRIAL_SETTINGS_H

#include "client/library/margin_client.h"
#include "protocol/settings/settings_table.h"

#include <jansson.h>

/* All zero: nothing is changed. The texts are those of the command line. */
struct trial_changes {
	bool any;
	const char *values[SETTINGS_MAX]; /* by place in the table of settings */
};

/* A child for argp, whose input is a struct trial_changes. */
const struct argp *trial_changes_argp(void);

/* What the snapshots were judged with, as far as is known: the settings of the daemon at the
 * address, if one answers, under those that the recorded verdict names. `origin` says which. */
struct trial_base {
	struct settings settings;
	const char *origin;
};

bool trial_find_base(const struct margin_address *address, const struct verdict_message *recorded,
		     struct trial_base *base, char why[MARGIN_DETAIL_SIZE]);

/* The configuration file, if one was given, takes the place of the base. Options go over both. */
bool trial_apply(const struct trial_changes *changes, const struct settings *base,
		 struct settings *tried, char why[MARGIN_DETAIL_SIZE]);

/* A new object with {"before", "after"} for each setting that differs. */
json_t *trial_differences(const struct settings *base, const struct settings *tried);

/* The options of a daemon that decides by these settings, misses no deadline and records nothing.
 */
struct trial_options {
	const char *words[SETTINGS_MAX + 1];
	char texts[SETTINGS_MAX][STATUS_NAME_SIZE + MARGIN_DETAIL_SIZE + sizeof "--="];
};

void trial_options_for(const struct settings *settings, struct trial_options *options);

#endif
