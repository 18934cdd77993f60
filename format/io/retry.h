// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <errno.h>
#include <poll.h>
#include <stdbool.h>

/*
 * Whether a read() or write() that has just failed should be tried again. A parent such as Node
 * may hand on a pipe that does not block, so this first waits for `events` if the pipe is not
 * ready.
 */
static inline bool may_retry(int fd, short events)
{
	if (errno == EAGAIN && poll(&(struct pollfd){ .fd = fd, .events = events }, 1, -1) >= 0)
		return true;
	return errno == EINTR;
}
