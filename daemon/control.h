/* The control socket: status, and reloading the configuration. */
#ifndef DAEMON_CONTROL_H
#define DAEMON_CONTROL_H

#include "daemon/parts.h"

struct control *control_create(struct service *service);

/* Requests wait until this is called. */
void control_listen(struct control *control);

/* False when a reload is stuck, and must be left to the end of the process. */
bool control_destroy(struct control *control);

/* Reads the files and builds a new solver on another thread, while verdicts go on. Either all of
 * the new configuration takes effect or none. The peer, if there is one, is then answered. */
void control_reload(struct control *control, const struct peer *peer);

#endif
