#include "solver/support/arena.h"

#include <sys/mman.h>

enum { ALIGNMENT = 64 };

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

void *arena_take(struct arena *arena, size_t bytes)
{
	size_t start = (arena->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (start > arena->size || bytes > arena->size - start) {
		arena->exhausted = true;
		return NULL;
	}
	arena->used = start + bytes;
	return arena->base + start;
}
