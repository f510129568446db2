/* What a subscriber may believe, given what it has heard and when. Reads no clock or socket. */
#ifndef CLIENT_LIBRARY_TRUST_H
#define CLIENT_LIBRARY_TRUST_H

#include "client/library/instant.h"
#include "protocol/verdict_message.h"

enum trust_news {
	TRUST_NO_NEWS,
	TRUST_NEWS,
	TRUST_BROKEN, /* news of a gap or a restart */
};

struct trust {
	struct verdict_message current;
	char run[WIRE_RUN_SIZE];
	int64_t sequence; /* the last heard on the topic `verdict` */
	bool in_step;	  /* the next message should follow it */
	int64_t patience_ns;
	int64_t silent_mono_ns, expiry_mono_ns; /* INT64_MAX once reported */
};

void trust_start(struct trust *trust, struct instant now);

/* After TRUST_BROKEN the message has not been taken in: offer it again. */
enum trust_news trust_hear_verdict(struct trust *trust, const struct verdict_message *message,
				   struct instant now);
enum trust_news trust_hear_heartbeat(struct trust *trust, const struct heartbeat *heartbeat,
				     struct instant now);
enum trust_news trust_hear_nonsense(struct trust *trust, const char *why);

/* Applies silence and expiry. It has nothing to do before trust_wake_mono_ns(). */
enum trust_news trust_tick(struct trust *trust, struct instant now);
int64_t trust_wake_mono_ns(const struct trust *trust);

/* Makes one message `unknown` if it was already out of date when it was read. */
void trust_check_age(struct verdict_message *message, struct instant now);

/* The verdict that the library gives when it has none from the daemon. */
void trust_unknown(struct verdict_message *message, enum margin_reason reason, const char *detail);

#endif
