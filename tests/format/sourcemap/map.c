// SPDX-License-Identifier: GPL-2.0-only
/* Mappings here are encoded by hand: A is 0, C is 1, D is -1, E is 2, gB is 16. */
#include "format/sourcemap/map.h"

#include "format/sourcemap/url.h"
#include "format/sourcemap/writer.h"
#include "tests/support/support.h"

#define PLAIN(mappings) \
	"{'version':3,'sources':['a.ts','b.ts',null],'names':['f'],'mappings':'" mappings "'}"
#define SECTION(line, column, map) \
	"{'offset':{'line':" #line ",'column':" #column "},'map':" map "}"
#define INDEX(sections) "{'version':3,'sections':[" sections "]}"

static struct error err;

static struct cursor over(const char *text)
{
	return cursor_over(text, strlen(text), false);
}

/* After `prefix`, an apostrophe stands for a quotation mark. */
static bool parse(struct source_map *map, const char *prefix, const char *text)
{
	SCOPED_FREE char *json = must_format("%s%s", prefix, text);

	for (char *at = json + strlen(prefix); (at = strchr(at, '\''));)
		*at = '"';
	return source_map_parse(map, over(json), "a.js.map", &err);
}

static void expect_at(const struct source_map *map, uint32_t line, uint32_t column,
		      const char *wanted)
{
	const struct segment *found = source_map_find(map, position_at(line, column));
	SCOPED_FREE char *text =
		found ? must_format(
				"%s:%u:%u%s", map->sources.items[found->source].url,
				position_line(found->original), position_column(found->original),
				found->name == SEGMENT_NONE ? "" : map->names.items[found->name])
		      : must_strdup("");

	cr_expect_str_eq(text, wanted, "at %u:%u: %s", line, column, text);
}

Test(source_map, segments_cover_their_line_up_to_the_next)
{
	SCOPED(source_map) map = { 0 };

	cr_assert(parse(&map, "", PLAIN("CAgBE,ECDCA,E;;ADAD,EEAA")));
	expect_at(&map, 0, 0, "");
	expect_at(&map, 0, 2, "a.ts:16:2");
	expect_at(&map, 0, 3, "b.ts:15:3f");
	expect_at(&map, 0, 5, "");
	expect_at(&map, 1, 0, "");
	expect_at(&map, 2, 1, "a.ts:15:2");
	expect_at(&map, 2, 2, "");
}

Test(source_map, segments_may_be_out_of_order)
{
	SCOPED(source_map) map = { 0 };

	cr_assert(parse(&map, "", PLAIN("EAAA,DACA")));
	expect_at(&map, 0, 1, "a.ts:1:0");
	expect_at(&map, 0, 9, "a.ts:0:0");
}

Test(source_map, a_section_shifts_the_columns_of_its_first_line_only)
{
	SCOPED(source_map) map = { 0 };

	cr_assert(parse(
		&map, "",
		INDEX(SECTION(0, 0, PLAIN("AAAA")) "," SECTION(
			0, 10,
			PLAIN("CCAAA;CACA")) "," SECTION(1, 20,
							 INDEX(SECTION(0, 5, PLAIN("AAEA")))))));
	expect_at(&map, 0, 9, "a.ts:0:0");
	expect_at(&map, 0, 10, "");
	expect_at(&map, 0, 11, "b.ts:0:0f");
	expect_at(&map, 1, 1, "b.ts:1:0");
	expect_at(&map, 1, 24, "");
	expect_at(&map, 1, 25, "a.ts:2:0");
}

Test(source_map, a_mark_and_a_guard_may_come_first)
{
	const char *const prefixes[] = { "\ufeff", ")]}'\n", "\ufeff)]}' more\r\n" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		SCOPED(source_map) map = { 0 };

		cr_assert(parse(&map, prefixes[i], PLAIN("AAAA")), "%zu", i);
		expect_at(&map, 0, 0, "a.ts:0:0");
	}
}

