// SPDX-License-Identifier: GPL-2.0-only
/* Decides why a stack ends, from its functions' names. The unwinder knows only addresses. */
#pragma once

#include "util/model/stack/stack.h"

/*
 * A stack is whole if it reaches a thread's first function and skips no caller. For any other
 * stack, this sets `blamed` to the object at fault. `gap` counts the frames before the first
 * missing caller, and is 0 if none is missing.
 */
void stack_set_stop(struct stack *stack, uint32_t gap, const struct code *code);
