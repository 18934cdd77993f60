// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/range_map.h"

#define LEAF_SIZE 64
/* Most maps stay small, and there can be one for each process and each function. */
#define FIRST_LEAF_SIZE 8

/* Never empty. */
struct range_leaf {
	uint32_t owners;
	uint16_t count, capacity;
	struct range items[];
};

/* Each step of a search would wait for its own cache line. */
static const struct range_leaf *fetched(const struct range_leaf *leaf)
{
	const size_t usual_size = LEAF_SIZE * sizeof(struct range) * 3 / 4;

	for (size_t offset = 0; offset < usual_size; offset += CACHE_LINE_SIZE)
		__builtin_prefetch((const char *)leaf + offset);
	return leaf;
}

/* The last branch that starts at or below `addr`, or else the first. */
static size_t branch_for(const struct range_map *map, uint64_t addr)
{
	size_t count = vector_count_up_to(&map->branches, start, addr);

	return count ? count - 1 : 0;
}

const struct range *range_map_up_to(const struct range_map *map, uint64_t addr)
{
	size_t branches = vector_count_up_to(&map->branches, start, addr);

	if (!branches)
		return NULL;

	const struct range_leaf *leaf = fetched(map->branches.items[branches - 1].leaf);

	return &leaf->items[vector_count_up_to(leaf, start, addr) - 1];
}

const struct range *range_map_from(const struct range_map *map, uint64_t addr)
{
	for (size_t at = branch_for(map, addr); at < map->branches.count; at++) {
		const struct range_leaf *leaf = map->branches.items[at].leaf;
		size_t ended = vector_count_up_to(leaf, end, addr);

		if (ended < leaf->count)
			return &leaf->items[ended];
	}
	return NULL;
}

static struct range_leaf *new_leaf(const struct range *items, size_t count, size_t capacity)
{
	struct range_leaf *leaf = must_alloc(sizeof(*leaf) + capacity * sizeof(*items));

	leaf->owners = 1;
	leaf->count = count;
	leaf->capacity = capacity;
	memcpy(leaf->items, items, count * sizeof(*items));
	return leaf;
}

static void drop_leaf(struct range_leaf *leaf)
{
	if (!--leaf->owners)
		free(leaf);
}

static struct range_leaf *own_leaf(struct range_map *map, size_t at)
{
	struct range_leaf **leaf = &map->branches.items[at].leaf;

	if ((*leaf)->owners > 1) {
		(*leaf)->owners--;
		*leaf = new_leaf((*leaf)->items, (*leaf)->count, (*leaf)->capacity);
	}
	return *leaf;
}

static void insert_branch(struct range_map *map, size_t at, struct range_leaf *leaf)
{
	vector_reserve(&map->branches, map->branches.count + 1);

	struct range_branch *branch = map->branches.items + at;

	memmove(branch + 1, branch, (map->branches.count++ - at) * sizeof(*branch));
	*branch = (struct range_branch){ leaf->items[0].start, leaf };
}

/* Enlarges or splits a leaf that could not take the two ranges that one change can add. */
static void make_room(struct range_map *map, size_t at)
{
	struct range_leaf *leaf = map->branches.items[at].leaf;

	if (fetched(leaf)->count + 2 <= leaf->capacity)
		return;
	if (leaf->capacity < LEAF_SIZE) {
		map->branches.items[at].leaf = new_leaf(leaf->items, leaf->count, LEAF_SIZE);
		drop_leaf(leaf);
		return;
	}
	leaf = own_leaf(map, at);

	uint32_t kept = leaf->count / 2;

	insert_branch(map, at + 1, new_leaf(leaf->items + kept, leaf->count - kept, LEAF_SIZE));
	leaf->count = kept;
}

/* Cuts `range` out of one leaf and, if it has a value, puts it there. */
static void splice(struct range_leaf *leaf, struct range range)
{
	size_t first = vector_count_up_to(leaf, end, range.start), last = first;
	struct range parts[3];
	size_t count = 0;

	while (last < leaf->count && leaf->items[last].start < range.end)
		last++;
	if (first < last && leaf->items[first].start < range.start) {
		parts[count] = leaf->items[first];
		parts[count++].end = range.start;
	}
	if (range.value)
		parts[count++] = range;
	if (first < last && leaf->items[last - 1].end > range.end) {
		parts[count] = leaf->items[last - 1];
		parts[count++].start = range.end;
	}
	if (first + count != last)
		memmove(leaf->items + first + count, leaf->items + last,
			(leaf->count - last) * sizeof(range));
	memcpy(leaf->items + first, parts, count * sizeof(range));
	leaf->count += count - (last - first);
}

void range_map_set(struct range_map *map, uint64_t start, uint64_t end, const void *value)
{
	struct range range = { start, end, value };

	if (start >= end)
		return;
	if (!map->branches.count) {
		if (value)
			insert_branch(map, 0, new_leaf(&range, 1, FIRST_LEAF_SIZE));
		return;
	}
	make_room(map, branch_for(map, start));

	struct range_branch *branches = map->branches.items;
	size_t at = branch_for(map, start), kept = at;

	do {
		struct range_leaf *leaf = own_leaf(map, at++);

		splice(leaf, range);
		range.value = NULL;
		if (leaf->count)
			branches[kept++] = (struct range_branch){ leaf->items[0].start, leaf };
		else
			drop_leaf(leaf);
	} while (at < map->branches.count && branches[at].start < end);
	if (kept != at)
		memmove(branches + kept, branches + at,
			(map->branches.count - at) * sizeof(*branches));
	map->branches.count -= at - kept;
}

struct range_map range_map_copy(const struct range_map *map)
{
	struct range_map copy = { 0 };

	vector_each(branch, &map->branches) {
		branch->leaf->owners++;
		vector_push(&copy.branches, *branch);
	}
	return copy;
}

void range_map_free(struct range_map *map)
{
	vector_each(branch, &map->branches)
		drop_leaf(branch->leaf);
	vector_free(&map->branches);
}
