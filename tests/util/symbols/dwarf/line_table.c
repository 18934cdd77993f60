// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "tests/support/support.h"

#define LINE_BASE (-3)
#define LINE_RANGE 12
#define FIRST_SPECIAL 13
#define INSTRUCTION_SIZE 4

/* The header of a DWARF 4 table without files. The caller appends the program. */
static struct buffer header(void)
{
	static const uint8_t operand_counts[FIRST_SPECIAL - 1] = { 0, 1, 1, 1, 1, 0,
								   0, 0, 1, 0, 0, 1 };
	struct buffer b = { 0 };

	buffer_u32(&b, 0);
	buffer_u16(&b, 4);
	buffer_u32(&b, 0);

	size_t start = b.size;

	buffer_bytes(&b,
		     (uint8_t[]){ INSTRUCTION_SIZE, 1, 1, (uint8_t)LINE_BASE, LINE_RANGE,
				  FIRST_SPECIAL },
		     6);
	buffer_bytes(&b, operand_counts, sizeof(operand_counts));
	buffer_zeros(&b, 2);
	buffer_end_length(&b, start);
	return b;
}

static void set_address(struct buffer *b, uint64_t addr)
{
	buffer_bytes(b, (uint8_t[]){ 0, 9, DW_LNE_set_address }, 3);
	buffer_u64(b, addr);
}

static void add_row(struct buffer *b, unsigned instructions, int lines)
{
	buffer_u8(b, FIRST_SPECIAL + instructions * LINE_RANGE + lines - LINE_BASE);
}

static void end_after(struct buffer *b, uint8_t instructions)
{
	buffer_bytes(b, (uint8_t[]){ DW_LNS_advance_pc, instructions, 0, 1, DW_LNE_end_sequence },
		     5);
}

static bool read_table(struct line_table *table, struct buffer *b)
{
	buffer_end_length(b, sizeof(uint32_t));
	return line_table_read(table, cursor_over(b->data, b->size, false));
}

static uint32_t line_at(const struct line_table *table, size_t sequence, uint64_t addr)
{
	return line_table_find(table, &table->sequences.items[sequence], addr)->line;
}

Test(line_table, the_last_row_at_or_below_an_address_covers_it)
{
	SCOPED(buffer) b = header();
	SCOPED(line_table) table = { 0 };
	size_t header_size = b.size;

	set_address(&b, 0x1000);
	add_row(&b, 0, 4);
	add_row(&b, 2, 3);
	buffer_bytes(&b, (uint8_t[]){ DW_LNS_set_file, 2, DW_LNS_set_column, 7, DW_LNS_set_isa, 1 },
		     6);
	add_row(&b, 0, -2);
	end_after(&b, 1);
	cr_assert(read_table(&table, &b));
	cr_assert_eq(table.sequences.count, 1);
	cr_expect(table.sequences.items->start == 0x1000 && table.sequences.items->end == 0x100c);
	cr_expect_eq(line_at(&table, 0, 0x1007), 5);

	const struct table_row *row = line_table_find(&table, table.sequences.items, 0x1008);

	cr_expect(row->line == 6 && row->file == 2 && row->column == 7);
	cr_expect_eq(table.length_without_program, header_size - sizeof(uint32_t));
}

Test(line_table, leaves_out_discarded_code)
{
	SCOPED(buffer) b = header();
	SCOPED(line_table) table = { 0 };

	set_address(&b, 0);
	add_row(&b, 0, 7);
	end_after(&b, 100);
	set_address(&b, 0x40);
	add_row(&b, 0, 1);
	end_after(&b, 1);
	cr_assert(read_table(&table, &b));
	cr_assert_eq(table.sequences.count, 1);
	cr_expect_eq(line_at(&table, 0, 0x40), 2);
}

/* Like those of perf inject, this program sets no address, goes back, and has no end. */
Test(line_table, sorts_the_rows_of_a_sequence)
{
	SCOPED(buffer) b = header();
	SCOPED(line_table) table = { 0 };

	add_row(&b, 4, 1);
	add_row(&b, 4, 1);
	buffer_u8(&b, DW_LNS_advance_pc);
	buffer_uleb(&b, (uint64_t)-6);
	add_row(&b, 0, 1);
	cr_assert(read_table(&table, &b));
	cr_assert_eq(table.sequences.count, 1);
	cr_expect_eq(line_at(&table, 0, 8), 4);
	cr_expect_eq(line_at(&table, 0, 16), 2);
}

Test(line_table, refuses_a_cut_instruction)
{
	SCOPED(buffer) b = header();
	SCOPED(line_table) table = { 0 };

	set_address(&b, 0x1000);
	b.size--;
	cr_expect_not(read_table(&table, &b));
}

Test(line_table, refuses_an_address_of_no_size_in_use)
{
	SCOPED(buffer) b = header();
	SCOPED(line_table) table = { 0 };

	buffer_bytes(&b, (uint8_t[]){ 0, 4, DW_LNE_set_address, 9, 9, 9 }, 6);
	cr_expect_not(read_table(&table, &b));
}
