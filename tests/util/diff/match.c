// SPDX-License-Identifier: GPL-2.0-only
#include "util/diff/match.h"

#include "tests/support/support.h"
#include "util/diff/stable_name.h"

#define LIST(...)                                   \
	(&(struct identities){                      \
		(struct identity[]){ __VA_ARGS__ }, \
		sizeof((struct identity[]){ __VA_ARGS__ }) / sizeof(struct identity), 0 })

/* `expected` has a digit for each of `later`, or a dash. */
static void check(const struct identities *earlier, const struct identities *later,
		  const char *expected)
{
	SCOPED_FREE uint32_t *partners = match_functions(earlier, later);
	SCOPED(buffer) found = { 0 };

	for (size_t i = 0; i < later->count; i++)
		buffer_u8(&found, partners[i] == UNMATCHED ? '-' : '0' + partners[i]);
	cr_expect_str_eq(buffer_terminated(&found), expected);
}

Test(match, nameless_functions_move_with_their_neighbours)
{
	check(LIST({ "f", "/a/x.js", 100, 1 }, { "(anonymous)", "/a/x.js", 110, 1 },
		   { "(anonymous)", "/a/x.js", 150, 1 }),
	      LIST({ "f", "/b/x.js", 140, 1 }, { "(anonymous)", "/b/x.js", 150, 1 },
		   { "(anonymous)", "/b/x.js", 900, 1 }),
	      "01-");
}

Test(match, columns_order_a_minified_file)
{
	check(LIST({ "a", "m.js", 1, 10 }, { "a", "m.js", 1, 500 }),
	      LIST({ "a", "m.js", 1, 530 }, { "a", "m.js", 1, 30 }), "10");
}

Test(match, a_renamed_file_is_known_by_its_functions)
{
	check(LIST({ "f", "app.1a2b.js", 1, 1 }, { "(anonymous)", "app.1a2b.js", 5, 1 }),
	      LIST({ "(anonymous)", "app.9f.js", 6, 1 }, { "f", "app.9f.js", 2, 1 }), "10");
}

Test(match, one_name_in_two_files_is_two_functions)
{
	check(LIST({ "init", "/s/a.c", 1, 0 }, { "init", "/s/b.c", 1, 0 }),
	      LIST({ "init", "/t/b.c", 1, 0 }, { "init", "/t/c.c", 1, 0 }), "1-");
}

Test(match, overloads_without_lines_go_by_their_parameters)
{
	check(LIST({ "f(int)", "app", 0, 0 }, { "f(long)", "app", 0, 0 }),
	      LIST({ "f(long)", "app", 0, 0 }), "1");
}

Test(match, generated_numbers_are_left_out)
{
	static const char *const pairs[][2] = {
		{ "main::{lambda(int)#12}::operator()", "main::{lambda(int)#}::operator()" },
		{ "main::$_3::operator()", "main::$_::operator()" },
		{ "app::run::{closure#0}", "app::run::{closure#}" },
		{ "main.serve.func2.1", "main.serve.func" },
		{ "com.App.lambda$main$0", "com.App.lambda$main$" },
		{ "com.App$$Lambda$14/0x00007f1e.run", "com.App$$Lambda$/0x.run" },
		{ "Program+<>c.<Main>b__0_1", "Program+<>c.<Main>b__" },
		{ "sha256_block2", "sha256_block2" },
		{ "Outer$Base64.decode", "Outer$Base64.decode" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		SCOPED(buffer) name = { 0 };

		cr_expect_eq(put_stable_name(pairs[i][0], &name),
			     strcmp(pairs[i][0], pairs[i][1]) != 0, "%s", pairs[i][0]);
		cr_expect_str_eq(buffer_terminated(&name), pairs[i][1]);
	}
}
