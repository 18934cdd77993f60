// SPDX-License-Identifier: GPL-2.0-only
#include "format/image/debug_writer.h"

#include <dwarf.h>
#include <elf.h>

#define VERSION 4
#define UNIT_HEADER_SIZE 11
#define FUNCTIONS_IN_UNIT 64
#define FILES_SEARCHED 64
#define LINE_BASE (-3)
#define LINE_RANGE 12
#define OPCODE_BASE 13

enum abbreviation {
	ABBREVIATION_UNIT = 1,
	ABBREVIATION_FUNCTION,
	ABBREVIATION_ORIGIN,
	ABBREVIATION_INLINED,
};

// clang-format off
static const uint8_t abbreviations[] = {
	ABBREVIATION_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_producer, DW_FORM_string,
		DW_AT_name, DW_FORM_strp,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		DW_AT_stmt_list, DW_FORM_sec_offset,
		0, 0,
	ABBREVIATION_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		0, 0,
	/* Without a linkage name, addr2line gives inlined code the name of the ELF symbol. */
	ABBREVIATION_ORIGIN, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_strp,
		DW_AT_linkage_name, DW_FORM_strp,
		DW_AT_inline, DW_FORM_data1,
		0, 0,
	ABBREVIATION_INLINED, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
		DW_AT_abstract_origin, DW_FORM_ref4,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		DW_AT_call_file, DW_FORM_udata,
		DW_AT_call_line, DW_FORM_udata,
		0, 0,
	0,
};
// clang-format on

static void put_file(struct buffer *b, const struct jit_file_name *file)
{
	if (file->length)
		buffer_file_name(b, file);
	else
		buffer_text(b, JIT_IMAGE_NO_FILE);
	buffer_u8(b, 0);
}

static void put_line_table(struct debug_writer *dwarf)
{
	static const uint8_t operand_counts[OPCODE_BASE - 1] = {
		0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
	};
	struct buffer *b = &dwarf->line;
	size_t table = buffer_begin_length(b);

	buffer_u16(b, VERSION);

	size_t header = buffer_begin_length(b);

	buffer_u8(b, 1); /* bytes in an instruction */
	buffer_u8(b, 1); /* operations in an instruction */
	buffer_u8(b, 1); /* each row is a statement */
	buffer_u8(b, (uint8_t)LINE_BASE);
	buffer_u8(b, LINE_RANGE);
	buffer_u8(b, OPCODE_BASE);
	buffer_bytes(b, operand_counts, sizeof(operand_counts));
	buffer_u8(b, 0); /* no directories */
	vector_each(file, &dwarf->files) {
		put_file(b, file);
		buffer_zeros(b, 3); /* directory, time, size */
	}
	buffer_u8(b, 0);
	buffer_end_length(b, header);
	buffer_bytes(b, dwarf->program.data, dwarf->program.size);
	buffer_end_length(b, table);
}

static void put_address_range(struct debug_writer *dwarf)
{
	struct buffer *b = &dwarf->aranges;
	size_t word = dwarf->target.address_size;
	size_t start = buffer_begin_length(b);

	buffer_u16(b, 2);
	buffer_u32(b, dwarf->info.size);
	buffer_u8(b, word);
	buffer_u8(b, 0);
	buffer_pad(b, start - sizeof(uint32_t), 2 * word);
	buffer_uint(b, dwarf->start, word);
	buffer_uint(b, dwarf->end - dwarf->start, word);
	buffer_zeros(b, 2 * word);
	buffer_end_length(b, start);
}

static uint32_t string_offset(struct debug_writer *dwarf, const char *text)
{
	uint32_t number = pool_intern_string(&dwarf->texts, text);

	if (number == dwarf->text_offsets.count) {
		vector_push(&dwarf->text_offsets, dwarf->strings.size);
		buffer_string(&dwarf->strings, text);
	}
	return dwarf->text_offsets.items[number];
}

/* Returns the size of the unit's header and own entry, which come before `functions`. */
static size_t unit_head_size(const struct debug_writer *dwarf)
{
	return UNIT_HEADER_SIZE + 1 + sizeof(JIT_IMAGE_PRODUCER) + dwarf->target.address_size +
	       3 * sizeof(uint32_t);
}

