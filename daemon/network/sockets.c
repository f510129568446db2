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
	REBIND_TRIES = 20,
};

enum { NO_LIMIT = -1 };

/* A local producer is let in by the file's permissions, and could exhaust memory with a multipart
 * message whatever the limit. So it has none, and each of its frames gets an answer and a row. */
static const struct socket_kind {
	int type;
	int64_t local_bytes_max, tcp_bytes_max;
	int incoming_max;
} kinds[WIRE_SOCKET_COUNT] = {
	[WIRE_SUBMIT] = {ZMQ_ROUTER, NO_LIMIT, TRANSPORT_BYTES_MAX, 16},
	[WIRE_PUBLISH] = {ZMQ_XPUB, 1024, 1024, 64},
	[WIRE_CONTROL] = {ZMQ_ROUTER, WIRE_MESSAGE_BYTES_MAX, WIRE_MESSAGE_BYTES_MAX, 16},
};

static bool set_limits(void *socket, const struct socket_kind *kind)
{
	bool good = socket_set_number(socket, ZMQ_LINGER, LINGER_MS) &&
		    socket_set_number(socket, ZMQ_SNDHWM, UNREAD_MESSAGES_MAX) &&
		    socket_set_number(socket, ZMQ_RCVHWM, kind->incoming_max) &&
		    socket_set_number(socket, ZMQ_TCP_KEEPALIVE, 1) &&
		    socket_set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, 30);
	/* A peer that comes back under its old routing id must not be shut out by its own ghost. */
	int option = kind->type == ZMQ_XPUB ? ZMQ_XPUB_VERBOSE : ZMQ_ROUTER_HANDOVER;
	return good && socket_set_number(socket, option, 1);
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
		good = good && socket_set_text(socket, ZMQ_ZAP_DOMAIN, socket_roles[which]) &&
		       socket_set_number(socket, ZMQ_CURVE_SERVER, 1) &&
		       socket_set_text(socket, ZMQ_CURVE_SECRETKEY,
				       configuration->own_key.secret_key);
	}
	char *bound = sockets->tcp_endpoints[which];
	size_t size = WIRE_ENDPOINT_SIZE;
	return (good && zmq_bind(socket, endpoint) == 0 &&
		zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size) == 0) ||
	       text_fail(why, "%s-tcp: cannot listen on %s: %s", socket_roles[which], address,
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
	bool good = (!has_keys || socket_set_text(socket, ZMQ_ZAP_DOMAIN, GATE_LOCAL_DOMAIN)) &&
		    socket_set_number(socket, ZMQ_CURVE_SERVER, 0) &&
		    limit_frames(socket, kinds[which].local_bytes_max) &&
		    zmq_bind(socket, endpoint) == 0 &&
		    stat(path_of(sockets, which), &sockets->files[which]) == 0;
	return good || text_fail(why, "cannot listen on %s: %s", endpoint, zmq_strerror(errno));
}

static bool lacks_tcp(const struct sockets *sockets, enum wire_socket which)
{
	return *sockets->configuration->settings.tcp[which] && !*sockets->tcp_endpoints[which];
}

/* Unbinding a removed file would cut the connections that were made through it, so it stays bound.
 */
static bool bind_what_is_missing(struct sockets *sockets, enum wire_socket which,
				 char why[MARGIN_DETAIL_SIZE])
{
	return (is_in_place(sockets, which) || bind_local(sockets, which, why)) &&
	       (!lacks_tcp(sockets, which) || bind_tcp(sockets, which, why));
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
	return bind_what_is_missing(sockets, which, why);
}

bool sockets_open(struct sockets *sockets, struct event_base *loop,
		  const struct configuration *configuration, struct journal *journal,
		  char why[MARGIN_DETAIL_SIZE])
{
	sockets->zmq = zmq_ctx_new();
	sockets->configuration = configuration;

	/* Without the gate ZeroMQ would accept any key, so it comes first and goes last. */
	if (!sockets->zmq ||
	    !gate_open(&sockets->gate, loop, sockets->zmq, configuration, journal)) {
		return text_fail(why, "cannot start ZeroMQ: %s", zmq_strerror(errno));
	}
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
		if (!is_in_place(sockets, which) || lacks_tcp(sockets, which)) {
			return false;
		}
	}
	return true;
}

bool sockets_restore(struct sockets *sockets, char why[MARGIN_DETAIL_SIZE])
{
	const char *directory = sockets->configuration->settings.runtime_dir;
	if (!directory_lock_take(&sockets->lock, directory, "runtime", why)) {
		return false;
	}
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		if (!bind_what_is_missing(sockets, which, why)) {
			return false;
		}
	}
	return true;
}

/* ZeroMQ cannot drop one peer, but unbinding drops them all, and the listed ones come back. The
 * port is freed by another thread a moment later; if that takes longer, sockets_restore() binds it.
 */
static void cut_tcp_connections(struct sockets *sockets, enum wire_socket which)
{
	char why[MARGIN_DETAIL_SIZE];
	TEMP_FAILURE_RETRY(
		zmq_unbind(sockets->channels[which].socket, sockets->tcp_endpoints[which]));
	sockets->tcp_endpoints[which][0] = '\0';
	for (int tries = REBIND_TRIES; tries && !bind_tcp(sockets, which, why); tries--) {
		sleep_for(MILLISECOND / 4);
	}
	timer_set(sockets->channels[which].again, 0);
}

void sockets_revoke_keys(struct sockets *sockets, const struct configuration *next)
{
	for (int which = 0; which < WIRE_SOCKET_COUNT; which++) {
		const struct key_list *now = &sockets->configuration->client_keys[which];
		bool revoked = false;
		for (int i = 0; i < now->count; i++) {
			revoked |= !key_is_in(&next->client_keys[which], now->keys[i]);
		}
		if (revoked && *sockets->tcp_endpoints[which]) {
			cut_tcp_connections(sockets, which);
		}
	}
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
	channel_close(&sockets->gate.channel);
	while (sockets->zmq && zmq_ctx_term(sockets->zmq) != 0 && errno == EINTR) {
	}
}
