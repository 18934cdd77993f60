// SPDX-License-Identifier: GPL-2.0-only
/*
 * Completes stacks whose copy ran out, from other samples of their thread. Where a few frames in
 * a row have the same return addresses and stack pointers, what lay beyond them is all but surely
 * the same too, unless the recording shows otherwise.
 */
#pragma once

#include "util/replay/process/machine.h"
#include "util/replay/unwind/unwinder.h"

/* The user's part of an unwound stack. */
struct stack_with_sps {
	struct frames *table; /* the table that the numbers in `frames` refer to */
	const struct task_snapshot *task;
	int32_t tid;
	const uint32_t *frames;
	const uint64_t *sps;
	size_t count;
	enum stop stop;
};

/* Whether there was more to the stack than its copy had. */
static inline bool stop_may_be_joined(enum stop stop)
{
	return stop == STOP_STACK_COPY || stop == STOP_STACK_UNREADABLE;
}

struct joiner;

struct joiner *joiner_new(void);
void joiner_free(struct joiner *joiner); /* accepts NULL */

/* Call this for every sample, before the first call to joiner_complete(). */
void joiner_learn(struct joiner *joiner, const struct stack_with_sps *stack);

/*
 * Appends all the missing frames to `out` and returns their stop; or appends none, and returns the
 * stack's own stop. `stack->frames` may point into `out`.
 */
enum stop joiner_complete(const struct joiner *joiner, const struct stack_with_sps *stack,
			  struct numbers *out);