static void end_unit(struct debug_writer *dwarf)
{
	struct buffer *b = &dwarf->info;
	SCOPED(buffer) name = { 0 };

	if (!dwarf->function_count)
		return;
	put_file(&name, dwarf->files.items);
	b->swap = dwarf->line.swap = dwarf->aranges.swap = dwarf->target.swap;
	put_address_range(dwarf);

	size_t start = buffer_begin_length(b);

	buffer_u16(b, VERSION);
	buffer_u32(b, 0);
	buffer_u8(b, dwarf->target.address_size);
	buffer_u8(b, ABBREVIATION_UNIT);
	buffer_string(b, JIT_IMAGE_PRODUCER);
	buffer_u32(b, string_offset(dwarf, buffer_terminated(&name)));
	buffer_uint(b, dwarf->start, dwarf->target.address_size);
	buffer_u32(b, dwarf->end - dwarf->start);
	buffer_u32(b, dwarf->line.size);
	buffer_bytes(b, dwarf->functions.data, dwarf->functions.size);
	buffer_u8(b, 0);
	buffer_end_length(b, start);

	put_line_table(dwarf);
	dwarf->functions.size = dwarf->program.size = 0;
	dwarf->files.count = dwarf->function_count = 0;
	table_free(&dwarf->origins);
}

/* Only the latest files are searched. That is safe, because DWARF may list a file twice. */
static size_t file_number(struct debug_writer *dwarf, const struct jit_file_name *file)
{
	size_t count = dwarf->files.count;

	for (size_t number = count; number && count - number < FILES_SEARCHED; number--) {
		if (jit_file_name_equals(&dwarf->files.items[number - 1], file))
			return number;
	}
	vector_push(&dwarf->files, *file);
	return dwarf->files.count;
}

static void put_row(struct buffer *b, uint64_t addr_step, int64_t line_step)
{
	if (line_step < LINE_BASE || line_step >= LINE_BASE + LINE_RANGE) {
		buffer_u8(b, DW_LNS_advance_line);
		buffer_sleb(b, line_step);
		line_step = 0;
	}
	if (addr_step >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
		buffer_u8(b, DW_LNS_advance_pc);
		buffer_uleb(b, addr_step);
		addr_step = 0;
	}
	buffer_u8(b, OPCODE_BASE + addr_step * LINE_RANGE + (line_step - LINE_BASE));
}

static void put_extended(struct buffer *b, uint8_t opcode, size_t operand_size)
{
	buffer_u8(b, 0);
	buffer_u8(b, 1 + operand_size);
	buffer_u8(b, opcode);
}

static void put_sequence(struct debug_writer *dwarf, const struct jit_code *code, uint64_t addr,
			 const struct jit_lines *lines)
{
	struct buffer *b = &dwarf->program;
	const struct jit_file_name *file = NULL;
	int64_t offset = 0, line = 1;
	uint32_t column = 0;

	put_extended(b, DW_LNE_set_address, dwarf->target.address_size);
	buffer_uint(b, addr, dwarf->target.address_size);
	vector_each(row, &lines->rows) {
		/* libdw drops the whole line table if one line number does not fit in an int. */
		int64_t next_line = row->line <= INT32_MAX ? row->line : 0;
		/* The same goes for a column, as in a minified script, and an unsigned short. */
		uint32_t next_column = row->column <= UINT16_MAX ? row->column : 0;

		if (!file || !jit_file_name_equals(file, &row->file)) {
			file = &row->file;
			buffer_u8(b, DW_LNS_set_file);
			buffer_uleb(b, file_number(dwarf, file));
		} else if (next_line == line && next_column == column) {
			continue;
		}
		if (next_column != column) {
			column = next_column;
			buffer_u8(b, DW_LNS_set_column);
			buffer_uleb(b, column);
		}
		put_row(b, row->offset - offset, next_line - line);
		offset = row->offset;
		line = next_line;
	}
	buffer_u8(b, DW_LNS_advance_pc);
	buffer_uleb(b, code->size - offset);
	put_extended(b, DW_LNE_end_sequence, 0);
}

/* The unit's entry for an inlined function, which is added if it is new. */
static uint32_t origin_of(struct debug_writer *dwarf, const char *name)
{
	struct buffer *b = &dwarf->functions;
	uint32_t *offset = &table_get(&dwarf->origins, name)->offset;

	if (!*offset) {
		uint32_t text = string_offset(dwarf, name ?: JIT_IMAGE_NO_NAME);

		*offset = unit_head_size(dwarf) + b->size;
		buffer_u8(b, ABBREVIATION_ORIGIN);
		buffer_u32(b, text);
		buffer_u32(b, text);
		buffer_u8(b, DW_INL_inlined);
	}
	return *offset;
}

/*
 * Writes the abstract origins first, so that they are children of the unit and not of the function.
 */
static void add_origins(struct debug_writer *dwarf, const struct jit_lines *lines)
{
	vector_each(call, &lines->calls)
		origin_of(dwarf, call->callee);
	vector_each(row, &lines->rows) {
		if (row->is_inlined)
			origin_of(dwarf, row->inlined_name);
	}
}

