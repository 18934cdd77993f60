// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/base/compiler.h"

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

struct stop_kind {
	const char *id; /* stable; `script --json` prints it */
	const char *cause;
	const char *remedy;
};

extern const struct stop_kind stop_kinds[STOP_COUNT];

struct stack {
	const uint32_t *frames; /* numbers in struct frames, innermost first */
	uint32_t count;
	/* As far as addresses tell. stack_stop() in util/symbolize/symbolizer.h has the last word.
	 */
	enum stop stop;
};
