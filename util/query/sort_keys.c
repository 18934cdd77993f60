// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/sort_keys.h"

#include "format/base/memory.h"
#include <stdio.h>
#include <string.h>

static const struct {
	const char *name;
	enum sort_kind kind;
} known[] = {
	{ "comm", SORT_COMM },	       { "pid", SORT_PID },	    { "tid", SORT_TID },
	{ "dso", SORT_DSO },	       { "sym", SORT_SYM },	    { "symbol", SORT_SYM },
	{ "srcline", SORT_SRCLINE },   { "cpu", SORT_CPU },	    { "trace", SORT_TRACE },
	{ "category", SORT_CATEGORY }, { "symoff", SORT_SYMOFF },   { "tier", SORT_TIER },
	{ "func", SORT_FUNC },	       { "srcfile", SORT_SRCFILE }, { "time", SORT_TIME },
	{ "state", SORT_STATE },       { "input", SORT_INPUT },	    { "host", SORT_HOST },
};

static struct sort_key key_named(const char *name)
{
	struct sort_key key = { .kind = SORT_FIELD };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		key.kind = strcmp(name, known[i].name) ? key.kind : known[i].kind;
	snprintf(key.name, sizeof(key.name), "%s", key.kind == SORT_SYM ? "sym" : name);
	return key;
}

bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err)
{
	SCOPED_FREE char *copy = must_strdup(list);

	keys->count = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		/* Each event has a table of its own anyway, and that is ordered by its shares. */
		if (!*word || !strcmp(word, "event") || !strcmp(word, "overhead"))
			continue;
		if (keys->count == MOST_SORT_KEYS)
			return fail(err, "at most %d keys can be given", MOST_SORT_KEYS);
		keys->items[keys->count++] = key_named(word);
	}
	return *list || fail(err, "no key is given");
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_kind kind)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].kind == kind)
			return true;
	}
	return false;
}

enum detail sort_keys_detail(const struct sort_keys *keys)
{
	return sort_keys_have(keys, SORT_FUNC) || sort_keys_have(keys, SORT_SRCFILE) ||
			       sort_keys_have(keys, SORT_SRCLINE)
		       ? DETAIL_LINES
		       : DETAIL_FUNCTION;
}

bool sort_keys_refuse(const char *name, struct error *err)
{
	SCOPED(buffer) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!i || known[i].kind != known[i - 1].kind)
			buffer_printf(&names, "%s, ", known[i].name);
	}
	return fail(
		err,
		"'%s' is no sort key; there are %sand the fields of the recording's tracepoints or the labels of a profile",
		name, buffer_terminated(&names));
}
