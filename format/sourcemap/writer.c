// SPDX-License-Identifier: GPL-2.0-only
#include "format/sourcemap/writer.h"

#include "format/base/strings.h"

static void put_vlq(struct buffer *b, int64_t value)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint64_t bits = value < 0 ? 2 * (uint64_t)-value + 1 : 2 * (uint64_t)value;

	for (; bits >= 32; bits >>= 5)
		buffer_u8(b, digits[32 + bits % 32]);
	buffer_u8(b, digits[bits]);
}

/* Each number is written as its difference from the same number in the segment before. */
static void put_field(struct buffer *b, int64_t *previous, int64_t value)
{
	put_vlq(b, value - *previous);
	*previous = value;
}

static void put_mappings(struct buffer *b, const struct source_map *map, uint64_t last_line)
{
	int64_t column = 0, source = 0, source_line = 0, source_column = 0;
	uint32_t line = 0;
	bool is_first_in_line = true;

	vector_each(segment, &map->segments) {
		if (position_line(segment->generated) > last_line)
			break;
		/*
		 * A line begins with no source, so a segment without a source is redundant at its
		 * start.
		 */
		if (segment->source == SEGMENT_NONE &&
		    (is_first_in_line || position_line(segment->generated) != line))
			continue;
		for (; line < position_line(segment->generated); line++) {
			buffer_u8(b, ';');
			column = 0;
			is_first_in_line = true;
		}
		buffer_text(b, is_first_in_line ? "" : ",");
		is_first_in_line = false;
		put_field(b, &column, position_column(segment->generated));
		if (segment->source == SEGMENT_NONE)
			continue;
		put_field(b, &source, segment->source);
		put_field(b, &source_line, position_line(segment->original));
		put_field(b, &source_column, position_column(segment->original));
	}
}

static void put_source(struct jsonw *w, const struct map_source *source, const char *base)
{
	SCOPED_FREE char *resolved = map_source_resolve(source, base);
	bool is_path = *resolved == '/' && !starts_with(resolved, "//");
	SCOPED(buffer) url = { 0 };

	for (const uint8_t *at = (const uint8_t *)resolved; *at; at++) {
		if (is_path && (*at <= ' ' || *at > '~' || strchr("%?#", *at)))
			buffer_printf(&url, "%%%02X", *at);
		else
			buffer_u8(&url, *at);
	}
	jsonw_text(w, NULL, buffer_terminated(&url));
}

void source_map_put_positions(struct jsonw *w, const struct source_map *map, const char *base,
			      uint64_t last_line)
{
	SCOPED(buffer) mappings = { 0 };

	jsonw_number(w, "version", 3);
	jsonw_list(w, "sources");
	vector_each(source, &map->sources) {
		if (source->url)
			put_source(w, source, base);
		else
			jsonw_null(w, NULL);
	}
	jsonw_end_list(w);
	put_mappings(&mappings, map, last_line);
	jsonw_text(w, "mappings", buffer_terminated(&mappings));
}
