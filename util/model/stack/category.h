// SPDX-License-Identifier: GPL-2.0-only
/* Where a runtime spends its time. */
#pragma once

#include "util/model/stack/stack.h"

extern const char *const category_names[CATEGORY_COUNT];

/* Returns the category of the function's own code, whoever has called it. */
enum category category_of_function(const struct function *function);

/*
 * Sets the category and the tier from the frames between the sampled address and the nearest of
 * the program's own functions. The collector and the compiler get all that they call.
 */
void stack_set_category(struct stack *stack, const struct code *code);
