// SPDX-License-Identifier: GPL-2.0-only
/* From a name as someone has typed or pasted it to one that source_is_named() takes. */
#pragma once

#include "format/base/error.h"
#include "util/model/code/code.h"

/*
 * Returns `given` if a function of `code` has exactly that name, or none has a name like it.
 * Otherwise `given` may be the last parts of one name, or a form that pjit prints. If it fits
 * several functions, or is the exact name of several in scripts, this returns NULL, and the error
 * lists a name for each. Allocates.
 */
char *code_resolve_name(const struct code *code, const char *given, const char *input,
			struct error *err);

/* Returns a short name that fits no other function of `code`, as far as there is one. Allocates. */
char *code_unique_name(const struct code *code, const struct definition *definition);
