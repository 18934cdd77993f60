// SPDX-License-Identifier: GPL-2.0-only
#include "format/jit/perf_map.h"

#include "format/base/limits.h"

static const char *parse_line(struct cursor *line, struct jit_code *code)
{
	uint64_t size;

	if (!cursor_hex(line, &code->addr) || !cursor_skip_blanks(line) ||
	    !cursor_hex(line, &size) || !cursor_skip_blanks(line) || !line->left ||
	    memchr(line->data, 0, line->left))
		return "a line cannot be read";
	if (size > LIMIT_JIT_CODE_SIZE || code->addr + size < size)
		return "a line claims over 1 GiB of code";
	if (line->left >= LIMIT_NAME_LENGTH)
		return "a name is too long";
	code->size = size;
	code->load_addr = code->addr;
	return NULL;
}

void perf_map_read(struct jit_listing *listing)
{
	struct cursor text = input_cursor(&listing->input, false);
	struct window window = { 0 };

	listing->is_map = true;
	for (size_t number = 1; text.left; number++) {
		struct cursor line = cursor_line(&text);
		struct jit_code code = { .listing = listing, .record = line.data, .index = number };

		window_touch(&window, &listing->input, line.data, line.left);
		cursor_skip_blanks(&line);
		if (!line.left)
			continue;

		const char *trouble = parse_line(&line, &code);

		if (trouble) {
			diagnose(listing->diagnostics, FINDING_PERF_MAP_LINE,
				 jit_place(listing, code.record), "%s (line %zu)", trouble, number);
		} else if (code.size) {
			buffer_bytes(&listing->names, line.data, line.left);
			buffer_u8(&listing->names, 0);
			vector_push(&listing->codes, code);
		}
	}
	window_release(&window);
	jit_listing_adopt_names(listing);
}
