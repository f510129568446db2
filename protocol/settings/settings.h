/* The one table of settings, behind the configuration file, margind's options and the solver
 * options of marginctl. */
#ifndef PROTOCOL_SETTINGS_SETTINGS_H
#define PROTOCOL_SETTINGS_SETTINGS_H

#include "protocol/control.h"
#include "protocol/verdict_message.h"
#include "solver/margin.h"

#include <argp.h>
#include <sched.h>
#include <stdio.h>

enum { SETTINGS_PATH_SIZE = 1024, SETTINGS_TREND_MAX = 128, SETTINGS_RECORD_BEFORE_MAX = 1000 };

enum record_mode { RECORD_EVENTS, RECORD_ALL, RECORD_OFF };

struct alarm_settings {
	double warning_margin, alarm_margin, margin_hysteresis;
	double warning_time_s, alarm_time_s, time_hysteresis, hold_time_s;
	int trend_snapshots;
	double warning_vertical_margin, alarm_vertical_margin, warning_q95;

	/* Ceilings, of which 0 is off. */
	double warning_limit_share, vertical_rate_per_s, warning_greenwald;
	double warning_delta_prime[2]; /* of the 2/1 and the 3/2 */
	double warning_tearing_rise_per_s;
};

/* Plain data. An empty text is a setting that was not given. */
struct settings {
	struct margin_options solver; /* without the wall's outline: see settings_load_solver() */
	char wall_file[SETTINGS_PATH_SIZE];

	char config[SETTINGS_PATH_SIZE], machine[SETTINGS_PATH_SIZE];
	char runtime_dir[SETTINGS_PATH_SIZE], state_dir[SETTINGS_PATH_SIZE];
	double deadline_ms, stale_ms, heartbeat_ms, limit_every_s;
	struct alarm_settings alarm;

	double retention_days;
	enum record_mode record;
	int record_before, record_after, record_max_mb;

	int priority;
	char cpus[SETTINGS_PATH_SIZE];
	bool lock_memory;

	int http_port; /* 0: no page */
	char tcp[WIRE_SOCKET_COUNT][SETTINGS_PATH_SIZE];
	char client_keys[WIRE_SOCKET_COUNT][SETTINGS_PATH_SIZE];
	char secret_key[SETTINGS_PATH_SIZE];
};

void settings_default(struct settings *settings);

/* name is a long option without its dashes. On failure nothing changes, and why says what the
 * value should be, but does not repeat the name. */
bool settings_set(struct settings *settings, const char *name, const char *value,
		  char why[MARGIN_DETAIL_SIZE]);

/* Applies a configuration file. why gives the file, the line and the key. */
bool settings_read_file(struct settings *settings, const char *path, char why[MARGIN_DETAIL_SIZE]);
bool settings_read_stream(struct settings *settings, FILE *stream, const char *path,
			  char why[MARGIN_DETAIL_SIZE]);

/* Children for argp, whose input is a struct settings. A bad value goes to argp_error(). */
const struct argp *settings_solver_argp(void);
const struct argp *settings_daemon_argp(void);

/* Every setting, as it would be typed. */
void settings_describe(const struct settings *settings, struct status_pairs *pairs);

/* Fills the verdict's `wall` and `sawtooth`. */
void settings_name_in_verdict(const struct settings *settings, struct verdict_message *message);

/* The name of a setting that differs between the two and that a reload cannot change, or NULL. */
const char *settings_needing_restart(const struct settings *now, const struct settings *next);
bool settings_solver_differs(const struct settings *now, const struct settings *next);

/* The meaning of two kinds of text setting. */
enum address_reach { ADDRESS_INVALID, ADDRESS_NETWORK, ADDRESS_LOOPBACK };
enum address_reach settings_address_reach(const char *address);
bool settings_read_cpus(const char *list, cpu_set_t *cpus);

/* Fills the options, reading the wall's file if there is one. Release them when the solver has been
 * made. */
bool settings_load_solver(const struct settings *settings, struct margin_options *options,
			  char why[MARGIN_DETAIL_SIZE]);
void settings_release_solver(struct margin_options *options);

/* Those two steps with margin_solver_create() between them. */
struct margin_solver *settings_create_solver(const struct settings *settings,
					     char why[MARGIN_DETAIL_SIZE]);

#endif
