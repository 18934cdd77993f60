// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define INDEX_ENTRY_SIZE 8
/* The indexes of a function's pcdata and funcdata that describe inlined calls. */
#define PCDATA_INLINED 2
#define FUNCDATA_INLINED 3
#define NONE UINT32_MAX
#define DEEPEST_INLINING 1024

struct go_function {
	uint32_t start, name;
	uint32_t first_line;		/* 0 before Go 1.20 */
	uint32_t files, lines, inlined; /* offsets of lists in `pctab`; 0 if there is none */
	uint32_t first_file;		/* in `cutab` */
	uint32_t calls;			/* the offset of its inlined calls in `funcdata`, or NONE */
};

bool go_table_read(struct go_table *table, struct cursor bytes)
{
	struct cursor header = bytes;
	uint32_t magic = cursor_u32(&header);

	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return false;

	uint16_t padding = cursor_u16(&header);
	struct go_table read = { .is_before_1_20 = magic == MAGIC_1_18,
				 .instruction_size = cursor_u8(&header) };
	uint8_t word = cursor_u8(&header);

	if (padding || !read.instruction_size ||
	    (word != sizeof(uint32_t) && word != sizeof(uint64_t)))
		return false;
	read.function_count = cursor_uint(&header, word);
	/* The number of files, and the address of the code, which Go 1.26 no longer fills in. */
	cursor_take_array(&header, 2, word);
	read.names_offset = cursor_uint(&header, word);
	read.names = cursor_from(bytes, read.names_offset);
	read.cutab = cursor_from(bytes, cursor_uint(&header, word));
	read.files = cursor_from(bytes, cursor_uint(&header, word));
	read.pctab = cursor_from(bytes, cursor_uint(&header, word));
	read.functions = cursor_from(bytes, cursor_uint(&header, word));
	if (header.overrun || !read.names.left || !read.function_count ||
	    read.function_count >= read.functions.left / INDEX_ENTRY_SIZE)
		return false;
	*table = read;
	return true;
}

/* Works for one past the last function too, which gives the end of the code. */
static uint32_t start_of(const struct go_table *table, uint64_t number)
{
	return cursor_u32_at(table->functions, number * INDEX_ENTRY_SIZE);
}

static bool read_function(const struct go_table *table, uint64_t number, struct go_function *out)
{
	struct cursor c = cursor_from(
		table->functions,
		cursor_u32_at(table->functions, number * INDEX_ENTRY_SIZE + sizeof(uint32_t)));

	out->start = cursor_u32(&c);
	out->name = cursor_u32(&c);
	cursor_skip(&c, 3 * sizeof(uint32_t)); /* about arguments, defer and the stack */
	out->files = cursor_u32(&c);
	out->lines = cursor_u32(&c);

	uint32_t list_count = cursor_u32(&c);

	out->first_file = cursor_u32(&c);
	out->first_line = table->is_before_1_20 ? 0 : cursor_u32(&c);
	cursor_skip(&c, 3); /* flags */

	uint8_t funcdata_count = cursor_u8(&c);
	struct cursor lists = cursor_take_array(&c, list_count, sizeof(uint32_t));
	struct cursor funcdata = cursor_take_array(&c, funcdata_count, sizeof(uint32_t));

	out->inlined = cursor_u32_at(lists, PCDATA_INLINED * sizeof(uint32_t));
	out->calls = funcdata_count > FUNCDATA_INLINED
			     ? cursor_u32_at(funcdata, FUNCDATA_INLINED * sizeof(uint32_t))
			     : NONE;
	return !c.overrun && out->start == start_of(table, number);
}

