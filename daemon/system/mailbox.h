/* A queue from the event loop to one slower thread. Posting takes no lock and never waits, and the
 * poster also frees, so the slower thread holds nothing that the loop could wait for. */
#ifndef DAEMON_SYSTEM_MAILBOX_H
#define DAEMON_SYSTEM_MAILBOX_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct letter {
	_Atomic(struct letter *) next;
	int kind; /* the two threads' own business */
	size_t size;
	_Alignas(16) char bytes[];
};

struct mailbox {
	struct letter *oldest, *newest;
	_Atomic(struct letter *) released; /* the last one that the reader has finished with */
	size_t held, budget;
	sem_t posted;
};

/* With contents NULL the caller fills it. Release it with free() unless it is posted. */
struct letter *letter_create(int kind, const void *contents, size_t size);

/* Holds at most `budget` bytes. */
bool mailbox_create(struct mailbox *mailbox, size_t budget);
void mailbox_destroy(struct mailbox *mailbox);

/* Takes the letter, even on failure. False when it is NULL or the budget is spent. */
bool mailbox_post(struct mailbox *mailbox, struct letter *letter);
void mailbox_wake(struct mailbox *mailbox);

/* The reader's side. mailbox_next() gives the letter after another, or with NULL the first that has
 * not been released. Releasing one releases all before it. */
void mailbox_wait(struct mailbox *mailbox, int64_t until_mono_ns);
struct letter *mailbox_next(struct mailbox *mailbox, struct letter *after);
void mailbox_release(struct mailbox *mailbox, struct letter *letter);

#endif
