// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "util/model/code/kinds.h"

/* Why a stack ends. */
enum stop {
	STOP_ROOT,
	STOP_STACK_COPY,
	STOP_STACK_UNREADABLE,
	STOP_NO_CFI,
	STOP_NO_OBJECT,
	STOP_OBJECT_UNREADABLE,
	STOP_UNMAPPED,
	STOP_BAD_CFI,
	STOP_NO_PROGRESS,
	STOP_DEPTH_LIMIT,
	STOP_FRAME_POINTER,
	STOP_CALLER_SKIPPED,
	STOP_CALLER_UNCHECKED,
	STOP_STACK_SWITCH,
	STOP_MAPPING_LOST,
	STOP_MAPPING_UNLISTED,
	STOP_LBR_FULL,
	STOP_LBR_SHORT,
	STOP_OFF_CPU,
	STOP_SKID,
	STOP_CONVERTED,
	STOP_DEFERRED_MISSING,
	STOP_NO_USER_STACK,
	STOP_UNKNOWN_ARCH,
	STOP_NO_CALL_CHAIN,
	STOP_UNSTATED, /* in another tool's profile */
	STOP_COUNT,
};

extern const struct reason stop_reasons[STOP_COUNT];

/* Whether a stack with this stop reaches its root, but may lack a caller on the way. */
static inline bool stop_may_skip(enum stop stop)
{
	return stop == STOP_CALLER_SKIPPED || stop == STOP_CALLER_UNCHECKED;
}

/* Whether a stack with this stop lacks its outermost frames. Skipping a caller does not count. */
static inline bool stop_is_cut(enum stop stop)
{
	return stop != STOP_ROOT && stop != STOP_NO_CALL_CHAIN && !stop_may_skip(stop) &&
	       stop != STOP_UNSTATED;
}

/*
 * When `inject` converts a stack copy to a call chain, it appends some PERF_CONTEXT_USER markers.
 * Their number encodes why the stack ends. A stop that has no such number gets 0.
 */
unsigned stop_marker_count(enum stop stop);
enum stop stop_of_markers(unsigned count);
