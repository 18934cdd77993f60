// SPDX-License-Identifier: GPL-2.0-only
/*
 * Leaves the needless bytes out of a block of records, which is quicker than compressing them.
 * They are most of a sample with a stack copy. The outer part of the copy is restored from the
 * thread's last one, and the room that the copy does not use comes back as zeros.
 */
#pragma once

#include "format/base/suffix.h"
#include "format/perf/sample.h"

/* Threads that share a slot only make a block larger. */
#define ELIDER_SLOTS 64

/* Bytes that were left out of a sample. The offsets are in the whole block. */
struct elision {
	uint64_t offset;
	uint64_t source; /* where an earlier sample has the `repeated` bytes */
	uint32_t repeated;
	uint32_t zeros; /* follow the repeated bytes, in place of the unused room */
};

/* The block that is being gathered. Starts zeroed. */
struct elider {
	struct buffer kept;
	VECTOR(struct elision) elisions;
	size_t whole_size;
	struct last_copy {
		FRONT_VECTOR(uint8_t) bytes;
		size_t end; /* where the copy ends in the whole block */
	} last_copies[ELIDER_SLOTS];
};

/* The sizes that it takes to restore a block. */
struct elided {
	size_t whole_size, kept_size, elision_count;
};

/* `sample` is the parsed record, or NULL if the record has no stack copy. */
void elider_add(struct elider *elider, const struct perf_record *record,
		const struct perf_sample *sample);

/* Appends the elisions to `kept`. Empty `kept` before the next elider_add(). */
struct elided elider_end_block(struct elider *elider);
void elider_free(struct elider *elider);

/* The size of the elider's `kept` buffer after elider_end_block(). */
static inline size_t elided_size(const struct elided *sizes)
{
	return sizes->kept_size + sizes->elision_count * sizeof(struct elision);
}

/* The offset in `memory` at which elided_restore() expects the bytes of `kept`. */
static inline size_t elided_offset(const struct elided *sizes)
{
	return sizes->whole_size - sizes->kept_size;
}

/* Makes `memory` begin with the whole block. */
void elided_restore(const struct elided *sizes, uint8_t *memory);
