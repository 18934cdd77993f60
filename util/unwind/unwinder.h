// SPDX-License-Identifier: GPL-2.0-only
/* From a sample's registers and copy of the stack to its user frames. */
#pragma once

#include "util/unwind/rule_cache.h"

/* Appends the frames, and returns why there are no more. */
enum stop unwind_sample(struct rule_cache *rules, const struct arch *arch,
			const struct snapshot *snapshot, const struct perf_sample *sample,
			struct numbers *out);

/*
 * A chain of frame pointers skips the caller of a function that has not set up its frame.
 * Gives that caller, if the sample has the register and `frame` is such a function.
 */
bool unwind_link_register(struct rule_cache *rules, const struct arch *arch,
			  const struct perf_sample *sample, uint32_t frame, uint64_t *caller);
