#include "client/library/link.h"
#include "client/library/trust.h"
#include "protocol/codec/text.h"

#include <stdlib.h>

/* A subscriber never sends, so nothing but silence tells it that a connection has died on the way.
 */
static const int64_t RECONNECT_AFTER_NS = 2000000000;

struct margin_subscriber {
	struct link link;
	int64_t quiet_since_mono_ns; /* the last frame, or the last try at a new connection */
	struct trust trust;
	struct verdict_message heard;
	bool holding; /* `heard` revealed a gap or a restart, and waits its turn */
};

static int64_t reconnect_at_mono_ns(const struct margin_subscriber *subscriber)
{
	const struct trust *trust = &subscriber->trust;
	int64_t wait_ns =
		trust->patience_ns > RECONNECT_AFTER_NS ? trust->patience_ns : RECONNECT_AFTER_NS;
	return subscriber->quiet_since_mono_ns + wait_ns;
}

static int64_t sooner(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static int64_t wake_mono_ns(const struct margin_subscriber *subscriber)
{
	return sooner(trust_wake_mono_ns(&subscriber->trust), reconnect_at_mono_ns(subscriber));
}

static void arm(struct margin_subscriber *subscriber)
{
	link_arm(&subscriber->link, subscriber->holding ? 0 : wake_mono_ns(subscriber));
}

struct margin_subscriber *margin_subscriber_open(const struct margin_address *address,
						 char why[MARGIN_DETAIL_SIZE])
{
	struct margin_subscriber *subscriber = calloc(1, sizeof *subscriber);
	if (!subscriber) {
		text_fail(why, "out of memory");
		return NULL;
	}
	if (!link_open(&subscriber->link, address, WIRE_PUBLISH, why)) {
		free(subscriber);
		return NULL;
	}
	struct instant now = instant_now();
	trust_start(&subscriber->trust, now);
	subscriber->quiet_since_mono_ns = now.mono_ns;
	arm(subscriber);
	return subscriber;
}

void margin_subscriber_close(struct margin_subscriber *subscriber)
{
	if (subscriber) {
		link_close(&subscriber->link);
		free(subscriber);
	}
}

int margin_subscriber_fd(const struct margin_subscriber *subscriber)
{
	return subscriber->link.fd;
}

static enum trust_news offer_verdict(struct margin_subscriber *subscriber)
{
	enum trust_news news =
		trust_hear_verdict(&subscriber->trust, &subscriber->heard, instant_now());
	subscriber->holding = news == TRUST_BROKEN;
	return news;
}

static enum trust_news offer_frame(struct margin_subscriber *subscriber)
{
	const struct link *link = &subscriber->link;
	char why[MARGIN_DETAIL_SIZE];
	struct heartbeat heartbeat;
	if (wire_topic_of(link->frame, link->size) == WIRE_TOPIC_HEARTBEAT) {
		if (heartbeat_decode(link->frame, link->size, &heartbeat, why)) {
			return trust_hear_heartbeat(&subscriber->trust, &heartbeat, instant_now());
		}
	} else if (verdict_message_decode(link->frame, link->size, &subscriber->heard, why)) {
		return offer_verdict(subscriber);
	}
	return trust_hear_nonsense(&subscriber->trust, why);
}

static enum trust_news bear_silence(struct margin_subscriber *subscriber)
{
	struct instant now = instant_now();
	if (now.mono_ns >= reconnect_at_mono_ns(subscriber)) {
		link_reconnect(&subscriber->link);
		subscriber->quiet_since_mono_ns = now.mono_ns;
	}
	return trust_tick(&subscriber->trust, now);
}

/* Frames that are waiting come first: a caller that was busy has not met with silence. */
static enum trust_news advance(struct margin_subscriber *subscriber, int64_t until_mono_ns)
{
	enum trust_news news = subscriber->holding ? offer_verdict(subscriber) : TRUST_NO_NEWS;
	while (news == TRUST_NO_NEWS) {
		int64_t wake_ns = sooner(wake_mono_ns(subscriber), until_mono_ns);
		if (link_receive(&subscriber->link, wake_ns)) {
			subscriber->quiet_since_mono_ns = clock_mono_ns();
			news = offer_frame(subscriber);
			continue;
		}
		news = bear_silence(subscriber);
		if (wake_ns == until_mono_ns) {
			break;
		}
	}
	return news;
}

bool margin_subscriber_next(struct margin_subscriber *subscriber, int timeout_ms,
			    struct verdict_message *verdict)
{
	bool changed = advance(subscriber, link_until(timeout_ms)) != TRUST_NO_NEWS;
	*verdict = subscriber->trust.current;
	arm(subscriber);
	return changed;
}

bool margin_subscriber_latest(struct margin_subscriber *subscriber, struct verdict_message *verdict)
{
	enum trust_news news = advance(subscriber, 0);
	bool changed = news != TRUST_NO_NEWS;
	while (news == TRUST_NEWS) {
		news = advance(subscriber, 0);
	}
	*verdict = subscriber->trust.current;
	arm(subscriber);
	return changed;
}
