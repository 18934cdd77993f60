// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/range_map.h"

#include "tests/support/support.h"

#define SPAN 4096
#define COPIES 3

struct pair {
	struct range_map map;
	const void *naive[SPAN];
};

static bool agrees(const struct pair *pair)
{
	const struct range *above = NULL;
	size_t set = 0, covered = 0;

	for (uint64_t addr = SPAN; addr--;) {
		set += pair->naive[addr] != NULL;
		above = pair->naive[addr] ? range_map_up_to(&pair->map, addr) : above;
		if (range_map_get(&pair->map, addr) != pair->naive[addr] ||
		    range_map_from(&pair->map, addr) != above)
			return false;
	}
	range_map_each(range, &pair->map, 0, UINT64_MAX)
		covered += range->end - range->start;
	return covered == set;
}

Test(range_map, it_and_its_copies_follow_an_array)
{
	static struct pair pairs[COPIES];
	static const char values[256];
	uint64_t state = 1;
	size_t most_leaves = 0;

	for (int step = 0; step < 30000; step++) {
		struct pair *pair = &pairs[next_random(&state) % COPIES];
		struct pair *other = &pairs[next_random(&state) % COPIES];
		uint64_t start = next_random(&state) % SPAN, longest = step % 199 ? 8 : SPAN;
		uint64_t end = min_u64(start + next_random(&state) % longest, SPAN);
		const void *value = step % 5 ? &values[next_random(&state) % 256] : NULL;

		range_map_set(&pair->map, start, end, value);
		while (start < end)
			pair->naive[start++] = value;
		if (step % 97 == 0 && other != pair) {
			range_map_free(&other->map);
			*other = *pair;
			other->map = range_map_copy(&pair->map);
		}
		if (step % 101 == 0)
			cr_assert(agrees(pair) && agrees(other), "step %d", step);
		most_leaves = max_u64(most_leaves, pair->map.branches.count);
	}
	cr_expect_gt(most_leaves, 4);
	for (size_t i = 0; i < COPIES; i++)
		range_map_free(&pairs[i].map);
}

Test(range_map, a_tall_one_leaves_its_copies_as_they_were)
{
	enum {
		SLOTS = 1 << 18
	};
	static const char values[2];
	static const void *naive[2][SLOTS];
	struct range_map maps[2] = { 0 };
	uint64_t state = 1;

	for (uint64_t i = 0; i < SLOTS; i++) {
		uint64_t slot = i * 7919 % SLOTS;

		range_map_set(&maps[0], slot, slot + 1, naive[0][slot] = naive[1][slot] = values);
	}
	cr_assert_geq(maps[0].height, 2);
	maps[1] = range_map_copy(&maps[0]);
	for (int step = 0; step < 4000; step++) {
		uint64_t start = next_random(&state) % SLOTS,
			 longest = step % 499 ? 200 : SLOTS / 2;
		uint64_t end = min_u64(start + next_random(&state) % longest, SLOTS);
		const void *value = step % 3 ? &values[1] : NULL;

		range_map_set(&maps[step % 2], start, end, value);
		while (start < end)
			naive[step % 2][start++] = value;
	}
	for (size_t i = 0; i < 2; i++) {
		const struct range *above = NULL;
		size_t wrong = 0;

		for (uint64_t addr = SLOTS; addr--;) {
			above = naive[i][addr] ? range_map_up_to(&maps[i], addr) : above;
			wrong += range_map_get(&maps[i], addr) != naive[i][addr] ||
				 range_map_from(&maps[i], addr) != above;
		}
		cr_expect_eq(wrong, 0);
		range_map_set(&maps[i], 0, SLOTS, NULL);
		cr_expect_null(range_map_from(&maps[i], 0));
		range_map_set(&maps[i], 1, 2, values);
		cr_expect_eq(range_map_get(&maps[i], 1), values);
		range_map_free(&maps[i]);
	}
}
