// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compilation unit. libdw would walk all of it for each address, so its functions are indexed
 * at its first use, and the inlined calls in a function at that function's first use.
 */
#pragma once

#include "util/symbols/dwarf/reader.h"

/* A function, or one inlined call of a function. */
struct scope {
	Dwarf_Die die;
	struct scope *caller; /* NULL unless it is inlined */
	const char *home;     /* the file that defines the function; NULL until that is needed */
};

struct subprogram {
	struct scope scope;
	struct range_map inlined; /* of struct scope */
	bool is_indexed;
};

struct unit {
	Dwarf_Off offset;
	Dwarf_Die die;
	Dwarf_CU *previous; /* in the file; NULL for the first */
	bool is_damaged;

	struct split_unit *split; /* NULL unless its functions are described in another file */
	Dwarf_Die root;		  /* the parent of its functions: `die`, or that of `split` */
	struct range_map outer;	  /* of struct subprogram */
	struct range_map nested;  /* the same, with the functions inside other functions */
	bool is_indexed, has_nested_index;
	bool has_namespaces;

	bool tried_lines;
	const struct indexed_table *lines; /* may be NULL */
};

/*
 * These return the function that holds the address, and the innermost inlined call or function
 * there. Both return NULL if there is none.
 */
struct subprogram *unit_function_at(struct debug_info *debug, struct unit *unit, uint64_t elf_addr);
struct scope *unit_scope_at(struct debug_info *debug, struct unit *unit, uint64_t elf_addr);

/* Maps the addresses of one of the unit's DIEs to `value`. Returns whether it has any. */
bool unit_add_ranges(struct debug_info *debug, struct unit *unit, Dwarf_Die *die,
		     struct range_map *map, const void *value);

/* Reports damage, once for a unit. Without a `reason`, it is libdw's last error. */
void unit_diagnose(struct debug_info *debug, struct unit *unit, const char *reason);
void unit_free(struct unit *unit);
