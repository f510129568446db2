#include "daemon/system/mailbox.h"

#include "daemon/system/times.h"

#include <stdlib.h>
#include <string.h>

struct letter *letter_create(int kind, const void *contents, size_t size)
{
	struct letter *letter = malloc(sizeof *letter + size);
	if (letter) {
		*letter = (struct letter){.kind = kind, .size = size};
		if (contents) {
			memcpy(letter->bytes, contents, size);
		}
	}
	return letter;
}

bool mailbox_create(struct mailbox *mailbox, size_t budget)
{
	struct letter *start = letter_create(0, NULL, 0);
	*mailbox = (struct mailbox){
		.oldest = start, .newest = start, .released = start, .budget = budget};
	return start && sem_init(&mailbox->posted, 0, 0) == 0;
}

static void free_before(struct mailbox *mailbox, const struct letter *end)
{
	while (mailbox->oldest != end) {
		struct letter *letter = mailbox->oldest;
		mailbox->oldest = atomic_load(&letter->next);
		mailbox->held -= letter->size;
		free(letter);
	}
}

void mailbox_destroy(struct mailbox *mailbox)
{
	free_before(mailbox, NULL);
	sem_destroy(&mailbox->posted);
}

bool mailbox_post(struct mailbox *mailbox, struct letter *letter)
{
	free_before(mailbox, atomic_load(&mailbox->released));
	if (!letter || mailbox->held + letter->size > mailbox->budget) {
		free(letter);
		return false;
	}
	mailbox->held += letter->size;
	atomic_store(&mailbox->newest->next, letter);
	mailbox->newest = letter;
	mailbox_wake(mailbox);
	return true;
}

void mailbox_wake(struct mailbox *mailbox)
{
	int waiting;
	if (sem_getvalue(&mailbox->posted, &waiting) != 0 || waiting < 1) {
		sem_post(&mailbox->posted);
	}
}

void mailbox_wait(struct mailbox *mailbox, int64_t until_mono_ns)
{
	struct timespec until = timespec_of(until_mono_ns);
	sem_clockwait(&mailbox->posted, CLOCK_MONOTONIC, &until);
}

struct letter *mailbox_next(struct mailbox *mailbox, struct letter *after)
{
	struct letter *before = after ? after : atomic_load(&mailbox->released);
	return atomic_load(&before->next);
}

void mailbox_release(struct mailbox *mailbox, struct letter *letter)
{
	atomic_store(&mailbox->released, letter);
}
