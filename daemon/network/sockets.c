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

static const int64_t TELL_PERIOD_NS = 10 * SECOND;
enum { NO_LIMIT = -1 };

/* A local producer is let in by the file's permissions, and could exhaust memory with a multipart
 * message whatever the limit. So it has none, and each of its frames gets an answer and a row. */
static const struct socket_kind {
	int type;
	const char *role; /* also its ZAP domain */
	int64_t local_bytes_max, tcp_bytes_max;
	int incoming_max;
} kinds[WIRE_SOCKET_COUNT] = {
	[WIRE_SUBMIT] = {ZMQ_ROUTER, "submit", NO_LIMIT, TRANSPORT_BYTES_MAX, 16},
	[WIRE_PUBLISH] = {ZMQ_XPUB, "subscribe", 1024, 1024, 64},
	[WIRE_CONTROL] = {ZMQ_ROUTER, "control", WIRE_MESSAGE_BYTES_MAX, WIRE_MESSAGE_BYTES_MAX,
			  16},
};

/* A ZAP domain cannot be unset, so a local socket that is bound after a TCP one needs its own. */
static const char local_domain[] = "local";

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

static bool is_time_to_tell(int64_t *told_mono_ns)
{
	int64_t now = clock_mono_ns();
	if (*told_mono_ns && now < *told_mono_ns + TELL_PERIOD_NS) {
		return false;
	}
	*told_mono_ns = now;
	return true;
}

static bool admit(struct sockets *sockets, zmq_msg_t request[ZAP_FRAMES])
{
	char key[KEY_TEXT_SIZE] = "";
	if (frame_is(&request[ZAP_MECHANISM], "CURVE") &&
	    zmq_msg_size(&request[ZAP_KEY]) == KEY_BYTES) {
		zmq_z85_encode(key, zmq_msg_data(&request[ZAP_KEY]), KEY_BYTES);
	}
	if (frame_is(&request[ZAP_DOMAIN], local_domain) ||
	    is_listed(sockets, &request[ZAP_DOMAIN], key)) {
		return true;
	}
	sockets->peers_refused++;
	if (is_time_to_tell(&sockets->refusal_told_mono_ns)) {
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
		channel_send(gate, "", 0, true);  /* the status in words */
		channel_send(gate, "", 0, true);  /* the user */
		channel_send(gate, "", 0, false); /* metadata */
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
		    socket_set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, 30);
	return good && (kind->type != ZMQ_XPUB || socket_set_number(socket, ZMQ_XPUB_VERBOSE, 1));
}

static bool limit_frames(void *socket, int64_t bytes)
{
	return zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &bytes, sizeof bytes) == 0;
}

