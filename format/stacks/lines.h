// SPDX-License-Identifier: GPL-2.0-only
/* Reads text line by line, as people save it: with any line ends, and in UTF-8 or UTF-16. */
#pragma once

#include "format/base/buffer.h"
#include "format/base/diagnostics.h"
#include "format/io/input.h"

/* Whether the first bytes are those of text, and not of a binary format. */
bool begins_like_text(struct cursor bytes);

/* Returns the text in UTF-8, without a byte order mark. It may lie in `storage`. */
struct cursor text_in_utf8(struct cursor bytes, struct buffer *storage);

struct line_reader {
	const char *file; /* for messages */
	struct cursor rest;
	struct diagnostics *diagnostics;   /* may be NULL */
	bool (*is_data)(const char *line); /* keeps a line that looks like a comment; may be NULL */
	uint64_t number;		   /* of the current line, from 1 */
	struct buffer line;
};

/*
 * Returns the next line without the blanks at its end, or NULL. The caller may change it. Comments
 * and a shell's prompts are left out.
 */
char *line_reader_next(struct line_reader *reader);

/* Warns that the current line is left out, as it is not `expected`. */
void line_reader_reject(const struct line_reader *reader, const char *expected);

static inline void line_reader_free(struct line_reader *reader)
{
	buffer_free(&reader->line);
}

/* Reads `length` decimal digits, and nothing else. False on overflow. */
MUST_CHECK bool parse_digits(const char *text, size_t length, uint64_t *value);

/* If `text` ends in ')', returns the '(' that matches it. Otherwise returns NULL. */
char *last_parenthesized(char *text);

/* Removes the suffix if it is there, and returns whether it was. */
bool cut_ending(char *text, const char *suffix);
