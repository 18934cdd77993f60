// SPDX-License-Identifier: GPL-2.0-only
#include "format/jit/record.h"

#include <limits.h>

#include "format/base/limits.h"

bool jit_has_magic(const struct input *input)
{
	uint32_t magic = cursor_u32_at(input_cursor(input, false), 0);

	return magic == JIT_MAGIC || magic == __builtin_bswap32(JIT_MAGIC);
}

/* Whether a record that was written soon after `time` begins here, or the dump ends. */
static bool begins_later_record(struct cursor c, uint64_t time)
{
	const uint64_t soon = UINT64_C(1) << 36; /* about a minute of nanoseconds */
	uint32_t size = cursor_u32_at(c, sizeof(uint32_t));

	return !c.overrun && (!c.left || (cursor_u32_at(c, 0) < JIT_RECORD_ID_END &&
					  size >= JIT_RECORD_HEADER_SIZE && size <= c.left &&
					  cursor_u64_at(c, 2 * sizeof(uint32_t)) - time < soon));
}

/*
 * Node 26 works out a debug record's size from other file names than it writes. Its count of
 * entries is right, and the next record follows their padding. Returns the true size, or else
 * `stated`.
 */
static uint32_t true_size_of_lines(struct cursor record, uint32_t stated, uint64_t time)
{
	const size_t entry_size = 16, most_padding = 7, near_the_end = MIB / 4;

	/*
	 * If the stated size overruns the dump, the reader looks for the next record inside this
	 * one, and could walk the same bytes again. So such a size is corrected only near the end.
	 */
	if (begins_later_record(cursor_from(record, stated), time) ||
	    (stated > record.left && record.left > near_the_end))
		return stated;

	struct cursor rest = cursor_from(record, JIT_RECORD_HEADER_SIZE + sizeof(uint64_t));

	for (uint64_t count = cursor_u64(&rest); count && !rest.overrun; count--) {
		/* A damaged count must not make each record cost a walk through the whole dump. */
		if (record.left - rest.left > (uint64_t)stated + PATH_MAX)
			return stated;
		cursor_skip(&rest, entry_size);
		cursor_string(&rest);
	}
	for (size_t padding = 0; padding <= most_padding && !rest.overrun; padding++) {
		if (rest.left && begins_later_record(rest, time))
			return min_u64(record.left - rest.left, UINT32_MAX);
		if (cursor_u8(&rest))
			break;
	}
	return stated;
}

/* A debug record gets its true size only if it states at most `largest_mended` bytes. */
static ALWAYS_INLINE bool take_record(struct cursor *c, struct jit_record *record,
				      uint32_t largest_mended)
{
	struct cursor rest = *c;

	record->bytes = c->data;
	record->id = cursor_u32(&rest);
	record->size = record->stated_size = cursor_u32(&rest);
	record->time = cursor_u64(&rest);
	if (record->id == JIT_DEBUG_INFO && record->size <= largest_mended)
		record->size = true_size_of_lines(*c, record->size, record->time);
	record->body = cursor_take(&rest, (uint64_t)record->size - JIT_RECORD_HEADER_SIZE);
	if (rest.overrun)
		return false;
	*c = rest;
	return true;
}

bool jit_record_frame(struct cursor *c, struct jit_record *record)
{
	return take_record(c, record, UINT32_MAX);
}

bool jit_record_frame_quickly(struct cursor *c, struct jit_record *record)
{
	return take_record(c, record, MIB / 64);
}

size_t jit_record_extent(struct cursor c)
{
	struct cursor rest = c;
	struct jit_record record;

	return jit_record_frame(&rest, &record) ? record.size : c.left;
}

struct jit_record jit_record_at(const struct jit_listing *listing, const uint8_t *bytes)
{
	struct cursor c = cursor_from(input_cursor(&listing->input, listing->swap),
				      bytes - listing->input.data);
	struct jit_record record;

	if (!jit_record_frame(&c, &record))
		record.size = 0; /* the file has changed; the body is overrun */
	return record;
}

bool jit_code_parse(const struct jit_record *record, struct jit_code *code)
{
	struct cursor c = record->body;

	*code = (struct jit_code){ .time = record->time,
				   .record = record->bytes,
				   .is_move = record->id == JIT_CODE_MOVE };
	code->pid = (int32_t)cursor_u32(&c);
	code->tid = (int32_t)cursor_u32(&c);
	cursor_skip(&c, sizeof(uint64_t)); /* vma, which some writers leave 0 */
	code->load_addr = cursor_u64(&c);
	code->addr = code->is_move ? cursor_u64(&c) : code->load_addr;

	uint64_t size = cursor_u64(&c);

	code->index = cursor_u64(&c);
	code->size = size;
	if (!code->is_move) {
		/* Any padding lies between the name and the code. */
		struct cursor name = cursor_take(&c, c.left - size);

		code->name = cursor_string(&name);
		code->bytes = c.data;
		c.overrun |= name.overrun;
	}
	return !c.overrun && size <= LIMIT_JIT_CODE_SIZE && code->addr + size >= code->addr;
}

bool jit_unwinding_parse(const struct jit_record *record, struct jit_unwinding *out)
{
	struct cursor c = record->body;
	uint64_t size = cursor_u64(&c);

	out->header_size = cursor_u64(&c);
	out->mapped_size = cursor_u64(&c);
	out->data = cursor_take(&c, size);
	return !c.overrun && out->header_size <= size;
}
