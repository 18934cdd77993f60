// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "util/dwarf/debug_info.h"

/* An attribute of the DIE or of what it is an instance of. NULL if there is none. */
const char *die_string(struct debug_info *debug, Dwarf_Die *die, unsigned attribute);

/* Its linkage name if it has one; else, if `qualify`, its name behind those of its scopes. */
const char *die_function_name(struct debug_info *debug, Dwarf_Die *die, bool qualify);
