// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/progress.h"

#include <stdatomic.h>

static const char *_Atomic current_activity;
static _Atomic uint64_t current_done, current_total;

void progress_post(const char *activity, uint64_t done, uint64_t total)
{
	current_done = done;
	current_total = total;
	current_activity = activity;
}

struct progress progress_peek(void)
{
	return (struct progress){ current_activity, current_done, current_total };
}
