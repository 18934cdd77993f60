// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/stack_builder.h"

#include "format/perf/callchain.h"
#include "format/perf/features.h"
#include "util/replay/unwind/chain_end.h"
#include "util/replay/unwind/joiner.h"
#include "util/replay/unwind/skid.h"

struct stack_builder {
	const struct perf_file *file;
	const struct arch *arch; /* of the recording; may be NULL */
	struct frames *frames;
	bool asked_for_dwarf;
	struct rule_cache rules;
	struct gap_cache gaps;
	struct skid_cache skids;
	enum joining joining;
	struct joiner *joiner;
	struct stack_pointers sps;
	struct stack_draft draft;
	bool is_finished, is_unwound;
};

/* The work on one sample. */
struct walk {
	struct stack_builder *builder;
	struct stack_draft *draft;
	const struct task_snapshot *task;
	const struct perf_sample *sample;
	struct callchain chain;
	bool has_user_frames;
	bool used_link_register;
	bool begins_at_ip; /* the recorded chain begins with the sample's `ip` */
};

struct stack_builder *stack_builder_new(const struct perf_file *file, struct frames *frames)
{
	struct stack_builder *builder = must_alloc(sizeof(*builder));

	*builder = (struct stack_builder){ file,
					   arch_of_recording(file),
					   frames,
					   perf_feature_asks_for_dwarf(file),
					   .rules.frames = frames,
					   .draft.rules = &builder->rules };
	return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
	if (!builder)
		return;
	joiner_free(builder->joiner);
	rule_cache_free(&builder->rules);
	gap_cache_free(&builder->gaps);
	skid_cache_free(&builder->skids);
	vector_free(&builder->sps);
	vector_free(&builder->draft.list);
	free(builder);
}

void stack_builder_set_joining(struct stack_builder *builder, enum joining joining)
{
	builder->joining = joining;
	builder->joiner = builder->joiner ?: joiner_new();
}

static bool is_user(enum cpumode mode)
{
	return mode <= CPUMODE_USER && mode != CPUMODE_KERNEL;
}

static struct snapshot snapshot_in(const struct walk *walk, enum cpumode mode)
{
	return snapshot_in_mode(walk->task, mode);
}

static void add_part(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct stack_draft *draft = walk->draft;
	struct numbers *list = &draft->list;
	struct callchain *chain = &walk->chain;
	struct snapshot snapshot = snapshot_in(walk, chain->mode);
	bool is_first_user = is_user(chain->mode) && !walk->has_user_frames;
	uint64_t mask =
		builder->arch && is_user(chain->mode) ? builder->arch->address_mask : UINT64_MAX;
	size_t start = list->count;
	uint64_t first_caller = cursor_u64_at(chain->rest, sizeof(uint64_t)), caller;

	walk->begins_at_ip |= !start && cursor_u64_at(chain->rest, 0) == walk->sample->ip;
	if (is_first_user)
		draft->kernel_count = start;
	walk->has_user_frames |= is_first_user;
	frames_resolve_chain(builder->frames, &snapshot, chain, mask, list);
	draft->depth += list->count - start;
	if (is_first_user && draft->arch &&
	    unwind_link_register(&builder->rules, draft->arch, walk->sample, list->items[start],
				 &caller)) {
		walk->used_link_register = true;
		if (caller != (first_caller & draft->arch->address_mask))
			numbers_insert(list, start + 1,
				       frames_resolve(builder->frames, &snapshot, caller, true));
	}
	for (size_t i = start; unlikely(chain->is_joined) && i < list->count; i++)
		list->items[i] = frames_with_origin(builder->frames, list->items[i], FRAME_JOINED);
}

/*
 * A chain that perf or pjit 0.1 has converted from a stack copy carries no flag. Its command line
 * asks for DWARF, and yet its event has no stack copies.
 */
static bool is_converted(const struct stack_builder *builder, const struct perf_event *event)
{
	return event->max_stack == CONVERTED_MAX_STACK ||
	       (builder->asked_for_dwarf && !event_has_user_stacks(event) &&
		!perf_event_is_off_cpu(event));
}

