// SPDX-License-Identifier: GPL-2.0-only
/* The exported functions of a file without section headers, found as the loader finds them. */
#pragma once

#include "util/elf/symbols.h"

/* The names stay in the file. */
void symbols_add_dynamic(struct symbols *symbols, const struct binary *file);
