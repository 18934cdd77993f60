// SPDX-License-Identifier: GPL-2.0-only
/* Finds each frame's unwind rule, once: in CFI if there is some, else from its instructions. */
#pragma once

#include "format/base/pool.h"
#include "format/base/range_map.h"
#include "util/replay/unwind/inspect.h"

enum answer {
	NOT_ASKED,
	ANSWER_NO,
	ANSWER_YES,
};

/* The cached answers to questions about a frame. Each member holds an enum answer. */
struct frame_facts {
	uint8_t follows_call, is_root, ends_thread, switches_stacks, surely_has_frame;
	uint8_t is_signal_return;
};

/* Returns the answer cached at `place`. `question` is evaluated only if there is none yet. */
#define cached_answer(place, question)                       \
	(*(place) ? *(place) == ANSWER_YES : ({              \
		bool is_yes_ = (question);                   \
		*(place) = is_yes_ ? ANSWER_YES : ANSWER_NO; \
		is_yes_;                                     \
	}))

struct rule_cache {
	struct frames *frames;
	VECTOR(const struct unwind_rule *) by_frame; /* NULL until the frame's rule is found */
	VECTOR(struct frame_facts) facts;	     /* by frame */
	/* A few hundred rules serve all frames, and those stay in the processor's cache. */
	struct pool distinct;
	struct arena arena;
	struct inspector inspector;
	/* By object: whether the code of each row of CFI lacks a frame, as a pointer to a bool. */
	VECTOR(struct range_map) cfi_rows;
};

static inline struct frame_facts *rule_cache_facts(struct rule_cache *rules, uint32_t frame)
{
	return vector_slot(&rules->facts, frame);
}

const struct unwind_rule *rule_cache_find(struct rule_cache *rules, const struct arch *arch,
					  uint32_t number);

static inline const struct unwind_rule *rule_cache_get(struct rule_cache *rules,
						       const struct arch *arch, uint32_t frame)
{
	const struct unwind_rule *rule = *vector_slot(&rules->by_frame, frame);

	return likely(rule && rule->arch == arch) ? rule : rule_cache_find(rules, arch, frame);
}

/*
 * Whether the function has not set its frame pointer at this frame. This is cheaper than
 * rule_cache_get(), as it guesses no rule for a return address.
 */
bool rule_cache_lacks_frame(struct rule_cache *rules, const struct arch *arch, uint32_t number);

/* Whether the frame is at the trampoline that signal handlers return to without a call. */
bool rule_cache_is_signal_return(struct rule_cache *rules, const struct arch *arch,
				 uint32_t number);

/* inspect_may_follow_call(), worked out once. */
bool rule_cache_may_follow_call(struct rule_cache *rules, const struct arch *arch, uint32_t number);

void rule_cache_free(struct rule_cache *rules);
