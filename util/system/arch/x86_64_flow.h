// SPDX-License-Identifier: GPL-2.0-only
/* Follows x86-64 code from a sampled address, to see whether its function has a frame there. */
#pragma once

#include "format/base/compiler.h"

/* A function's code, which need not be in memory as a whole. */
struct code_reader {
	/* Copies up to `size` bytes from an offset in the function, and returns how many. */
	size_t (*read)(const struct code_reader *reader, uint64_t offset, void *bytes, size_t size);
	/*
	 * The function has no frame at a direct jump out of it, or at `jmp *%rcx`. That holds for
	 * V8's builtins and bytecode handlers, but not for C, which jumps to its ".cold" parts.
	 */
	bool has_tail_calls;
};

/*
 * True if within `most_steps` instructions the code at `offset` goes on to return, to such a tail
 * call or to set up a frame, without a call and without restoring the frame pointer. The return
 * address is then `distance` bytes above the stack pointer. Before a tail call that is a guess,
 * as the address may be in a register; so check that the word there follows a call.
 */
bool x86_64_is_frameless_at(const struct code_reader *reader, uint64_t offset, size_t most_steps,
			    int32_t *distance);
