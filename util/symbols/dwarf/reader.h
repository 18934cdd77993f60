// SPDX-License-Identifier: GPL-2.0-only
/* What the files of this folder share about an open file. Other folders use debug_info.h. */
#pragma once

#include "format/base/pool.h"
#include "format/base/range_map.h"
#include "format/base/table.h"
#include "util/symbols/dwarf/debug_file.h"

struct die_name {
	const void *key; /* the address of the function's DIE */
	const char *name;
	uint32_t line, column; /* of its declaration, as in struct source_frame */
};

struct split_file {
	const char *key;	 /* its path, in `strings` */
	struct debug_file *file; /* NULL if it cannot be read */
};

struct known_table {
	Dwarf_Off key;		     /* in .debug_line */
	struct indexed_table *lines; /* NULL if the table is damaged */
};

struct debug_info {
	struct debug_context context;
	const char *path;
	struct debug_file main, supplement;
	struct cursor supplement_strings;
	TABLE(struct split_file) split_files;

	VECTOR(struct unit *) all_units;
	struct range_map units;		     /* of struct unit */
	VECTOR(struct subprogram *) indexed; /* the subprograms whose `inlined` map must be freed */
	TABLE(struct known_table) line_tables;
	TABLE(struct die_name) names;
	struct pool strings;
	struct arena arena;
};
