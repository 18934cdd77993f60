// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "util/code/kinds.h"

/* Why a stack ends. */
enum stop {
	STOP_ROOT,
	STOP_STACK_COPY,
	STOP_STACK_UNREADABLE,
	STOP_NO_CFI,
	STOP_NO_OBJECT,
	STOP_UNMAPPED,
	STOP_BAD_CFI,
	STOP_NO_PROGRESS,
	STOP_DEPTH_LIMIT,
	STOP_FRAME_POINTER,
	STOP_DEFERRED_MISSING,
	STOP_NO_USER_STACK,
	STOP_UNKNOWN_ARCH,
	STOP_NO_CALL_CHAIN,
	STOP_COUNT,
};

extern const struct reason stop_reasons[STOP_COUNT];
