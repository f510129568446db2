#include "protocol/wire.h"

#include "protocol/codec/text.h"

#include <stdio.h>
#include <string.h>

enum { SOCKET_PATH_MAX = 107 };

static const char *const prefixes[] = {"", "verdict ", "early ", "skipped ", "heartbeat "};

bool wire_endpoint(const char *runtime_dir, enum wire_socket socket,
		   char endpoint[WIRE_ENDPOINT_SIZE], char why[MARGIN_DETAIL_SIZE])
{
	static const char *const names[] = {"submit", "publish", "control"};
	/* To ZeroMQ a leading @ or * is no file, and would escape the directory's permissions. */
	const char *here = runtime_dir[0] == '@' || runtime_dir[0] == '*' ? "./" : "";
	size_t length = snprintf(endpoint, WIRE_ENDPOINT_SIZE, "ipc://%s%s/%s.sock", here,
				 runtime_dir, names[socket]);
	if (length - strlen("ipc://") > SOCKET_PATH_MAX) {
		return text_fail(why,
				 "the runtime directory's name is too long for a socket's path of "
				 "%d bytes: %s",
				 SOCKET_PATH_MAX, runtime_dir);
	}
	return true;
}

const char *wire_topic_prefix(enum wire_topic topic)
{
	return prefixes[topic];
}

enum wire_topic wire_topic_of(const void *frame, size_t size)
{
	for (int topic = WIRE_TOPIC_VERDICT; topic <= WIRE_TOPIC_HEARTBEAT; topic++) {
		size_t length = strlen(prefixes[topic]);
		if (size >= length && memcmp(frame, prefixes[topic], length) == 0) {
			return topic;
		}
	}
	return WIRE_TOPIC_UNKNOWN;
}
