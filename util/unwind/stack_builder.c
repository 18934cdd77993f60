// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/stack_builder.h"

#include "format/perf/callchain.h"
#include "util/unwind/unwinder.h"

#define USUAL_MAX_STACK 127

struct stack_builder {
	const struct perf_file *file;
	const struct arch *arch; /* of the recording; may be NULL */
	struct frames *frames;
	struct rule_cache rules;
	struct numbers list;
};

/* The work on one sample. */
struct walk {
	struct stack_builder *builder;
	const struct machine *machine;
	const struct process *process;
	const struct perf_event *event;
	const struct perf_sample *sample;
	const struct arch *arch; /* of the task; may be NULL */
	struct callchain chain;
	size_t kernel_count;
	bool has_user_frames;
	bool used_link_register;
};

struct stack_builder *stack_builder_new(const struct perf_file *file, struct frames *frames)
{
	struct stack_builder *builder = must_alloc(sizeof(*builder));

	*builder = (struct stack_builder){ file, arch_of_recording(file), frames,
					   .rules.frames = frames };
	return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
	if (!builder)
		return;
	rule_cache_free(&builder->rules);
	vector_free(&builder->list);
	free(builder);
}

static bool is_user(enum cpumode mode)
{
	return mode <= CPUMODE_USER && mode != CPUMODE_KERNEL;
}

static void add_part(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct callchain *chain = &walk->chain;
	struct snapshot snapshot = machine_snapshot(walk->machine, walk->process, chain->mode);
	bool is_first_user = is_user(chain->mode) && !walk->has_user_frames;
	uint64_t mask =
		builder->arch && is_user(chain->mode) ? builder->arch->address_mask : UINT64_MAX;
	uint32_t interrupted =
		frames_resolve(builder->frames, &snapshot, cursor_u64(&chain->rest), false);
	uint64_t caller;

	if (is_first_user)
		walk->kernel_count = builder->list.count;
	walk->has_user_frames |= is_first_user;
	vector_push(&builder->list, interrupted);
	if (is_first_user && walk->arch &&
	    unwind_link_register(&builder->rules, walk->arch, walk->sample, interrupted, &caller) &&
	    caller != (cursor_u64_at(chain->rest, 0) & walk->arch->address_mask)) {
		vector_push(&builder->list,
			    frames_resolve(builder->frames, &snapshot, caller, true));
		walk->used_link_register = true;
	}
	frames_resolve_callers(builder->frames, &snapshot, &chain->rest, mask, &builder->list);
}

/* The chain starts where the interrupt came, which a precise event's ip can lie before. */
static void lead_with_ip(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct numbers *list = &builder->list;
	const uint64_t longest_skid = 256;
	uint64_t ip = walk->sample->ip;
	uint64_t first = list->count ? frame_at(builder->frames, list->items[0])->addr : 0;

	if (list->count && first == ip)
		return;

	struct snapshot snapshot =
		machine_snapshot(walk->machine, walk->process, walk->sample->cpumode);
	uint32_t frame = frames_resolve(builder->frames, &snapshot, ip, false);

	if (!list->count || first - ip + longest_skid >= 2 * longest_skid) {
		vector_push(list, frame);
		memmove(list->items + 1, list->items, (list->count - 1) * sizeof(frame));
		walk->kernel_count += walk->kernel_count || !is_user(walk->sample->cpumode);
	}
	list->items[0] = frame;
}

static enum stop why_chain_ends(const struct walk *walk)
{
	const struct perf_event *event = walk->event;

	if (!(event->sample_type & SAMPLE_CALLCHAIN))
		return STOP_NO_CALL_CHAIN;
	if (walk->builder->list.count - walk->used_link_register ==
	    (size_t)(event->max_stack ?: USUAL_MAX_STACK))
		return STOP_DEPTH_LIMIT;
	if (walk->has_user_frames)
		return STOP_FRAME_POINTER;
	if (walk->chain.was_deferred)
		return STOP_DEFERRED_MISSING;
	return walk->sample->cpumode == CPUMODE_KERNEL ? STOP_NO_USER_STACK : STOP_NO_CALL_CHAIN;
}

struct raw_stack stack_build(struct stack_builder *builder, const struct machine *machine,
			     const struct process *process, const struct perf_event *event,
			     const struct perf_sample *sample)
{
	struct walk walk = { builder,
			     machine,
			     process,
			     event,
			     sample,
			     arch_of_task(builder->arch, sample->regs_user.abi),
			     .chain = callchain_of(builder->file, sample) };
	bool has_copy = event_has_user_stacks(event) && sample->regs_user.abi;
	bool unwinds = has_copy && walk.arch;

	builder->list.count = 0;
	while (callchain_next_part(&walk.chain) && !(unwinds && is_user(walk.chain.mode)))
		add_part(&walk);
	if (!walk.has_user_frames)
		walk.kernel_count = builder->list.count;

	enum stop stop = why_chain_ends(&walk);

	if (unwinds) {
		struct snapshot snapshot = machine_snapshot(machine, process, CPUMODE_USER);

		stop = unwind_sample(&builder->rules, walk.arch, &snapshot, sample, &builder->list);
	} else if (has_copy && !walk.has_user_frames) {
		stop = STOP_UNKNOWN_ARCH;
	}
	if (event->sample_type & SAMPLE_IP)
		lead_with_ip(&walk);
	return (struct raw_stack){ builder->list.items, builder->list.count, walk.kernel_count,
				   stop };
}
