// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/demangle.h"

#include <ctype.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "format/base/strings.h"

#define OCAML_PREFIX "caml"

/*
 * An OCaml symbol has the prefix, a module name, a separator and more. The runtime's C functions
 * begin with "caml_" instead.
 */
static bool is_from_ocaml(const char *symbol)
{
	return starts_with(symbol, OCAML_PREFIX) &&
	       isupper((unsigned char)symbol[strlen(OCAML_PREFIX)]) &&
	       (strstr(symbol, "__") || strchr(symbol, '.'));
}

/*
 * No library demangles OCaml. The final number is kept, because only that number tells closures
 * apart.
 */
static char *demangle_ocaml(const char *symbol)
{
	struct buffer name = { 0 };

	for (const char *at = symbol + strlen(OCAML_PREFIX); *at;) {
		if (starts_with(at, "__")) {
			buffer_u8(&name, '.');
			at += 2;
		} else if (*at == '$' && at[1] >= '2' && at[1] <= '7' &&
			   isxdigit((unsigned char)at[2])) {
			/* The code of an operator's character. */
			buffer_u8(&name, strtoul((char[]){ at[1], at[2], 0 }, NULL, 16));
			at += 3;
		} else {
			buffer_u8(&name, *at++);
		}
	}
	buffer_terminated(&name);
	return (char *)name.data;
}

/*
 * DMGL_AUTO tries Rust first, which takes as long as demangling. A Rust symbol that begins with
 * "_Z" has a hash after "17h".
 */
static int style_of(const char *symbol)
{
	return starts_with(symbol, "_Z") && !strstr(symbol, "17h") ? DMGL_GNU_V3 : DMGL_AUTO;
}

/* NULL if it is not mangled. */
static char *demangle_any(const char *symbol)
{
	if (is_from_ocaml(symbol))
		return demangle_ocaml(symbol);
	return cplus_demangle(symbol, starts_with(symbol, "_D") ? DMGL_DLANG : style_of(symbol));
}

static void put_stub_mark(struct buffer *b, const char *symbol)
{
	if (!strcmp(strchrnul(symbol, '@'), "@plt"))
		buffer_text(b, "@plt");
}

void buffer_symbol_name(struct buffer *b, const char *symbol, bool demangle)
{
	SCOPED_FREE char *bare = must_strndup(symbol, strcspn(symbol, "@"));
	SCOPED_FREE char *demangled = demangle ? demangle_any(bare) : NULL;

	/* D's demangler refuses a suffix such as ".cold", which the others drop. */
	if (demangle && !demangled && starts_with(bare, "_D") && strchr(bare, '.')) {
		SCOPED_FREE char *stem = must_strndup(bare, symbol_stem_length(bare));

		demangled = demangle_any(stem);
	}
	buffer_text(b, demangled ?: bare);
	put_stub_mark(b, symbol);
}

void buffer_symbol_signature(struct buffer *b, const char *symbol)
{
	SCOPED_FREE char *stem = must_strndup(symbol, symbol_stem_length(symbol));
	SCOPED_FREE char *demangled =
		cplus_demangle(stem, style_of(stem) | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);

	if (!demangled) {
		buffer_symbol_name(b, symbol, true);
		return;
	}
	buffer_text(b, demangled);
	put_stub_mark(b, symbol);
}
