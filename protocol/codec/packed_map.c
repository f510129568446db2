#include "protocol/codec/packed_map.h"

#include <string.h>

/* FNV-1a. */
static uint32_t hash_of(struct wire_span text)
{
	uint32_t hash = 2166136261U;
	for (size_t i = 0; i < text.size; i++) {
		hash = (hash ^ ((const unsigned char *)text.bytes)[i]) * 16777619U;
	}
	return hash;
}

static struct cursor pair_in(const struct packed_map *map, uint32_t slot)
{
	return (struct cursor){map->pairs.at + map->slots[slot] - 1, map->pairs.end};
}

/* The slot that holds the key, or else the empty one where it belongs. Half are always empty. */
static uint32_t slot_of(const struct packed_map *map, struct wire_span key)
{
	uint32_t slot = hash_of(key) % map->slot_count;
	for (; map->slots[slot]; slot = (slot + 1) % map->slot_count) {
		struct cursor pair = pair_in(map, slot);
		struct wire_span held = packed_next(&pair).span;
		if (held.size == key.size && memcmp(held.bytes, key.bytes, key.size) == 0) {
			break;
		}
	}
	return slot;
}

bool packed_map_index(struct packed_map *map, struct cursor pairs, int64_t count)
{
	bool fits = count <= PACKED_MAP_PAIRS_MAX;
	map->pairs = pairs;
	map->slot_count = fits && count ? 2 * count : 1;
	memset(map->slots, 0, map->slot_count * sizeof *map->slots);
	for (int64_t i = 0; fits && i < count; i++) {
		uint32_t offset = pairs.at - map->pairs.at;
		struct token key = packed_next(&pairs);
		packed_skip_inside(&pairs, key);
		packed_skip_inside(&pairs, packed_next(&pairs));
		if (key.type == TOKEN_TEXT) {
			map->slots[slot_of(map, key.span)] = offset + 1;
		}
	}
	return fits;
}

bool packed_map_find(const struct packed_map *map, const char *key, struct cursor *value)
{
	uint32_t slot = slot_of(map, token_text(key).span);
	if (!map->slots[slot]) {
		return false;
	}
	*value = pair_in(map, slot);
	packed_next(value);
	return true;
}
