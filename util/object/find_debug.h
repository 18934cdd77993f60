// SPDX-License-Identifier: GPL-2.0-only
/* Finding separate debug files. Each candidate is verified, and a wrong one ends no search. */
#pragma once

#include "util/object/object.h"

/* Opens object->symbols.debug, and sets debug_path and debug_has_dwarf, if there is one. */
void find_debug_file(struct object *object);
