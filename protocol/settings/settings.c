/* Settings from the text of their values. */
#include "protocol/settings/settings.h"

#include "protocol/codec/text.h"
#include "protocol/files/wall_file.h"
#include "protocol/settings/settings_table.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct names flag_words = NAMES("no", "yes", "false", "true", "off", "on", "0", "1");
static const double GAP_MAX = 100;
static const char LIST_SEPARATORS[] = ", \t";

static bool read_number(const char *text, double *number)
{
	char *end;
	*number = strtod(text, &end);
	return end != text && !*end && isfinite(*number);
}

static bool set_number(const struct setting *setting, void *at, const char *value,
		       char why[MARGIN_DETAIL_SIZE])
{
	bool whole = setting->type == SETTING_INTEGER;
	double number = 0;
	bool zero = setting->zero_word && strcasecmp(value, setting->zero_word) == 0;
	if (!zero && !(read_number(value, &number) && number >= setting->low &&
		       number <= setting->high && (!whole || number == floor(number)))) {
		return text_fail(why, "expected %s%sa %snumber from %.10g to %.10g, not \"%s\"",
				 setting->zero_word ? setting->zero_word : "",
				 setting->zero_word ? " or " : "", whole ? "whole " : "",
				 setting->low, setting->high, value);
	}
	if (whole) {
		*(int *)at = (int)number;
	} else {
		*(double *)at = number;
	}
	return true;
}

static bool set_choice(const struct setting *setting, void *at, const char *value,
		       char why[MARGIN_DETAIL_SIZE])
{
	const struct names *names = setting->argument ? setting->names : &flag_words;
	for (int i = 0; i < names->count; i++) {
		if (strcasecmp(value, names->words[i]) != 0) {
			continue;
		}
		if (setting->type == SETTING_SWITCH) {
			*(bool *)at = i % 2;
		} else {
			*(int *)at = i;
		}
		return true;
	}
	char words[128];
	names_list(setting->names, words, sizeof words);
	return text_fail(why, "expected %s, not \"%s\"", words, value);
}

static bool set_text(char *at, const char *value, char why[MARGIN_DETAIL_SIZE])
{
	size_t length = strlen(value);
	if (length >= SETTINGS_PATH_SIZE) {
		return text_fail(why, "the value is longer than %d bytes", SETTINGS_PATH_SIZE - 1);
	}
	memcpy(at, value, length + 1);
	return true;
}

/* Takes "3" or "3-5", and the comma or spaces after it, from the front of a list. */
static bool next_range(const char **list, long *first, long *last)
{
	char *end;
	if (!isdigit((unsigned char)**list)) {
		return false;
	}
	*first = *last = strtol(*list, &end, 10);
	if (end[0] == '-' && isdigit((unsigned char)end[1])) {
		*last = strtol(end + 1, &end, 10);
	}
	*list = end + strspn(end, LIST_SEPARATORS);
	return *first <= *last;
}

static bool set_modes(struct margin_options *options, const char *value,
		      char why[MARGIN_DETAIL_SIZE])
{
	struct margin_options made = *options;
	bool taken[MARGIN_N_MAX + 1] = {false};
	const char *list = value;
	made.n_count = 0;
	do {
		long first, last;
		if (!next_range(&list, &first, &last) || last > MARGIN_N_MAX) {
			return text_fail(
				why,
				"expected numbers from 1 to %d, such as 1,2,3 or 1-6, not \"%s\"",
				MARGIN_N_MAX, value);
		}
		if (first == 0) {
			return text_fail(
				why, "n = 0 is not supported here: the vertical check covers it, "
				     "given a machine with resistances");
		}
		for (int n = (int)first; n <= last; taken[n++] = true) {
			if (taken[n]) {
				continue;
			}
			if (made.n_count == MARGIN_MODES_MAX) {
				return text_fail(why, "at most %d values of n", MARGIN_MODES_MAX);
			}
			made.n[made.n_count++] = n;
		}
	} while (*list);
	*options = made;
	return true;
}

static bool set_wall(struct settings *settings, const char *value, char why[MARGIN_DETAIL_SIZE])
{
	struct margin_wall wall = {.kind = MARGIN_WALL_OUTLINE};
	if (strcasecmp(value, "none") == 0) {
		wall.kind = MARGIN_WALL_NONE;
	} else if (!*value || strcasecmp(value, "conformal") == 0) {
		return text_fail(why, "expected none, conformal:GAP or an outline file");
	} else if (strncasecmp(value, SETTING_CONFORMAL, strlen(SETTING_CONFORMAL)) == 0) {
		wall.kind = MARGIN_WALL_CONFORMAL;
		if (!read_number(value + strlen(SETTING_CONFORMAL), &wall.gap) || wall.gap <= 0 ||
		    wall.gap > GAP_MAX) {
			return text_fail(
				why,
				"expected a gap above 0 and up to %g plasma half-widths, as in "
				"conformal:0.3, not \"%s\"",
				GAP_MAX, value);
		}
	}
	if (!set_text(settings->wall_file, wall.kind == MARGIN_WALL_OUTLINE ? value : "", why)) {
		return false;
	}
	settings->solver.wall = wall;
	return true;
}

