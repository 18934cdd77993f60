// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "util/symbols/dwarf/discarded.h"

#define LAST_OPCODE 255

/* The state machine of section 6.2 in DWARF 5, with only the registers that pjit needs. */
struct line_state {
	struct cursor program;	      /* the instructions not yet run */
	struct cursor operand_counts; /* of the standard opcodes, from 1 */
	uint8_t instruction_size, line_range;
	int8_t line_base;

	struct table_row row;
	size_t first_row; /* of the present sequence */
	bool is_discarded;
};

static bool read_header(struct line_state *state, struct line_table *table, struct cursor bytes)
{
	size_t offset_size;
	struct cursor start = bytes, unit = take_with_length(&bytes, &offset_size);
	size_t length = unit.left;
	uint16_t version = cursor_u16(&unit);

	cursor_skip(&unit, version >= 5 ? 2 : 0); /* the sizes of address and selector */

	struct cursor header = cursor_take(&unit, cursor_uint(&unit, offset_size));

	state->instruction_size = cursor_u8(&header);
	cursor_skip(&header, version >= 4 ? 2 : 1); /* up to line_base */
	state->line_base = (int8_t)cursor_u8(&header);
	state->line_range = cursor_u8(&header);
	state->operand_counts = cursor_take(&header, cursor_u8(&header) - 1U);
	state->program = unit;
	/* A length of 8 bytes follows a marker of 4. */
	table->length_field = cursor_slice(start, offset_size - sizeof(uint32_t), offset_size);
	table->length_without_program = length - unit.left;
	return !header.overrun && (state->line_range || !unit.left);
}

static int compare_rows(const void *left, const void *right)
{
	const struct table_row *a = left, *b = right;

	return compare_u64(a->elf_addr, b->elf_addr) ?: compare_u64(a->order, b->order);
}

/* DWARF wants rising addresses, but perf inject copies a runtime's entries in any order. */
static void sort_rows(struct table_row *rows, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (rows[i].elf_addr < rows[i - 1].elf_addr) {
			qsort(rows, count, sizeof(*rows), compare_rows);
			return;
		}
	}
}

/* `end` is the address after the sequence's code, or UINT64_MAX without DW_LNE_end_sequence. */
static void end_sequence(struct line_state *state, struct line_table *table, uint64_t end)
{
	size_t first = state->first_row, count = table->rows.count - first;

	if (state->is_discarded) {
		table->rows.count = first;
	} else if (count) {
		sort_rows(&table->rows.items[first], count);
		vector_push(
			&table->sequences,
			(struct line_sequence){ table->rows.items[first].elf_addr,
						min_u64(end, vector_last(&table->rows)->elf_addr),
						first, count });
	}
	state->row = (struct table_row){ .file = 1, .line = 1 };
	state->first_row = table->rows.count;
	state->is_discarded = false;
}

static ALWAYS_INLINE void emit_row(struct line_state *state, struct line_table *table)
{
	const struct table_row *row = &state->row;

	vector_push(&table->rows, (struct table_row){ row->elf_addr, row->file, row->line,
						      row->column, table->rows.count });
}

static ALWAYS_INLINE void advance(struct line_state *state, uint64_t instructions)
{
	state->row.elf_addr += instructions * state->instruction_size;
}

static void run_extended(struct line_state *state, struct line_table *table)
{
	struct cursor operand = cursor_take(&state->program, cursor_uleb(&state->program));

	switch (cursor_u8(&operand)) {
	case DW_LNE_end_sequence:
		emit_row(state, table);
		end_sequence(state, table, state->row.elf_addr);
		break;
	case DW_LNE_set_address:
		if (operand.left != sizeof(uint32_t) && operand.left != sizeof(uint64_t))
			cursor_fail(&state->program);
		state->row.elf_addr = cursor_uint(&operand, operand.left);
		if (table->rows.count == state->first_row)
			state->is_discarded = is_discarded_address(state->row.elf_addr);
		break;
	case DW_LNE_define_file:
		table->defines_files = true;
		break;
	default:
		break;
	}
}

static ALWAYS_INLINE void run_instruction(struct line_state *state, struct line_table *table)
{
	struct cursor *program = &state->program;
	unsigned opcode = cursor_u8(program), first_special = state->operand_counts.left + 1;

	if (opcode >= first_special) {
		advance(state, (opcode - first_special) / state->line_range);
		state->row.line += state->line_base + (opcode - first_special) % state->line_range;
		emit_row(state, table);
		return;
	}
	switch (opcode) {
	case 0:
		run_extended(state, table);
		break;
	case DW_LNS_copy:
		emit_row(state, table);
		break;
	case DW_LNS_advance_pc:
		advance(state, cursor_uleb(program));
		break;
	case DW_LNS_const_add_pc:
		advance(state, (LAST_OPCODE - first_special) / state->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		state->row.elf_addr += cursor_u16(program);
		break;
	case DW_LNS_advance_line:
		state->row.line += (uint32_t)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		state->row.file = cursor_uleb(program);
		break;
	case DW_LNS_set_column:
		state->row.column = cursor_uleb(program);
		break;
	default:
		for (unsigned n = state->operand_counts.data[opcode - 1]; n; n--)
			cursor_uleb(program);
	}
}

bool line_table_read(struct line_table *table, struct cursor bytes)
{
	struct line_state state = { .row = { .file = 1, .line = 1 } };

	if (!read_header(&state, table, bytes))
		return false;
	while (state.program.left)
		run_instruction(&state, table);
	end_sequence(&state, table, UINT64_MAX);
	return !state.program.overrun;
}

const struct table_row *line_table_find(const struct line_table *table,
					const struct line_sequence *sequence, uint64_t wanted)
{
	struct {
		const struct table_row *items;
		size_t count;
	} rows = { &table->rows.items[sequence->first_row], sequence->row_count };

	return &rows.items[vector_count_up_to(&rows, elf_addr, wanted) - 1];
}

void line_table_free(struct line_table *table)
{
	vector_free(&table->rows);
	vector_free(&table->sequences);
}