static void end_recorded_chain(struct walk *walk)
{
	struct stack_draft *draft = walk->draft;
	uint32_t user_count = draft->list.count - draft->kernel_count;

	if (!perf_event_has_stacks(draft->event)) {
		draft->stop = STOP_NO_CALL_CHAIN;
	} else if (!walk->has_user_frames) {
		draft->stop = walk->chain.was_deferred ? STOP_DEFERRED_MISSING
			      : walk->sample->cpumode == CPUMODE_KERNEL ||
					      perf_event_is_off_cpu(draft->event)
				      ? STOP_NO_USER_STACK
				      : STOP_NO_CALL_CHAIN;
	} else if (is_converted(walk->builder, draft->event)) {
		draft->stop = stop_of_markers(walk->chain.final_markers);
		draft->depth = 0;
	} else {
		draft->stop =
			perf_event_is_off_cpu(draft->event) ? STOP_OFF_CPU : STOP_FRAME_POINTER;
		draft->chained = user_count - walk->used_link_register;
		/* A deferred part has the whole limit to itself. */
		draft->depth -= walk->chain.was_deferred ? draft->kernel_count : 0;
	}
}

/* Each entry has a call instruction and its callee, the latest first. */
static void add_lbr_stack(struct walk *walk, bool chain_has_user_part)
{
	struct stack_draft *draft = walk->draft;
	struct frames *frames = walk->builder->frames;
	struct snapshot snapshot = snapshot_in(walk, CPUMODE_USER);
	struct cursor calls = walk->sample->branches;
	size_t count = calls.left / BRANCH_ENTRY_SIZE;
	uint64_t leaf = chain_has_user_part		 ? cursor_u64_at(walk->chain.rest, 0)
			: is_user(walk->sample->cpumode) ? walk->sample->ip
							 : cursor_u64_at(calls, sizeof(uint64_t));

	vector_push(&draft->list, frames_resolve(frames, &snapshot, leaf, false));
	for (; calls.left; cursor_skip(&calls, BRANCH_ENTRY_SIZE)) {
		uint64_t call = cursor_u64_at(calls, 0);

		/* With `perf record -j stack,k`, the chain has these already. */
		if (call && !(call >> 63))
			vector_push(&draft->list, frames_resolve(frames, &snapshot, call, false));
	}
	/* A processor's LBR stack holds 8, 16 or 32 entries. */
	draft->stop = count == walk->builder->file->longest_lbr_stack && count >= 8 &&
				      !(count & (count - 1))
			      ? STOP_LBR_FULL
			      : STOP_LBR_SHORT;
	draft->depth = 0;
}

static enum stop why_unmapped(const struct perf_file *file)
{
	return file->has_map_timeout	      ? STOP_MAPPING_UNLISTED
	       : perf_file_lost_samples(file) ? STOP_MAPPING_LOST
					      : STOP_UNMAPPED;
}

static void join(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct stack_draft *draft = walk->draft;
	struct stack_with_sps stack = { builder->frames,    walk->task,
					walk->sample->tid,  draft->list.items + draft->kernel_count,
					builder->sps.items, draft->list.count - draft->kernel_count,
					draft->stop };

	if (builder->joining == JOINING_LEARNS)
		joiner_learn(builder->joiner, &stack);
	else
		draft->stop = joiner_complete(builder->joiner, &stack, &draft->list);
}

static void add_unwound(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct stack_draft *draft = walk->draft;
	struct snapshot snapshot = snapshot_in(walk, CPUMODE_USER);
	struct unwound unwound = { &draft->list, .sps = builder->joining ? &builder->sps : NULL };

	builder->sps.count = 0;
	draft->stop =
		unwind_sample(&builder->rules, draft->arch, &snapshot, walk->sample, &unwound);
	draft->gap = unwound.gap;
	draft->depth = 0;
	if (draft->stop == STOP_UNMAPPED)
		draft->stop = why_unmapped(builder->file);
	/* With every mapping known, what is in none of them is no caller. */
	if (draft->stop == STOP_UNMAPPED && draft_frame(draft, draft->list.count - 1)->is_return)
		draft->list.count--;
	/* Without thread ids, the stacks of several threads could be taken for one. */
	if (builder->joining && draft->list.count && walk->sample->tid >= 0)
		join(walk);
}

