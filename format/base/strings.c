// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/strings.h"

#include "format/base/buffer.h"

void strings_add(struct strings *strings, const char *format, ...)
{
	SCOPED(buffer) text = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	vector_push(strings, must_strdup(buffer_terminated(&text)));
}

void strings_add_list(struct strings *strings, const char *const *list)
{
	for (; *list; list++)
		vector_push(strings, must_strdup(*list));
}

char **strings_terminated(struct strings *strings)
{
	vector_reserve(strings, strings->count + 1);
	strings->items[strings->count] = NULL;
	return strings->items;
}

void strings_free(struct strings *strings)
{
	vector_each(text, strings)
		free(*text);
	vector_free(strings);
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

bool is_one_of(const char *text, const char *const *list)
{
	while (*list && strcmp(text, *list) != 0)
		list++;
	return *list;
}
