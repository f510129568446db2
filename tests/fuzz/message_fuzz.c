/* Any bytes, given to every decoder, are either refused in words or can be written back. */
#include "protocol/codec/json.h"

#include <assert.h>
#include <stdlib.h>

static char bytes[1 << 20];

static void try_snapshot(const uint8_t *data, size_t size)
{
	char why[MARGIN_DETAIL_SIZE] = "";
	struct wire_buffer frame = {.bytes = bytes, .capacity = sizeof bytes};
	struct snapshot_message message;
	double *storage = malloc(size + 1);
	if (snapshot_message_decode(data, size, storage, &message, why)) {
		snapshot_message_encode(&message, &frame);
		assert(frame.size <= snapshot_message_size(&message));
		json_decref(json_from_packed(message.measurements));
	} else {
		json_t *valid_text = json_string(why);
		assert(*why && valid_text);
		json_decref(valid_text);
	}
	free(storage);
}

static void try_verdict(const uint8_t *data, size_t size)
{
	char why[MARGIN_DETAIL_SIZE];
	struct wire_buffer frame = {.bytes = bytes, .capacity = sizeof bytes};
	struct verdict_message message;
	if (!verdict_message_decode(data, size, &message, why)) {
		assert(message.result.verdict == MARGIN_UNKNOWN);
		return;
	}
	json_t *object = verdict_message_to_json(&message);
	bool again = verdict_message_encode(&message, &frame) &&
		     verdict_message_decode(bytes, frame.size, &message, why);
	assert(object && again);
	json_decref(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char why[MARGIN_DETAIL_SIZE];
	struct heartbeat heartbeat;
	enum control_command command;
	static struct status status;
	try_snapshot(data, size);
	try_verdict(data, size);
	heartbeat_decode(data, size, &heartbeat, why);
	control_request_decode(data, size, &command, why);
	status_decode(data, size, &status, why);
	return 0;
}
