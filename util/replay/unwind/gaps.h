// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function without a frame of its own is in a chain of frame pointers, but its caller is not.
 * This finds those gaps, and puts a frame into each.
 */
#pragma once

#include "util/replay/unwind/draft.h"

/* What is known of the call before a return address. The function that it leads to is its target.
 */
struct known_call {
	uint32_t target; /* the frame at the target of a direct call, plus 1 */
	/* The frame "[unknown, called by ...]" for this call, plus 1. It is 0 until all members are
	 * set. */
	uint32_t stand_in;
	bool is_native; /* the call cannot have led on to JIT code by a jump */
	bool target_has_calls;
};

struct call_key {
	uint64_t target; /* a frame */
	uint64_t callee; /* an address; 0 in the entry that counts all of the target's calls */
};

/* A target's direct calls to one function. */
struct known_callee {
	struct call_key key;
	uint64_t return_addr; /* of one of them */
	uint32_t count;
	uint32_t inferred; /* the frame that stands for them, plus 1 */
};

/* Starts zeroed. */
struct gap_cache {
	VECTOR(uint8_t) skips_caller;	 /* by frame: an enum answer */
	VECTOR(struct known_call) calls; /* by the frame of the return address */
	TABLE(struct known_callee) callees;
	struct direct_calls found;
};

void gap_cache_free(struct gap_cache *cache);

/*
 * Fills the gaps between the draft's frames before `end`, and sets `gap` to the first. The frame
 * is the missing caller's if the code proves who that is, and else stands for an unknown one.
 */
void gaps_fill(struct gap_cache *cache, struct stack_draft *draft, size_t end);
