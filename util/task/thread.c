// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/thread.h"

#include <sched.h>

bool thread_start_apart(pthread_t *thread, void *(*run)(void *), void *argument)
{
	int here = sched_getcpu();
	cpu_set_t others;

	if (pthread_create(thread, NULL, run, argument))
		return false;
	if (here >= 0 && !sched_getaffinity(0, sizeof(others), &others) && CPU_COUNT(&others) > 1) {
		CPU_CLR(here, &others);
		pthread_setaffinity_np(*thread, sizeof(others), &others);
	}
	return true;
}
