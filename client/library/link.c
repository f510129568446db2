#include "client/library/link.h"

#include "protocol/codec/text.h"
#include "protocol/files/keys.h"
#include "protocol/messages/socket_options.h"
#include "protocol/store/directories.h"
#include "solver/support/clock.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <zmq.h>

/* Snapshots that may wait for the socket: enough for a burst, and a bound on memory. */
enum { SEND_QUEUE_MAX = 64, RECONNECT_MS = 20 };

/* Left alone, TCP waits a quarter of an hour for a host that has vanished, or for ever if idle. */
enum { HOST_GONE_MS = 3000, PROBE_EVERY_S = 1 };

static const char tcp_scheme[] = "tcp://", ipc_scheme[] = "ipc://";

static bool has_scheme(const struct link *link, const char *scheme)
{
	return strncmp(link->endpoint, scheme, strlen(scheme)) == 0;
}

static bool find_endpoint(struct link *link, const struct margin_address *address,
			  enum wire_socket which, char why[MARGIN_DETAIL_SIZE])
{
	if (address->endpoint) {
		int length =
			snprintf(link->endpoint, sizeof link->endpoint, "%s", address->endpoint);
		return length < WIRE_ENDPOINT_SIZE || text_fail(why, "the endpoint is too long");
	}
	if (address->runtime_dir) {
		return wire_endpoint(address->runtime_dir, which, link->endpoint, why);
	}
	char directory[PATH_MAX];
	directory_find(DIRECTORY_RUNTIME, directory, sizeof directory);
	return wire_endpoint(directory, which, link->endpoint, why);
}

static bool set_keys(void *socket, const struct margin_address *address,
		     char why[MARGIN_DETAIL_SIZE])
{
	if (!address->server_key_file && !address->secret_key_file) {
		return true;
	}
	if (!address->server_key_file || !address->secret_key_file) {
		return text_fail(why, "CURVE needs both the daemon's public key and a secret key");
	}
	struct key_list server;
	struct key_pair own;
	if (!keys_read_list(address->server_key_file, &server, why)) {
		return false;
	}
	if (server.count != 1) {
		return text_fail(why, "%s should hold one key", address->server_key_file);
	}
	if (!keys_read_secret(address->secret_key_file, &own, why)) {
		return false;
	}
	return (socket_set_text(socket, ZMQ_CURVE_SERVERKEY, server.keys[0]) &&
		socket_set_text(socket, ZMQ_CURVE_PUBLICKEY, own.public_key) &&
		socket_set_text(socket, ZMQ_CURVE_SECRETKEY, own.secret_key)) ||
	       text_fail(why, "cannot use the keys: %s", zmq_strerror(errno));
}

static bool has_address(const char *host, int family)
{
	struct addrinfo wanted = {.ai_family = family, .ai_socktype = SOCK_STREAM}, *found;
	if (getaddrinfo(host, NULL, &wanted, &found) != 0) {
		return false;
	}
	freeaddrinfo(found);
	return true;
}

/* ZeroMQ tries one address of a name only, so IPv6 is for those that have no other. */
static bool needs_ipv6(const struct link *link)
{
	char host[WIRE_ENDPOINT_SIZE];
	snprintf(host, sizeof host, "%s", link->endpoint + strlen(tcp_scheme));
	if (strchr(host, '[')) {
		return true;
	}
	host[strcspn(host, ":")] = '\0';
	return !has_address(host, AF_INET) && has_address(host, AF_INET6);
}

/* The kernel does the probing: ZeroMQ's own heartbeats can abort a client that is slow to read. */
static bool set_tcp_options(struct link *link)
{
	void *socket = link->socket;
	return socket_set_number(socket, ZMQ_IPV6, needs_ipv6(link)) &&
	       socket_set_number(socket, ZMQ_CONNECT_TIMEOUT, HOST_GONE_MS) &&
	       socket_set_number(socket, ZMQ_TCP_MAXRT, HOST_GONE_MS) &&
	       socket_set_number(socket, ZMQ_TCP_KEEPALIVE, 1) &&
	       socket_set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, PROBE_EVERY_S) &&
	       socket_set_number(socket, ZMQ_TCP_KEEPALIVE_INTVL, PROBE_EVERY_S);
}

static bool make_socket(struct link *link, enum wire_socket which)
{
	link->context = zmq_ctx_new();
	link->socket = zmq_socket(link->context, which == WIRE_PUBLISH ? ZMQ_SUB : ZMQ_DEALER);
	void *socket = link->socket;
	if (!socket || !socket_set_number(socket, ZMQ_LINGER, 0) ||
	    !socket_set_number(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS)) {
		return false;
	}
	if (which == WIRE_PUBLISH) {
		return socket_set_text(socket, ZMQ_SUBSCRIBE,
				       wire_topic_prefix(WIRE_TOPIC_VERDICT)) &&
		       socket_set_text(socket, ZMQ_SUBSCRIBE,
				       wire_topic_prefix(WIRE_TOPIC_EARLY)) &&
		       socket_set_text(socket, ZMQ_SUBSCRIBE,
				       wire_topic_prefix(WIRE_TOPIC_HEARTBEAT));
	}
	/* A snapshot queued for an absent daemon would later get a verdict that looks fresh. */
	return socket_set_number(socket, ZMQ_IMMEDIATE, 1) &&
	       socket_set_number(socket, ZMQ_SNDHWM, SEND_QUEUE_MAX);
}

