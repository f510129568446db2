#include "daemon/network/sockets.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"
#include "protocol/messages/socket_options.h"

#include <string.h>
#include <unistd.h>

enum {
	LINGER_MS = 500,
	UNREAD_MESSAGES_MAX = 4096, /* queued for one peer */
	/* Between the two limits a snapshot is refused in words; above, its sender is cut off. */
	TRANSPORT_BYTES_MAX = 2 * WIRE_SNAPSHOT_BYTES_MAX,
	KEY_BYTES = 32,
};

static const struct socket_kind {
	int type;
	const char *role; /* also its ZAP domain */
	int64_t frame_bytes_max;
	int incoming_max;
} kinds[WIRE_SOCKET_COUNT] = {
	[WIRE_SUBMIT] = {ZMQ_ROUTER, "submit", TRANSPORT_BYTES_MAX, 16},
	[WIRE_PUBLISH] = {ZMQ_XPUB, "subscribe", 1024, 64},
	[WIRE_CONTROL] = {ZMQ_ROUTER, "control", WIRE_MESSAGE_BYTES_MAX, 16},
};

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

static bool is_listed(const struct sockets *sockets, zmq_msg_t *domain, const char *key)
{
	for (int socket = 0; socket < WIRE_SOCKET_COUNT; socket++) {
		const struct key_list *list = &sockets->configuration->client_keys[socket];
		for (int i = 0; frame_is(domain, kinds[socket].role) && i < list->count; i++) {
			if (strcmp(list->keys[i], key) == 0) {
				return true;
			}
		}
	}
	return false;
}

static bool admit(struct sockets *sockets, zmq_msg_t request[ZAP_FRAMES])
{
	char key[KEY_TEXT_SIZE] = "";
	if (frame_is(&request[ZAP_MECHANISM], "CURVE") &&
	    zmq_msg_size(&request[ZAP_KEY]) == KEY_BYTES) {
		zmq_z85_encode(key, zmq_msg_data(&request[ZAP_KEY]), KEY_BYTES);
	}
	if (is_listed(sockets, &request[ZAP_DOMAIN], key)) {
		return true;
	}
	if (!sockets->peers_refused++ ||
	    clock_mono_ns() > sockets->refusal_told_mono_ns + 10 * SECOND) {
		sockets->refusal_told_mono_ns = clock_mono_ns();
		journal_say(sockets->journal, LOG_WARNING,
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
	struct sockets *sockets = context;
	struct channel *gate = &sockets->gate;
	zmq_msg_t request[ZAP_FRAMES];
	bool asked = false, more = true;
	for (int i = 0; i < ZAP_FRAMES; i++) {
		zmq_msg_init(&request[i]);
		bool received = more && channel_receive(gate, &request[i]);
		asked |= received;
		more = received && zmq_msg_more(&request[i]);
	}
	if (asked) {
		const char *code = admit(sockets, request) ? "200" : "400";
		channel_send(gate, "1.0", 3, true);
		channel_send(gate, zmq_msg_data(&request[ZAP_REQUEST]),
			     zmq_msg_size(&request[ZAP_REQUEST]), true);
		channel_send(gate, code, strlen(code), true);
		for (int empty = 3; empty--;) {
			channel_send(gate, "", 0, empty);
		}
	}
	for (int i = 0; i < ZAP_FRAMES; i++) {
		zmq_msg_close(&request[i]);
	}
	return asked;
}

static bool set_limits(void *socket, const struct socket_kind *kind)
{
	bool good = socket_set_number(socket, ZMQ_LINGER, LINGER_MS) &&
		    socket_set_number(socket, ZMQ_SNDHWM, UNREAD_MESSAGES_MAX) &&
		    socket_set_number(socket, ZMQ_RCVHWM, kind->incoming_max) &&
		    socket_set_number(socket, ZMQ_TCP_KEEPALIVE, 1) &&
		    socket_set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, 30) &&
		    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &kind->frame_bytes_max,
				   sizeof(int64_t)) == 0;
	return good && (kind->type != ZMQ_XPUB || socket_set_number(socket, ZMQ_XPUB_VERBOSE, 1));
}

/* Options apply to the binds that follow them, so the ipc socket stays without CURVE. */
static bool bind_tcp(struct sockets *sockets, enum wire_socket which, char why[MARGIN_DETAIL_SIZE])
{
	const struct configuration *configuration = sockets->configuration;
	const char *address = configuration->settings.tcp[which];
	void *socket = sockets->channels[which].socket;
	char endpoint[SETTINGS_PATH_SIZE + sizeof "tcp://"];
	snprintf(endpoint, sizeof endpoint, "tcp://%s", address);
	bool good = socket_set_number(socket, ZMQ_IPV6, address[0] == '[');
	if (*configuration->settings.secret_key) {
		good = good && socket_set_text(socket, ZMQ_ZAP_DOMAIN, kinds[which].role) &&
		       socket_set_number(socket, ZMQ_CURVE_SERVER, 1) &&
		       socket_set_text(socket, ZMQ_CURVE_SECRETKEY,
				       configuration->own_key.secret_key);
	}
	return (good && zmq_bind(socket, endpoint) == 0) ||
	       text_fail(why, "%s-tcp: cannot listen on %s: %s", kinds[which].role, address,
			 zmq_strerror(errno));
}

static bool open_socket(struct sockets *sockets, struct event_base *loop, enum wire_socket which,
			char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *settings = &sockets->configuration->settings;
	struct channel *channel = &sockets->channels[which];
	char endpoint[WIRE_ENDPOINT_SIZE];
	if (!wire_endpoint(settings->runtime_dir, which, endpoint, why)) {
		return false;
	}
	if (!channel_open(channel, loop, sockets->zmq, kinds[which].type) ||
	    !set_limits(channel->socket, &kinds[which]) ||
	    zmq_bind(channel->socket, endpoint) != 0) {
		return text_fail(why, "cannot listen on %s: %s", endpoint, zmq_strerror(errno));
	}
	memcpy(sockets->endpoints[which], endpoint, sizeof endpoint);
	return !*settings->tcp[which] || bind_tcp(sockets, which, why);
}

bool sockets_open(struct sockets *sockets, struct event_base *loop,
		  const struct configuration *configuration, struct journal *journal,
		  char why[MARGIN_DETAIL_SIZE])
{
	*sockets = (struct sockets){
		.zmq = zmq_ctx_new(), .configuration = configuration, .journal = journal};

	/* Without the gate ZeroMQ would accept any key, so it comes first and goes last. */
	struct channel *gate = &sockets->gate;
	if (!sockets->zmq || !channel_open(gate, loop, sockets->zmq, ZMQ_REP) ||
	    !socket_set_number(gate->socket, ZMQ_LINGER, 0) ||
	    zmq_bind(gate->socket, "inproc://zeromq.zap.01") != 0) {
		return text_fail(why, "cannot start ZeroMQ: %s", zmq_strerror(errno));
	}
	channel_listen(gate, (struct channel_reader){.read_one = answer_gate, .context = sockets});
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		if (!open_socket(sockets, loop, which, why)) {
			return false;
		}
	}
	return true;
}

void sockets_close(struct sockets *sockets)
{
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		channel_close(&sockets->channels[which]);
		if (*sockets->endpoints[which]) {
			unlink(sockets->endpoints[which] + strlen("ipc://"));
		}
	}
	channel_close(&sockets->gate);
	while (sockets->zmq && zmq_ctx_term(sockets->zmq) != 0 && errno == EINTR) {
	}
}
