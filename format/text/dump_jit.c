// SPDX-License-Identifier: GPL-2.0-only
#include "format/text/dump.h"

#include "format/text/jit_layout.h"

/* V8 can overwrite this much of each file name in a debug record. */
#define V8_JUNK_SIZE 16
#define ID_AND_SIZE 8

bool dump_recognize_jit(struct dumper *d, const struct input *input)
{
	uint32_t magic = cursor_u32_at(input_cursor(input, false), 0);

	d->swap = magic == __builtin_bswap32(JIT_MAGIC);
	return input->size >= JIT_HEADER_SIZE && (d->swap || magic == JIT_MAGIC);
}

/*
 * File names are read up to their NUL, unless the record parses only on the assumption that V8
 * overwrote the first V8_JUNK_SIZE bytes of each name.
 */
static void dump_debug_info(struct printer *p, struct cursor body)
{
	static const size_t junk_sizes[] = { 0, V8_JUNK_SIZE, 0 };
	size_t text_size = p->out->buffer.size;

	for (size_t i = 0; i < ARRAY_SIZE(junk_sizes); i++) {
		p->out->buffer.size = text_size;
		p->implied_count = 0;
		p->name_junk = junk_sizes[i];
		if (print_body(p, jit_record_fields(JIT_DEBUG_INFO), body, 1) < 8)
			break;
	}
	p->name_junk = 0;
}

/*
 * Prints one record, or returns false if no header is there. If the line does not hold as many
 * bytes as the header states, it gives `size`, and any further bytes follow on lines of their own.
 */
static bool dump_record(struct printer *p, const struct input *input, struct cursor *c)
{
	uint32_t id = cursor_u32_at(*c, 0), size = cursor_u32_at(*c, 4);

	if (size < JIT_RECORD_HEADER_SIZE || c->left < JIT_RECORD_HEADER_SIZE)
		return false;

	struct cursor record = cursor_take(c, jit_record_extent(*c));
	struct cursor line = cursor_take(&record, min_u64(record.left, LONGEST_RUN));
	struct cursor body = cursor_from(line, ID_AND_SIZE);

	print_visit(p, input, line);
	print_line_begin(p, NULL);
	print_number(p, &jit_record_id, id);
	if (line.left != size)
		print_decimal(p, "size", size);
	if (id == JIT_DEBUG_INFO)
		dump_debug_info(p, body);
	else
		print_body(p, jit_record_fields(id), body, 1);
	print_line_end(p);
	print_byte_lines(p, "bytes", input, record);
	return true;
}

void dump_jit(struct dumper *d, const struct input *input)
{
	struct printer *p = &d->printer;
	struct cursor c = input_cursor(input, d->swap);
	uint32_t size = cursor_u32_at(c, 8);
	struct cursor header = cursor_take(&c, JIT_HEADER_SIZE);

	print_first_line_begin(p, "jitdump", d->swap);
	if (d->is_directory)
		print_true(p, "directory");
	print_body(p, jit_header_fields, cursor_from(header, sizeof(uint32_t)), 1);
	print_line_end(p);
	if (size > JIT_HEADER_SIZE && size <= input->size)
		print_byte_lines(p, "bytes", input, cursor_take(&c, size - JIT_HEADER_SIZE));
	while (!p->out->failure && dump_record(p, input, &c))
		continue;
	print_byte_lines(p, "bytes", input, c);
}
