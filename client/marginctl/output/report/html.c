#include "client/marginctl/output/report/html.h"

#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/web/embedded.h"

#include <stdlib.h>
#include <string.h>

EMBED(report_html, EMBED_FILE("protocol/web/panels.html")
			   EMBED_FILE("client/marginctl/output/report/report.html"));
EMBED(report_script, EMBED_FILE("client/marginctl/output/report/report.js"));

/* With no "<" in it, no file's name can end the element. JSON has that character only in strings.
 */
static void add_data(FILE *stream, const char *kind, const char *json)
{
	fprintf(stream, "<script type=\"application/json\" class=\"%s\">", kind);
	for (const char *at; (at = strchr(json, '<')); json = at + 1) {
		fprintf(stream, "%.*s\\u003c", (int)(at - json), json);
	}
	fprintf(stream, "%s</script>\n", json);
}

/* The settings that bear on a result. */
static const struct names shown =
	NAMES("n", "wall", "edge", "sawtooth", "elements", "order", "harmonics");

json_t *html_describe_settings(const struct settings *settings)
{
	struct status_pairs all;
	settings_describe(settings, &all);
	json_t *object = json_object();
	for (const struct status_pair *pair = all.pairs; pair < all.pairs + all.count; pair++) {
		if (names_find(&shown, pair->name, strlen(pair->name)) >= 0 &&
		    strcmp(pair->value, "auto") != 0) {
			json_object_set_new(object, pair->name, json_string(pair->value));
		}
	}
	return object;
}

void html_begin(FILE *stream, json_t *about)
{
	fprintf(stream,
		"<!DOCTYPE html>\n<html lang=\"en\" class=\"light\">\n"
		"<meta charset=\"utf-8\">\n" HTML_MARK "\n<title>Stability report</title>\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
		"<style>\n%s</style>\n%s",
		drawing_style, report_html);
	json_object_set_new(about, "release", json_string(MARGIND_VERSION));
	char *text = command_need(json_dumps(about, JSON_LINE_FLAGS));
	add_data(stream, "about", text);
	free(text);
	json_decref(about);
}

void html_add_result(FILE *stream, const char *json)
{
	add_data(stream, "result", json);
}

void html_end(FILE *stream)
{
	fprintf(stream, "<script>\n%s</script>\n<script>\n%s</script>\n</html>\n", drawing_script,
		report_script);
}
