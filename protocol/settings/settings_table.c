#include "protocol/settings/settings_table.h"

#include <ctype.h>

static const struct names sawtooth_names = NAMES("report", "tolerate");
static const struct names switch_names = NAMES("no", "yes");
static const struct names record_names = NAMES("events", "all", "off");

#define SETTING(key, shown, kind, member, first, words) \
	.name = (key), .argument = (shown), .type = SETTING_##kind, \
	.offset = offsetof(struct settings, member), .initial = (first), .help = (words)
#define RANGE(least, most) .low = (least), .high = (most)

const struct setting settings_table[] = {
	{SETTING("n", "LIST", MODES, solver, "1,2,3", "toroidal mode numbers, such as 1,2 or 1-6"),
	 .solver = true, .heading = "Solver:"},
	{SETTING("wall", "WALL", WALL, solver.wall, "none",
		 "none, conformal:GAP with GAP in plasma half-widths, or a file of R and Z"),
	 .solver = true},
	{SETTING("wall-resistance", "OHMS", REAL, solver.wall_resistance_ohm, "none",
		 "the wall's resistivity over its thickness, for the wall mode's growth rate"),
	 RANGE(1e-12, 1), .zero_word = "none", .solver = true},
	{SETTING("checks", "LIST", CHECKS, solver.checks_off, "all",
		 "all, none, or some of vertical, tearing and ballooning"),
	 .solver = true},
	{SETTING("edge", "PSI_N", REAL, solver.edge_psi_n, "auto", "where the plasma is cut"),
	 RANGE(0.5, 1), .zero_word = "auto", .solver = true},
	{SETTING("sawtooth", "WORD", SWITCH, solver.tolerate_sawtooth, "tolerate",
		 "tolerate a sawtooth, or report it as unstable"),
	 .names = &sawtooth_names, .solver = true},
	{SETTING("elements", "N", INTEGER, solver.elements, "auto", "radial elements"),
	 RANGE(1, MARGIN_ELEMENTS_MAX), .zero_word = "auto", .solver = true},
	{SETTING("order", "P", INTEGER, solver.order, "auto", "the elements' polynomial order"),
	 RANGE(1, MARGIN_ORDER_MAX), .zero_word = "auto", .solver = true},
	{SETTING("harmonics", "M", INTEGER, solver.harmonics, "auto",
		 "poloidal harmonics in a block"),
	 RANGE(MARGIN_HARMONICS_MIN, MARGIN_HARMONICS_MAX), .zero_word = "auto", .solver = true},
	{SETTING("preconditioner", "WORD", CHOICE, solver.preconditioner, "lu",
		 "lu, cyclic, local-lu, diagonal or none"),
	 .names = &preconditioner_names, .solver = true},
	{SETTING("threads", "T", INTEGER, solver.threads, "auto",
		 "solver threads; auto is one a core"),
	 RANGE(1, MARGIN_THREADS_MAX), .zero_word = "auto", .solver = true},
	{SETTING("backend", "WORD", CHOICE, solver.backend, "cpu", "cpu, cuda or mpi"),
	 .names = &backend_names, .solver = true, .needs_restart = true},

	{SETTING("config", "FILE", TEXT, config, "",
		 "read settings from FILE; options override it"),
	 .heading = "Files:", .needs_restart = true},
	{SETTING("runtime-dir", "DIR", TEXT, runtime_dir, "",
		 "where the sockets go (default: /run/margind for root, else "
		 "$XDG_RUNTIME_DIR/margind)"),
	 .needs_restart = true},
	{SETTING("state-dir", "DIR", TEXT, state_dir, "",
		 "where the log and recordings go (default: /var/lib/margind for root, else "
		 "~/.local/state/margind)"),
	 .needs_restart = true},
	{SETTING("machine", "FILE", TEXT, machine, "",
		 "the machine's description, for snapshots of raw magnetics")},

	{SETTING("deadline-ms", "MS", REAL, deadline_ms, "500",
		 "from a snapshot's arrival to its verdict's publication"),
	 RANGE(0.01, 3.6e6), .heading = "Timing:"},
	{SETTING("stale-ms", "MS", REAL, stale_ms, "auto",
		 "how long a verdict is valid, from its snapshot's sending; auto is four "
		 "deadlines, "
		 "and at least 1000"),
	 RANGE(1, 8.64e7), .zero_word = "auto"},
	{SETTING("heartbeat-ms", "MS", REAL, heartbeat_ms, "250", "between heartbeats"),
	 RANGE(5, 60000)},
	{SETTING("priority", "P", INTEGER, priority, "off",
		 "real-time priority of the solver; the event loop takes P + 1"),
	 RANGE(1, 98), .zero_word = "off", .needs_restart = true},
	{SETTING("cpus", "LIST", CPUS, cpus, "", "run only on these processors, such as 2,4-7"),
	 .needs_restart = true},
	{SETTING("lock-memory", NULL, SWITCH, lock_memory, "no", "keep all memory in RAM"),
	 .names = &switch_names, .needs_restart = true},

	{SETTING("warning-margin", "X", REAL, alarm.warning_margin, "0.1",
		 "warn below this margin"),
	 RANGE(0, 10), .heading = "Early warning:"},
	{SETTING("alarm-margin", "X", REAL, alarm.alarm_margin, "0.02", "alarm below this margin"),
	 RANGE(0, 10)},
	{SETTING("margin-hysteresis", "X", REAL, alarm.margin_hysteresis, "0.02",
		 "a level ends this far above its margin"),
	 RANGE(0, 10)},
	{SETTING("warning-time-s", "S", REAL, alarm.warning_time_s, "0.5",
		 "warn when the margin will reach zero sooner"),
	 RANGE(0, 3600)},
	{SETTING("alarm-time-s", "S", REAL, alarm.alarm_time_s, "0.1",
		 "alarm when the margin will reach zero sooner"),
	 RANGE(0, 3600)},
	{SETTING("time-hysteresis", "FACTOR", REAL, alarm.time_hysteresis, "1.5",
		 "a level ends at this multiple of its time"),
	 RANGE(1, 100)},
	{SETTING("hold-time-s", "S", REAL, alarm.hold_time_s, "0.25",
		 "a level that the margin set outlasts its cause by this"),
	 RANGE(0, 3600)},
	{SETTING("trend-snapshots", "N", INTEGER, alarm.trend_snapshots, "10",
		 "fit the margin's rate of change to this many snapshots"),
	 RANGE(3, SETTINGS_TREND_MAX)},
	{SETTING("limit-every-s", "S", REAL, limit_every_s, "0.08",
		 "find beta_n_limit this often, on idle processors"),
	 RANGE(0.01, 3600), .zero_word = "off", .needs_restart = true},
	{SETTING("warning-limit-share", "X", REAL, alarm.warning_limit_share, "0.9",
		 "warn from this share of beta_n_limit"),
	 RANGE(0.01, 1), .zero_word = "off"},
	{SETTING("warning-vertical-margin", "X", REAL, alarm.warning_vertical_margin, "0.15",
		 "warn below this vertical margin"),
	 RANGE(0, 100)},
	{SETTING("alarm-vertical-margin", "X", REAL, alarm.alarm_vertical_margin, "0.05",
		 "alarm below this vertical margin"),
	 RANGE(0, 100)},
	{SETTING("vertical-rate-per-s", "RATE", REAL, alarm.vertical_rate_per_s, "off",
		 "the vertical growth rate that your controller holds: warn near it, alarm above"),
	 RANGE(0.01, 1e7), .zero_word = "off"},
	{SETTING("warning-tearing-21", "X", REAL, alarm.warning_delta_prime[0], "off",
		 "warn from this delta_prime on the 2/1 surface"),
	 RANGE(0.01, 1e6), .zero_word = "off"},
	{SETTING("warning-tearing-32", "X", REAL, alarm.warning_delta_prime[1], "off",
		 "warn from this delta_prime on the 3/2 surface"),
	 RANGE(0.01, 1e6), .zero_word = "off"},
	{SETTING("warning-tearing-rise-per-s", "RATE", REAL, alarm.warning_tearing_rise_per_s,
		 "off", "warn when either of those rises this fast"),
	 RANGE(0.01, 1e9), .zero_word = "off"},
	{SETTING("warning-q95", "Q", REAL, alarm.warning_q95, "2.2", "warn below this q95"),
	 RANGE(0.1, 100), .zero_word = "off"},
	{SETTING("warning-greenwald", "X", REAL, alarm.warning_greenwald, "0.9",
		 "warn from this Greenwald fraction"),
	 RANGE(0.01, 10), .zero_word = "off"},

	{SETTING("retention-days", "DAYS", REAL, retention_days, "off",
		 "delete older rows of the log"),
	 RANGE(0.001, 36500), .zero_word = "off", .heading = "Log and recordings:"},
	{SETTING("record", "WORD", CHOICE, record, "events",
		 "record snapshots around each rise to alarm (events), all, or off"),
	 .names = &record_names},
	{SETTING("record-before", "N", INTEGER, record_before, "50", "snapshots before an event"),
	 RANGE(0, SETTINGS_RECORD_BEFORE_MAX)},
	{SETTING("record-after", "N", INTEGER, record_after, "20", "snapshots after an event"),
	 RANGE(0, 1e6)},
	{SETTING("record-max-mb", "MB", INTEGER, record_max_mb, "1024",
		 "the oldest recordings are deleted to stay under this size"),
	 RANGE(1, 1e8)},

	{SETTING("http", "PORT", INTEGER, http_port, "off", "serve the status page on 127.0.0.1"),
	 RANGE(1, 65535), .zero_word = "off", .needs_restart = true, .heading = "Network:"},
	{SETTING("submit-tcp", "ADDRESS:PORT", ADDRESS, tcp[WIRE_SUBMIT], "",
		 "also take snapshots over TCP"),
	 .needs_restart = true},
	{SETTING("subscribe-tcp", "ADDRESS:PORT", ADDRESS, tcp[WIRE_PUBLISH], "",
		 "also publish verdicts over TCP"),
	 .needs_restart = true},
	{SETTING("control-tcp", "ADDRESS:PORT", ADDRESS, tcp[WIRE_CONTROL], "",
		 "also take control requests over TCP"),
	 .needs_restart = true},
	{SETTING("secret-key", "FILE", TEXT, secret_key, "",
		 "the daemon's CURVE key, which TCP needs beyond loopback"),
	 .needs_restart = true},
	{SETTING("submit-keys", "FILE", TEXT, client_keys[WIRE_SUBMIT], "",
		 "public keys of those who may submit over TCP")},
	{SETTING("subscribe-keys", "FILE", TEXT, client_keys[WIRE_PUBLISH], "",
		 "public keys of those who may subscribe")},
	{SETTING("control-keys", "FILE", TEXT, client_keys[WIRE_CONTROL], "",
		 "public keys of those who may ask for status and reload")},
};

const int settings_count = sizeof settings_table / sizeof *settings_table;
_Static_assert(sizeof settings_table / sizeof *settings_table <= SETTINGS_MAX, "status lists all");

const struct setting *setting_named(const char *name)
{
	for (int i = 0; i < settings_count; i++) {
		const char *known = settings_table[i].name, *given = name;
		while (*known && *known == (*given == '_' ? '-' : tolower((unsigned char)*given))) {
			known++;
			given++;
		}
		if (!*known && !*given) {
			return &settings_table[i];
		}
	}
	return NULL;
}
