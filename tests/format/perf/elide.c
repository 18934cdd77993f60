// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/elide.h"

#include "tests/support/support.h"

#define ROOM 64

static const struct perf_event event = { .sample_type = SAMPLE_TID | SAMPLE_STACK_USER };

static void put_sample(struct buffer *b, uint32_t tid, const char *copy, uint8_t unused)
{
	size_t start = record_begin(b, RECORD_SAMPLE, 0), size = strlen(copy);

	buffer_u32(b, tid);
	buffer_u32(b, tid);
	buffer_u64(b, ROOM);
	buffer_text(b, copy);
	memset(buffer_extend(b, ROOM - size), unused, ROOM - size);
	buffer_u64(b, size);
	record_end(b, start);
}

/* Adds a sample with leftovers in its room. `expected` gets the same with zeros there. */
static void add(struct elider *elider, struct buffer *expected, uint32_t tid, const char *copy)
{
	SCOPED(buffer) bytes = { 0 };
	struct perf_sample sample;

	put_sample(&bytes, tid, copy, '?');
	put_sample(expected, tid, copy, 0);

	struct perf_record record = record_in_buffer(&bytes);

	cr_assert(perf_sample_parse(&event, &record, &sample));
	elider_add(elider, &record, &sample);
}

/* Returns how many of the block's bytes were left out. */
static size_t expect_block(struct elider *elider, struct buffer *expected)
{
	struct elided sizes = elider_end_block(elider);
	SCOPED_FREE uint8_t *memory = must_alloc(elided_offset(&sizes) + elided_size(&sizes));

	cr_assert_eq(elider->kept.size, elided_size(&sizes));
	memset(memory, '!', elided_offset(&sizes));
	memcpy(memory + elided_offset(&sizes), elider->kept.data, elider->kept.size);
	elided_restore(&sizes, memory);
	cr_assert_eq(sizes.whole_size, expected->size);
	cr_expect_arr_eq(memory, expected->data, expected->size);
	elider->kept.size = expected->size = 0;
	return sizes.whole_size - sizes.kept_size;
}

Test(elide, leaves_out_unused_room_and_what_the_threads_last_copy_had)
{
	SCOPED(elider) elider = { 0 };
	SCOPED(buffer) expected = { 0 };

	add(&elider, &expected, 1, "aaaa-main");
	add(&elider, &expected, 2, "other");
	add(&elider, &expected, 1, "bb-main");
	add(&elider, &expected, 1, "ccccbb-main");
	cr_expect_eq(expect_block(&elider, &expected), 4 * ROOM - strlen("aaaa-main") -
							       strlen("other") - strlen("bb") -
							       strlen("cccc"));
}

Test(elide, restores_threads_that_share_a_slot)
{
	SCOPED(elider) elider = { 0 };
	SCOPED(buffer) expected = { 0 };

	add(&elider, &expected, 1, "one-start");
	add(&elider, &expected, 1 + ELIDER_SLOTS, "two-start");
	add(&elider, &expected, 1, "one-start");
	cr_expect_eq(expect_block(&elider, &expected),
		     3 * ROOM - strlen("one-start") - strlen("two") - strlen("one"));
}

Test(elide, a_block_needs_no_earlier_one)
{
	SCOPED(elider) elider = { 0 };
	SCOPED(buffer) expected = { 0 };

	for (int block = 0; block < 2; block++) {
		add(&elider, &expected, 1, "same");
		cr_expect_eq(expect_block(&elider, &expected), ROOM - strlen("same"));
	}
}