/* Options apply to the binds that follow them, so TCP and the local socket each have their own. */
static bool bind_tcp(struct sockets *sockets, enum wire_socket which, char why[MARGIN_DETAIL_SIZE])
{
	const struct configuration *configuration = sockets->configuration;
	const char *address = configuration->settings.tcp[which];
	void *socket = sockets->channels[which].socket;
	char endpoint[SETTINGS_PATH_SIZE + sizeof "tcp://"];
	snprintf(endpoint, sizeof endpoint, "tcp://%s", address);
	bool good = socket_set_number(socket, ZMQ_IPV6, address[0] == '[') &&
		    limit_frames(socket, kinds[which].tcp_bytes_max);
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

static const char *path_of(const struct sockets *sockets, enum wire_socket which)
{
	return sockets->endpoints[which] + strlen("ipc://");
}

static bool is_in_place(const struct sockets *sockets, enum wire_socket which)
{
	return path_is_still(path_of(sockets, which), &sockets->files[which]);
}

static bool bind_local(struct sockets *sockets, enum wire_socket which,
		       char why[MARGIN_DETAIL_SIZE])
{
	void *socket = sockets->channels[which].socket;
	const char *endpoint = sockets->endpoints[which];
	bool has_keys = *sockets->configuration->settings.secret_key;
	bool good = (!has_keys || socket_set_text(socket, ZMQ_ZAP_DOMAIN, local_domain)) &&
		    socket_set_number(socket, ZMQ_CURVE_SERVER, 0) &&
		    limit_frames(socket, kinds[which].local_bytes_max) &&
		    zmq_bind(socket, endpoint) == 0 &&
		    stat(path_of(sockets, which), &sockets->files[which]) == 0;
	return good || text_fail(why, "cannot listen on %s: %s", endpoint, zmq_strerror(errno));
}

static bool open_socket(struct sockets *sockets, struct event_base *loop, enum wire_socket which,
			char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *settings = &sockets->configuration->settings;
	struct channel *channel = &sockets->channels[which];
	if (!wire_endpoint(settings->runtime_dir, which, sockets->endpoints[which], why)) {
		return false;
	}
	if (!channel_open(channel, loop, sockets->zmq, kinds[which].type) ||
	    !set_limits(channel->socket, &kinds[which])) {
		return text_fail(why, "cannot make a socket: %s", zmq_strerror(errno));
	}
	return bind_local(sockets, which, why) &&
	       (!*settings->tcp[which] || bind_tcp(sockets, which, why));
}

bool sockets_open(struct sockets *sockets, struct event_base *loop,
		  const struct configuration *configuration, struct journal *journal,
		  char why[MARGIN_DETAIL_SIZE])
{
	sockets->zmq = zmq_ctx_new();
	sockets->configuration = configuration;
	sockets->journal = journal;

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

/* An event is two frames, of which the second is the endpoint. */
static bool read_hang_up(void *context)
{
	struct sockets *sockets = context;
	zmq_msg_t frame;
	zmq_msg_init(&frame);
	bool received = channel_receive(&sockets->monitor, &frame);
	bool over_tcp = received && channel_receive(&sockets->monitor, &frame) &&
			zmq_msg_size(&frame) > 3 && memcmp(zmq_msg_data(&frame), "tcp", 3) == 0;
	zmq_msg_close(&frame);
	if (over_tcp && is_time_to_tell(&sockets->hang_up_told_mono_ns)) {
		sockets->on_hang_up(sockets->context);
	}
	return received;
}

bool sockets_watch_producers(struct sockets *sockets, struct event_base *loop,
			     void (*on_hang_up)(void *), void *context)
{
	static const char endpoint[] = "inproc://hang-ups";
	struct channel *monitor = &sockets->monitor;
	if (!*sockets->configuration->settings.tcp[WIRE_SUBMIT]) {
		return true;
	}
	sockets->on_hang_up = on_hang_up;
	sockets->context = context;
	if (!channel_open(monitor, loop, sockets->zmq, ZMQ_PAIR) ||
	    zmq_socket_monitor(sockets->channels[WIRE_SUBMIT].socket, endpoint,
			       ZMQ_EVENT_DISCONNECTED) != 0 ||
	    zmq_connect(monitor->socket, endpoint) != 0) {
		return false;
	}
	channel_listen(monitor,
		       (struct channel_reader){.read_one = read_hang_up, .context = sockets});
	return true;
}

bool sockets_are_in_place(const struct sockets *sockets)
{
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		if (!is_in_place(sockets, which)) {
			return false;
		}
	}
	return true;
}

/* Unbinding would cut the connections that were made through the old file, so it stays bound. */
bool sockets_restore(struct sockets *sockets, char why[MARGIN_DETAIL_SIZE])
{
	const char *directory = sockets->configuration->settings.runtime_dir;
	if (!directory_lock_take(&sockets->lock, directory, "runtime", why)) {
		return false;
	}
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		if (!is_in_place(sockets, which) && !bind_local(sockets, which, why)) {
			return false;
		}
	}
	return true;
}

void sockets_close(struct sockets *sockets)
{
	/* ZeroMQ would wait for ever to report to a monitor that has gone. */
	if (sockets->monitor.socket) {
		zmq_socket_monitor(sockets->channels[WIRE_SUBMIT].socket, NULL, 0);
	}
	channel_close(&sockets->monitor);
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		channel_close(&sockets->channels[which]);
		if (is_in_place(sockets, which)) {
			unlink(path_of(sockets, which));
		}
	}
	channel_close(&sockets->gate);
	while (sockets->zmq && zmq_ctx_term(sockets->zmq) != 0 && errno == EINTR) {
	}
}
