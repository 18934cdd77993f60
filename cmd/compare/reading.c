// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/reading.h"

#include <inttypes.h>

#include "format/base/escape.h"
#include "format/io/path.h"

static bool is_repeat(const struct seen_frame *a, const struct seen_frame *b)
{
	return a->line == b->line && !strcmp(a->name ?: "", b->name ?: "");
}

/*
 * perf marks even the outermost function as inlined if DWARF and the symbol table spell it
 * differently. Then only a change of address ends the place, or, in a recursion, a repeat.
 */
struct physical_frame reading_frame_at(const struct reading *reading, size_t first)
{
	size_t left = reading->frames.count - min_u64(first, reading->frames.count), count = 1;

	if (!left)
		return (struct physical_frame){ 0 };

	const struct seen_frame *frames = reading->frames.items + first;

	while (count < left && frames[count - 1].is_inlined && frames[count].addr == frames->addr)
		count++;
	for (size_t i = 1; frames[count - 1].is_inlined && i < count; i++) {
		if (count % i == 0 && is_repeat(frames, frames + i))
			return (struct physical_frame){ frames, i };
	}
	return (struct physical_frame){ frames, count };
}

struct physical_frame reading_frame_number(const struct reading *reading, size_t depth)
{
	struct physical_frame place = reading_frame_at(reading, 0);

	for (size_t first = 0; depth-- && place.count;)
		place = reading_frame_at(reading, first += place.count);
	return place;
}

void buffer_seen_frame(struct buffer *b, const struct seen_frame *frame)
{
	buffer_printf(b, "0x%" PRIx64 " ", frame->addr);
	buffer_visible(b, frame->name ?: "[unknown]");
	if (frame->file) {
		buffer_u8(b, ' ');
		buffer_visible(b,
			       strstr(frame->file, "://") ? frame->file : path_name(frame->file));
		buffer_printf(b, ":%" PRIu32, frame->line);
	}
	if (frame->is_inlined)
		buffer_text(b, " (inlined)");
}