Test(source_map, faults_are_named)
{
	const char *const cases[][2] = {
		{ "", "empty" },
		{ "<html>", "not JSON" },
		{ "[]", "version 3" },
		{ "{'version':2}", "version 3" },
		{ "{'version':3,'sources':[]}", "lacks" },
		{ PLAIN("AA"), "line 1 is damaged" },
		{ PLAIN(";AAAAAA"), "line 2 is damaged" },
		{ PLAIN("AAAg"), "damaged" },
		{ PLAIN("A*AA"), "damaged" },
		{ PLAIN("ggggggE"), "damaged" },
		{ PLAIN("gggggggggggggggB"), "damaged" },
		{ INDEX("{'offset':{'line':0,'column':0},'url':'b.map'}"), "section 1 lacks" },
		{ INDEX(SECTION(0, 4294967296, PLAIN(""))), "section 1 lacks" },
		{ INDEX(SECTION(0, 2, PLAIN("")) "," SECTION(0, 1, PLAIN(""))), "out of order" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(source_map) map = { 0 };

		cr_assert(!parse(&map, "", cases[i][0]), "%s", cases[i][0]);
		cr_expect(strstr(err.text, cases[i][1]), "%s: %s", cases[i][0], err.text);
	}
}

static bool fits(const char *json, const char *script)
{
	SCOPED(source_map) map = { 0 };
	SCOPED(script_text) text = { 0 };

	cr_assert(parse(&map, "", json));
	script_text_index(&text, over(script));
	return source_map_fits(&map, &text, "a.js.map", &err);
}

Test(source_map, fits_only_its_own_script)
{
	cr_expect(fits(PLAIN("AAAA,IAAA"), "let a"));
	cr_expect(fits(PLAIN("AAAA,CAAA,CAAA"), "let a"));
	cr_expect(fits(PLAIN("KAAA"), "let a"));
	cr_expect(fits(PLAIN("AAAA,MAAA"), "let a\nlet b"));
	cr_expect(!fits(PLAIN("MAAA;MAAA"), "let a\nlet b"));
	cr_expect(!fits(PLAIN(";AAAA;AAAA"), "let a"));
	cr_expect(fits(PLAIN("AAAA,IADA"), "let a"));
	cr_expect(!fits(PLAIN("AKAA,IAAA"), "let a"));
	cr_expect(fits(PLAIN("ggggggggggggggggAAAA"), "let a"));
	cr_expect(!fits(PLAIN("AAAA,IAAA"), "const a"));
}

Test(source_map, columns_count_utf16_units)
{
	const uint32_t cases[][3] = { { 0, 0, 0 }, { 0, 1, 2 },	 { 0, 3, 6 },  { 0, 4, 7 },
				      { 1, 0, 9 }, { 2, 0, 11 }, { 3, 0, 15 }, { 3, 1, 16 } };
	SCOPED(script_text) text = { 0 };
	uint32_t offset;

	script_text_index(&text, over("\ufeff\u00e9\U0001F600a\r\nb\rc\u2028d"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text_position position = position_at(cases[i][0], cases[i][1]);

		cr_assert(script_text_offset(&text, position, &offset));
		cr_expect_eq(offset, cases[i][2]);
		cr_expect_eq(script_text_position(&text, offset), position);
	}
	cr_expect(!script_text_offset(&text, position_at(3, 2), &offset));
	cr_expect(!script_text_offset(&text, position_at(4, 0), &offset));
}

Test(source_map, sources_resolve_against_the_map)
{
	const char *const cases[][3] = {
		{ "", "../src/a%20b.ts", "/app/src/a b.ts" },
		{ "", "100%.ts", "/app/out/100%.ts" },
		{ "", "../../../../etc/a.ts", "/etc/a.ts" },
		{ "lib", "./a.ts", "/app/out/lib/a.ts" },
		{ "/src/", "a.ts", "/src/a.ts" },
		{ "lib", "file:///src/a.ts", "/src/a.ts" },
		{ "", "webpack://app/./a.ts", "webpack://app/./a.ts" },
		{ "https://example.org/", "a.ts", "https://example.org/a.ts" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct map_source source = { .root = cases[i][0], .url = cases[i][1] };
		SCOPED_FREE char *path = map_source_resolve(&source, "/app/out/a.js.map");

		cr_expect_str_eq(path, cases[i][2]);
	}
}

Test(source_map, only_a_closing_comment_gives_the_url)
{
	const char *const cases[][2] = {
		{ "//# sourceMappingURL=a.map", "a.map" },
		{ "f();//@ sourceMappingURL=a.map \r\n\r\n", "a.map" },
		{ "f()\n/*# sourceMappingURL=a.map */", "a.map" },
		{ "f()\n//# sourceMappingURL=a.map\n//# debugId=1\n/* end */\n", "a.map" },
		{ "//# sourceMappingURL=a.map\n//# sourceMappingURL=b.map", "b.map" },
		{ "//# sourceMappingURL=a.map\nf()\n", "" },
		{ "x = \"//# sourceMappingURL=a.map\"", "" },
		{ "x = `\n//# sourceMappingURL=a.map\n`", "" },
		{ "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cursor url = source_mapping_url(over(cases[i][0]));
		SCOPED(buffer) text = { 0 };

		buffer_bytes(&text, url.data, url.left);
		cr_expect_str_eq(buffer_terminated(&text), cases[i][1], "%s", cases[i][0]);
	}
}

Test(source_map, data_urls)
{
	const char *const cases[][2] = {
		{ "data:application/json;charset=utf-8;base64,e30=", "{}" },
		{ "data:;base64,e30", "{}" },
		{ "data:;base64,e30%3D", "{}" },
		{ "data:application/json,%7B%c3%a9%7D", "{\u00e9}" },
		{ "data:;base64,e!0=", NULL },
		{ "data:", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(buffer) text = { 0 };

		cr_expect_eq(url_decode_data(over(cases[i][0]), &text), cases[i][1] != NULL);
		cr_expect_str_eq(buffer_terminated(&text), cases[i][1] ?: "");
	}
}

Test(source_map_writer, keeps_the_positions_up_to_a_line_and_drops_the_names)
{
	SCOPED(source_map) map;
	SCOPED(buffer) text = { 0 };
	struct jsonw w = { &text, .is_compact = true };

	cr_assert(parse(&map, "", PLAIN("AAAAA,gBCEC,E;;CDDC;AAAA")), "%s", err.text);
	jsonw_object(&w, NULL);
	source_map_put_positions(&w, &map, "/my app/a.js.map", 2);
	jsonw_end_object(&w);
	cr_expect(strstr(buffer_terminated(&text), "\"AAAA,gBCEC,E;;CDDC\""), "%s", text.data);
	cr_expect(strstr(buffer_terminated(&text), "my%20app") &&
		  !strstr(buffer_terminated(&text), "names"));
}
