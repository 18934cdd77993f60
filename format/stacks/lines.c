// SPDX-License-Identifier: GPL-2.0-only
#include "format/stacks/lines.h"

#include <ctype.h>
#include <iconv.h>
#include <inttypes.h>

#include "format/base/strings.h"

#define BYTES_LOOKED_AT 1024
#define ESCAPE 0x1b
#define LONGEST_LINE (16 * MIB)

static bool is_utf16(struct cursor bytes)
{
	uint16_t mark = cursor_u16(&bytes);

	return mark == 0xfeff || mark == 0xfffe;
}

bool begins_like_text(struct cursor bytes)
{
	if (is_utf16(bytes))
		return true;
	for (size_t i = 0; i < BYTES_LOOKED_AT && bytes.left; i++) {
		uint8_t byte = cursor_u8(&bytes);

		if (byte < ' ' && !isspace(byte) && byte != ESCAPE)
			return false;
	}
	return true;
}

struct cursor text_in_utf8(struct cursor bytes, struct buffer *storage)
{
	if (cursor_skip_byte_order_mark(&bytes) || !is_utf16(bytes))
		return bytes;

	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *in = (char *)bytes.data, block[4096];

	if ((intptr_t)converter == -1)
		return bytes;
	for (size_t left = bytes.left; left >= 2;) {
		char *out = block;
		size_t room = sizeof(block), before = left;

		iconv(converter, &in, &left, &out, &room);
		buffer_bytes(storage, block, sizeof(block) - room);
		/* No text has a NUL, and a compressed file can hold gigabytes of them. */
		if (memchr(block, 0, sizeof(block) - room))
			break;
		/* Half of a surrogate pair is no character. */
		if (left == before) {
			buffer_u8(storage, '?');
			in += 2;
			left -= 2;
		}
	}
	iconv_close(converter);
	return cursor_over(buffer_terminated(storage), storage->size, false);
}

/* Such as "$ perf script", "ann@host:~/app$ cat out.folded" or "PS C:\app> type out.txt". */
static bool is_prompt(const char *line)
{
	size_t end = strcspn(line, "$#%>;");

	if (!line[end] || line[end] == ';' || (line[end + 1] && line[end + 1] != ' '))
		return false;
	return !end || starts_with(line, "PS ") ||
	       (line[end] != '>' && !isblank((unsigned char)*line) && memchr(line, '@', end));
}

/* Unlike cursor_line(), this takes a lone CR for a line end too. */
static struct cursor take_line(struct cursor *rest)
{
	struct cursor ahead = *rest;
	size_t length = 0;
	uint8_t end = 0;

	while (ahead.left && (end = cursor_u8(&ahead)) != '\n' && end != '\r')
		length++;

	struct cursor line = cursor_take(rest, length);

	*rest = ahead;
	if (end == '\r' && ahead.left && cursor_u8(&ahead) == '\n')
		*rest = ahead;
	return line;
}

char *line_reader_next(struct line_reader *reader)
{
	while (reader->rest.left) {
		struct cursor bytes = take_line(&reader->rest);
		struct buffer *line = &reader->line;

		reader->number++;
		line->size = 0;
		/* Every parser rejects what takes the place of an overlong line. */
		if (bytes.left > LONGEST_LINE)
			buffer_u8(line, '?');
		else
			buffer_bytes(line, bytes.data, bytes.left);
		while (line->size && isspace(line->data[line->size - 1]))
			line->size--;

		char *text = (char *)buffer_terminated(line);

		/* is_prompt() covers "# ". "#name" may be a private method, and no comment. */
		if ((!is_prompt(text) && !starts_with(text, "##")) ||
		    (reader->is_data && reader->is_data(text)))
			return text;
	}
	return NULL;
}

void line_reader_reject(const struct line_reader *reader, const char *expected)
{
	diagnose(reader->diagnostics, FINDING_STACK_LINE, whole_file(reader->file),
		 "line %" PRIu64 " is left out, as it is not %s", reader->number, expected);
}

bool parse_digits(const char *text, size_t length, uint64_t *value)
{
	*value = 0;
	for (size_t i = 0; i < length; i++) {
		if (!isdigit((unsigned char)text[i]) || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, text[i] - '0', value))
			return false;
	}
	return length;
}

char *last_parenthesized(char *text)
{
	size_t at = strlen(text), depth = 0;

	if (!ends_with(text, ")"))
		return NULL;
	do {
		at--;
		depth += (text[at] == ')') - (text[at] == '(');
	} while (at && depth);
	return depth ? NULL : text + at;
}

bool cut_ending(char *text, const char *suffix)
{
	bool is_there = ends_with(text, suffix);

	if (is_there)
		text[strlen(text) - strlen(suffix)] = 0;
	return is_there;
}
