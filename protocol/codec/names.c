#include "protocol/names.h"

#include <stdio.h>
#include <string.h>

const struct names outcome_names = NAMES("unknown", "stable", "unstable", "skipped");
const struct names reason_names =
	NAMES(NULL, "late", "marginal", "unresolved", "bad_input", "no_plasma", "stale");
const struct names kind_names = NAMES(NULL, "external", "internal", "sawtooth", "edge");
const struct names alarm_names = NAMES(NULL, "ok", "warning", "alarm");
const struct names alarm_cause_names =
	NAMES(NULL, "stable", "sawtooth", "unstable", "vertical", "margin", "trend", "beta_limit",
	      "wall_mode", "ballooning", "tearing", "density", "low_q", "edge", "doubt",
	      "no_verdict", "no_plasma");
const struct names fault_names =
	NAMES("log_failing", "log_unusable", "log_rows_lost", "recording_failing", "solver_hung",
	      "reload_failed", "realtime_refused", "unreachable", "clock_ahead", "out_of_order",
	      "shots_interleaved", "spare_lost");
const struct names check_names =
	NAMES("ballooning", "vertical", "wall_mode", "tearing", "higher_n");
const struct names check_state_names = NAMES(NULL, "done", "off", "inapplicable", "late", "failed");
const struct names preconditioner_names = NAMES("lu", "cyclic", "local-lu", "diagonal", "none");
const struct names backend_names = NAMES("cpu", "cuda", "mpi");

const char *names_word(const struct names *names, int value)
{
	return value >= 0 && value < names->count ? names->words[value] : NULL;
}

int names_find(const struct names *names, const char *word, size_t length)
{
	for (int i = 0; i < names->count; i++) {
		const char *known = names->words[i];
		if (known && strlen(known) == length && memcmp(known, word, length) == 0) {
			return i;
		}
	}
	return -1;
}

void names_list(const struct names *names, char *text, size_t size)
{
	size_t used = 0;
	for (int i = 0; i < names->count && used < size; i++) {
		if (names->words[i]) {
			const char *joint = i + 1 < names->count ? ", " : " or ";
			used += snprintf(text + used, size - used, "%s%s", used ? joint : "",
					 names->words[i]);
		}
	}
}
