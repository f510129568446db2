/* The members of a MessagePack map by key, in constant time and without allocating. */
#ifndef PROTOCOL_CODEC_PACKED_MAP_H
#define PROTOCOL_CODEC_PACKED_MAP_H

#include "protocol/codec/packed.h"

enum { PACKED_MAP_PAIRS_MAX = WIRE_ITEMS_MAX / 2 };

/* A hash table. It borrows the bytes, and touches only as many slots as the map needs. */
struct packed_map {
	struct cursor pairs;
	uint32_t slot_count;
	uint32_t slots[2 * PACKED_MAP_PAIRS_MAX]; /* where a key starts, plus 1; 0 is empty */
};

/* `pairs` is just past the map's own token. Of a repeated key the last counts. False if there are
 * too many. */
bool packed_map_index(struct packed_map *map, struct cursor pairs, int64_t count);

/* Leaves *value at the member's first token. False if there is none. */
bool packed_map_find(const struct packed_map *map, const char *key, struct cursor *value);

#endif
