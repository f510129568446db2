/* The report's page: the drawing code and the results in one file that loads nothing else. */
#ifndef CLIENT_MARGINCTL_OUTPUT_REPORT_HTML_H
#define CLIENT_MARGINCTL_OUTPUT_REPORT_HTML_H

#include "protocol/settings/settings.h"

#include <jansson.h>

/* Near the start of every page, so that a later run may replace it. */
#define HTML_MARK "<meta name=\"generator\" content=\"margind\">"

/* A new reference: the settings that bear on a result. */
json_t *html_describe_settings(const struct settings *settings);

/* Consumes `about`, which has the `settings` and, for a logged shot, its `story`. */
void html_begin(FILE *stream, json_t *about);
void html_add_result(FILE *stream, const char *json);
void html_end(FILE *stream);

#endif
