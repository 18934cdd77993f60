// SPDX-License-Identifier: GPL-2.0-only
/* .NET. A name reads "void [app] Program::Main()[OptimizedTier1]". */
#include "util/runtime/runtime.h"

static const struct tier_suffix tiers[] = {
	{ "[QuickJitted]", TIER_BASELINE },
	{ "[MinOptJitted]", TIER_BASELINE },
	{ "[InstrumentedTier]", TIER_BASELINE },
	{ "[InstrumentedTierOptimized]", TIER_MIDDLE },
	{ "[PreJIT]", TIER_MIDDLE },
	{ "[OptimizedTier1OSR]", TIER_OPTIMIZED },
	{ "[OptimizedTier1]", TIER_OPTIMIZED },
	{ "[Optimized]", TIER_OPTIMIZED },
	{ 0 },
};

static bool split_name(const char *name, struct jit_name *parts)
{
	return split_tier_suffix(tiers, name, parts);
}

const struct runtime runtime_dotnet = { .split_name = split_name };
