// SPDX-License-Identifier: GPL-2.0-only
/* Lists of strings, and tests of a string's ends. */
#pragma once

#include "format/base/vector.h"
#include <stdint.h>

/* A list that owns its strings. Starts zeroed. */
struct strings {
	char **items;
	size_t count, capacity;
};

PRINTF_LIKE(2, 3) void strings_add(struct strings *strings, const char *format, ...);
/* Adds copies of the strings up to a NULL. */
void strings_add_list(struct strings *strings, const char *const *list);
/* Returns the items with a NULL after them, as for execv(). */
char **strings_terminated(struct strings *strings);
void strings_free(struct strings *strings);

static inline bool starts_with(const char *text, const char *prefix)
{
	return !*prefix || (*text == *prefix && !strncmp(text, prefix, strlen(prefix)));
}

bool ends_with(const char *text, const char *suffix);

/* The list ends with a NULL. */
bool is_one_of(const char *text, const char *const *list);

/*
 * Searches a short text, such as a name or a function's first bytes. The setup of memmem() alone
 * takes longer than this search.
 */
static inline const void *find_in_short(const void *bytes, size_t size, const char *wanted)
{
	const char *at = bytes, *end = at + size;
	size_t length = strlen(wanted);

	for (; (size_t)(end - at) >= length && (at = memchr(at, *wanted, end - at - length + 1));
	     at++) {
		if (!memcmp(at, wanted, length))
			return at;
	}
	return NULL;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
