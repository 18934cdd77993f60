// SPDX-License-Identifier: GPL-2.0-only
/* The user's own functions by the samples that they are nearest to, without filtering the profile.
 */
#pragma once

#include "util/model/profile/profile.h"

struct own_function {
	struct definition key;
	uint64_t period;
};

struct hottest_own {
	TABLE(struct own_function) functions; /* heaviest first */
	uint64_t interpreted; /* the period that is nearest to an interpreted frame */
	enum owner widest;    /* OWNER_PACKAGE if the user has next to no code in the profile */
};

/* It goes by compiled functions, and so needs no lines or inlined frames. */
struct hottest_own hottest_own_of(const struct profile *profile, uint32_t column);
void hottest_own_free(struct hottest_own *hottest);
