// SPDX-License-Identifier: GPL-2.0-only
#include "format/jit/resync.h"

#include "format/base/escape.h"
#include "format/base/limits.h"

/* A load has at most a debug and an unwinding record before it. */
#define MOST_BEFORE_LOAD 2
/* The fields of a load, and the longest name worth checking. */
#define LONGEST_CHECKED 4096

bool jit_chain_continues(struct cursor rest)
{
	struct jit_record record;

	return rest.left < JIT_RECORD_HEADER_SIZE || cursor_u32_at(rest, 0) < JIT_RECORD_ID_END ||
	       jit_record_frame(&rest, &record);
}

/* Random bytes hardly ever form a load record whose name and code fill it exactly. */
static bool is_believable_load(const struct jit_record *record)
{
	const size_t size_at = 24, name_at = 40;
	struct jit_code code;

	if (record->id != JIT_CODE_LOAD ||
	    record->body.left - cursor_u64_at(record->body, size_at) > name_at + LONGEST_CHECKED ||
	    !jit_code_parse(record, &code))
		return false;

	size_t length = strlen(code.name);

	return code.size && code.pid > 0 && is_plain_text(code.name, length) &&
	       code.bytes - (const uint8_t *)code.name - length <= sizeof(uint64_t);
}

static bool leads_to_new_load(struct cursor c, uint64_t last_time)
{
	struct jit_record record;

	for (int skipped = 0; skipped <= MOST_BEFORE_LOAD; skipped++) {
		if (!jit_record_frame_quickly(&c, &record))
			return false;
		if (record.id != JIT_DEBUG_INFO && record.id != JIT_UNWINDING_INFO)
			return record.time > last_time && is_believable_load(&record);
	}
	return false;
}

bool jit_resync(struct cursor *records, uint64_t last_time)
{
	for (struct cursor c = cursor_from(*records, 1); c.left; cursor_skip(&c, 1)) {
		if (leads_to_new_load(c, last_time)) {
			*records = c;
			return true;
		}
	}
	return false;
}