/* In execve, the user's registers outlast the program that they point into. */
static void drop_replaced_program(struct walk *walk)
{
	struct stack_draft *draft = walk->draft;

	if (!walk->task->execs || draft->list.count == draft->kernel_count ||
	    draft_frame(draft, draft->kernel_count)->object ||
	    why_unmapped(walk->builder->file) != STOP_UNMAPPED)
		return;
	draft->list.count = draft->kernel_count;
	draft->stop = STOP_NO_USER_STACK;
	draft->gap = draft->chained = draft->depth = 0;
}

static void lead_with_ip(struct walk *walk)
{
	struct stack_builder *builder = walk->builder;
	struct stack_draft *draft = walk->draft;
	const struct perf_sample *sample = walk->sample;

	if (likely(draft->list.count &&
		   (walk->begins_at_ip || draft_frame(draft, 0)->addr == sample->ip)))
		return;

	struct snapshot snapshot = snapshot_in(walk, sample->cpumode);

	skid_undo(&builder->skids, draft, &snapshot,
		  frames_resolve(builder->frames, &snapshot, sample->ip, false),
		  !is_user(sample->cpumode));
}

static struct raw_stack stack_of(const struct stack_draft *draft)
{
	return (struct raw_stack){ draft->list.items, draft->list.count, draft->kernel_count,
				   draft->gap, draft->stop };
}

struct raw_stack stack_build(struct stack_builder *builder, const struct task_snapshot *task,
			     const struct perf_event *event, const struct perf_sample *sample)
{
	struct stack_draft *draft = &builder->draft;
	struct walk walk = { builder, draft, task, sample,
			     .chain = callchain_of(builder->file, sample) };

	draft->arch = arch_of_task(builder->arch, sample->regs_user.abi);
	draft->event = event;
	draft->user = snapshot_in(&walk, CPUMODE_USER);
	draft->list.count = draft->gap = draft->chained = draft->depth = 0;

	bool has_copy = event_has_user_stacks(event) && sample->regs_user.abi;
	bool unwinds = has_copy && draft->arch;
	bool has_lbr = perf_event_has_lbr_stacks(event) && sample->branches.left;
	bool has_more;

	while ((has_more = callchain_next_part(&walk.chain)) &&
	       !((unwinds || has_lbr) && is_user(walk.chain.mode)))
		add_part(&walk);
	if (!walk.has_user_frames)
		draft->kernel_count = draft->list.count;
	if (unwinds)
		add_unwound(&walk);
	else if (has_lbr)
		add_lbr_stack(&walk, has_more);
	else if (has_copy && !walk.has_user_frames)
		draft->stop = STOP_UNKNOWN_ARCH;
	else
		end_recorded_chain(&walk);
	if (sample->cpumode == CPUMODE_KERNEL)
		drop_replaced_program(&walk);
	if (event->sample_type & SAMPLE_IP)
		lead_with_ip(&walk);
	/* A sample without a chain has no callers that could be missing. */
	builder->is_finished = draft->stop == STOP_NO_CALL_CHAIN;
	builder->is_unwound = unwinds;
	return stack_of(draft);
}

struct raw_stack stack_finish(struct stack_builder *builder)
{
	struct stack_draft *draft = &builder->draft;

	if (!builder->is_finished && !builder->is_unwound)
		chain_finish(&builder->gaps, builder->file, draft);
	else if (!builder->is_finished && draft->gap)
		gaps_fill(&builder->gaps, draft, draft->list.count);
	builder->is_finished = true;
	return stack_of(draft);
}
