// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/vector.h"

#include "tests/support/support.h"

struct keyed {
	uint64_t key;
};

Test(vector, a_slot_past_the_end_adds_zeros)
{
	VECTOR(int) v = { 0 };
	int sum = 0;

	vector_push(&v, 5);
	*vector_slot(&v, 999) = 7;
	vector_each(item, &v)
		sum += *item;
	cr_expect(v.count == 1000 && sum == 12 && *vector_last(&v) == 7);
	vector_free(&v);
}

Test(vector, an_inserted_number_moves_the_later_ones)
{
	struct numbers list = { 0 };

	numbers_insert(&list, 0, 2);
	numbers_insert(&list, 1, 5);
	numbers_insert(&list, 0, 1);
	numbers_insert(&list, 2, 4);
	numbers_insert(&list, 2, 3);
	cr_assert_eq(list.count, 5);
	for (size_t i = 0; i < list.count; i++)
		cr_expect_eq(list.items[i], i + 1);
	vector_free(&list);
}

Test(vector, binary_search_counts_equal_keys)
{
	VECTOR(struct keyed) v = { 0 };

	cr_expect_eq(vector_count_up_to(&v, key, 5), 0);
	for (uint64_t i = 0; i < 99; i++)
		vector_push(&v, (struct keyed){ 1 + i / 3 });
	for (uint64_t wanted = 0; wanted < 40; wanted++)
		cr_expect_eq(vector_count_up_to(&v, key, wanted), min_u64(3 * wanted, 99));
	vector_free(&v);
}

Test(vector, other_numbers_replace_the_first_ones)
{
	struct numbers list = { 0 };

	numbers_append(&list, (uint32_t[]){ 1, 2, 3 }, 3);
	numbers_replace_start(&list, 1, (uint32_t[]){ 6, 7, 8, 9 }, 4);
	cr_assert_eq(list.count, 6);
	cr_expect_arr_eq(list.items, ((uint32_t[]){ 6, 7, 8, 9, 2, 3 }), 6 * sizeof(uint32_t));
	numbers_replace_start(&list, 5, NULL, 0);
	cr_expect(list.count == 1 && list.items[0] == 3);
	vector_free(&list);
}
