// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/base/buffer.h"

/*
 * Appends a native symbol as people write it: without a version, and, if asked, with C++ and Rust
 * demangled and without parameters, as perf shows them. Never for JIT names.
 */
void buffer_symbol_name(struct buffer *b, const char *symbol, bool demangle);
