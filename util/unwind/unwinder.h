// SPDX-License-Identifier: GPL-2.0-only
/* From a sample's registers and copy of the stack to its user frames. */
#pragma once

#include "util/unwind/rule_cache.h"

/* Starts zeroed. */
struct frame_list {
	uint32_t *items;
	size_t count, capacity;
};

/* Appends the frames, and returns why there are no more. */
enum stop unwind_sample(struct rules *rules, const struct arch *arch, struct process *process,
			const struct perf_sample *sample, struct frame_list *out);

/*
 * A chain of frame pointers skips the caller of a function that has not set up its frame.
 * Gives that caller, if the sample has the register and `frame` is such a function.
 */
bool unwind_link_register(struct rules *rules, const struct arch *arch,
			  const struct perf_sample *sample, uint32_t frame, uint64_t *caller);
