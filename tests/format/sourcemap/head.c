// SPDX-License-Identifier: GPL-2.0-only
/* In each script, an at sign stands before the token where V8 places the function. */
#include "format/sourcemap/head.h"

#include "tests/support/support.h"

#define NO_FUNCTION "(no function)"

static void expect_name(const char *marked, const char *wanted)
{
	int offset = strchr(marked, '@') - marked;
	SCOPED_FREE char *script = must_format("%.*s%s", offset, marked, marked + offset + 1);
	SCOPED(tokens) tokens = { 0 };
	SCOPED(buffer) name = { 0 };
	struct function_head head;

	cr_assert(tokens_read(&tokens, cursor_over(script, strlen(script), false)), "%s", marked);
	if (function_head_at(&tokens, token_at(&tokens, offset), &head))
		buffer_bytes(&name, token_text(&tokens, head.name).data,
			     token_text(&tokens, head.name).left);
	else
		buffer_text(&name, NO_FUNCTION);
	cr_expect_str_eq(buffer_terminated(&name), wanted, "%s: %s", marked, name.data);
}

Test(function_head, finds_the_token_that_names_it)
{
	expect_name("async function* /* ( */ f @(a = (1)) {}", "f");
	expect_name("x = function f@() {}", "f");
	expect_name("a.b.f = async function*@() {}", "f");
	expect_name("let a = 1, f=@async a=>-a", "f");
	expect_name("x = { a: 1, f: @() => 1 }", "f");
	expect_name("x = { catch@() {} }", "catch");
	expect_name("class A extends m(B).c { #f@() {} }", "#f");
	expect_name("class A extends m(B).c { f() {} constructor@() {} }", "A");
	expect_name("A = class extends B { constructor@() {} }", "A");
	expect_name("\\u{e9}f = @a => a", "\\u{e9}f");
}

Test(function_head, gives_no_name_where_there_is_none)
{
	expect_name("x = a ? f : @() => 1", "");
	expect_name("f = function@() {}()", "");
	expect_name("f = function@() {}.bind(this)", "");
	expect_name("f = list.map(@a => a)", "");
	expect_name("f == function@() {}", "");
	expect_name("f += function@() {}", "");
	expect_name("x = { [f]@() {} }", "");
	expect_name("class A { @f = 1 }", "");
	expect_name("x = @class {}", "");
}

Test(function_head, knows_where_no_function_is)
{
	expect_name("f@(1);", NO_FUNCTION);
	expect_name("function f@oo() {}", NO_FUNCTION);
	expect_name("function f() { @return }", NO_FUNCTION);
	expect_name("'function f@() {}'", NO_FUNCTION);
}

Test(function_head, brackets_in_literals_do_not_count)
{
	const char *const before[] = {
		"#!/bin/node (\n",
		"// (\n",
		"'(\\'' + \"[\\\n\";",
		"x = /[/(]\\/{/g;",
		"if (a) /(/.test(b);",
		"(a) / (b / c);",
		"a++ / (b / c);",
		"a.in / (b / c);",
		"`(${ {a: `)${1}`} }\\`[${2}` / (b / c);",
		"function g() { return /\\(/ }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(before); i++) {
		SCOPED_FREE char *script =
			must_format("%s class A { constructor@() {} }", before[i]);

		expect_name(script, "A");
	}
}

Test(function_head, what_does_not_close_is_refused)
{
	const char *const scripts[] = { "f(", "f)", "(]", "'a\n'", "`a${", "`a", "x = /a" };

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		SCOPED(tokens) tokens = { 0 };

		cr_expect(!tokens_read(&tokens, cursor_over(scripts[i], strlen(scripts[i]), false)),
			  "%s", scripts[i]);
	}
}
