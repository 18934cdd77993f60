// SPDX-License-Identifier: GPL-2.0-only
/* A unit's line table, which is decoded at its first use. */
#pragma once

#include "util/symbols/dwarf/debug_info.h"
#include "util/symbols/dwarf/unit.h"

/* Gets the row at `index`. Each sequence's rows are in order of address. False past the last. */
bool lines_row(struct debug_info *debug, struct unit *unit, size_t index, struct line_row *row);

/* The row that covers an address. False if there is none. */
bool lines_find(struct debug_info *debug, struct unit *unit, uint64_t elf_addr,
		struct line_row *row);

/* The file that a DIE refers to by this number, or NULL. */
const char *lines_file(struct debug_info *debug, struct unit *unit, uint64_t number);

void lines_free(struct indexed_table *lines); /* accepts NULL */
