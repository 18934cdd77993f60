// SPDX-License-Identifier: GPL-2.0-only
/* The header and records of a jitdump. */
#pragma once

#include "format/jit/code.h"

#define JIT_MAGIC 0x4A695444
#define JIT_HEADER_SIZE 40
#define JIT_RECORD_HEADER_SIZE 16
#define JIT_LOAD_NAME_OFFSET 56
#define JIT_FLAG_ARCH_TIMESTAMP 1

enum jit_record_id {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_DEBUG_INFO,
	JIT_CODE_CLOSE,
	JIT_UNWINDING_INFO,
	JIT_RECORD_ID_END,
};

struct jit_record {
	uint32_t id;
	uint64_t time;
	struct cursor body;
	const uint8_t *bytes;
	uint32_t size;
	uint32_t stated_size; /* in its header; a runtime may have got that wrong */
};

bool jit_has_magic(const struct input *input);

/* Advances the cursor only over a whole record. */
MUST_CHECK bool jit_record_frame(struct cursor *c, struct jit_record *record);

/* The same, but it believes the stated size of a large debug record, and so takes bounded time. */
MUST_CHECK bool jit_record_frame_quickly(struct cursor *c, struct jit_record *record);

/* Returns how many of the bytes in `c` belong to the record that begins there, even a cut one. */
size_t jit_record_extent(struct cursor c);

/* Returns the record at `bytes`, which jit_record_frame() must have accepted earlier. */
struct jit_record jit_record_at(const struct jit_listing *listing, const uint8_t *bytes);

/*
 * Parses a load, or a move, whose old address goes in `load_addr`. Returns false if the body is not
 * valid for that record.
 */
MUST_CHECK bool jit_code_parse(const struct jit_record *record, struct jit_code *code);

struct jit_unwinding {
	struct cursor data;
	uint64_t header_size;
	uint64_t mapped_size;
};

MUST_CHECK bool jit_unwinding_parse(const struct jit_record *record, struct jit_unwinding *out);
