// SPDX-License-Identifier: GPL-2.0-only
/* Finds each frame's unwind rule, once: in CFI if there is some, else by the look of its code. */
#pragma once

#include "util/cfi/rule.h"
#include "util/process/frames.h"

/* Starts zeroed, but for `frames`. */
struct rules {
	struct frames *frames;
	VECTOR(const struct unwind_rule *) by_frame;
	VECTOR(struct object_cfi *) by_object;
	/* A few hundred rules serve all frames, and those stay in the processor's cache. */
	struct pool distinct;
	struct arena arena;
};

const struct unwind_rule *rules_find(struct rules *rules, const struct arch *arch, uint32_t number);

static inline const struct unwind_rule *rules_get(struct rules *rules, const struct arch *arch,
						  uint32_t frame)
{
	const struct unwind_rule *rule = *vector_slot(&rules->by_frame, frame);

	return likely(rule && rule->arch == arch) ? rule : rules_find(rules, arch, frame);
}

void rules_free(struct rules *rules);
