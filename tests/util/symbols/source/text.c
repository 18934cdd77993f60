// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/text.h"

#include <fcntl.h>

#include "tests/util/symbols/source/sources.h"

#define NOWHERE "(nowhere)"

SOURCES_SUITE(source_text);

/* In `wanted`, a bar ends each line. */
static void expect_text(const char *file, const char *wanted)
{
	SCOPED(source_text) text = { 0 };
	SCOPED(buffer) lines = { 0 };

	if (!source_text_find(&text, fixture.locator,
			      (struct source_request){ .file = file, .maps = fixture.maps }))
		buffer_text(&lines, NOWHERE);
	vector_each(line, &text.lines) {
		buffer_bytes(&lines, line->data, line->left);
		buffer_u8(&lines, '|');
	}
	cr_expect_str_eq(buffer_terminated(&lines), wanted, "%s: %s", file, lines.data);
}

Test(source_text, lines_end_as_their_language_says)
{
	put_text("root/a.c", "\ufeffa\r\n\r\nb\rc\u2028d\ne");
	put_text("root/a b.js", "c\u2028d\n");
	put_text("root/empty.c", "");
	write_file("root/a.o", "\177ELF\0", 5);
	expect_text("/a.c", "a||b|c\u2028d|e|");
	expect_text("file:///a%20b.js", "c|d|");
	expect_text("/empty.c", "");
	expect_text("/a.o", NOWHERE);
	expect_text("/", NOWHERE);
}

Test(source_text, the_longest_end_of_the_path_wins)
{
	strings_add(&fixture.search.source_dirs, "first");
	strings_add(&fixture.search.source_dirs, "second/");
	put_text("first/a.c", "short");
	expect_text("/build/obj/../src/a.c", "short|");
	put_text("second/src/a.c", "long");
	expect_text("/build/obj/../src/a.c", "long|");
	expect_text("../src/a.c", "long|");
	put_text("root/build/src/a.c", "recorded");
	expect_text("/build/obj/../src/a.c", "recorded|");
}

Test(source_text, a_search_in_an_archive_reads_only_what_it_was_given)
{
	put_text("outside.c", "outside");
	put_text("named/b.c", "named");

	SCOPED_FREE char *outside = realpath("outside.c", NULL);

	expect_text(outside, "outside|");
	fixture.search.is_archive_only = true;
	strings_add(&fixture.search.source_dirs, "named");
	expect_text(outside, NOWHERE);
	expect_text("/../outside.c", NOWHERE);
	expect_text("/src/b.c", "named|");
}

Test(source_text, tells_when_the_file_changed_and_lists_it)
{
	const struct timespec times[] = { { 5, 0 }, { 1000, 0 } };
	SCOPED(source_text) text = { 0 };

	put_text("root/src/a.c", "a");
	cr_assert(!utimensat(AT_FDCWD, "root/src/a.c", times, 0));
	cr_assert(source_text_find(&text, fixture.locator,
				   (struct source_request){ .file = "src/a.c" }));
	cr_expect_eq(text.modified.tv_sec, 1000);
	cr_assert_eq(locator_used(fixture.locator).count, 1);
	cr_expect_str_eq(locator_used(fixture.locator).items[0].name, "/src/a.c");
}

Test(source_text, a_map_holds_what_was_compiled)
{
	struct original_position found;

	put_text("root/a.ts", "edited");
	put_text("root/a.js", "f()");
	put_text("root/a.js.map", "{\"version\":3,\"sources\":[\"a.ts\"],\"mappings\":\"AAAA\","
				  "\"sourcesContent\":[\"as\\r\\nbuilt\"]}");
	cr_assert(source_maps_position(fixture.maps, "/a.js", 1, 1, &found));
	expect_text(found.file, "as|built|");
}
