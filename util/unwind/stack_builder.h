// SPDX-License-Identifier: GPL-2.0-only
/* A sample's whole stack: the recorded chain, its deferred half, and what unwinding adds. */
#pragma once

#include "util/process/frames.h"
#include "util/process/machine.h"

/* A stack before it has names. */
struct raw_stack {
	const uint32_t *frames; /* numbers in struct frames, innermost first */
	uint32_t count;
	uint32_t kernel_count; /* how many of them come before the user's */
	enum stop stop;	       /* as far as addresses tell; see stack_settle_ending() */
};

struct stack_builder;

struct stack_builder *stack_builder_new(const struct perf_file *file, struct frames *frames);
void stack_builder_free(struct stack_builder *builder); /* accepts NULL */

/* Valid until the next call. */
struct raw_stack stack_build(struct stack_builder *builder, const struct machine *machine,
			     const struct process *process, const struct perf_event *event,
			     const struct perf_sample *sample);

static inline bool event_has_user_stacks(const struct perf_event *event)
{
	const uint64_t both = SAMPLE_REGS_USER | SAMPLE_STACK_USER;

	return (event->sample_type & both) == both;
}
