#include "solver/support/arena.h"

#include <assert.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

bool arena_create(struct arena *arena, size_t bytes)
{
	void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (base == MAP_FAILED) {
		*arena = (struct arena){0};
		return false;
	}
	/* Faulting in small pages costs more than factoring the blocks that fill them. */
	madvise(base, bytes, MADV_HUGEPAGE);
	*arena = (struct arena){.base = base, .size = bytes};
	return true;
}

void arena_destroy(struct arena *arena)
{
	if (arena->base) {
		munmap(arena->base, arena->size);
	}
	*arena = (struct arena){0};
}

static void touch_huge_page(void *base, int index, int member)
{
	(void)member;
	for (size_t at = 0; at < HUGE_PAGE; at += PAGE) {
		((char *)base)[(size_t)index * HUGE_PAGE + at] = 0;
	}
}

void arena_touch(const struct arena *arena, size_t bytes, struct team *team)
{
	bytes = bytes < arena->size ? bytes : arena->size;
	team_run(team, (int)(bytes / HUGE_PAGE), touch_huge_page, arena->base);
}

void *arena_take(struct arena *arena, size_t bytes)
{
	assert(arena->used <= arena->size);
	size_t start = (arena->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (start > arena->size || bytes > arena->size - start) {
		arena->exhausted = true;
		return NULL;
	}
	arena->used = start + bytes;
	return arena->base + start;
}

struct arena arena_split(struct arena *arena, size_t bytes)
{
	assert(bytes <= arena->size - arena->used);
	size_t start = (arena->size - bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	struct arena part = {.base = arena->base + start, .size = arena->size - start};
	arena->size = start;
	return part;
}
