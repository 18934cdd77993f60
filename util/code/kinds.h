// SPDX-License-Identifier: GPL-2.0-only
/* What kind of code an address is in, and why it may have no name. */
#pragma once

#include "util/runtime/runtime.h"

enum code_kind {
	CODE_NATIVE,
	CODE_KERNEL,
	CODE_JIT,
};

extern const char *const code_kind_names[CODE_JIT + 1];
extern const char *const role_names[ROLE_COMPILER + 1];

enum name_gap {
	GAP_UNMAPPED,
	GAP_GENERATED,
	GAP_KERNEL,
	GAP_NO_OBJECT,
	GAP_UNREADABLE,
	GAP_STRIPPED,
	GAP_NO_SYMBOL,
	GAP_UNSTATED,
	GAP_COUNT,
};

/* Why something is missing from a result, in the words that the user gets. */
struct reason {
	const char *id; /* stable; the JSON has it */
	const char *cause;
	const char *remedy;
};

extern const struct reason name_gaps[GAP_COUNT];
