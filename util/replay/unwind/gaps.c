// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/gaps.h"

#define NO_GAP UINT32_MAX

static const struct frame *frame_of(const struct stack_draft *draft, uint32_t number)
{
	return frame_at(draft->rules->frames, number);
}

/*
 * Lists the direct calls in the function that begins at `target`, once. Returns whether it has any.
 */
static bool learn_callees(struct gap_cache *cache, const struct stack_draft *draft, uint32_t target)
{
	const struct known_callee *all =
		table_find(&cache->callees, (struct call_key){ .target = target });

	if (all)
		return all->count;
	inspect_direct_calls(&draft->rules->inspector, draft->arch, frame_of(draft, target),
			     &cache->found);
	vector_each(call, &cache->found) {
		if (!call->callee)
			continue;

		struct known_callee *callee =
			table_get(&cache->callees, (struct call_key){ target, call->callee });

		callee->return_addr = call->return_addr;
		callee->count++;
	}
	table_get(&cache->callees, (struct call_key){ .target = target })->count =
		cache->found.count;
	return cache->found.count;
}

static const struct known_call *call_before(struct gap_cache *cache,
					    const struct stack_draft *draft, uint32_t caller)
{
	struct known_call *call = vector_slot(&cache->calls, caller);
	struct frames *frames = draft->rules->frames;

	if (call->stand_in)
		return call;

	uint64_t addr = inspect_call_target(draft->arch, frame_of(draft, caller));
	uint32_t number = addr ? frames_resolve(frames, &draft->user, addr, false) : 0;
	const struct frame *target = frame_of(draft, number);

	if (addr && target->object) {
		call->target = number + 1;
		call->is_native = object_traits(target->object)->is_program_file &&
				  !inspect_may_jump_to_jit_code(target);
		call->target_has_calls = learn_callees(cache, draft, number);
	}
	call->stand_in =
		1 + frames_with_origin(frames, caller,
				       call->is_native ? FRAME_MISSING_NATIVE : FRAME_MISSING);
	return call;
}

/* Returns the frame that belongs between the two, or NO_GAP. */
static uint32_t find_filler(struct gap_cache *cache, const struct stack_draft *draft,
			    const struct frame *callee, uint32_t caller)
{
	struct frames *frames = draft->rules->frames;

	/* An address where no code lies is noise, and so has called nothing. */
	if (frame_memory(frames, caller) == MEMORY_WITHOUT_CODE)
		return NO_GAP;

	const struct known_call *call = call_before(cache, draft, caller);
	uint64_t start =
		call->is_native || call->target_has_calls ? inspect_function_start(callee) : 0;

	/*
	 * If the call goes straight to `callee`, no caller is missing, as in a chain that another
	 * tool has unwound. That is certain only if `callee` never sets the frame pointer, as
	 * otherwise it may have called itself in between.
	 */
	if (call->is_native && frame_of(draft, call->target - 1)->addr == start &&
	    inspect_frameless_function_start(&draft->rules->inspector, draft->arch, callee) ==
		    start)
		return NO_GAP;

	/*
	 * The call's target is the missing caller only if it also has a direct call of the callee.
	 */
	struct known_callee *known =
		start ? table_find(&cache->callees, (struct call_key){ call->target - 1, start })
		      : NULL;

	if (known && !known->inferred)
		known->inferred =
			1 + frames_with_origin(
				    frames,
				    frames_resolve(frames, &draft->user, known->return_addr, true),
				    known->count == 1 ? FRAME_INFERRED : FRAME_INFERRED_FUNCTION);
	return (known ? known->inferred : call->stand_in) - 1;
}

/* Returns how many frames it has added after the one at `index`. */
static size_t fill(struct gap_cache *cache, struct stack_draft *draft, size_t index)
{
	struct numbers *list = &draft->list;

	/* Name a signal trampoline by its address, as the byte before is another function's.
	 */
	if (rule_cache_is_signal_return(draft->rules, draft->arch, list->items[index]))
		list->items[index] = frames_resolve(draft->rules->frames, &draft->user,
						    draft_frame(draft, index)->addr, false);

	uint32_t filler =
		find_filler(cache, draft, draft_frame(draft, index), list->items[index + 1]);

	if (filler == NO_GAP)
		return 0;
	draft->gap = draft->gap ?: index + 1;
	numbers_insert(list, index + 1, filler);
	return 1;
}

static bool skips_caller(const struct stack_draft *draft, uint32_t frame)
{
	return rule_cache_lacks_frame(draft->rules, draft->arch, frame) &&
	       !inspect_is_root(&draft->rules->inspector, draft->arch, frame_of(draft, frame));
}

/* Returns the first index from `at` on whose frame may skip its caller, or else `end`. */
static size_t next_suspect(const uint8_t *answers, const uint32_t *frames, size_t at, size_t end)
{
	_Static_assert(!(ANSWER_NO & (NOT_ASKED | ANSWER_YES)), "one test serves four frames");

	while (at + 4 <= end && answers[frames[at]] & answers[frames[at + 1]] &
					answers[frames[at + 2]] & answers[frames[at + 3]] &
					ANSWER_NO)
		at += 4;
	while (at < end && answers[frames[at]] == ANSWER_NO)
		at++;
	return at;
}

void gaps_fill(struct gap_cache *cache, struct stack_draft *draft, size_t end)
{
	size_t chained = draft->list.count - draft->chained, i = chained;

	/* The unwinder, or the undoing of skid, has found this one. */
	if (draft->gap && draft->gap < end) {
		size_t index = draft->gap - 1, added = fill(cache, draft, index);

		i = max_u64(chained, index + 1) + added;
		end += added;
	}

	uint8_t *answers = vector_cover(&cache->skips_caller, frames_count(draft->rules->frames));

	for (; (i = next_suspect(answers, draft->list.items, i, end)) + 1 < end; i++) {
		uint32_t frame = draft->list.items[i];

		if (cached_answer(&answers[frame], skips_caller(draft, frame))) {
			size_t added = fill(cache, draft, i);

			i += added;
			end += added;
		}
	}
}

void gap_cache_free(struct gap_cache *cache)
{
	vector_free(&cache->skips_caller);
	table_free(&cache->callees);
	vector_free(&cache->found);
	vector_free(&cache->calls);
}
