// SPDX-License-Identifier: GPL-2.0-only
/* Whose code a function is: the user's, a package's, or the platform's. */
#pragma once

#include "util/model/code/code.h"

/*
 * This does not recognize the kernel or a runtime's builtins. Use source_owner() if the function
 * may be either.
 */
enum owner definition_owner(const struct definition *definition);

/* For a function at a location in `holder`, inlined or not. */
enum owner source_owner(const struct code *code, const struct function *holder,
			const struct source *source);
