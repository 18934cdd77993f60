// SPDX-License-Identifier: GPL-2.0-only
/* DWARF 4 for the functions of an image. Units are small, so a lookup decodes little. */
#pragma once

#include "format/image/writer.h"
#include "format/jit/lines.h"

/* Starts zeroed, but for `target`. */
struct debug_writer {
	struct image_target target;
	struct buffer info, line, aranges;

	/* The unit that is being filled. */
	struct buffer functions, program;
	VECTOR(struct jit_file_name) files;
	size_t function_count;
	uint64_t start, end;
};

/* In order of address. `lines` has at least one row. */
void debug_writer_add_function(struct debug_writer *dwarf, const struct jit_code *code,
			       uint64_t addr, const struct jit_lines *lines);

/* Adds nothing if there was no function. */
void debug_writer_add_sections(struct debug_writer *dwarf, struct image_writer *elf);
void debug_writer_free(struct debug_writer *dwarf);

/* Marks the units of pjit's own images, whose lines need no correction. */
#define JIT_IMAGE_PRODUCER "pjit"
/* A line table cannot hold an empty name. */
#define JIT_IMAGE_NO_FILE "??"
