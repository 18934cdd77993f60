// SPDX-License-Identifier: GPL-2.0-only
/* The lines and inlined frames that a file's DWARF gives. For one thread at a time. */
#pragma once

#include "util/model/code/source_frame.h"
#include "util/symbols/dwarf/debug_file.h"

/* In an archive, this replaces the first slash of a .dwo file's absolute name. */
#define SPLIT_ROOT_MARK '_'

struct debug_info;

/* NULL, with a finding, if it cannot be read. `path` must outlive the result. */
struct debug_info *debug_info_open(const struct debug_context *context, const char *path);
void debug_info_free(struct debug_info *debug);

/*
 * Appends the frames at an address, innermost first, and at least the outermost. Names are still
 * mangled. Without `with_lines` no line table is decoded, which saves most of the time.
 */
void debug_info_lookup(struct debug_info *debug, uint64_t elf_addr, bool with_lines,
		       struct source_frames *frames);

/* A row of a line table, as it was written. */
struct line_row {
	uint64_t elf_addr;
	const char *file;      /* may be NULL */
	uint32_t line, column; /* 0 if unknown */
};

/* Whether the file has one unit, which claims no addresses: debug_info_lookup() finds nothing. */
bool debug_info_has_only_rows(const struct debug_info *debug);

/*
 * Gets a row of a file for which debug_info_has_only_rows() is true. Returns false past the last
 * row. The rows of each sequence are in order of address, and perf writes only one sequence.
 */
bool debug_info_row(struct debug_info *debug, size_t index, struct line_row *row);
