/* ZeroMQ's socket options, for both ends of the wire. */
#ifndef PROTOCOL_MESSAGES_SOCKET_OPTIONS_H
#define PROTOCOL_MESSAGES_SOCKET_OPTIONS_H

#include <stdbool.h>
#include <string.h>
#include <zmq.h>

static inline bool socket_set_number(void *socket, int option, int value)
{
	return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static inline bool socket_set_text(void *socket, int option, const char *text)
{
	return zmq_setsockopt(socket, option, text, strlen(text)) == 0;
}

#endif
