#include "client/marginctl/output/report/html.h"

#include "client/marginctl/command.h"
#include "protocol/web/embedded.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

EMBED(report_html, EMBED_FILE("client/marginctl/output/report/report.html"));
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

static json_t *settings_to_json(const struct settings *settings)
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

void html_begin(FILE *stream, const struct settings *settings, bool thinned)
{
	fprintf(stream,
		"<!DOCTYPE html>\n<html lang=\"en\" class=\"light\">\n<meta "
		"charset=\"utf-8\">\n" HTML_MARK "\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
		"<style>\n%s</style>\n%s",
		drawing_style, report_html);
	json_t *about = json_pack("{ss so sb}", "release", MARGIND_VERSION, "settings",
				  settings_to_json(settings), "thinned", thinned);
	char *text = command_need(json_dumps(about, 0));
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
