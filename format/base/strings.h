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
 * takes longer than this search. It looks for the last byte of `wanted`, which must not be empty,
 * because most x86 instructions begin with one of a few bytes.
 */
static inline const void *find_in_short(const void *bytes, size_t size, const char *wanted)
{
	size_t last = strlen(wanted) - 1;

	if (size <= last)
		return NULL;
	for (const char *at = (const char *)bytes + last, *end = (const char *)bytes + size;
	     (at = memchr(at, wanted[last], end - at)); at++) {
		if (!memcmp(at - last, wanted, last))
			return at - last;
	}
	return NULL;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
