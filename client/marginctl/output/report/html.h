/* The report's page: the drawing code and the results in one file that loads nothing else. */
#ifndef CLIENT_MARGINCTL_OUTPUT_REPORT_HTML_H
#define CLIENT_MARGINCTL_OUTPUT_REPORT_HTML_H

#include "protocol/settings/settings.h"

/* Near the start of every page, so that a later run may replace it. */
#define HTML_MARK "<meta name=\"generator\" content=\"margind\">"

/* thinned: some pictures will be left out. */
void html_begin(FILE *stream, const struct settings *settings, bool thinned);
void html_add_result(FILE *stream, const char *json);
void html_end(FILE *stream);

#endif
