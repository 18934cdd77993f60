// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rows of a table in .debug_line. The table is a program that emits rows in sequences, one for
 * each stretch of code. libdw sorts the rows of all sequences into one list. Sorting takes most of
 * the time of a lookup, and mixes in the rows of code that the linker has discarded or folded.
 */
#pragma once

#include "format/base/vector.h"
#include "format/io/cursor.h"

struct table_row {
	uint64_t elf_addr;
	uint32_t file, line, column; /* `file` is an index into the table's files */
	uint32_t order;		     /* in the program */
};

/* The rows for the code in [start, end), sorted by address. One more row lies at `end`. */
struct line_sequence {
	uint64_t start, end;
	size_t first_row, row_count;
};

/* Starts zeroed. */
struct line_table {
	VECTOR(struct table_row) rows;
	VECTOR(struct line_sequence) sequences; /* without those of discarded code */
	struct cursor length_field;	 /* in the section, the field that gives the table's size */
	uint64_t length_without_program; /* `length_field` for the header alone */
	bool defines_files;		 /* the program adds files to those of the header */
};

/* Reads the table at the start of `bytes`. False if the table is damaged. */
MUST_CHECK bool line_table_read(struct line_table *table, struct cursor bytes);

/* Returns the row that covers an address, which must lie in the sequence. */
const struct table_row *line_table_find(const struct line_table *table,
					const struct line_sequence *sequence, uint64_t wanted);
void line_table_free(struct line_table *table);
