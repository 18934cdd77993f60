// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/buffer.h"

#include "format/io/cursor.h"
#include "tests/support/support.h"

Test(buffer, the_cursor_reads_back_what_was_written)
{
	uint64_t seed = 1;

	for (int round = 0; round < 1024; round++) {
		SCOPED(buffer) b = { .swap = round & 64 };
		uint64_t value = next_random(&seed) >> round % 64;

		buffer_u16(&b, value);
		buffer_u32(&b, value);
		buffer_u64(&b, value);
		buffer_uleb(&b, value);
		buffer_sleb(&b, (int64_t)~value);

		struct cursor c = cursor_over(b.data, b.size, b.swap);

		cr_assert_eq(cursor_u16(&c), (uint16_t)value);
		cr_assert_eq(cursor_u32(&c), (uint32_t)value);
		cr_assert_eq(cursor_u64(&c), value);
		cr_assert_eq(cursor_uleb(&c), value);
		cr_assert_eq(cursor_sleb(&c), (int64_t)~value);
		cr_assert(!c.left && !c.overrun);
	}
}

Test(buffer, numbers_as_text)
{
	SCOPED(buffer) b = { 0 };

	buffer_decimal(&b, 0, 3, ' ');
	buffer_hex(&b, 0xabc, 5, '0');
	buffer_printf(&b, "|%s|", "x");
	buffer_decimal(&b, UINT64_MAX, 1, ' ');
	cr_expect_str_eq(buffer_terminated(&b), "  000abc|x|18446744073709551615");
}

Test(buffer, padding_counts_from_the_given_start)
{
	SCOPED(buffer) b = { 0 };

	buffer_u8(&b, 1);
	buffer_string(&b, "ab");
	buffer_pad(&b, 1, 8);
	buffer_pad(&b, 1, 8);
	cr_assert_eq(b.size, 9);
	cr_expect_arr_eq(b.data, "\1ab\0\0\0\0\0\0", 9);
}
