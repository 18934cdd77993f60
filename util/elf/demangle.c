// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

void buffer_symbol_name(struct buffer *b, const char *symbol, bool demangle)
{
	const char *suffix = strchrnul(symbol, '@');
	SCOPED_FREE char *bare = must_strndup(symbol, suffix - symbol);
	SCOPED_FREE char *demangled = demangle ? cplus_demangle(bare, DMGL_AUTO) : NULL;

	buffer_text(b, demangled ?: bare);
	if (!strcmp(suffix, "@plt"))
		buffer_text(b, suffix);
}
