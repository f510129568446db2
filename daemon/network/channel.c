#include "daemon/network/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* Timers get their turn between batches, however fast messages come. */
enum { BATCH_MESSAGES = 32 };

/* ZeroMQ's descriptor signals only edges, and any call on the socket may use one up. */
static void look_again(struct channel *channel)
{
	int events = 0;
	size_t size = sizeof events;
	if (zmq_getsockopt(channel->socket, ZMQ_EVENTS, &events, &size) != 0 ||
	    events & ZMQ_POLLIN) {
		timer_set(channel->again, 0);
	}
}

void channel_read(struct channel *channel)
{
	struct channel_reader *reader = &channel->reader;
	int count = 0;
	while (count < BATCH_MESSAGES && reader->read_one(reader->context)) {
		count++;
	}
	if (count && reader->after_batch) {
		reader->after_batch(reader->context);
	}
	look_again(channel);
}

static void on_readable(evutil_socket_t descriptor, short what, void *channel)
{
	(void)descriptor, (void)what;
	channel_read(channel);
}

bool channel_open(struct channel *channel, struct event_base *loop, void *zmq, int type)
{
	int descriptor;
	size_t size = sizeof descriptor;
	*channel = (struct channel){.socket = zmq_socket(zmq, type)};
	if (!channel->socket || zmq_getsockopt(channel->socket, ZMQ_FD, &descriptor, &size) != 0) {
		return false;
	}
	channel->readable = event_new(loop, descriptor, EV_READ | EV_PERSIST, on_readable, channel);
	channel->again = evtimer_new(loop, on_readable, channel);
	return channel->readable && channel->again;
}

void channel_close(struct channel *channel)
{
	event_release(channel->readable);
	event_release(channel->again);
	if (channel->socket) {
		zmq_close(channel->socket);
	}
}

void channel_listen(struct channel *channel, struct channel_reader reader)
{
	channel->reader = reader;
	event_add(channel->readable, NULL);
	timer_set(channel->again, 0);
}

bool channel_receive(struct channel *channel, zmq_msg_t *frame)
{
	int result;
	while ((result = zmq_msg_recv(frame, channel->socket, ZMQ_DONTWAIT)) < 0 &&
	       errno == EINTR) {
	}
	return result >= 0;
}

void channel_send(struct channel *channel, const void *bytes, size_t size, bool more)
{
	int flags = ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0);
	while (zmq_send(channel->socket, bytes, size, flags) < 0 && errno == EINTR) {
	}
	if (!more) {
		look_again(channel);
	}
}

void channel_answer(struct channel *channel, const struct peer *peer, struct wire_span frame)
{
	channel_send(channel, peer->identity, peer->size, true);
	if (peer->delimited) {
		channel_send(channel, "", 0, true);
	}
	channel_send(channel, frame.bytes, frame.size, false);
}

/* A descriptor's number is soon used again; its inode is not. */
static ino_t inode_of(int descriptor)
{
	struct stat facts;
	return fstat(descriptor, &facts) == 0 ? facts.st_ino : 0;
}

int channel_receive_from(struct channel *channel, struct peer *peer, zmq_msg_t *frame)
{
	if (!channel_receive(channel, frame)) {
		return 0;
	}
	peer->size = zmq_msg_size(frame);
	memcpy(peer->identity, zmq_msg_data(frame), peer->size);
	channel_receive(channel, frame);
	peer->delimited = zmq_msg_size(frame) == 0 && zmq_msg_more(frame);
	if (peer->delimited) {
		channel_receive(channel, frame);
	}
	peer->descriptor = zmq_msg_get(frame, ZMQ_SRCFD);
	peer->inode = inode_of(peer->descriptor);
	int count = 1;
	zmq_msg_t extra;
	zmq_msg_init(&extra);
	for (bool more = zmq_msg_more(frame); more && channel_receive(channel, &extra); count++) {
		more = zmq_msg_more(&extra);
	}
	zmq_msg_close(&extra);
	return count;
}

bool peer_equals(const struct peer *a, const struct peer *b)
{
	return a->size == b->size && memcmp(a->identity, b->identity, a->size) == 0;
}

bool peer_has_left(const struct peer *peer)
{
	return peer->descriptor >= 0 && (!peer->inode || inode_of(peer->descriptor) != peer->inode);
}
