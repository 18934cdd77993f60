// SPDX-License-Identifier: GPL-2.0-only
/* How far the work has come. Workers post it; the command decides whether to show it. */
#pragma once

#include "format/base/compiler.h"

struct progress {
	const char *activity; /* a string constant; NULL when there is nothing to show */
	uint64_t done;
	uint64_t total; /* 0 if unknown, and then `done` is in bytes */
};

void progress_post(const char *activity, uint64_t done, uint64_t total);
struct progress progress_peek(void);