/* Ends all but the outermost `kept` open calls at this offset in the code. */
static void close_calls(struct debug_writer *dwarf, size_t kept, uint32_t end)
{
	for (; dwarf->open_calls.count > kept; dwarf->open_calls.count--) {
		const struct open_call *call = vector_last(&dwarf->open_calls);

		buffer_set_uint(&dwarf->functions, call->size_at, end - call->start,
				sizeof(uint32_t));
		buffer_u8(&dwarf->functions, 0);
	}
}

/*
 * Makes `call`, and the calls around it, the outermost open ones at this offset in the function at
 * `addr`. Returns how many those are.
 */
static size_t enter_call(struct debug_writer *dwarf, const struct jit_lines *lines,
			 const struct jit_call *call, uint32_t number, uint64_t addr,
			 uint32_t offset)
{
	struct buffer *b = &dwarf->functions;
	size_t level = call->outer ? enter_call(dwarf, lines, &lines->calls.items[call->outer - 1],
						call->outer, addr, offset)
				   : 0;

	if (level < dwarf->open_calls.count && dwarf->open_calls.items[level].number == number &&
	    dwarf->open_calls.items[level].callee == call->callee)
		return level + 1;
	close_calls(dwarf, level, offset);
	buffer_u8(b, ABBREVIATION_INLINED);
	buffer_u32(b, origin_of(dwarf, call->callee));
	buffer_uint(b, addr + offset, dwarf->target.address_size);
	vector_push(&dwarf->open_calls,
		    (struct open_call){ number, call->callee, offset, b->size });
	buffer_u32(b, 0);
	buffer_uleb(b, file_number(dwarf, &call->file));
	buffer_uleb(b, call->line);
	return level + 1;
}

static void put_inlined_calls(struct debug_writer *dwarf, const struct jit_code *code,
			      uint64_t addr, const struct jit_lines *lines)
{
	vector_each(row, &lines->rows) {
		/* Where inlining was derived from positions, the line of the call is not known. */
		struct jit_call call =
			row->call ? lines->calls.items[row->call - 1]
				  : (struct jit_call){ row->inlined_name, .file = lines->own_file };

		close_calls(dwarf,
			    row->is_inlined
				    ? enter_call(dwarf, lines, &call, row->call, addr, row->offset)
				    : 0,
			    row->offset);
	}
	close_calls(dwarf, 0, code->size);
	buffer_u8(&dwarf->functions, 0);
}

void debug_writer_add_function(struct debug_writer *dwarf, const struct jit_code *code,
			       uint64_t addr, const struct jit_lines *lines)
{
	struct buffer *b = &dwarf->functions;

	b->swap = dwarf->program.swap = dwarf->target.swap;
	if (!dwarf->function_count++)
		dwarf->start = addr;
	dwarf->end = addr + code->size;
	add_origins(dwarf, lines);
	buffer_u8(b, ABBREVIATION_FUNCTION);
	buffer_string(b, code->name);
	buffer_uint(b, addr, dwarf->target.address_size);
	buffer_u32(b, code->size);
	put_inlined_calls(dwarf, code, addr, lines);
	put_sequence(dwarf, code, addr, lines);
	if (dwarf->function_count == FUNCTIONS_IN_UNIT)
		end_unit(dwarf);
}

static void add_section(struct image_writer *elf, const char *name, const struct buffer *content)
{
	image_add_section(elf, (struct image_section){ name, SHT_PROGBITS, .alignment = 1 },
			  content);
}

void debug_writer_add_sections(struct debug_writer *dwarf, struct image_writer *elf)
{
	SCOPED(buffer) abbrev = { 0 };

	end_unit(dwarf);
	if (!dwarf->info.size)
		return;
	buffer_bytes(&abbrev, abbreviations, sizeof(abbreviations));
	add_section(elf, ".debug_info", &dwarf->info);
	add_section(elf, ".debug_abbrev", &abbrev);
	add_section(elf, ".debug_line", &dwarf->line);
	add_section(elf, ".debug_str", &dwarf->strings);
	add_section(elf, ".debug_aranges", &dwarf->aranges);
}

void debug_writer_free(struct debug_writer *dwarf)
{
	buffer_free(&dwarf->info);
	buffer_free(&dwarf->line);
	buffer_free(&dwarf->aranges);
	buffer_free(&dwarf->functions);
	buffer_free(&dwarf->program);
	buffer_free(&dwarf->strings);
	pool_free(&dwarf->texts);
	vector_free(&dwarf->text_offsets);
	table_free(&dwarf->origins);
	vector_free(&dwarf->open_calls);
	vector_free(&dwarf->files);
}
