/* The read-only status page and /metrics, served on loopback by a thread that takes only a little
 * idle time. The daemon hands it copies and never waits for it. */
#ifndef DAEMON_PAGE_PAGE_H
#define DAEMON_PAGE_PAGE_H

#include "daemon/system/spare_process.h"
#include "protocol/control.h"
#include "protocol/verdict_message.h"
#include "solver/margin.h"

struct page;

/* Listens on 127.0.0.1, and reads earlier shots from the log in state_dir. It borrows
 * the process that does review_draw(). The thread inherits the
 * caller's CPU affinity. On failure returns NULL and says why. */
struct page *page_start(int port, const char *state_dir, struct spare_process *drawer,
			char why[MARGIN_DETAIL_SIZE]);

/* The rest do nothing when page is NULL. Stop it after the threads that post to it. */
void page_stop(struct page *page);

/* These take no lock and allocate nothing. Each is called from one thread only. */

/* As each snapshot goes to the solver. */
void page_post_solve(struct page *page);

/* Every message, just after it is published. */
void page_post_verdict(struct page *page, const struct verdict_message *message);

/* A few times a second: the page takes a pause as a sign that the daemon has hung. */
void page_post_status(struct page *page, const struct status *status);

/* Draws the least stable mode of the solve that gave this verdict. For the solver's thread, once
 * the verdict has been passed on. Gives up as soon as *snapshot_waits is set. */
void page_post_picture(struct page *page, struct margin_solver *solver,
		       const struct margin_verdict *verdict, const struct snapshot_label *label,
		       const atomic_bool *snapshot_waits);

#endif
