// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/fit.h"

#include <ctype.h>
#include <utf8proc.h>

#include "format/base/escape.h"
#include "format/base/strings.h"

#define ELLIPSIS "..."
#define NARROWEST 8
#define DEEPEST_KEPT 3
#define MOST_NAMESPACES 32
/* Taking a hostile name apart can take quadratic time, and it need not have any parts. */
#define LONGEST_PARSED 16384
#define WIDEST_LEAST 64 /* a longer last part would fill more than a line, and so may be cut */

void fit_widths(size_t *widths, size_t count, size_t room)
{
	size_t most = room;

	for (size_t sum; most > NARROWEST; most--) {
		sum = 0;
		for (size_t i = 0; i < count; i++)
			sum += min_u64(widths[i], most);
		if (sum <= room)
			break;
	}
	for (size_t i = 0; i < count; i++)
		widths[i] = min_u64(widths[i], max_u64(most, NARROWEST));
}

/* Whether the bracket at `at` is part of a name such as "operator<<". */
static bool is_operator(const char *text, const char *at)
{
	const size_t length = strlen("operator");

	at -= at > text && at[-1] == *at;
	return (size_t)(at - text) >= length && starts_with(at - length, "operator");
}

/* With a blank on both sides, as in "callee < caller", it is no bracket. */
static bool opens_arguments(const char *text, const char *at)
{
	return *at == '<' && !is_operator(text, at) &&
	       !(at > text && at[-1] == ' ' && at[1] == ' ');
}

/* Keeps arguments down to a depth. False if the brackets do not pair. */
static bool drop_arguments(struct buffer *b, const char *text, size_t kept)
{
	size_t depth = 0;

	/* What leads in Rust's "<T as Trait>::f" is the name itself. */
	kept += *text == '<';
	b->size = 0;
	for (const char *at = text; *at; at++) {
		depth -= *at == '>' && depth && at[-1] != '-' && at[-1] != '=' &&
			 !is_operator(text, at);
		if (depth <= kept)
			buffer_u8(b, *at);
		if (opens_arguments(text, at) && depth++ == kept)
			buffer_text(b, ELLIPSIS);
	}
	return !depth;
}

/* Skips characters of valid UTF-8 while they fit in `*width`, and subtracts their widths. */
static const char *pass(const char *text, size_t *width)
{
	while (*text) {
		int32_t character;
		utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
		size_t own = utf8proc_charwidth(character);

		if (size < 1 || own > *width)
			break;
		*width -= own;
		text += size;
	}
	return text;
}

static void cut_middle(struct buffer *b, const char *text, size_t width)
{
	size_t kept = width > strlen(ELLIPSIS) ? width - strlen(ELLIPSIS) : 0;
	/* A path says most at its end. */
	size_t head = strchr(text, '/') && !strchr(text, ' ') ? kept / 4 : kept / 2, unused = head;
	size_t before_tail = visible_width(text) - (kept - head);
	const char *tail = pass(text, &before_tail);

	/* A wide character lies across the cut. */
	if (before_tail)
		tail = pass(tail, &(size_t){ 2 });
	buffer_bytes(b, text, pass(text, &unused) - text);
	buffer_text(b, ELLIPSIS);
	buffer_text(b, tail);
}

static bool is_name_end(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '>';
}

/* Returns where the path in a word begins. In "py::total:/srv/a.py", a name comes before it. */
static const char *start_of_path(const char *word, size_t length)
{
	const char *slash = memchr(word, '/', length);

	return slash && slash > word && slash[-1] == ':' && slash[1] != '/' ? slash : word;
}

/* A path keeps what follows its last slash. Erlang's "total/2" has no directory. */
static void drop_directories(struct buffer *b, const char *text)
{
	for (size_t length; *text; text += length) {
		length = strcspn(text, " (),<>") ?: 1;

		const char *slash = memrchr(text, '/', length);
		const char *kept =
			slash && slash + 1 < text + length && !isdigit((unsigned char)slash[1])
				? slash + 1
				: text;

		if (kept != text)
			buffer_bytes(b, text, start_of_path(text, length) - text);
		buffer_bytes(b, kept, text + length - kept);
	}
}