/* NULL unless a string begins exactly there. */
static const char *string_at(struct cursor strings, uint32_t offset)
{
	struct cursor c = cursor_from(strings, offset);
	const char *text = cursor_string(&c);

	return *text && (!offset || !text[-1]) ? text : NULL;
}

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols)
{
	struct go_function function;

	for (uint64_t i = 0; i < table->function_count; i++) {
		const char *name = read_function(table, i, &function)
					   ? string_at(table->names, function.name)
					   : NULL;

		if (name && function.start < start_of(table, i + 1))
			vector_push(symbols,
				    (struct symbol){ table->text_addr + function.start,
						     table->text_addr + start_of(table, i + 1),
						     name, .binding = STB_GLOBAL,
						     .is_sized = true });
	}
}

/* A list has pairs: a change of the value, and for how many instructions it holds. */
static uint32_t value_at(const struct go_table *table, uint32_t list, uint64_t offset)
{
	struct cursor c = cursor_from(table->pctab, list);
	uint32_t value = NONE;

	for (uint64_t end = 0; list && c.left;) {
		uint32_t change = cursor_uleb(&c);

		if (!change && end)
			break;
		value += change >> 1 ^ -(change & 1); /* the lowest bit is the sign */
		end += cursor_uleb(&c) * table->instruction_size;
		if (offset < end)
			return value;
	}
	return NONE;
}

static struct source_frame place_at(const struct go_table *table,
				    const struct go_function *function, uint64_t offset)
{
	uint32_t file = value_at(table, function->files, offset);
	int32_t line = (int32_t)value_at(table, function->lines, offset);
	struct cursor entry = cursor_from(table->cutab, ((uint64_t)function->first_file + file) *
								sizeof(uint32_t));
	const char *name = string_at(table->files, cursor_u32(&entry));

	if (file == NONE || line <= 0 || entry.overrun || !name)
		return (struct source_frame){ 0 };
	/* Go has no way to include one file in another. */
	return (struct source_frame){ .file = name, .line = line, .home = name };
}

/* Returns the callee's name, or NULL. `offset` becomes that of an instruction at the call site. */
static const char *read_call(const struct go_table *table, const struct go_function *function,
			     uint32_t number, uint64_t *offset, uint32_t *first_line)
{
	size_t size = table->is_before_1_20 ? 20 : 16, name_at = table->is_before_1_20 ? 12 : 4;
	struct cursor c =
		cursor_from(table->funcdata, function->calls + number * (uint64_t)size + name_at);
	const char *name = string_at(table->names, cursor_u32(&c));

	*offset = cursor_u32(&c);
	*first_line = table->is_before_1_20 ? 0 : cursor_u32(&c);
	return c.overrun || function->calls == NONE ? NULL : name;
}

/* Appends all frames, but leaves the last one without its name. */
static bool add_frames(const struct go_table *table, const struct go_function *function,
		       uint64_t offset, struct source_frames *frames)
{
	for (uint32_t depth = 0, callee = NONE; depth < DEEPEST_INLINING; depth++) {
		struct source_frame frame = place_at(table, function, offset);
		uint32_t call = value_at(table, function->inlined, offset);

		frame.is_inlined = call != NONE;
		frame.home_line = function->first_line;
		/* A caller is listed before its callees. */
		if (frame.is_inlined &&
		    (call >= callee ||
		     !(frame.name = read_call(table, function, call, &offset, &frame.home_line))))
			return false;
		vector_push(frames, frame);
		if (!frame.is_inlined)
			return true;
		callee = call;
	}
	return false;
}

bool go_table_lookup(const struct go_table *table, uint64_t elf_addr, struct source_frames *frames)
{
	uint64_t offset = elf_addr - table->text_addr, low = 0;
	size_t old_count = frames->count;
	struct go_function function;

	for (uint64_t high = table->function_count + 1; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || low > table->function_count || !read_function(table, low - 1, &function))
		return false;
	/*
	 * If the inlined calls cannot be read, give no line, as the line may belong to an inlined
	 * function.
	 */
	if (!add_frames(table, &function, offset - function.start, frames)) {
		frames->count = old_count;
		vector_push(frames, (struct source_frame){ 0 });
	}
	vector_last(frames)->name = string_at(table->names, function.name);
	return true;
}
