// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hardware notes a precise sample's address, and the interrupt that takes the call chain comes
 * a little later. Meanwhile the code may have called or returned.
 */
#pragma once

#include "util/replay/unwind/draft.h"

/* Starts zeroed. */
struct skid_cache {
	VECTOR(uint64_t) functions; /* by frame: inspect_function_start(), plus 1 */
	TABLE(struct recent_call {
		struct recent_call_key {
			uint64_t frame;
			uint64_t callee;
		} key;
		uint64_t return_addr;
		bool is_known;
	}) calls;
};

/*
 * Makes the draft the stack of `sampled`, a frame in `snapshot`. Where its callers cannot be told
 * from the chain, it gets none.
 */
void skid_undo(struct skid_cache *cache, struct stack_draft *draft, const struct snapshot *snapshot,
	       uint32_t sampled, bool is_in_kernel);
void skid_cache_free(struct skid_cache *cache);
