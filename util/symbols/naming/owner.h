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

/* Whether it is an interpreter that has a frame for each function that it runs, under one name. */
bool function_is_interpreted_frame(const struct function *function);

/*
 * Whether a frame of this function may be any function of the program: generated code without a
 * name, a missing caller, or an interpreted frame. No view may charge its time to its caller.
 */
bool function_is_unidentified(const struct function *function);

/* Whether it is one of the functions that a JIT runtime runs, or is unidentified and could be. */
bool function_may_be_program(const struct function *function);
