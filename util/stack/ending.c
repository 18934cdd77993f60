// SPDX-License-Identifier: GPL-2.0-only
#include "util/stack/ending.h"

/* A chain of frame pointers goes on into the C library, which keeps none, and then into noise. */
#define MOST_FRAMES_PAST_ROOT 3

static bool reaches_root(const struct stack *stack, const struct code *code)
{
	const struct numbers *frames = &stack->frames;

	for (size_t past = 0; past < frames->count && past <= MOST_FRAMES_PAST_ROOT; past++) {
		const struct function *function =
			code_function_at(code, frames->items[frames->count - 1 - past]);

		if (function->is_root)
			return true;
		/* A named caller shows that this was no root after all; but kthread has two. */
		if (function->key.name && function->key.kind != CODE_KERNEL)
			break;
	}
	return false;
}

static bool is_an_objects_fault(enum stop stop)
{
	return stop != STOP_ROOT && stop != STOP_DEPTH_LIMIT && stop != STOP_STACK_COPY &&
	       stop < STOP_DEFERRED_MISSING;
}

void stack_settle_ending(struct stack *stack, const struct code *code)
{
	if (stack->stop != STOP_ROOT && stack->stop != STOP_NO_CALL_CHAIN &&
	    reaches_root(stack, code))
		stack->stop = STOP_ROOT;
	stack->blamed = NULL;
	if (!is_an_objects_fault(stack->stop))
		return;
	/* A broken chain ends in noise, so the object to blame is the last one before that. */
	for (size_t i = stack->frames.count; !stack->blamed && i--;)
		stack->blamed = code_function_at(code, stack->frames.items[i])->key.dso;
}
