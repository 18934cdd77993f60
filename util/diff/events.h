// SPDX-License-Identifier: GPL-2.0-only
/* Which events of two profiles count the same thing, however their names are spelled. */
#pragma once

#include "util/profile/profile.h"

/* Of several that count what `wanted` does, it prefers one with samples. */
bool find_comparable_column(const struct profile *profile, const struct column *wanted,
			    uint32_t *number);
