// SPDX-License-Identifier: GPL-2.0-only
/* A substring of a name, and functions that cut parts off it. A cut that fails changes nothing. */
#pragma once

#include <ctype.h>

#include "format/base/buffer.h"
#include "format/base/strings.h"

struct span {
	const char *text; /* not NUL-terminated */
	size_t length;
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, end - start };
}

static inline const char *span_end(struct span s)
{
	return s.text + s.length;
}

static inline bool span_starts(struct span s, const char *prefix)
{
	/* Most prefixes that are tried fail at once, and need not be measured. */
	if (*prefix && (!s.length || *s.text != *prefix))
		return false;

	size_t length = strlen(prefix);

	return s.length >= length && !memcmp(s.text, prefix, length);
}

static inline bool span_ends(struct span s, const char *suffix)
{
	size_t length = strlen(suffix);

	return s.length >= length && !memcmp(span_end(s) - length, suffix, length);
}

static inline bool span_is(struct span s, const char *text)
{
	return s.length == strlen(text) && span_starts(s, text);
}

static inline const char *span_find(struct span s, const char *text)
{
	return find_in_short(s.text, s.length, text);
}

static inline bool cut_prefix(struct span *s, const char *prefix)
{
	if (!span_starts(*s, prefix))
		return false;
	*s = span_between(s->text + strlen(prefix), span_end(*s));
	return true;
}

static inline bool cut_suffix(struct span *s, const char *suffix)
{
	if (!span_ends(*s, suffix))
		return false;
	s->length -= strlen(suffix);
	return true;
}

/* Cuts off the start up to and with the first `separator`. `head` gets what came before that. */
static inline bool cut_head(struct span *s, const char *separator, struct span *head)
{
	const char *found = span_find(*s, separator);

	if (!found)
		return false;
	if (head)
		*head = span_between(s->text, found);
	*s = span_between(found + strlen(separator), span_end(*s));
	return true;
}

/* Cuts off an ending such as ":14". `number` may be NULL, and gets 0 if it is too large. */
static inline bool cut_number(struct span *s, const char *separator, uint32_t *number)
{
	struct span rest = *s;
	uint64_t value = 0;

	while (rest.length && isdigit((unsigned char)rest.text[rest.length - 1]))
		rest.length--;

	struct span digits = span_between(span_end(rest), span_end(*s));

	if (!digits.length || !cut_suffix(&rest, separator))
		return false;
	for (size_t i = 0; i < digits.length && value <= INT32_MAX; i++)
		value = value * 10 + (digits.text[i] - '0');
	if (number)
		*number = value <= INT32_MAX ? value : 0;
	*s = rest;
	return true;
}

/* Whether a file is the program or library `stem`, with any version: "php", "php8.2", "php.so". */
static inline bool is_named_after(struct span file, const char *stem)
{
	return cut_prefix(&file, stem) && (!file.length || !isalpha((unsigned char)*file.text)) &&
	       !span_starts(file, "_");
}

static inline void buffer_span(struct buffer *b, struct span s)
{
	buffer_bytes(b, s.text, s.length);
}
