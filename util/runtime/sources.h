// SPDX-License-Identifier: GPL-2.0-only
/* The source positions of JIT code, with each line entry taken as its runtime means it. */
#pragma once

#include "format/jit/lines.h"
#include "util/source/frame.h"

/* Remembers what it has decoded. Starts zeroed; each thread needs its own. */
struct jit_reader {
	struct jit_lines lines;
	const struct jit_code *lines_of;
	struct buffer file;
};

/*
 * Appends the frames at an offset in the code, innermost first, and at least the outermost. Their
 * strings are valid until the next call.
 */
void jit_reader_lookup(struct jit_reader *reader, const struct jit_code *code, uint64_t offset,
		       struct source_frames *frames);
void jit_reader_free(struct jit_reader *reader);
