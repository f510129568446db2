/* The daemon's parts, joined up.
 *
 *   network   sockets ─► solving  dispatcher ─► worker ─► engine
 *                                     │
 *                        verdicts  publisher ─► subscribers and the producer
 *                                     │
 *                        storage   logger, recorder    page
 *
 * The event loop owns the sockets and every decision. Whatever can take long or block has a thread.
 */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "daemon/parts.h"

/* The service must be zero but for its command line and configuration, and must outlive the
 * process: a thread that hangs keeps pointers into it. Returns the exit status. */
int service_run(struct service *service);

#endif
