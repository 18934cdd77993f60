// SPDX-License-Identifier: GPL-2.0-only
/* What a function's name and bytes tell about its frames, where unwind tables do not. */
#pragma once

#include "format/base/table.h"
#include "util/replay/process/frames.h"

/* Where in a function the first instruction of a kind is, or NOWHERE. */
struct prologue {
	struct prologue_key {
		const struct object *object;
		uint64_t start;
	} key;
	uint32_t frame_setup, allocation;
	bool is_read;
	bool may_borrow_frame; /* other code may have set up a frame for it */
};

/* Starts zeroed. Asking may wait for an object's symbols. */
struct inspector {
	TABLE(struct prologue) prologues;
	struct prologue last_small;
	struct buffer code;
};

void inspector_free(struct inspector *inspector);

enum frame_setup {
	SETUP_UNKNOWN,
	SETUP_DONE,	    /* it has passed the instruction that sets the frame pointer */
	SETUP_NOT_DONE,	    /* it has not set the frame pointer */
	SETUP_NO_STACK_USE, /* nor has it made room on the stack */
};

enum frame_setup inspect_frame_setup(struct inspector *inspector, const struct arch *arch,
				     const struct frame *frame);

/* Go's tables do not mark its outermost functions, nor those that move to another stack. */
enum go_role {
	GO_ORDINARY,
	GO_ROOT,
	GO_SWITCH,
};

enum go_role inspect_go_role(const struct frame *frame);

/*
 * Whether the frame is in a function without a name that ends its thread, and so is the first:
 * start_thread and __libc_start_call_main, in a C library without symbols.
 */
bool inspect_is_unnamed_root(struct inspector *inspector, const struct arch *arch,
			     const struct frame *frame);

/* Whether the instructions of the frame's function end its thread. */
bool inspect_ends_thread(struct inspector *inspector, const struct arch *arch,
			 const struct frame *frame);

/*
 * Whether the frame is in a thread's first function. The function's name decides if it has one, and
 * otherwise inspect_ends_thread() does.
 */
bool inspect_is_root(struct inspector *inspector, const struct arch *arch,
		     const struct frame *frame);

/* Whether the code at a return address passes the result to pthread_exit(), as musl's does. */
bool inspect_returns_to_thread_exit(const struct arch *arch, const struct frame *frame);

/*
 * Whether the code from a sampled address on shows that its function has no frame there. The return
 * address is then `distance` bytes above the stack pointer.
 */
bool inspect_is_frameless(const struct arch *arch, const struct frame *frame, int32_t *distance);

/* Returns runtime_frameless_stack_use() for a frame in JIT code, and -1 for any other. */
int inspect_frameless_stack_use(const struct arch *arch, const struct frame *frame);

/* Whether the frame is in one of a runtime's builtins, which may end in a jump to JIT code. */
bool inspect_may_jump_to_jit_code(const struct frame *frame);

struct direct_calls {
	struct direct_call {
		uint64_t callee, return_addr;
	} * items;
	size_t count, capacity;
};

/*
 * Replaces `calls` with what looks like direct calls in the function that begins at `start`. It
 * lists none unless that function sets up a frame and makes no tail call, as only then is the frame
 * of a call to `start` sure to be its own.
 */
void inspect_direct_calls(struct inspector *inspector, const struct arch *arch,
			  const struct frame *start, struct direct_calls *calls);

/* False if the bytes before the frame's address are known, and are no call. */
bool inspect_may_follow_call(const struct arch *arch, const struct frame *frame);

/* The address of the frame's function, or 0 if that is not known. */
uint64_t inspect_function_start(const struct frame *frame);

/* The same, but only for a function that sets the frame pointer nowhere. */
uint64_t inspect_frameless_function_start(struct inspector *inspector, const struct arch *arch,
					  const struct frame *frame);

/* The target of the direct call that ends at the frame's address, or 0. */
uint64_t inspect_call_target(const struct arch *arch, const struct frame *frame);

/* The return address of the last direct call to `callee` shortly before the frame's, or 0. */
uint64_t inspect_recent_call(const struct arch *arch, const struct frame *frame, uint64_t callee);
