// SPDX-License-Identifier: GPL-2.0-only
/* The source positions of JIT code, with each line entry taken as its runtime means it. */
#pragma once

#include "format/base/arena.h"
#include "format/base/table.h"
#include "format/jit/lines.h"
#include "util/model/code/source_frame.h"

/*
 * Caches the lines that it has decoded, so it must not outlive a listing. It starts zeroed, and
 * each thread needs its own.
 */
struct jit_reader {
	TABLE(struct {
		const struct jit_code *key;
		struct jit_lines lines;
	}) decoded;
	struct arena rows; /* holds the rows of `decoded` */
	size_t row_count;
	struct jit_lines scratch;
	struct buffer file, own_file;
};

/* False if a lookup in this code never gives an inlined frame. It reads only the name. */
bool jit_code_may_inline(const struct jit_code *code);

/*
 * Indexes a dump now, which the first lookup of inlined code would otherwise do. Calling it is
 * optional. All readers share the index, so an idle thread can save them the work.
 */
void jit_prepare_inlined(const struct jit_listing *listing);

/* Whether the reader has the code's lines already, so that a lookup need not decode them. */
bool jit_reader_has_lines(const struct jit_reader *reader, const struct jit_code *code);

/*
 * Appends the frames at an offset in the code, innermost first, and at least the outermost. Their
 * strings are valid until the next call.
 *
 * Unless the dump lists inlined calls, there is at most one inlined frame, and the line of its call
 * is not known. Its name is the runtime's without a tier, or NULL if it is not certain.
 */
void jit_reader_lookup(struct jit_reader *reader, const struct jit_code *code, uint64_t offset,
		       struct source_frames *frames);
/*
 * Returns the file that a function's name contains, or NULL. It serves for code that has no line.
 * The string is valid until the reader's next call.
 */
const char *jit_reader_file_in_name(struct jit_reader *reader, const char *name);
void jit_reader_free(struct jit_reader *reader);