static bool set_checks(unsigned *off, const char *value, char why[MARGIN_DETAIL_SIZE])
{
	bool all = strcasecmp(value, "all") == 0;
	if (all || strcasecmp(value, "none") == 0) {
		*off = all ? 0 : CHOSEN_CHECKS;
		return true;
	}
	unsigned wanted = 0;
	const char *list = value;
	do {
		size_t length = strcspn(list, LIST_SEPARATORS);
		unsigned named = 0;
		for (int check = 0; check < MARGIN_CHECKS; check++) {
			const char *word = names_word(&check_names, check);
			if (strlen(word) == length && strncasecmp(list, word, length) == 0) {
				named = CHOSEN_CHECKS & 1U << check;
			}
		}
		if (!named) {
			return text_fail(why,
					 "expected all, none, or some of vertical, tearing and "
					 "ballooning, not \"%s\"",
					 value);
		}
		wanted |= named;
		list += length + strspn(list + length, LIST_SEPARATORS);
	} while (*list);
	*off = CHOSEN_CHECKS & ~wanted;
	return true;
}

bool settings_read_cpus(const char *list, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	while (*list) {
		long first, last;
		if (!next_range(&list, &first, &last) || last >= CPU_SETSIZE) {
			return false;
		}
		for (; first <= last; first++) {
			CPU_SET(first, cpus);
		}
	}
	return true;
}

enum address_reach settings_address_reach(const char *address)
{
	char host[INET6_ADDRSTRLEN];
	unsigned char number[sizeof(struct in6_addr)];
	bool six = address[0] == '[';
	const char *colon = strrchr(address, ':');
	if (!colon || !isdigit((unsigned char)colon[1]) ||
	    sscanf(address, six ? "[%45[^]]" : "%45[^:]", host) != 1 ||
	    address + strlen(host) + (six ? 2 : 0) != colon) {
		return ADDRESS_INVALID;
	}
	char *end;
	long port = strtol(colon + 1, &end, 10);
	if (*end || port < 1 || port > UINT16_MAX ||
	    inet_pton(six ? AF_INET6 : AF_INET, host, number) != 1) {
		return ADDRESS_INVALID;
	}
	bool loopback = six ? memcmp(number, &in6addr_loopback, sizeof number) == 0
			    : number[0] == IN_LOOPBACKNET;
	return loopback ? ADDRESS_LOOPBACK : ADDRESS_NETWORK;
}

bool settings_set(struct settings *settings, const char *name, const char *value,
		  char why[MARGIN_DETAIL_SIZE])
{
	const struct setting *setting = setting_named(name);
	if (!setting) {
		return text_fail(why, "no such setting");
	}
	void *at = (char *)settings + setting->offset;
	cpu_set_t cpus;
	switch (setting->type) {
	case SETTING_INTEGER:
	case SETTING_REAL:
		return set_number(setting, at, value, why);
	case SETTING_CHOICE:
	case SETTING_SWITCH:
		return set_choice(setting, at, value, why);
	case SETTING_MODES:
		return set_modes(at, value, why);
	case SETTING_WALL:
		return set_wall(settings, value, why);
	case SETTING_CHECKS:
		return set_checks(at, value, why);
	case SETTING_CPUS:
		return settings_read_cpus(value, &cpus)
			       ? set_text(at, value, why)
			       : text_fail(why, "expected a list such as 2,4-7, not \"%s\"", value);
	case SETTING_ADDRESS:
		return !*value || settings_address_reach(value) != ADDRESS_INVALID
			       ? set_text(at, value, why)
			       : text_fail(why,
					   "expected a numeric address and a port, such as "
					   "127.0.0.1:5701 or [::1]:5701, not \"%s\"",
					   value);
	default:
		return set_text(at, value, why);
	}
}

void settings_default(struct settings *settings)
{
	char why[MARGIN_DETAIL_SIZE];
	*settings = (struct settings){.solver = margin_options_default()};
	for (int i = 0; i < settings_count; i++) {
		settings_set(settings, settings_table[i].name, settings_table[i].initial, why);
	}
}

bool settings_load_solver(const struct settings *settings, struct margin_options *options,
			  char why[MARGIN_DETAIL_SIZE])
{
	*options = settings->solver;
	if (options->wall.kind != MARGIN_WALL_OUTLINE) {
		return true;
	}
	struct wall_file file;
	if (!wall_file_read(settings->wall_file, &file, why)) {
		return text_fail(why, "wall %s: %s", settings->wall_file, why);
	}
	size_t count = file.outline.count, bytes = count * sizeof(double);
	double *points = malloc(2 * bytes);
	if (points) {
		options->wall.outline =
			(struct margin_outline){(int)count, memcpy(points, file.outline.r_m, bytes),
						memcpy(points + count, file.outline.z_m, bytes)};
	}
	wall_file_free(&file);
	return points || text_fail(why, "out of memory");
}

void settings_release_solver(struct margin_options *options)
{
	free((void *)options->wall.outline.r_m);
	options->wall.outline = (struct margin_outline){0};
}

struct margin_solver *settings_create_solver(const struct settings *settings,
					     char why[MARGIN_DETAIL_SIZE])
{
	struct margin_options options;
	if (!settings_load_solver(settings, &options, why)) {
		return NULL;
	}
	struct margin_solver *solver = margin_solver_create(&options, why);
	settings_release_solver(&options);
	return solver;
}
