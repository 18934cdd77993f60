// SPDX-License-Identifier: GPL-2.0-only
/* Works out why a recorded chain ends where it does. */
#pragma once

#include "util/replay/unwind/gaps.h"

/* Sets the draft's `stop`, and fills its gaps. */
void chain_finish(struct gap_cache *cache, const struct perf_file *file, struct stack_draft *draft);
