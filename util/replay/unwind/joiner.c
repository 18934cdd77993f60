// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/joiner.h"

#include "format/base/limits.h"

#define MATCHED_FRAMES 6

/* An activation of a function: a frame together with its stack pointer, in one thread. */
struct activation {
	struct activation_key {
		uint64_t sp;
		uint32_t frame, process, execs;
		int32_t tid;
	} key;
	uint32_t caller; /* the first activation that was seen to call this one, plus 1 */
	bool has_other_callers;
};

/* Consecutive activations, innermost first, and what samples showed to be their caller. */
struct known_caller {
	struct callees {
		uint32_t activations[MATCHED_FRAMES];
	} key;
	enum caller_kind {
		CALLER_UNSEEN,
		CALLER_ACTIVATION,
		CALLER_NONE,
		CALLER_AMBIGUOUS,
	} kind;
	uint32_t value; /* an activation's number, or with CALLER_NONE an enum stop */
	uint64_t first_time, last_time;
};

struct joiner {
	TABLE(struct activation) activations;
	TABLE(struct known_caller) known_callers;
};

struct joiner *joiner_new(void)
{
	return must_calloc(1, sizeof(struct joiner));
}

void joiner_free(struct joiner *joiner)
{
	if (!joiner)
		return;
	table_free(&joiner->activations);
	table_free(&joiner->known_callers);
	free(joiner);
}

static struct activation_key activation_at(const struct stack_with_sps *stack, size_t index)
{
	return (struct activation_key){ stack->sps[index], stack->frames[index],
					stack->task->process, stack->task->execs, stack->tid };
}

static void advance(struct callees *callees, uint32_t activation)
{
	memmove(callees->activations, callees->activations + 1,
		sizeof(callees->activations) - sizeof(activation));
	callees->activations[MATCHED_FRAMES - 1] = activation;
}

static struct activation *outermost(const struct joiner *joiner, struct callees callees)
{
	return &joiner->activations.items[callees.activations[MATCHED_FRAMES - 1]];
}

static void note_caller(struct activation *activation, uint32_t caller)
{
	activation->caller = activation->caller ?: caller + 1;
	activation->has_other_callers |= activation->caller != caller + 1;
}

static void note(struct joiner *joiner, struct callees callees, enum caller_kind kind,
		 uint32_t value, uint64_t time)
{
	struct known_caller *known_caller = table_get(&joiner->known_callers, callees);
	bool agrees =
		!known_caller->kind || (known_caller->kind == kind && known_caller->value == value);

	if (!known_caller->kind)
		known_caller->first_time = time;
	known_caller->last_time = time;
	known_caller->kind = agrees ? kind : CALLER_AMBIGUOUS;
	known_caller->value = value;
}

/* The sampled address is left out, here and below: it is no return address. */
void joiner_learn(struct joiner *joiner, const struct stack_with_sps *stack)
{
	struct callees callees = { 0 };

	for (size_t i = 1; i < stack->count; i++) {
		uint32_t activation = table_number(&joiner->activations, activation_at(stack, i));

		if (i > 1)
			note_caller(outermost(joiner, callees), activation);
		if (i > MATCHED_FRAMES)
			note(joiner, callees, CALLER_ACTIVATION, activation,
			     stack->task->user.time);
		advance(&callees, activation);
	}
	if (stack->count > MATCHED_FRAMES && !stop_may_be_joined(stack->stop))
		note(joiner, callees, CALLER_NONE, stack->stop, stack->task->user.time);
}

/*
 * An activation that has had several callers could have yet another, before or after the known
 * times.
 */
static bool is_credible(const struct joiner *joiner, const struct known_caller *known_caller,
			uint64_t time)
{
	return known_caller->kind != CALLER_AMBIGUOUS &&
	       (!outermost(joiner, known_caller->key)->has_other_callers ||
		(known_caller->first_time <= time && time <= known_caller->last_time));
}

/* Code that is not there at this moment cannot be on the stack. */
static bool is_present(const struct stack_with_sps *stack, uint32_t number)
{
	const struct frame *frame = frame_at(stack->table, number);

	return frames_resolve(stack->table, &stack->task->user, frame->addr, frame->is_return) ==
	       number;
}

enum stop joiner_complete(const struct joiner *joiner, const struct stack_with_sps *stack,
			  struct numbers *out)
{
	size_t own_count = out->count;
	struct callees callees = { 0 };

	if (!stop_may_be_joined(stack->stop) || stack->count <= MATCHED_FRAMES)
		return stack->stop;
	for (size_t i = stack->count - MATCHED_FRAMES; i < stack->count; i++) {
		const struct activation *activation =
			table_find(&joiner->activations, activation_at(stack, i));

		if (!activation)
			return stack->stop;
		advance(&callees, activation - joiner->activations.items);
	}
	while (out->count < LIMIT_STACK_DEPTH) {
		const struct known_caller *known_caller =
			table_find(&joiner->known_callers, callees);

		if (!known_caller || !is_credible(joiner, known_caller, stack->task->user.time))
			break;
		if (known_caller->kind == CALLER_NONE) {
			for (size_t i = own_count; i < out->count; i++)
				out->items[i] = frames_with_origin(stack->table, out->items[i],
								   FRAME_JOINED);
			return known_caller->value;
		}

		uint32_t frame = joiner->activations.items[known_caller->value].key.frame;

		if (!is_present(stack, frame))
			break;
		vector_push(out, frame);
		advance(&callees, known_caller->value);
	}
	out->count = own_count;
	return stack->stop;
}
