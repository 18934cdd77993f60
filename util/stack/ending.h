// SPDX-License-Identifier: GPL-2.0-only
/* The last word on why a stack ends. The unwinder knows only addresses; this knows the names. */
#pragma once

#include "util/stack/stack.h"

/* A stack that has reached a thread's first function is whole. For any other, finds whom to blame.
 */
void stack_settle_ending(struct stack *stack, const struct code *code);
