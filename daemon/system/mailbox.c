#include "daemon/system/mailbox.h"

#include "daemon/system/times.h"

#include <stdlib.h>
#include <string.h>

struct parcel *parcel_create(int kind, const void *contents, size_t size)
{
	struct parcel *parcel = malloc(sizeof *parcel + size);
	if (parcel) {
		*parcel = (struct parcel){.kind = kind, .size = size};
		if (contents) {
			memcpy(parcel->bytes, contents, size);
		}
	}
	return parcel;
}

bool mailbox_create(struct mailbox *mailbox, size_t budget)
{
	struct parcel *start = parcel_create(0, NULL, 0);
	*mailbox = (struct mailbox){
		.oldest = start, .newest = start, .released = start, .budget = budget};
	return start && sem_init(&mailbox->posted, 0, 0) == 0;
}

static void free_before(struct mailbox *mailbox, const struct parcel *end)
{
	while (mailbox->oldest != end) {
		struct parcel *parcel = mailbox->oldest;
		mailbox->oldest = atomic_load(&parcel->next);
		mailbox->held -= parcel->size;
		free(parcel);
	}
}

void mailbox_destroy(struct mailbox *mailbox)
{
	free_before(mailbox, NULL);
	sem_destroy(&mailbox->posted);
}

bool mailbox_post(struct mailbox *mailbox, struct parcel *parcel)
{
	free_before(mailbox, atomic_load(&mailbox->released));
	if (!parcel || mailbox->held + parcel->size > mailbox->budget) {
		free(parcel);
		return false;
	}
	mailbox->held += parcel->size;
	atomic_store(&mailbox->newest->next, parcel);
	mailbox->newest = parcel;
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

struct parcel *mailbox_next(struct mailbox *mailbox, struct parcel *after)
{
	struct parcel *before = after ? after : atomic_load(&mailbox->released);
	return atomic_load(&before->next);
}

void mailbox_release(struct mailbox *mailbox, struct parcel *parcel)
{
	atomic_store(&mailbox->released, parcel);
}
