// SPDX-License-Identifier: GPL-2.0-only
#include "util/diff/stable_name.h"

#include <ctype.h>

#include "format/base/strings.h"

/* What stands before a generated number. */
static const char *const leads[] = {
	")#",		       /* gcc: {lambda(int)#2} */
	"$_",	    "'lambda", /* clang: $_3 and 'lambda1' */
	"closure#", "async_fn#", "async_block#", "impl#", "shim:vtable#", /* Rust */
	".func",    ".gowrap",	 ".deferwrap",				  /* Go */
	"$",	    "/0x",	 ".0x", /* Java: lambda$main$0, App$1 and App$$Lambda$14/0x00007f */
	">b__",	    ">d__",	 "DisplayClass", "|", /* C#: <Main>b__0_1 and <Main>g__Local|0_0 */
	"-fun-",    "-lc$^",			      /* Erlang */
	"#",					      /* Julia */
	".fun_",				      /* OCaml */
};

static bool follows_lead(const char *func, const char *at)
{
	for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
		size_t length = strlen(leads[i]);

		if ((size_t)(at - func) >= length && !memcmp(at - length, leads[i], length))
			return true;
	}
	return false;
}

/* A number may have parts, as in "0_1" and "1.2". */
static size_t number_length(const char *func, const char *at)
{
	bool is_hex = at - func >= 2 && at[-1] == 'x' && at[-2] == '0';
	size_t length = strspn(at, is_hex ? "0123456789abcdef" : "0123456789");

	while (length && (at[length] == '_' || at[length] == '.') &&
	       isdigit((unsigned char)at[length + 1]) && at[length + 2] != 'x')
		length += 1 + strspn(at + length + 1, "0123456789");
	return length;
}

bool put_stable_name(const char *func, struct buffer *b)
{
	static const char *const nameless[] = { "(anonymous)", "<lambda>",  "<genexpr>",
						"<listcomp>",  "{closure}", NULL };
	bool is_generated = is_one_of(func, nameless);

	for (const char *at = func; *at;) {
		size_t length = isxdigit((unsigned char)*at) && follows_lead(func, at)
					? number_length(func, at)
					: 0;

		if (!length)
			buffer_u8(b, *at++);
		at += length;
		is_generated |= length != 0;
	}
	return is_generated;
}
