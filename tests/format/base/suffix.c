// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/suffix.h"

#include "tests/support/support.h"

#define LONGEST 40

Test(suffix, ends_at_the_last_item_that_differs)
{
	uint32_t a[LONGEST] = { 0 }, b[LONGEST] = { 0 };

	for (size_t at = 0; at < LONGEST; at++) {
		b[at] = 1U << at % 32;
		cr_expect_eq(common_suffix(a, LONGEST, b, LONGEST, sizeof(*a)), LONGEST - 1 - at);
	}
}

Test(suffix, is_no_longer_than_the_shorter_array)
{
	const uint64_t zeros[LONGEST] = { 0 };

	for (size_t count = 0; count < LONGEST; count++)
		cr_expect_eq(common_suffix(zeros, LONGEST, zeros, count, sizeof(*zeros)), count);
	cr_expect_eq(common_suffix(NULL, 0, zeros, LONGEST, sizeof(*zeros)), 0);
}

Test(front_vector, keeps_its_end_while_its_start_changes)
{
	static const struct {
		size_t kept;
		const char *added, *expected;
	} steps[] = {
		{ 0, "", "" },	     { 0, "cd", "cd" },
		{ 2, "ab", "abcd" }, { 3, "0123456789", "0123456789bcd" },
		{ 1, "", "d" },	     { 1, "x", "xd" },
		{ 0, "yz", "yz" },
	};
	FRONT_VECTOR(char) v = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		front_vector_set_start(&v, steps[i].kept, steps[i].added, strlen(steps[i].added));
		cr_assert_eq(v.count, strlen(steps[i].expected));
		cr_expect(!memcmp(v.items, steps[i].expected, v.count), "step %zu", i);
	}
	front_vector_free(&v);
}
