// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/range_map.h"

#define LEAF_SIZE 64
#define MOST_BRANCHES 64
/* Most maps stay small, and there can be one for each process and each function. */
#define FIRST_LEAF_SIZE 8

/* Never empty. */
struct range_leaf {
	uint32_t owners;
	uint16_t count, capacity;
	struct range items[];
};

/* Never empty. */
struct range_subtree {
	uint32_t owners;
	struct range_map map;
};

/* Prefetches the leaf. Otherwise each step of a binary search would wait for a cache line. */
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
	while (map->height) {
		map = &map->branches.items[branches - 1].subtree->map;
		branches = vector_count_up_to(&map->branches, start, addr);
	}

	const struct range_leaf *leaf = fetched(map->branches.items[branches - 1].leaf);

	return &leaf->items[vector_count_up_to(leaf, start, addr) - 1];
}

static const struct range *leaf_from(const struct range_leaf *leaf, uint64_t addr)
{
	size_t ended = vector_count_up_to(leaf, end, addr);

	return ended < leaf->count ? &leaf->items[ended] : NULL;
}

const struct range *range_map_from(const struct range_map *map, uint64_t addr)
{
	const struct range *found = NULL;

	for (size_t at = branch_for(map, addr); !found && at < map->branches.count; at++) {
		const struct range_branch *branch = &map->branches.items[at];

		found = map->height ? range_map_from(&branch->subtree->map, addr)
				    : leaf_from(branch->leaf, addr);
	}
	return found;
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

static struct range_branch branch_of_leaf(struct range_leaf *leaf)
{
	return (struct range_branch){ leaf->items[0].start, .leaf = leaf };
}

/* Takes over the map. */
static struct range_branch branch_of_map(uint64_t start, struct range_map map)
{
	struct range_subtree *subtree = must_alloc(sizeof(*subtree));

	*subtree = (struct range_subtree){ 1, map };
	return (struct range_branch){ start, .subtree = subtree };
}

static void drop_branch(const struct range_map *map, const struct range_branch *branch)
{
	if (!map->height) {
		drop_leaf(branch->leaf);
	} else if (!--branch->subtree->owners) {
		range_map_free(&branch->subtree->map);
		free(branch->subtree);
	}
}

static struct range_map *own_subtree(struct range_map *map, size_t at)
{
	struct range_branch *branch = &map->branches.items[at];

	if (branch->subtree->owners > 1) {
		branch->subtree->owners--;
		*branch = branch_of_map(branch->start, range_map_copy(&branch->subtree->map));
	}
	return &branch->subtree->map;
}

static void insert_branch(struct range_map *map, size_t at, struct range_branch added)
{
	vector_reserve(&map->branches, map->branches.count + 1);

	struct range_branch *branch = map->branches.items + at;

	memmove(branch + 1, branch, (map->branches.count++ - at) * sizeof(*branch));
	*branch = added;
}

static void split_if_full(struct range_map *map, size_t at)
{
	if (map->branches.items[at].subtree->map.branches.count < MOST_BRANCHES)
		return;

	struct range_map *low = own_subtree(map, at), high = { .height = low->height };

	for (size_t i = MOST_BRANCHES / 2; i < low->branches.count; i++)
		vector_push(&high.branches, low->branches.items[i]);
	low->branches.count = MOST_BRANCHES / 2;
	insert_branch(map, at + 1,
		      branch_of_map(low->branches.items[MOST_BRANCHES / 2].start, high));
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

	insert_branch(map, at + 1,
		      branch_of_leaf(new_leaf(leaf->items + kept, leaf->count - kept, LEAF_SIZE)));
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

static void set_in(struct range_map *map, struct range range);

/* Applies `range` to the branch at index `at`. Returns false if that leaves the branch empty. */
static bool set_in_branch(struct range_map *map, size_t at, struct range range)
{
	if (map->height) {
		struct range_map *part = own_subtree(map, at);

		set_in(part, range);
		if (part->branches.count)
			map->branches.items[at].start = part->branches.items[0].start;
		return part->branches.count;
	}

	struct range_leaf *leaf = own_leaf(map, at);

	splice(leaf, range);
	map->branches.items[at].start = leaf->items[0].start;
	return leaf->count;
}

/* The map is not empty, and has room for a further branch. */
static void set_in(struct range_map *map, struct range range)
{
	size_t at = branch_for(map, range.start);

	(map->height ? split_if_full : make_room)(map, at);

	struct range_branch *branches = map->branches.items;
	size_t count = map->branches.count;

	/* If the branch was split, the range may start in its upper half. */
	if (at + 1 < count && branches[at + 1].start <= range.start)
		at++;

	size_t kept = at;

	do {
		/*
		 * A branch that lies wholly within a cleared range is dropped without being copied
		 * first.
		 */
		bool is_covered = !range.value && branches[at].start >= range.start &&
				  at + 1 < count && branches[at + 1].start <= range.end;

		if (!is_covered && set_in_branch(map, at, range))
			branches[kept++] = branches[at];
		else
			drop_branch(map, &branches[at]);
		range.value = NULL;
	} while (++at < count && branches[at].start < range.end);
	if (kept != at)
		memmove(branches + kept, branches + at, (count - at) * sizeof(*branches));
	map->branches.count -= at - kept;
}

void range_map_set(struct range_map *map, uint64_t start, uint64_t end, const void *value)
{
	struct range range = { start, end, value };

	if (start >= end)
		return;
	if (!map->branches.count) {
		map->height = 0;
		if (value)
			insert_branch(map, 0, branch_of_leaf(new_leaf(&range, 1, FIRST_LEAF_SIZE)));
		return;
	}
	if (map->branches.count >= MOST_BRANCHES) {
		struct range_branch whole = branch_of_map(map->branches.items[0].start, *map);

		*map = (struct range_map){ .height = map->height + 1 };
		insert_branch(map, 0, whole);
	}
	set_in(map, range);
}

struct range_map range_map_copy(const struct range_map *map)
{
	struct range_map copy = { .height = map->height };

	vector_each(branch, &map->branches) {
		++*(map->height ? &branch->subtree->owners : &branch->leaf->owners);
		vector_push(&copy.branches, *branch);
	}
	return copy;
}

void range_map_free(struct range_map *map)
{
	vector_each(branch, &map->branches)
		drop_branch(map, branch);
	vector_free(&map->branches);
}
