// SPDX-License-Identifier: GPL-2.0-only
/* What pjit accepts from a file. Documentation/pjit.1 states the same numbers. */
#pragma once

#include "format/base/compiler.h"

#define LIMIT_EVENTS 65536
#define LIMIT_LATE_EVENTS 64 /* how often a pipe may add events once records have used them */
#define LIMIT_NAME_LENGTH 65536
#define LIMIT_STACK_DEPTH 8192
#define LIMIT_TRACE_FIELDS 256
#define LIMIT_TRACE_TEXT (MIB / 4)
#define LIMIT_JIT_CODE_SIZE (1024 * MIB)
#define LIMIT_DEBUG_SECTION_SIZE (4095 * MIB)

/* Compressed data may expand to the allowance plus this many times its size. */
#define LIMIT_EXPANSION_RATIO 4096
#define LIMIT_EXPANSION_ALLOWANCE (64 * MIB)

/*
 * Forks, shared memory and moves multiply what a file describes. The bytes that pjit copies, visits
 * or writes for them may be the allowance plus this many times the size of the input.
 */
#define LIMIT_EFFORT_RATIO 256
#define LIMIT_EFFORT_ALLOWANCE (256 * MIB)

static inline uint64_t limit_effort(uint64_t input_size)
{
	return LIMIT_EFFORT_ALLOWANCE + input_size * LIMIT_EFFORT_RATIO;
}

static inline uint64_t limit_expansion(uint64_t compressed_size)
{
	return LIMIT_EXPANSION_ALLOWANCE + compressed_size * LIMIT_EXPANSION_RATIO;
}
