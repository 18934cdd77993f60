// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <pthread.h>

#include "format/base/compiler.h"

/*
 * Starts a thread that keeps off the caller's present CPU, if there is another. The scheduler
 * tends to wake a thread where its waker runs, even while other CPUs are idle.
 */
MUST_CHECK bool thread_start_apart(pthread_t *thread, void *(*run)(void *), void *argument);
