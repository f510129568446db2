/* Passes the newest of a series of values from one thread to another through three slots, so that
 * neither ever waits. The slots themselves are an array of the caller's. */
#ifndef DAEMON_PAGE_LATEST_H
#define DAEMON_PAGE_LATEST_H

#include <stdatomic.h>
#include <stdbool.h>

enum { LATEST_SLOTS = 3, LATEST_FRESH = 4 };

struct latest {
	int writing, reading; /* each side's own slot */
	atomic_int between;   /* the third, with LATEST_FRESH until it has been taken */
};

#define LATEST_START ((struct latest){.writing = 0, .reading = 1, .between = 2})

/* The writer has filled its slot, and gets another. */
static inline void latest_give(struct latest *latest)
{
	latest->writing =
		atomic_exchange(&latest->between, latest->writing | LATEST_FRESH) & ~LATEST_FRESH;
}

/* True when the reader's slot has changed to a newer one. */
static inline bool latest_take(struct latest *latest)
{
	if (!(atomic_load(&latest->between) & LATEST_FRESH)) {
		return false;
	}
	latest->reading = atomic_exchange(&latest->between, latest->reading) & ~LATEST_FRESH;
	return true;
}

#endif
