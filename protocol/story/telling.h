/* A shot's story in sentences, as JSON for the command, the report and the page. Each function
 * returns a new reference, or NULL, saying why, when the log cannot be read. */
#ifndef PROTOCOL_STORY_TELLING_H
#define PROTOCOL_STORY_TELLING_H

#include "protocol/story/story.h"

#include <jansson.h>

/* A verdict with all its keys, its row_id, and an alarm_detail even if an older release logged it.
 */
json_t *telling_moment(const struct verdict_message *row, int64_t row_id);

/* One of story->changes: {time_s, alarm, alarm_cause, alarm_detail, sequence}. */
json_t *telling_change(const struct story *story, struct log_reader *log, size_t index,
		       char why[MARGIN_DETAIL_SIZE]);

/* {shot, replayed, began_unix_ns, ended_unix_ns, heading, changes, remarks, key}. Of more than
 * `most` changes, it keeps the first and the last few. A remark has a `text`. Whatever is about one
 * verdict has its time_s and row_id. */
json_t *telling_story(const struct story *story, struct log_reader *log, size_t most,
		      char why[MARGIN_DETAIL_SIZE]);

#endif
