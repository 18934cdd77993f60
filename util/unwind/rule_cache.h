// SPDX-License-Identifier: GPL-2.0-only
/* Finds each frame's unwind rule, once: in CFI if there is some, else from its instructions. */
#pragma once

#include "format/base/pool.h"
#include "format/base/range_map.h"
#include "util/unwind/clues.h"

enum answer {
	NOT_ASKED,
	ANSWER_NO,
	ANSWER_YES,
};

typedef _Atomic uint8_t atomic_answer; /* an enum answer */

/* What any thread has found out, by frame. Starts zeroed. */
struct frame_answers {
	SHELF(const struct unwind_rule *_Atomic) rules;
	SHELF(atomic_answer) follows_call, lacks_frame, is_root, ends_thread;
};

void frame_answers_free(struct frame_answers *answers);

static inline bool keep_answer(atomic_answer *answer, bool is_yes)
{
	store_answer(answer, is_yes ? ANSWER_YES : ANSWER_NO);
	return is_yes;
}

/* One thread's. The others use the rules that it has found, so it must last as long as they do. */
struct rule_cache {
	struct frames *frames;
	struct frame_answers *answers;
	/* A few hundred rules serve all frames, and those stay in the processor's cache. */
	struct pool distinct;
	struct arena arena;
	struct clues clues;
	/* By object: whether the code of each row of CFI lacks a frame, as a pointer to a bool. */
	VECTOR(struct range_map) stretches;
};

const struct unwind_rule *rule_cache_find(struct rule_cache *rules, const struct arch *arch,
					  uint32_t number);

static inline const struct unwind_rule *rule_cache_get(struct rule_cache *rules,
						       const struct arch *arch, uint32_t frame)
{
	const struct unwind_rule *rule = load_answer(shelf_at(&rules->answers->rules, frame));

	return likely(rule && rule->arch == arch) ? rule : rule_cache_find(rules, arch, frame);
}

/* The rule's `lacks_frame`, without the cost of a guess for each caller in a chain. */
bool rule_cache_lacks_frame(struct rule_cache *rules, const struct arch *arch, uint32_t number);

/* clue_may_follow_call(), worked out once. */
bool rule_cache_may_follow_call(struct rule_cache *rules, const struct arch *arch, uint32_t number);

void rule_cache_free(struct rule_cache *rules);
