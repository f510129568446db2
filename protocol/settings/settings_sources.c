/* The two places that settings come from: the configuration file and the command line. */
#include "protocol/codec/text.h"
#include "protocol/settings/settings_table.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { LINE_SIZE = 2 * SETTINGS_PATH_SIZE, LINES_MAX = 10000, FIRST_KEY = 0x4000 };

struct settings_reader {
	struct settings *settings;
	FILE *stream;
	const char *path;
	char *why;
	bool failed;
	int line, set_on_line[SETTINGS_MAX];
};

static char *refuse_line(struct settings_reader *reading, const char *fault)
{
	reading->failed =
		!text_fail(reading->why, "%s:%d: %s", reading->path, reading->line, fault);
	return NULL;
}

/* As fgets(), but a carriage return also ends a line, and a no-break space is a space. */
static char *next_line(char *line, int size, struct settings_reader *reading)
{
	int byte = reading->failed ? EOF : getc(reading->stream), length = 0;
	if (byte == EOF) {
		return NULL;
	}
	if (++reading->line > LINES_MAX) {
		return refuse_line(reading, "the file has too many lines");
	}
	for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(reading->stream)) {
		if (!byte || length + 2 >= size) {
			return refuse_line(reading, byte ? "the line is too long"
							 : "this is not UTF-8 text");
		}
		if (byte == 0xa0 && length && line[length - 1] == '\xc2') {
			line[length - 1] = ' ';
		} else {
			line[length++] = (char)byte;
		}
	}
	if (byte == '\r' && (byte = getc(reading->stream)) != '\n') {
		ungetc(byte, reading->stream);
	}
	line[length] = '\0';
	return line;
}

static bool apply(struct settings_reader *reading, const char *name, const char *value,
		  char why[MARGIN_DETAIL_SIZE])
{
	const struct setting *setting = setting_named(name);
	if (!setting || setting->offset == offsetof(struct settings, config)) {
		return text_fail(why, "no such setting");
	}
	int *set_on_line = &reading->set_on_line[setting - settings_table];
	if (*set_on_line) {
		return text_fail(why, "already set on line %d", *set_on_line);
	}
	*set_on_line = reading->line;

	char bare[LINE_SIZE];
	int length = (int)strlen(value);
	int quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
	snprintf(bare, sizeof bare, "%.*s", length - 2 * quoted, value + quoted);
	return settings_set(reading->settings, name, bare, why);
}

static char *trimmed(char *text)
{
	char *end = text + strlen(text);
	while (end > text && isspace((unsigned char)end[-1])) {
		*--end = '\0';
	}
	return text + strspn(text, " \t");
}

/* A comment starts a line or follows a space, so a path may hold its sign. */
static void drop_comment(char *line)
{
	for (char *at = line; *at; at++) {
		if (strchr("#;", *at) && (at == line || isspace((unsigned char)at[-1]))) {
			*at = '\0';
			return;
		}
	}
}

static void read_line(struct settings_reader *reading, char *line)
{
	if (strncmp(line, TEXT_BYTE_ORDER_MARK, strlen(TEXT_BYTE_ORDER_MARK)) == 0) {
		line += strlen(TEXT_BYTE_ORDER_MARK);
	}
	drop_comment(line);
	line = trimmed(line);
	/* Sections only group lines for the reader's eye. */
	if (!*line || (*line == '[' && strchr(line, ']'))) {
		return;
	}
	char *separator = strpbrk(line, "=:"), why[MARGIN_DETAIL_SIZE];
	if (!separator) {
		refuse_line(reading, "expected key = value");
		return;
	}
	*separator = '\0';
	const char *name = trimmed(line);
	if (!apply(reading, name, trimmed(separator + 1), why)) {
		reading->failed = !text_fail(reading->why, "%s:%d: %.60s: %s", reading->path,
					     reading->line, name, why);
	}
}

bool settings_read_stream(struct settings *settings, FILE *stream, const char *path,
			  char why[MARGIN_DETAIL_SIZE])
{
	struct settings_reader reading = {
		.settings = settings, .stream = stream, .path = path, .why = why};
	char line[LINE_SIZE] = "";
	while (next_line(line, sizeof line, &reading)) {
		read_line(&reading, line);
	}
	return ferror(stream) ? text_fail(why, "%s: %s", path, strerror(errno)) : !reading.failed;
}

bool settings_read_file(struct settings *settings, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	FILE *stream = fopen(path, "re");
	if (!stream) {
		return text_fail(why, "%s: %s", path, strerror(errno));
	}
	bool good = settings_read_stream(settings, stream, path, why);
	fclose(stream);
	return good;
}

static error_t on_option(int key, char *value, struct argp_state *state)
{
	if (key < FIRST_KEY || key >= FIRST_KEY + settings_count) {
		return ARGP_ERR_UNKNOWN;
	}
	const char *name = settings_table[key - FIRST_KEY].name;
	char why[MARGIN_DETAIL_SIZE];
	if (!settings_set(state->input, name, value ? value : "yes", why)) {
		argp_error(state, "--%s: %s", name, why);
		return EINVAL;
	}
	return 0;
}

/* argp keeps pointers into all of this, so it lives as long as the program. */
struct options {
	struct argp argp;
	struct argp_option list[2 * SETTINGS_MAX];
	char help[SETTINGS_MAX][200];
};

static const struct argp *build(struct options *options, bool solver)
{
	if (options->argp.parser) {
		return &options->argp;
	}
	struct argp_option *next = options->list;
	for (int i = 0; i < settings_count; i++) {
		const struct setting *setting = &settings_table[i];
		if (setting->solver != solver) {
			continue;
		}
		if (setting->heading) {
			*next++ = (struct argp_option){.doc = setting->heading};
		}
		snprintf(options->help[i], sizeof options->help[i],
			 *setting->initial && setting->argument ? "%s (default: %s)" : "%s",
			 setting->help, setting->initial);
		*next++ = (struct argp_option){.name = setting->name,
					       .key = FIRST_KEY + i,
					       .arg = setting->argument,
					       .doc = options->help[i]};
	}
	options->argp = (struct argp){.options = options->list, .parser = on_option};
	return &options->argp;
}

const struct argp *settings_solver_argp(void)
{
	static struct options options;
	return build(&options, true);
}

const struct argp *settings_daemon_argp(void)
{
	static struct options options;
	return build(&options, false);
}
