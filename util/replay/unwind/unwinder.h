// SPDX-License-Identifier: GPL-2.0-only
/* From a sample's registers and copy of the stack to its user frames. */
#pragma once

#include "util/replay/unwind/rule_cache.h"

struct stack_pointers {
	uint64_t *items;
	size_t count, capacity;
};

struct unwound {
	struct numbers *frames;	    /* they are appended */
	struct stack_pointers *sps; /* gets that of each frame; may be NULL */
	/* How many frames come before the first missing caller; 0 if none is missing. */
	uint32_t gap;
};

/* Returns why there are no more frames. */
enum stop unwind_sample(struct rule_cache *rules, const struct arch *arch,
			const struct snapshot *snapshot, const struct perf_sample *sample,
			struct unwound *out);

/*
 * A chain of frame pointers skips the caller of a function that has not set up its frame.
 * Gives that caller, if the sample has the register and `frame` is such a function.
 */
bool unwind_link_register(struct rule_cache *rules, const struct arch *arch,
			  const struct perf_sample *sample, uint32_t frame, uint64_t *caller);
