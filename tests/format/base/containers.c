// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/pool.h"
#include "format/base/table.h"
#include "tests/support/support.h"

#define KEYS 5000

Test(table, items_keep_their_order_and_values_as_it_grows)
{
	TABLE(struct {
		uint64_t key;
		uint64_t count;
	}) table = { 0 };
	static uint64_t counts[KEYS], order[KEYS];
	uint64_t state = 1;
	size_t known = 0, wrong = 0;

	for (int i = 0; i < 2 * KEYS; i++) {
		uint64_t key = next_random(&state) % KEYS;

		wrong += !table_find(&table, key << 32) != !counts[key];
		table_get(&table, key << 32)->count++;
		if (!counts[key]++)
			order[known++] = key;
	}
	cr_assert_eq(table.count, known);
	for (size_t i = 0; i < known; i++)
		wrong += table.items[i].key != order[i] << 32 ||
			 table.items[i].count != counts[order[i]];
	cr_expect_eq(wrong, 0);
	table_free(&table);
}

Test(hash_index, items_with_one_hash_are_all_found)
{
	SCOPED(hash_index) index = { 0 };
	struct hash_probe probe = hash_probe_for(UINT32_MAX);
	uint64_t found = 0;

	for (uint32_t i = 0; i < 64; i++)
		hash_index_add(&index, i % 2 ? UINT32_MAX : 0, i);
	for (uint32_t number; hash_index_next(&index, &probe, &number);)
		found |= UINT64_C(1) << number;
	cr_expect_eq(found, UINT64_C(0xaaaaaaaaaaaaaaaa));
}

Test(pool, equal_bytes_share_a_number_and_a_copy_that_stays)
{
	SCOPED(pool) pool = { 0 };
	const char *first = pool_string(&pool, "a");
	size_t wrong = 0;

	cr_expect_eq(pool_intern(&pool, "a\0b", 3), 1);
	cr_expect_eq(pool_intern(&pool, "", 0), 2);
	for (uint32_t i = 0; i < 2 * KEYS; i++)
		wrong += pool_intern(&pool, &(uint32_t){ i % KEYS }, sizeof(i)) != 3 + i % KEYS;
	cr_expect_eq(wrong, 0);
	cr_expect_eq(pool_string(&pool, "a"), first);
	cr_expect_str_eq(first, "a");
}

Test(arena, allocations_are_zeroed_aligned_and_apart)
{
	SCOPED(arena) arena = { 0 };
	uint64_t state = 1;
	size_t wrong = 0;

	for (int i = 0; i < KEYS; i++) {
		size_t size = i == KEYS / 2 ? 2 * MIB : next_random(&state) % 300;
		uint8_t *bytes = arena_alloc(&arena, size);

		wrong += (uintptr_t)bytes % sizeof(uint64_t) || memchr(bytes, 0xff, size);
		memset(bytes, 0xff, size);
	}
	cr_expect_eq(wrong, 0);
}
