// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/chain_end.h"

#define LEAST_LIKELY_LIMIT 8

static const struct unwind_rule *rule_at(const struct stack_draft *draft, uint32_t frame)
{
	return rule_cache_get(draft->rules, draft->arch, frame);
}

static bool is_round(uint32_t depth)
{
	return depth >= 2 * LEAST_LIKELY_LIMIT &&
	       (!(depth & (depth - 1)) || !(depth & (depth + 1)) || depth % 50 == 0);
}

/* Whether CFI shows that the function at this frame has set its frame pointer. */
static bool surely_has_frame(const struct stack_draft *draft, uint32_t number)
{
	const struct frame *last = frame_at(draft->rules->frames, number);
	const struct jit_code *code =
		last->object ? object_jit_code(last->object, last->offset) : NULL;

	if (code && !(object_listing(last->object)->has_unwinding && code->unwinding_record))
		return false;

	const struct unwind_rule *rule = rule_at(draft, number);

	return !rule_is_guess(rule) && rule->cfa_register == draft->arch->fp;
}

/*
 * If the outermost function has set its frame pointer, only the limit can have kept the kernel from
 * finding that function's caller.
 */
static bool could_go_on(const struct stack_draft *draft)
{
	if (!draft->arch || !draft->chained)
		return false;

	uint32_t last = *vector_last(&draft->list);

	return cached_answer(&rule_cache_facts(draft->rules, last)->surely_has_frame,
			     surely_has_frame(draft, last));
}

/* kernel.perf_event_max_stack is not recorded, so it is inferred: the longest chain is taken to
 * have met it if its length is round, or if it could have gone on. */
static bool is_at_limit(const struct perf_file *file, const struct stack_draft *draft)
{
	uint32_t depth = draft->depth;

	if (perf_event_is_off_cpu(draft->event))
		return false;
	if (draft->event->max_stack)
		return depth == draft->event->max_stack;
	return depth >= file->longest_chain && depth >= LEAST_LIKELY_LIMIT &&
	       (is_round(depth) || could_go_on(draft));
}

static bool is_root(const struct stack_draft *draft, uint32_t number)
{
	struct rule_cache *rules = draft->rules;
	return cached_answer(&rule_cache_facts(rules, number)->is_root,
			     rule_at(draft, number)->is_root ||
				     inspect_is_unnamed_root(&rules->inspector, draft->arch,
							     frame_at(rules->frames, number)));
}

/*
 * Only a few functions of Go's runtime switch stacks. The function's name is checked first, as a
 * name is far quicker to look up than an unwind rule.
 */
static bool switches_stacks(const struct stack_draft *draft, uint32_t number)
{
	return cached_answer(&rule_cache_facts(draft->rules, number)->switches_stacks,
			     inspect_go_role(frame_at(draft->rules->frames, number)) == GO_SWITCH &&
				     rule_at(draft, number)->switches_stacks);
}

/*
 * Returns a more exact stop than the chain's kind gives, if the code of the outermost frame or of
 * the gap tells one.
 */
static enum stop refined_stop(const struct stack_draft *draft, uint32_t last)
{
	switch (draft->stop) {
	case STOP_FRAME_POINTER:
		break;
	case STOP_OFF_CPU:
	case STOP_CONVERTED:
	case STOP_LBR_SHORT:
	case STOP_LBR_FULL:
		return !draft->gap && is_root(draft, last) ? STOP_ROOT : draft->stop;
	default:
		return draft->stop;
	}
	if (draft->gap && switches_stacks(draft, draft->list.items[draft->gap - 1]))
		return STOP_STACK_SWITCH;

	if (is_root(draft, last))
		return STOP_ROOT;
	if (rule_at(draft, last)->switches_stacks)
		return STOP_STACK_SWITCH;

	/* Without its file, nothing tells whether this was the thread's first function. */
	enum stop why = rule_at(draft, last)->if_guess_fails;

	return why == STOP_NO_OBJECT || why == STOP_OBJECT_UNREADABLE ? why : STOP_FRAME_POINTER;
}

/*
 * The C library's first function keeps no frame pointer. In a static program that register then
 * points to the list of constructors, and the chain gains one of them as a false caller.
 */
static bool goes_past_root(const struct stack_draft *draft, size_t end)
{
	if (draft->stop != STOP_FRAME_POINTER || end < draft->kernel_count + 2 ||
	    !draft->arch->idioms ||
	    rule_cache_may_follow_call(draft->rules, draft->arch, draft->list.items[end - 1]))
		return false;

	return cached_answer(
		&rule_cache_facts(draft->rules, draft->list.items[end - 2])->ends_thread,
		inspect_ends_thread(&draft->rules->inspector, draft->arch,
				    draft_frame(draft, end - 2)));
}

void chain_finish(struct gap_cache *cache, const struct perf_file *file, struct stack_draft *draft)
{
	size_t count = draft->list.count, end = count;

	/* What follows the last code is noise, which a higher limit would only make longer. */
	while (end > draft->kernel_count && draft_memory(draft, end - 1) == MEMORY_WITHOUT_CODE)
		end--;
	if (draft->depth && end == count && is_at_limit(file, draft))
		draft->stop = STOP_DEPTH_LIMIT;
	if (!draft->arch || end == draft->kernel_count)
		return;

	/* Generated code has no unwind rule that would tell more about the stop. */
	bool ends_in_jit_code = draft_memory(draft, end - 1) == MEMORY_LISTED;

	if (!ends_in_jit_code && goes_past_root(draft, end)) {
		draft->stop = STOP_ROOT;
		end--;
	}

	uint32_t last = draft->list.items[end - 1];

	gaps_fill(cache, draft, end);
	if (!ends_in_jit_code)
		draft->stop = refined_stop(draft, last);
}
