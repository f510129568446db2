/* Memory reserved once and handed out like a stack, so that a solve never allocates. */
#ifndef SOLVER_SUPPORT_ARENA_H
#define SOLVER_SUPPORT_ARENA_H

#include "solver/support/team.h"

#include <stdbool.h>
#include <stddef.h>

/* To release everything taken after some point, restore `used`, or work on a copy of the struct. */
struct arena {
	char *base;
	size_t size, used;
	bool exhausted; /* some request has failed: check once after a run of them */
};

/* Reserves address space; pages are only touched when they are used. */
bool arena_create(struct arena *arena, size_t bytes);
void arena_destroy(struct arena *arena);

/* Has the system supply the first pages now, so that the first solve does not wait for them. */
void arena_touch(const struct arena *arena, size_t bytes, struct team *team);

/* 64-byte aligned and not cleared. NULL when it does not fit. */
void *arena_take(struct arena *arena, size_t bytes);
#define ARENA_ARRAY(arena, type, count) ((type *)arena_take(arena, sizeof(type) * (size_t)(count)))

/* Gives up the last bytes, which must be free, as an arena of their own. It is not destroyed. */
struct arena arena_split(struct arena *arena, size_t bytes);

#endif
