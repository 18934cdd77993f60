// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/stack/ending.h"

/* A chain of frame pointers goes on into the C library, which keeps none, and then into noise. */
#define MOST_FRAMES_PAST_ROOT 3

/* Whether the innermost `count` frames end in a thread's first function, or just past it. */
static bool reaches_root(const struct stack *stack, size_t count, const struct code *code)
{
	for (size_t past = 0; count-- && past <= MOST_FRAMES_PAST_ROOT;) {
		struct location_flags function =
			code_location_flags(code)[stack->frames.items[count]];

		if (function.fills_gap && !function.is_root)
			continue;
		if (function.is_root)
			return true;
		/*
		 * A root has no named caller, so the search ends at the first name. But the
		 * kernel's kthread has two named callers, so kernel names do not end it.
		 */
		if (function.has_name && function.kind != CODE_KERNEL)
			break;
		past += function.has_dso;
	}
	return false;
}

static bool may_be_whole_after_all(enum stop stop)
{
	return stop != STOP_ROOT && stop != STOP_NO_CALL_CHAIN && stop != STOP_SKID &&
	       stop != STOP_STACK_SWITCH;
}

static bool is_an_objects_fault(enum stop stop)
{
	switch (stop) {
	case STOP_STACK_UNREADABLE:
	case STOP_NO_CFI:
	case STOP_NO_OBJECT:
	case STOP_OBJECT_UNREADABLE:
	case STOP_UNMAPPED:
	case STOP_BAD_CFI:
	case STOP_NO_PROGRESS:
	case STOP_FRAME_POINTER:
	case STOP_CALLER_SKIPPED:
	case STOP_CALLER_UNCHECKED:
	case STOP_STACK_SWITCH:
		return true;
	default:
		return false;
	}
}

/*
 * Without its file, nothing tells whether a function had a frame, and so whether its caller is
 * there. Returns how many frames there are up to the first such function below the root, or 0.
 */
static size_t count_to_missing_file(const struct stack *stack, const struct code *code)
{
	for (size_t i = stack->kernel_count; i < stack->frames.count; i++) {
		struct location_flags function = code_location_flags(code)[stack->frames.items[i]];

		if (function.is_root || function.lacks_file)
			return function.is_root ? 0 : i + 1;
	}
	return 0;
}

void stack_set_stop(struct stack *stack, uint32_t gap, const struct code *code)
{
	size_t count = stack->frames.count;
	enum stop if_skipped = stack->stop == STOP_OFF_CPU ? STOP_OFF_CPU : STOP_CALLER_SKIPPED;

	if (may_be_whole_after_all(stack->stop) && reaches_root(stack, count, code))
		stack->stop = STOP_ROOT;
	if (stack->stop == STOP_ROOT && gap && !reaches_root(stack, gap, code)) {
		stack->stop = if_skipped;
		count = gap;
	}
	if (stack->stop == STOP_ROOT && code_lacks_files(code) &&
	    (gap = count_to_missing_file(stack, code))) {
		stack->stop = STOP_CALLER_UNCHECKED;
		count = gap;
	}
	stack->blamed = NULL;
	if (!is_an_objects_fault(stack->stop))
		return;
	/* A broken chain ends in noise, so the object to blame is the last one before that. */
	while (!stack->blamed && count--)
		stack->blamed = code_dso_at(code, stack->frames.items[count]);
}
