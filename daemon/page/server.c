#include "daemon/page/server.h"

#include "protocol/codec/text.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

enum {
	CONNECTIONS_MAX = 128,
	HEADER_BYTES_MAX = 16 << 10, /* other programs' cookies for localhost come here too */
	QUIET_S = 10,
	HTTP_FORBIDDEN = 403,
};

struct server {
	struct evhttp *http;
	struct event_base *base;
	struct answers *answers;
	struct reviewer *reviewer;
	struct cpu_throttle *throttle;
	int count;
	struct bufferevent *connections[CONNECTIONS_MAX]; /* oldest first; a reference to each */
};

static const char *const headers[][2] = {
	{"Cache-Control", "no-store"},
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
	 "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"X-Content-Type-Options", "nosniff"},
};

/* A web site can point its own name at 127.0.0.1 (DNS rebinding), but cannot hide that name. The
 * port is not checked, so that a tunnel may use another. */
static bool names_loopback(const char *host)
{
	return host && (strcasecmp(host, "localhost") == 0 || strcmp(host, "127.0.0.1") == 0 ||
			strcmp(host, "[::1]") == 0);
}

static void send_body(struct evhttp_request *request, const char *type)
{
	struct evkeyvalq *reply = evhttp_request_get_output_headers(request);
	evhttp_add_header(reply, "Content-Type", type);
	for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
		evhttp_add_header(reply, headers[i][0], headers[i][1]);
	}
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
		struct evbuffer *body = evhttp_request_get_output_buffer(request);
		evbuffer_drain(body, evbuffer_get_length(body)); /* evhttp would send it */
	}
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

/* A request outlives its connection until it is replied to, and evhttp_send_reply() then frees it.
 */
static void send_review(void *request, const char *text)
{
	if (!text) {
		evhttp_send_reply(request, HTTP_SERVUNAVAIL, "Too many questions wait", NULL);
		return;
	}
	evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
	send_body(request, "application/json");
}

static void answer(struct evhttp_request *request, void *context)
{
	struct server *server = context;
	if (!cpu_throttle_wait(server->throttle)) {
		event_base_loopbreak(server->base);
	}
	if (!names_loopback(evhttp_request_get_host(request))) {
		evhttp_send_error(request, HTTP_FORBIDDEN, "Ask for localhost or 127.0.0.1");
		return;
	}
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
	const char *path = evhttp_uri_get_path(uri) ? evhttp_uri_get_path(uri) : "";
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	const char *type = answers_write(server->answers, path, body);
	struct review_question question;
	if (type) {
		send_body(request, type);
	} else if (review_parse(path, evhttp_uri_get_query(uri), &question)) {
		question.settings = server->answers->reading.status->status.settings;
		reviewer_ask(server->reviewer, &question, send_review, request);
	} else {
		evhttp_send_error(request, HTTP_NOTFOUND, NULL);
	}
}

/* evhttp does not say when it closes a connection, but it clears the callbacks. */
static void forget_closed(struct server *server)
{
	int kept = 0;
	for (int i = 0; i < server->count; i++) {
		bufferevent_event_cb on_event;
		bufferevent_getcb(server->connections[i], NULL, NULL, &on_event, NULL);
		if (on_event) {
			server->connections[kept++] = server->connections[i];
		} else {
			bufferevent_decref(server->connections[i]);
		}
	}
	server->count = kept;
}

/* The oldest connection makes way for a new one, so that idle peers can neither use up the
 * daemon's descriptors nor lock others out. A browser just connects again. */
static struct bufferevent *admit(struct event_base *base, void *context)
{
	struct server *server = context;
	forget_closed(server);
	for (int i = 0; server->count == CONNECTIONS_MAX && i < CONNECTIONS_MAX; i++) {
		bufferevent_trigger_event(server->connections[i], BEV_EVENT_ERROR, 0);
		forget_closed(server);
	}
	struct bufferevent *connection = bufferevent_socket_new(base, -1, 0);
	if (connection && server->count < CONNECTIONS_MAX) {
		/* evhttp reads on while it writes, and would store without limit. */
		bufferevent_setwatermark(connection, EV_READ, 0, 2 * HEADER_BYTES_MAX);
		bufferevent_incref(connection);
		server->connections[server->count++] = connection;
	}
	return connection;
}

static bool listen_on_loopback(struct server *server, int port)
{
	const struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct evconnlistener *listener = evconnlistener_new_bind(
		server->base, NULL, NULL,
		LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE, CONNECTIONS_MAX,
		(const struct sockaddr *)&address, sizeof address);
	if (!listener) {
		return false;
	}
	/* Connections inherit it. Without it, the end of a reply can wait 40 ms. */
	setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &(int){1},
		   sizeof(int));
	return evhttp_bind_listener(server->http, listener);
}

struct server *server_create(struct event_base *base, int port, struct answers *answers,
			     struct reviewer *reviewer, struct cpu_throttle *throttle,
			     char why[MARGIN_DETAIL_SIZE])
{
	struct server *server = calloc(1, sizeof *server);
	if (server) {
		*server = (struct server){.http = evhttp_new(base),
					  .base = base,
					  .answers = answers,
					  .reviewer = reviewer,
					  .throttle = throttle};
	}
	if (!server || !server->http || !listen_on_loopback(server, port)) {
		text_fail(why, "cannot serve the page on 127.0.0.1:%d: %s", port, strerror(errno));
		server_destroy(server);
		return NULL;
	}
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, HEADER_BYTES_MAX);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, QUIET_S);
	evhttp_set_bevcb(server->http, admit, server);
	evhttp_set_gencb(server->http, answer, server);
	return server;
}

void server_destroy(struct server *server)
{
	if (server && server->http) {
		evhttp_free(server->http);
		forget_closed(server);
	}
	free(server);
}
