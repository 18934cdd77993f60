// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/skid.h"

#define MOST_CALLS_IN_SKID 4
/* Without symbols, addresses this near are taken to be in one function. */
#define NEAR 256

static uint64_t function_of(struct skid_cache *cache, const struct frames *frames, uint32_t number)
{
	uint64_t *known = vector_slot(&cache->functions, number);

	*known = *known ?: inspect_function_start(frame_at(frames, number)) + 1;
	return *known - 1;
}

static bool share_function(struct skid_cache *cache, const struct frames *frames, uint32_t sampled,
			   uint32_t other)
{
	const struct frame *a = frame_at(frames, sampled), *b = frame_at(frames, other);
	uint64_t function = function_of(cache, frames, sampled);

	return a->object == b->object && function == function_of(cache, frames, other) &&
	       (function || a->addr - b->addr + NEAR < 2 * NEAR);
}

static uint64_t recent_call(struct skid_cache *cache, const struct stack_draft *draft, size_t index,
			    uint64_t callee)
{
	struct recent_call *call = table_get(
		&cache->calls, (struct recent_call_key){ draft->list.items[index], callee });

	if (!call->is_known)
		call->return_addr =
			inspect_recent_call(draft->arch, draft_frame(draft, index), callee);
	call->is_known = true;
	return call->return_addr;
}

/* Puts `count` frames in place of the innermost `dropped`. */
static void replace_top(struct stack_draft *draft, size_t dropped, const uint32_t *frames,
			size_t count, bool is_in_kernel)
{
	struct numbers *list = &draft->list;
	size_t kept = list->count - dropped;

	numbers_replace_start(list, dropped, frames, count);
	draft->kernel_count = is_in_kernel ? draft->kernel_count - dropped + count : 0;
	draft->chained = min_u64(draft->chained, kept);
	draft->gap = draft->gap >= dropped + !dropped ? draft->gap - dropped + count : 0;
}

/* The frame at `index` is about to be replaced. If its function had set no frame pointer, the chain
 * still lacks that one's caller. */
static void keep_gap(struct stack_draft *draft, size_t index)
{
	if (draft->arch && index >= draft->list.count - draft->chained &&
	    rule_cache_lacks_frame(draft->rules, draft->arch, draft->list.items[index]))
		draft->gap = index + 1;
}

void skid_undo(struct skid_cache *cache, struct stack_draft *draft, const struct snapshot *snapshot,
	       uint32_t sampled, bool is_in_kernel)
{
	struct frames *frames = draft->rules->frames;
	size_t first = is_in_kernel ? 0 : draft->kernel_count;
	size_t end = is_in_kernel ? draft->kernel_count : draft->list.count;
	uint32_t top[] = { sampled, 0 };

	/* The sampled address is the kernel's and the chain has only the user's frames, or the
	 * reverse. Skid has not changed those. */
	if (first == end) {
		replace_top(draft, first, top, 1, is_in_kernel);
		return;
	}

	uint64_t callee = function_of(cache, frames, sampled);

	for (size_t i = first; i < end && i <= first + MOST_CALLS_IN_SKID; i++) {
		bool is_same = share_function(cache, frames, sampled, draft->list.items[i]);
		uint64_t return_addr =
			!is_same && callee ? recent_call(cache, draft, i, callee) : 0;

		if (!is_same && !return_addr)
			continue;
		if (return_addr)
			top[1] = frames_resolve(frames, snapshot, return_addr, true);
		keep_gap(draft, i);
		replace_top(draft, i + 1, top, is_same ? 1 : 2, is_in_kernel);
		return;
	}
	replace_top(draft, end, top, 1, is_in_kernel);
	draft->stop = STOP_SKID;
	draft->depth = 0;
}

void skid_cache_free(struct skid_cache *cache)
{
	vector_free(&cache->functions);
	table_free(&cache->calls);
}
