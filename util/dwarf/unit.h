// SPDX-License-Identifier: GPL-2.0-only
/* A compilation unit, whose functions are indexed at its first use: libdw walks it each time. */
#pragma once

#include "util/dwarf/debug_info.h"

struct scope {
	Dwarf_Die die;
	struct scope *caller; /* NULL unless it is inlined */
};

/* A function's code, which is indexed in its turn: most functions are never sampled. */
struct subprogram {
	struct scope scope;
	struct range_map inlined; /* of struct scope */
	bool is_indexed;
};

struct unit {
	Dwarf_Off offset;
	Dwarf_Die die;
	Dwarf_Die root; /* that of its split unit, if it has one; zeroed if that is missing */
	struct range_map outer, nested; /* of struct subprogram; the second, in other functions */
	bool is_indexed, has_nested_index;
	bool has_namespaces;
	bool tried_lines, has_lines;
	bool is_damaged;
};

/* The innermost one, or NULL. */
struct scope *unit_scope_at(struct debug_info *debug, struct unit *unit, uint64_t elf_addr);
bool unit_has_lines(struct debug_info *debug, struct unit *unit);

/* For a row of a unit that unit_has_lines(). May be NULL. */
const char *row_file(Dwarf_Line *row);

/* Reports libdw's last error, once for a unit. */
void unit_diagnose(struct debug_info *debug, struct unit *unit);

/* False if the DIE's ranges are damaged. */
bool die_add_ranges(Dwarf_Die *die, struct range_map *map, const void *value);
