// SPDX-License-Identifier: GPL-2.0-only
/* A stack while it is being built, for the files of this folder. */
#pragma once

#include "util/replay/unwind/rule_cache.h"

struct stack_draft {
	struct rule_cache *rules;
	const struct arch *arch; /* of the task; may be NULL */
	const struct perf_event *event;
	struct snapshot user; /* the task's address space */
	struct numbers list;
	uint32_t kernel_count;
	uint32_t gap; /* how many frames come before the first missing caller; else 0 */
	enum stop stop;
	uint32_t chained; /* how many of the outermost frames are as frame pointers gave them */
	uint32_t depth;	  /* what counted against the limit on the chain's length */
};

static inline enum frame_memory draft_memory(const struct stack_draft *draft, size_t index)
{
	return frame_memory(draft->rules->frames, draft->list.items[index]);
}

static inline const struct frame *draft_frame(const struct stack_draft *draft, size_t index)
{
	return frame_at(draft->rules->frames, draft->list.items[index]);
}
