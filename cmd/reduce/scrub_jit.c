// SPDX-License-Identifier: GPL-2.0-only
/* Copies of the parts of dumps and perf maps without their secrets. */
#include "cmd/reduce/case.h"

#include "format/jit/lines.h"

/* A debug entry's address, line and discriminator. */
#define ENTRY_NUMBERS_SIZE 16

/* How many bytes at the start of a body are addresses, ids or sizes. */
static const uint8_t plain_sizes[JIT_RECORD_ID_END] = {
	[JIT_CODE_MOVE] = 48,
	[JIT_DEBUG_INFO] = 16,
	[JIT_UNWINDING_INFO] = 24,
};

void scrub_jit_header(struct reduce_case *c, const struct case_listing *listing, struct buffer *b)
{
	const struct input *input = &listing->jit->input;

	scrub_bytes_into(c, SECRET_JIT_BYTES, cursor_over(input->data, listing->header_size, false),
			 jit_has_magic(input) ? JIT_HEADER_SIZE : 0, b);
}

static void scrub_load(struct reduce_case *c, const struct jit_code *code, struct buffer *b)
{
	buffer_bytes(b, code->record, JIT_LOAD_NAME_OFFSET);
	buffer_string(b, secret_name(c, SECRET_FUNCTION, code->name));
	scrub_bytes_into(c, SECRET_CODE, cursor_over(code->bytes, code->size, false), 0, b);
}

/* False if the record must keep its layout. */
static bool scrub_lines(struct reduce_case *c, const struct case_listing *listing, size_t item,
			struct buffer *b)
{
	struct item lines_item = c->items.items[item],
		    load_item = c->items.items[lines_item.parent];
	struct jit_record record = jit_record_at(listing->jit, lines_item.bytes);
	struct jit_code code = { .name = "", .load_addr = cursor_u64_at(record.body, 0) };
	SCOPED(jit_lines) lines = { 0 };
	SCOPED(buffer) path = { 0 };

	if (load_item.kind == ITEM_LOAD) {
		struct jit_record load = jit_record_at(listing->jit, load_item.bytes);

		if (!jit_code_parse(&load, &code))
			return false;
	}
	/* The record as written may hold names that no reader would find. */
	if (!secret_is_hidden(c, SECRET_LINE_TABLE, record.bytes))
		return false;
	code.listing = listing->jit;
	code.debug_record = record.bytes;
	jit_lines_read_raw(&lines, &code);
	buffer_bytes(b, record.bytes, JIT_RECORD_HEADER_SIZE);
	buffer_u64(b, cursor_u64_at(record.body, 0));
	buffer_u64(b, lines.rows.count);
	vector_each(row, &lines.rows) {
		path.size = 0;
		buffer_file_name(&path, &row->file);
		buffer_u64(b, code.load_addr + row->offset);
		buffer_u32(b, row->line);
		buffer_u32(b, 0);
		buffer_string(b, secret_name(c, SECRET_PATH, buffer_terminated(&path)));
	}
	return true;
}

/* Keeps each entry's numbers, and hides only its name. False unless the entries fill the record. */
static bool scrub_entries(struct reduce_case *c, const struct jit_record *record, struct buffer *b)
{
	struct cursor entries = cursor_from(record->body, plain_sizes[JIT_DEBUG_INFO]),
		      rest = entries;
	uint64_t count = cursor_u64_at(record->body, sizeof(uint64_t));

	for (uint64_t i = 0; i < count && !rest.overrun; i++) {
		cursor_skip(&rest, ENTRY_NUMBERS_SIZE);
		cursor_string(&rest);
	}
	if (rest.overrun || !cursor_is_zeros(rest) || rest.left >= sizeof(uint64_t))
		return false;
	buffer_bytes(b, record->bytes, entries.data - record->bytes);
	while (count--) {
		buffer_bytes(b, cursor_take(&entries, ENTRY_NUMBERS_SIZE).data, ENTRY_NUMBERS_SIZE);
		buffer_string(b, secret_name(c, SECRET_PATH, cursor_string(&entries)));
	}
	return true;
}

static void scrub_map_line(struct reduce_case *c, struct cursor whole, struct buffer *b)
{
	struct cursor rest = whole, name = cursor_line(&rest), after = name;
	uint64_t start, size;

	/* A line that does not begin with two numbers is all name. */
	if (cursor_hex(&after, &start) && cursor_skip_blanks(&after) && cursor_hex(&after, &size) &&
	    cursor_skip_blanks(&after))
		name = after;

	SCOPED_FREE char *text = must_strndup((const char *)name.data, name.left);

	buffer_bytes(b, whole.data, name.data - whole.data);
	buffer_text(b, secret_name(c, SECRET_FUNCTION, text));
	buffer_bytes(b, name.data + name.left, whole.left - (name.data + name.left - whole.data));
}

void scrub_jit_item(struct reduce_case *c, const struct case_listing *listing, size_t number,
		    struct buffer *b)
{
	struct item item = c->items.items[number];
	struct cursor whole = cursor_over(item.bytes, item.size, false);
	struct jit_code code;

	if (listing->jit->is_map) {
		scrub_map_line(c, whole, b);
		return;
	}
	if (item.is_damage) {
		scrub_bytes_into(c, SECRET_JIT_BYTES, whole, 0, b);
		return;
	}

	struct jit_record record = jit_record_at(listing->jit, item.bytes);
	size_t plain_size = record.id < JIT_RECORD_ID_END ? plain_sizes[record.id] : 0;

	if (item.kind == ITEM_LOAD && jit_code_parse(&record, &code))
		scrub_load(c, &code, b);
	else if (record.id != JIT_DEBUG_INFO ||
		 !(scrub_lines(c, listing, number, b) || scrub_entries(c, &record, b)))
		scrub_bytes_into(
			c, record.id == JIT_UNWINDING_INFO ? SECRET_UNWINDING : SECRET_JIT_BYTES,
			whole, JIT_RECORD_HEADER_SIZE + plain_size, b);
	buffer_set_uint(b, sizeof(uint32_t), b->size, sizeof(uint32_t));
}
