// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table from which Go's runtime prints its tracebacks, .gopclntab. It has every name, line and
 * inlined call, and no stripping removes it. This reads the forms of Go 1.18 and later.
 */
#pragma once

#include "util/model/code/source_frame.h"
#include "util/symbols/elf/symbols.h"

/* Starts zeroed, which is an empty table. It does not change once it is read. */
struct go_table {
	uint64_t function_count;
	uint64_t text_addr;    /* functions count their addresses from here */
	uint64_t names_offset; /* from the table's start */
	uint8_t instruction_size;
	bool is_before_1_20;
	struct cursor names; /* of functions */
	struct cursor cutab; /* offsets into `files`, in a run for each package */
	struct cursor files;
	struct cursor pctab;	 /* lists that give each address of a function a number */
	struct cursor functions; /* an index by address, then a record for each */
	struct cursor funcdata;	 /* outside the table, with the inlined calls */
};

/* Leaves `text_addr` and `funcdata` to the caller. */
MUST_CHECK bool go_table_read(struct go_table *table, struct cursor bytes);

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols);

/* Appends the frames at an address, innermost first. False if no Go function is there. */
bool go_table_lookup(const struct go_table *table, uint64_t elf_addr, struct source_frames *frames);
