// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/stack/category.h"

const char *const category_names[CATEGORY_COUNT] = {
	"unknown", "jit", "interpreter", "gc", "compiler", "runtime", "native", "kernel"
};

static enum category category_of(struct location_flags function)
{
	static const enum category by_role[] = {
		[ROLE_NONE] = CATEGORY_NATIVE,
		[ROLE_PROGRAM] = CATEGORY_JIT,
		[ROLE_INTERPRETER] = CATEGORY_INTERPRETER,
		[ROLE_RUNTIME] = CATEGORY_RUNTIME,
		[ROLE_GC] = CATEGORY_GC,
		[ROLE_COMPILER] = CATEGORY_COMPILER,
	};

	if (function.kind == CODE_KERNEL)
		return CATEGORY_KERNEL;
	if (!function.has_name &&
	    (!function.has_dso || function.is_generated || function.kind == CODE_JIT))
		return CATEGORY_UNKNOWN;
	return function.role == ROLE_PROGRAM && function.tier == TIER_INTERPRETED
		       ? CATEGORY_INTERPRETER
		       : by_role[function.role];
}

enum category category_of_function(const struct function *function)
{
	return category_of(function_flags(function));
}

void stack_set_category(struct stack *stack, const struct code *code)
{
	const struct location_flags *flags = code_location_flags(code);
	const struct location_flags *leaf =
		stack->frames.count ? &flags[stack->frames.items[0]] : NULL;

	stack->category = leaf ? category_of(*leaf) : CATEGORY_UNKNOWN;
	stack->tier = stack->category == CATEGORY_JIT ? leaf->tier : TIER_UNKNOWN;
	if (!leaf || stack->category == CATEGORY_KERNEL || leaf->role == ROLE_PROGRAM)
		return;

	bool has_only_helpers =
		leaf->works_for_caller; /* so far there is only memcpy() or the like */

	for (size_t i = 1; i < stack->frames.count; i++) {
		const struct location_flags *caller = &flags[stack->frames.items[i]];

		if (caller->role == ROLE_PROGRAM)
			break;
		if (caller->role == ROLE_GC || caller->role == ROLE_COMPILER ||
		    (has_only_helpers && caller->role != ROLE_NONE))
			stack->category = category_of(*caller);
		has_only_helpers &= caller->works_for_caller;
	}
}
