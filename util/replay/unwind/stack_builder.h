// SPDX-License-Identifier: GPL-2.0-only
/* A sample's whole stack: the recorded chain, its deferred half, and what unwinding adds. */
#pragma once

#include "util/replay/process/frames.h"
#include "util/replay/process/machine.h"

/* A stack before it has names. */
struct raw_stack {
	const uint32_t *frames; /* numbers in struct frames, innermost first */
	uint32_t count;
	uint32_t kernel_count; /* how many of them come before the user's */
	/* How many frames come before the first caller that is known to be missing; else 0. */
	uint32_t gap;
	enum stop stop; /* as far as addresses tell; see stack_set_stop() */
};

struct stack_builder;

struct stack_builder *stack_builder_new(const struct perf_file *file, struct frames *frames);
void stack_builder_free(struct stack_builder *builder); /* accepts NULL */

/* Builds a sample's stack. Its frames are valid until the next call. */
struct raw_stack stack_build(struct stack_builder *builder, const struct task_snapshot *task,
			     const struct perf_event *event, const struct perf_sample *sample);

/*
 * The stack that was built last, with its true `stop` and a frame for each missing caller. That
 * takes the unwind tables and symbols of its code, which a tool that only copies chains can do
 * without.
 */
struct raw_stack stack_finish(struct stack_builder *builder);

/* To join stacks, build every sample's stack with JOINING_LEARNS, then again with JOINING_ON. */
enum joining {
	JOINING_OFF,
	JOINING_LEARNS,
	JOINING_ON,
};

void stack_builder_set_joining(struct stack_builder *builder, enum joining joining);