static bool make_descriptor(struct link *link)
{
	int socket_fd;
	size_t size = sizeof socket_fd;
	struct epoll_event readable = {.events = EPOLLIN};
	link->fd = epoll_create1(EPOLL_CLOEXEC);
	link->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return link->fd >= 0 && link->timer_fd >= 0 &&
	       zmq_getsockopt(link->socket, ZMQ_FD, &socket_fd, &size) == 0 &&
	       epoll_ctl(link->fd, EPOLL_CTL_ADD, socket_fd, &readable) == 0 &&
	       epoll_ctl(link->fd, EPOLL_CTL_ADD, link->timer_fd, &readable) == 0;
}

static bool connect_socket(struct link *link, const struct margin_address *address,
			   enum wire_socket which, char why[MARGIN_DETAIL_SIZE])
{
	if (!make_socket(link, which) || !make_descriptor(link) ||
	    (has_scheme(link, tcp_scheme) && !set_tcp_options(link))) {
		return text_fail(why, "cannot make a socket: %s", zmq_strerror(errno));
	}
	return set_keys(link->socket, address, why) &&
	       (TEMP_FAILURE_RETRY(zmq_connect(link->socket, link->endpoint)) == 0 ||
		text_fail(why, "cannot connect to %s: %s", link->endpoint, zmq_strerror(errno)));
}

bool link_open(struct link *link, const struct margin_address *address, enum wire_socket which,
	       char why[MARGIN_DETAIL_SIZE])
{
	static const struct margin_address usual;
	address = address ? address : &usual;
	if (!find_endpoint(link, address, which, why)) {
		return false;
	}
	link->fd = link->timer_fd = -1;
	if (!connect_socket(link, address, which, why)) {
		link_close(link);
		return false;
	}
	return true;
}

void link_close(struct link *link)
{
	if (link->fd >= 0) {
		close(link->fd);
	}
	if (link->timer_fd >= 0) {
		close(link->timer_fd);
	}
	zmq_close(link->socket);
	TEMP_FAILURE_RETRY(zmq_ctx_term(link->context));
}

void link_reconnect(struct link *link)
{
	TEMP_FAILURE_RETRY(zmq_disconnect(link->socket, link->endpoint));
	TEMP_FAILURE_RETRY(zmq_connect(link->socket, link->endpoint));
}

int64_t link_until(int timeout_ms)
{
	return timeout_ms < 0 ? LINK_NEVER : clock_mono_ns() + timeout_ms * INT64_C(1000000);
}

/* As zmq_poll() takes it: rounded up, and negative for no limit. */
static long ms_left(int64_t until_mono_ns)
{
	if (until_mono_ns == LINK_NEVER) {
		return -1;
	}
	int64_t left_ns = until_mono_ns - clock_mono_ns();
	return left_ns > 0 ? left_ns / 1000000 + 1 : 0;
}

/* A control system's timer signals come a thousand times a second, and are no timeout. */
static bool wait_for(struct link *link, short event, int64_t until_mono_ns)
{
	zmq_pollitem_t item = {.socket = link->socket, .events = event};
	return TEMP_FAILURE_RETRY(zmq_poll(&item, 1, ms_left(until_mono_ns))) > 0;
}

/* ZeroMQ retries for ever in silence, but a local socket's file shows the usual causes. */
static bool explain_refusal(const struct link *link, char why[MARGIN_DETAIL_SIZE])
{
	const char *hint = "is margind running, and does it accept this key?";
	if (has_scheme(link, ipc_scheme)) {
		const char *path = link->endpoint + strlen(ipc_scheme);
		bool denied = access(path, W_OK) != 0 && errno == EACCES;
		hint = denied ? "permission denied; join the daemon's group"
			      : "is margind running?";
	}
	return text_fail(why, "no daemon is taking messages at %s: %s", link->endpoint, hint);
}

bool link_send(struct link *link, const struct wire_buffer *frame, int64_t until_mono_ns,
	       char why[MARGIN_DETAIL_SIZE])
{
	while (TEMP_FAILURE_RETRY(zmq_send(link->socket, frame->bytes, frame->size, ZMQ_DONTWAIT)) <
	       0) {
		if (errno != EAGAIN || !wait_for(link, ZMQ_POLLOUT, until_mono_ns)) {
			return explain_refusal(link, why);
		}
	}
	return true;
}

bool link_receive(struct link *link, int64_t until_mono_ns)
{
	if (!wait_for(link, ZMQ_POLLIN, until_mono_ns)) {
		return false;
	}
	long size = TEMP_FAILURE_RETRY(
		zmq_recv(link->socket, link->frame, sizeof link->frame, ZMQ_DONTWAIT));
	/* A frame that was cut short counts as empty, which no decoder accepts. */
	link->size = size > 0 && size <= WIRE_MESSAGE_BYTES_MAX ? size : 0;
	return size >= 0;
}

void link_arm(struct link *link, int64_t wake_mono_ns)
{
	int events = 0;
	size_t size = sizeof events;
	TEMP_FAILURE_RETRY(zmq_getsockopt(link->socket, ZMQ_EVENTS, &events, &size));
	if ((events & ZMQ_POLLIN) || wake_mono_ns < 1) {
		wake_mono_ns = 1; /* long past; 0 would stop the timer */
	}
	struct itimerspec timer = {0};
	if (wake_mono_ns != LINK_NEVER) {
		timer.it_value.tv_sec = wake_mono_ns / 1000000000;
		timer.it_value.tv_nsec = wake_mono_ns % 1000000000;
	}
	timerfd_settime(link->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}
