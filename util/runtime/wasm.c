// SPDX-License-Identifier: GPL-2.0-only
/* WebAssembly in V8. A name reads "JS:leaf-3-turbofan". */
#include "util/runtime/runtime.h"

static const struct tier_suffix tiers[] = {
	{ "-liftoff", TIER_BASELINE },
	{ "-turbofan", TIER_OPTIMIZED },
	{ 0 },
};

static bool split_name(const char *name, struct jit_name *parts)
{
	runtime_v8.split_name(name, parts);
	return split_tier_suffix(tiers, name, parts);
}

const struct runtime runtime_wasm = { .split_name = split_name };
