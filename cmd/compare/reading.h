// SPDX-License-Identifier: GPL-2.0-only
/* What one tool, perf or pjit, makes of one sample. */
#pragma once

#include "format/base/buffer.h"
#include "format/jit/code.h"

struct seen_frame {
	uint64_t addr;	  /* old perfs print the offset in the file instead */
	const char *name; /* NULL if unknown, as is `file` */
	const char *file;
	uint32_t line;
	bool is_inlined;
	bool has_offset;
	uint64_t offset; /* in its function */

	/* The remaining fields are set only in pjit's frames. */
	bool is_caller;
	bool is_unknown_to_perf; /* its name is from a place where perf does not look */
	bool is_from_map;
	bool is_of_other_kernel;  /* in a kernel or vDSO that is not this machine's */
	bool perf_may_lack_names; /* perf may lack its name or line, and not be wrong */
	bool ends_function;	  /* a return address that is the first byte after its function */
	uint32_t line_after;	  /* of a caller: the line of the return address itself */
	uint64_t file_offset, elf_addr;
	const char *binary, *debug_file; /* may be NULL */
	const struct jit_code *code;	 /* NULL unless it is from a dump */
};

struct sample_key {
	int64_t tid;
	uint64_t time;
};

struct reading {
	struct sample_key key;		  /* a field that some event lacks is 0 */
	VECTOR(struct seen_frame) frames; /* innermost first */
	bool has_chain;

	/* The remaining fields are set only in pjit's reading. */
	const uint8_t *record;
	struct cursor stack_copy;
	bool may_go_on; /* pjit stopped on purpose where perf need not */
};

/* A frame of the machine: a function, and those that are inlined into it there. */
struct physical_frame {
	const struct seen_frame *inner; /* the first of `count` */
	size_t count;
};

static inline const struct seen_frame *holder_of(struct physical_frame frame)
{
	return frame.inner + frame.count - 1;
}

/* Returns the physical frame that begins at `first`. Its count is 0 past the end of the stack. */
struct physical_frame reading_frame_at(const struct reading *reading, size_t first);

/* Returns the physical frame that has `depth` others below it. */
struct physical_frame reading_frame_number(const struct reading *reading, size_t depth);

/* As in "0x1234 work a.js:2 (inlined)", made visible. */
void buffer_seen_frame(struct buffer *b, const struct seen_frame *frame);

static inline void reading_free(struct reading *reading)
{
	vector_free(&reading->frames);
}