static void drop_parameters(struct buffer *b, const char *text)
{
	for (const char *at = text; *at; at++) {
		const char *end = at;

		buffer_u8(b, *at);
		if (*at != '(' || at == text || !(is_name_end(at[-1]) || at[-1] == ')'))
			continue;
		for (size_t depth = 1; depth && *++end;)
			depth += (*end == '(') - (*end == ')');
		if (*end && (size_t)(end - at - 1) > strlen(ELLIPSIS)) {
			buffer_text(b, ELLIPSIS);
			at = end - 1;
		}
	}
}

/* Returns what follows the first namespace, package or class of a name, or NULL if it has none. */
static const char *after_namespace(const char *text)
{
	size_t depth = 0;

	for (const char *at = text, *word = text; *at; at++) {
		size_t length = *at == '.' && !depth ? strcspn(at, " ") : 0;

		depth += strchr("<({[", *at) ? 1 : strchr(">)}]", *at) && depth ? -1 : 0;
		word = *at == ' ' && !depth ? at + 1 : word;
		if (!depth && starts_with(at, "::") && at[2])
			return at + 2;
		/* A file's name has dots too, but only one, or else ".so" or a line number. */
		if (length > 1 && at[1] != '.' && memchr(at + 1, '.', length - 1) &&
		    !memchr(at, ':', length) && !memmem(word, at + length - word, ".so.", 4) &&
		    (word == text || memchr(at, '(', length)))
			return at + 1;
	}
	return NULL;
}

static void replace(struct buffer *text, struct buffer *by)
{
	struct buffer old = *text;

	*text = *by;
	*by = old;
	by->size = 0;
}

static bool is_too_wide(struct buffer *text, size_t width)
{
	return visible_width(buffer_terminated(text)) > width;
}

/* Gives up parts of `text` until it fits, or only the last part of its name is left. */
static void shorten(struct buffer *text, size_t width)
{
	SCOPED(buffer) shorter = { 0 };

	if (text->size > LONGEST_PARSED)
		return;

	if (is_too_wide(text, width)) {
		drop_directories(&shorter, buffer_terminated(text));
		replace(text, &shorter);
	}
	if (is_too_wide(text, width)) {
		drop_parameters(&shorter, buffer_terminated(text));
		replace(text, &shorter);
	}
	for (size_t kept = DEEPEST_KEPT + 1;
	     kept-- && is_too_wide(text, width) &&
	     drop_arguments(&shorter, buffer_terminated(text), kept);)
		replace(text, &shorter);

	const char *whole = buffer_terminated(text), *rest = whole;

	for (size_t i = 0;
	     i < MOST_NAMESPACES && visible_width(rest) + (i ? strlen(ELLIPSIS) : 0) > width &&
	     after_namespace(rest);
	     i++)
		rest = after_namespace(rest);
	if (rest <= whole + strlen(ELLIPSIS))
		return;
	shorter.size = 0;
	buffer_printf(&shorter, ELLIPSIS "%s", rest);
	replace(text, &shorter);
}

size_t fit_least_width(const char *text)
{
	SCOPED(buffer) shortest = { 0 };

	buffer_visible(&shortest, text);
	shorten(&shortest, 0);
	size_t width = visible_width(buffer_terminated(&shortest));

	return width <= WIDEST_LEAST ? width : 0;
}

size_t fit_text(struct buffer *b, const char *text, size_t width)
{
	SCOPED(buffer) shown = { 0 };
	size_t start = b->size;

	buffer_visible(&shown, text);
	shorten(&shown, width);
	text = buffer_terminated(&shown);
	if (visible_width(text) > width)
		cut_middle(b, text, width);
	else
		buffer_text(b, text);
	return visible_width(buffer_terminated(b) + start);
}
