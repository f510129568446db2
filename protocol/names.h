/* The words that stand for each enum's values on the wire, in JSON, in the log and in settings. */
#ifndef PROTOCOL_NAMES_H
#define PROTOCOL_NAMES_H

#include "solver/verdict.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The daemon's fourth outcome: a snapshot that was not solved, and says nothing of the plasma. */
#define MARGIN_SKIPPED ((enum margin_outcome)(MARGIN_UNSTABLE + 1))

/* Zero, as in a result that no daemon has judged, is no level at all. */
enum alarm_level { ALARM_NONE, ALARM_OK, ALARM_WARNING, ALARM_ALARM };

/* What set the level. */
enum alarm_cause {
	ALARM_CAUSE_NONE,
	ALARM_CAUSE_STABLE,
	ALARM_CAUSE_SAWTOOTH,
	ALARM_CAUSE_UNSTABLE,
	ALARM_CAUSE_VERTICAL,
	ALARM_CAUSE_MARGIN,
	ALARM_CAUSE_TREND,
	ALARM_CAUSE_BETA_LIMIT,
	ALARM_CAUSE_WALL_MODE,
	ALARM_CAUSE_BALLOONING,
	ALARM_CAUSE_TEARING,
	ALARM_CAUSE_DENSITY,
	ALARM_CAUSE_LOW_Q,
	ALARM_CAUSE_EDGE,
	ALARM_CAUSE_DOUBT,
	ALARM_CAUSE_NO_VERDICT,
	ALARM_CAUSE_NO_PLASMA,
	ALARM_CAUSE_COUNT,
};

/* Troubles of the daemon itself. A set of them is a mask of 1 << fault. */
enum fault {
	FAULT_LOG_FAILING,
	FAULT_LOG_UNUSABLE,
	FAULT_LOG_ROWS_LOST,
	FAULT_RECORDING_FAILING,
	FAULT_SOLVER_HUNG,
	FAULT_RELOAD_FAILED,
	FAULT_REALTIME_REFUSED,
	FAULT_UNREACHABLE,
	FAULT_CLOCK_AHEAD,
	FAULT_OUT_OF_ORDER,
	FAULT_SHOTS_INTERLEAVED,
	FAULT_SPARE_LOST,
	FAULT_COUNT,
};

/* words[value]; NULL for a value that is written as null. */
struct names {
	int count;
	const char *const *words;
};

#define NAMES(...) \
	{ \
		sizeof(const char *const[]){__VA_ARGS__} / sizeof(char *), (const char *const[]) \
		{ \
			__VA_ARGS__ \
		} \
	}

extern const struct names outcome_names, reason_names, kind_names, alarm_names, alarm_cause_names,
	fault_names, check_names, check_state_names, preconditioner_names, backend_names;

/* NULL for a value that has no word. */
const char *names_word(const struct names *names, int value);

/* -1 for a word that is not among them. */
int names_find(const struct names *names, const char *word, size_t length);

/* Writes "a, b or c". */
void names_list(const struct names *names, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
