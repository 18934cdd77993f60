// SPDX-License-Identifier: GPL-2.0-only
/* The lines and inlined frames that a file's DWARF gives. For one thread at a time. */
#pragma once

#include "format/base/pool.h"
#include "format/base/range_map.h"
#include "format/base/table.h"
#include "util/dwarf/debug_file.h"
#include "util/source/frame.h"

struct die_name {
	const void *key; /* the DIE that an instance refers to */
	const char *name;
};

/* Stands for the root directory in the name of a .dwo file in an archive. */
#define SPLIT_ROOT_MARK '_'

struct debug_info {
	struct debug_context context;
	const char *path;
	struct debug_file main, supplement;

	struct cursor supplement_strings;
	struct cursor line_section; /* a private copy, which may be changed */
	struct range_map units;
	VECTOR(struct unit *) all_units;
	VECTOR(struct subprogram *) indexed;
	TABLE(struct die_name) names;
	struct pool strings;
	struct arena arena;
};

/* NULL, with a finding, if it cannot be read. */
struct debug_info *debug_info_open(const struct debug_context *context, const char *path);
void debug_info_free(struct debug_info *debug);

/*
 * Appends the frames at an address, innermost first, and at least the outermost. Names are still
 * mangled. Without `with_lines` no line table is decoded, which saves most of the time.
 */
void debug_info_lookup(struct debug_info *debug, uint64_t elf_addr, bool with_lines,
		       struct source_frames *frames);
