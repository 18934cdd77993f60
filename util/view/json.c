// SPDX-License-Identifier: GPL-2.0-only
#include "util/view/json.h"

#include "format/base/escape.h"

static void put_key(struct buffer *b, const char *key)
{
	buffer_text(b, b->data[b->size - 1] == '{' ? "\"" : ", \"");
	buffer_text(b, key);
	buffer_text(b, "\": ");
}

void json_text(struct buffer *b, const char *key, const char *text)
{
	if (!text)
		return;
	put_key(b, key);
	buffer_json(b, text);
}

void json_number(struct buffer *b, const char *key, uint64_t number)
{
	put_key(b, key);
	buffer_decimal(b, number, 0, 0);
}

void json_frame(struct symbolizer *symbolizer, struct buffer *b, uint32_t frame)
{
	struct sources sources = frame_sources(symbolizer, frame, true);

	vector_each(source, &sources) {
		buffer_text(b, "{\"addr\": \"0x");
		buffer_hex(b, frame_at(symbolizer->frames, frame)->key.addr, 0, 0);
		buffer_u8(b, '"');
		json_text(b, "sym", source->name);
		json_text(b, "dso", function_of(symbolizer, frame)->dso);
		json_text(b, "file", source->file);
		if (source->line)
			json_number(b, "line", source->line);
		buffer_text(b, source->is_inlined ? ", \"inlined\": true}, " : "}, ");
	}
}

void json_end_list(struct buffer *b, char bracket)
{
	if (b->data[b->size - 1] == ' ')
		b->size -= strlen(", ");
	buffer_u8(b, bracket);
}
