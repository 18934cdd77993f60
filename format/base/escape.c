// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/escape.h"

#include <ctype.h>
#include <utf8proc.h>

#define INVALID UINT32_MAX

/* Returns the length of the first character, which is 1 for an invalid byte. */
static size_t decode(const uint8_t *text, size_t size, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t value = text[0] & (0x7f >> length);

	*character = text[0] < 0x80 ? text[0] : INVALID;
	if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (text[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 1;
	*character = value;
	return length;
}

/*
 * Returns false for invalid bytes, control characters, line separators and bidirectional overrides.
 */
static bool is_plain(uint32_t c)
{
	if (c < 0x7f)
		return c >= ' ';
	return c >= 0xa0 && c != INVALID && !(c >= 0x2028 && c <= 0x202e) &&
	       !(c >= 0x2066 && c <= 0x2069);
}

static size_t plain_prefix(const uint8_t *text, size_t size)
{
	size_t at = 0;

	while (at < size) {
		uint32_t character = text[at];
		size_t length = character < 0x80 ? 1 : decode(text + at, size - at, &character);

		if (!is_plain(character))
			break;
		at += length;
	}
	return at;
}

bool is_plain_text(const void *bytes, size_t size)
{
	return plain_prefix(bytes, size) == size;
}

void buffer_visible(struct buffer *b, const char *text)
{
	const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);

	while (next < end) {
		size_t plain = plain_prefix(next, end - next);

		buffer_bytes(b, next, plain);
		next += plain;
		if (next < end) {
			buffer_text(b, "\\x");
			buffer_hex(b, *next++, 2, '0');
		}
	}
}

size_t visible_width(const char *text)
{
	const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);
	size_t width = 0;

	while (next < end) {
		uint32_t character;
		size_t length = decode(next, end - next, &character);

		width += is_plain(character) ? (size_t)utf8proc_charwidth((int32_t)character)
					     : 4 * length;
		next += length;
	}
	return width;
}

void buffer_visible_padded(struct buffer *b, const char *text, int width)
{
	size_t used = visible_width(text), wanted = abs(width);
	size_t padding = wanted > used ? wanted - used : 0;

	if (width < 0)
		buffer_visible(b, text);
	memset(buffer_extend(b, padding), ' ', padding);
	if (width >= 0)
		buffer_visible(b, text);
}

void buffer_json(struct buffer *b, const char *text)
{
	const uint8_t *start = (const uint8_t *)text, *end = start + strlen(text);

	buffer_u8(b, '"');
	for (const uint8_t *next = start; next < end;) {
		uint32_t character;
		size_t length = decode(next, end - next, &character);
		/* "</" ends a script element, and "<!" changes how its end is found. */
		bool opens_markup = character == '<' && (next[1] == '/' || next[1] == '!');

		if (character == '"' || character == '\\') {
			buffer_u8(b, '\\');
			buffer_u8(b, character);
		} else if (is_plain(character) && !opens_markup) {
			buffer_bytes(b, next, length);
		} else {
			buffer_text(b, "\\u");
			buffer_hex(b, character == INVALID ? 0xfffd : character, 4, '0');
		}
		next += length;
	}
	buffer_u8(b, '"');
}

/* Folded stacks have no escapes of their own. */
static void put_folded_name(struct buffer *b, const char *name, bool keeps_spaces)
{
	size_t start = b->size;

	buffer_visible(b, name);
	for (uint8_t *at = b->data + start; b->size > start && at < b->data + b->size; at++) {
		if (*at == ';')
			*at = ':';
		else if (*at == ' ' && !keeps_spaces)
			*at = '_';
	}
}

/* flamegraph.pl takes the 12 in "stub 12 5" for a count. */
static void hide_last_number(struct buffer *b)
{
	size_t at = b->size - 1;

	while (isdigit(b->data[at]) || b->data[at] == '.')
		at--;
	if (b->data[at] == ' ')
		b->data[at] = '_';
}

void buffer_folded_root(struct buffer *b, const char *name)
{
	put_folded_name(b, name, false);
}

void buffer_folded_frame(struct buffer *b, const char *name, const char *suffix)
{
	buffer_u8(b, ';');
	put_folded_name(b, name, true);
	buffer_text(b, suffix);
	hide_last_number(b);
}

/* A plain word goes in as it is, so that it also works inside a command's own quotes. */
void buffer_shell_word(struct buffer *b, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-,:+=@%";

	if (*word && !word[strspn(word, plain)]) {
		buffer_text(b, word);
		return;
	}
	buffer_u8(b, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_text(b, "'\\'");
		buffer_u8(b, *word);
	}
	buffer_u8(b, '\'');
}

void buffer_shell_words(struct buffer *b, const struct strings *words)
{
	vector_each(word, words) {
		buffer_text(b, word == words->items ? "" : " ");
		buffer_shell_word(b, *word);
	}
}
