// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/escape.h"

#include <jansson.h>

#include "tests/support/support.h"

static void expect_output(void (*write)(struct buffer *, const char *), const char *text,
			  const char *expected)
{
	SCOPED(buffer) out = { 0 };

	write(&out, text);
	cr_expect_str_eq(buffer_terminated(&out), expected);
}

Test(escape, text_in_any_script_is_unchanged)
{
	expect_output(buffer_visible, "JS:*größe 名前 🔥 <a\\b>", "JS:*größe 名前 🔥 <a\\b>");
}

Test(escape, controls_never_reach_a_terminal)
{
	expect_output(buffer_visible, "a\033[2J\n\177", "a\\x1b[2J\\x0a\\x7f");
	expect_output(buffer_visible, "\xc2\x9b", "\\xc2\\x9b");
	expect_output(buffer_visible, "\xe2\x80\xa8", "\\xe2\\x80\\xa8");
}

Test(escape, malformed_utf8_is_not_text)
{
	const char *const malformed[] = {
		"\x80",	    "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
		"\xe2\x82", "\xc3(",	"\xff"
	};

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		cr_expect_not(is_plain_text(malformed[i], strlen(malformed[i])), "case %zu", i);
	cr_expect(is_plain_text("\xf4\x8f\xbf\xbf", 4));
	cr_expect_not(is_plain_text("a\0b", 3));
}

Test(escape, padding_counts_characters_as_shown)
{
	SCOPED(buffer) out = { 0 };

	buffer_visible_padded(&out, "é\t", 7);
	buffer_visible_padded(&out, "é", -3);
	buffer_visible_padded(&out, "long", 2);
	cr_expect_str_eq(buffer_terminated(&out), "  é\\x09é  long");
}

Test(escape, json_cannot_end_a_script_element)
{
	expect_output(buffer_json, "</script><!--<b>", "\"\\u003c/script>\\u003c!--<b>\"");
}

Test(escape, json_replaces_invalid_bytes)
{
	expect_output(buffer_json, "\"\\\n\xff", "\"\\\"\\\\\\u000a\\ufffd\"");
}

Test(escape, any_bytes_give_plain_text_and_json_that_reads_back)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		SCOPED(buffer) visible = { 0 };
		SCOPED(buffer) quoted = { 0 };
		uint64_t bytes[2] = { next_random(&seed) >> 8 * (round % 8), 0 };
		const char *text = (const char *)bytes;

		buffer_visible(&visible, text);
		buffer_json(&quoted, text);
		cr_assert(is_plain_text(buffer_terminated(&visible), visible.size));
		cr_assert(is_plain_text(quoted.data, quoted.size));
		cr_assert_eq(visible_width(text), visible_width(buffer_terminated(&visible)));

		json_t *parsed = json_loads(buffer_terminated(&quoted), JSON_DECODE_ANY, NULL);
		json_t *valid = json_string(text);

		cr_assert(parsed && (!valid || json_equal(parsed, valid)), "round %d", round);
		json_decref(parsed);
		json_decref(valid);
	}
}
