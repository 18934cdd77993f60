// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/settled.h"

#include "tests/support/support.h"

#define FUNCTION_SIZE 0x40

static void mark(struct settled *settled, uint32_t layout, uint64_t addr)
{
	settled_mark(settled, layout, addr, &(struct range){ addr, addr + FUNCTION_SIZE, NULL });
}

Test(settled, has_only_the_marked_range_in_its_layout)
{
	SCOPED_FREE struct settled *settled = settled_new();

	cr_expect_not(settled_has(settled, 1, 0));
	mark(settled, 1, 0x1000);
	cr_expect(settled_has(settled, 1, 0x1000) && settled_has(settled, 1, 0x103f));
	cr_expect_not(settled_has(settled, 1, 0xfff) || settled_has(settled, 1, 0x1040));
	cr_expect_not(settled_has(settled, 2, 0x1000));
}

Test(settled, code_at_any_distance_does_not_push_out_other_code)
{
	SCOPED_FREE struct settled *settled = settled_new();

	for (unsigned bit = 8; bit < 48; bit++)
		mark(settled, 1, UINT64_C(1) << bit);
	for (unsigned bit = 8; bit < 48; bit++)
		cr_expect(settled_has(settled, 1, UINT64_C(1) << bit), "bit %u", bit);
}

Test(settled, forgets_without_making_up_marks)
{
	SCOPED_FREE struct settled *settled = settled_new();
	size_t wrong = 0;

	for (uint32_t layout = 1; layout < 10000; layout++) {
		uint64_t marked = layout % 7 * FUNCTION_SIZE;

		mark(settled, layout, marked);
		for (uint64_t addr = 0; addr < 7 * FUNCTION_SIZE; addr += FUNCTION_SIZE)
			wrong += settled_has(settled, layout, addr) != (addr == marked);
	}
	cr_expect_eq(wrong, 0);
}
