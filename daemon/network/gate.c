#include "daemon/network/gate.h"

#include "daemon/system/times.h"
#include "protocol/messages/socket_options.h"

#include <string.h>

enum { KEY_BYTES = 32 };

/* The frames of a request (ZeroMQ RFC 27). */
enum {
	ZAP_VERSION,
	ZAP_REQUEST,
	ZAP_DOMAIN,
	ZAP_ADDRESS,
	ZAP_IDENTITY,
	ZAP_MECHANISM,
	ZAP_KEY,
	ZAP_FRAMES
};

static bool frame_is(zmq_msg_t *frame, const char *text)
{
	return zmq_msg_size(frame) == strlen(text) &&
	       memcmp(zmq_msg_data(frame), text, strlen(text)) == 0;
}

bool key_is_in(const struct key_list *list, const char *key)
{
	for (int i = 0; i < list->count; i++) {
		if (strcmp(list->keys[i], key) == 0) {
			return true;
		}
	}
	return false;
}

static bool is_listed(const struct gate *gate, zmq_msg_t *domain, const char *key)
{
	for (int socket = 0; socket < WIRE_SOCKET_COUNT; socket++) {
		const struct key_list *list = &gate->configuration->client_keys[socket];
		if (frame_is(domain, socket_roles[socket]) && key_is_in(list, key)) {
			return true;
		}
	}
	return false;
}

static bool admit(struct gate *gate, zmq_msg_t request[ZAP_FRAMES])
{
	char key[KEY_TEXT_SIZE] = "";
	if (frame_is(&request[ZAP_MECHANISM], "CURVE") &&
	    zmq_msg_size(&request[ZAP_KEY]) == KEY_BYTES) {
		zmq_z85_encode(key, zmq_msg_data(&request[ZAP_KEY]), KEY_BYTES);
	}
	if (frame_is(&request[ZAP_DOMAIN], GATE_LOCAL_DOMAIN) ||
	    is_listed(gate, &request[ZAP_DOMAIN], key)) {
		return true;
	}
	gate->peers_refused++;
	if (is_time_to_tell(&gate->refusal_told_mono_ns)) {
		journal_say(gate->journal, LOG_WARNING,
			    "refused %.*s: its key %s is not in %.*s-keys",
			    (int)zmq_msg_size(&request[ZAP_ADDRESS]),
			    (char *)zmq_msg_data(&request[ZAP_ADDRESS]), key,
			    (int)zmq_msg_size(&request[ZAP_DOMAIN]),
			    (char *)zmq_msg_data(&request[ZAP_DOMAIN]));
	}
	return false;
}

static bool answer_gate(void *context)
{
	struct gate *gate = context;
	struct channel *channel = &gate->channel;
	zmq_msg_t request[ZAP_FRAMES];
	bool asked = false, more = true;
	for (int i = 0; i < ZAP_FRAMES; i++) {
		zmq_msg_init(&request[i]);
		bool received = more && channel_receive(channel, &request[i]);
		asked |= received;
		more = received && zmq_msg_more(&request[i]);
	}
	if (asked) {
		const char *code = admit(gate, request) ? "200" : "400";
		channel_send(channel, "1.0", 3, true);
		channel_send(channel, zmq_msg_data(&request[ZAP_REQUEST]),
			     zmq_msg_size(&request[ZAP_REQUEST]), true);
		channel_send(channel, code, strlen(code), true);
		channel_send(channel, "", 0, true);  /* the status in words */
		channel_send(channel, "", 0, true);  /* the user */
		channel_send(channel, "", 0, false); /* metadata */
	}
	for (int i = 0; i < ZAP_FRAMES; i++) {
		zmq_msg_close(&request[i]);
	}
	return asked;
}

bool gate_open(struct gate *gate, struct event_base *loop, void *zmq,
	       const struct configuration *configuration, struct journal *journal)
{
	*gate = (struct gate){.configuration = configuration, .journal = journal};
	struct channel *channel = &gate->channel;
	if (!channel_open(channel, loop, zmq, ZMQ_REP) ||
	    !socket_set_number(channel->socket, ZMQ_LINGER, 0) ||
	    zmq_bind(channel->socket, "inproc://zeromq.zap.01") != 0) {
		return false;
	}
	channel_listen(channel, (struct channel_reader){.read_one = answer_gate, .context = gate});
	return true;
}
