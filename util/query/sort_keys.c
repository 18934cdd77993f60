// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/sort_keys.h"

#include <stdio.h>
#include <string.h>

#include "format/base/strings.h"

static const struct {
	const char *name;
	enum sort_kind kind;
} known[] = {
	{ "comm", SORT_COMM },	 { "pid", SORT_PID },		{ "tgid", SORT_PID },
	{ "tid", SORT_TID },	 { "dso", SORT_DSO },		{ "sym", SORT_SYM },
	{ "symbol", SORT_SYM },	 { "srcline", SORT_SRCLINE },	{ "cpu", SORT_CPU },
	{ "trace", SORT_TRACE }, { "category", SORT_CATEGORY }, { "symoff", SORT_SYMOFF },
	{ "tier", SORT_TIER },	 { "func", SORT_FUNC },		{ "srcfile", SORT_SRCFILE },
	{ "time", SORT_TIME },	 { "state", SORT_STATE },	{ "input", SORT_INPUT },
	{ "host", SORT_HOST },
};

static const char *const access_keys[] = {
	"symbol_daddr",
	"dso_daddr",
	"dcacheline",
	"phys_daddr",
	"data_page_size",
	"code_page_size",
	"mem",
	"snoop",
	"tlb",
	"locked",
	"blocked",
	"local_weight",
	"weight",
	"local_ins_lat",
	"ins_lat",
	"local_p_stage_cyc",
	"local_retire_lat",
	NULL,
};

static struct sort_key key_named(const char *name)
{
	struct sort_key key = { .kind = is_one_of(name, access_keys) ? SORT_ACCESS : SORT_FIELD };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		key.kind = strcmp(name, known[i].name) ? key.kind : known[i].kind;
	name += starts_with(name, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0;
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

bool sort_keys_have_function(const struct sort_keys *keys)
{
	return sort_keys_have(keys, SORT_SYM) || sort_keys_have(keys, SORT_SYMOFF) ||
	       sort_keys_have(keys, SORT_FUNC);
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
	static const char *const only_perfs[] = {
		"parent",
		"socket",
		"cgroup",
		"cgroup_id",
		"symbol_size",
		"dso_size",
		"transaction",
		"addr",
		"type",
		"typeoff",
		"typecln",
		"simd",
		"latency",
		"parallelism",
		"comm_nodigit",
		"dso_from",
		"dso_to",
		"symbol_from",
		"symbol_to",
		"srcline_from",
		"srcline_to",
		"addr_from",
		"addr_to",
		"mispredict",
		"abort",
		"in_tx",
		"cycles",
		"symbol_iaddr",
		"overhead_guest_sys",
		"overhead_guest_us",
		"weight1",
		"weight2",
		"weight3",
		NULL,
	};
	SCOPED(buffer) names = { 0 };

	if (is_one_of(name, only_perfs))
		return fail(err, "pjit does not have perf's key '%s'", name);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!i || known[i].kind != known[i - 1].kind)
			buffer_printf(&names, "%s, ", known[i].name);
	}
	return fail(
		err,
		"'%s' is no sort key; there are %sthose of memory accesses, and the fields of the recording's tracepoints or the labels of a profile",
		name, buffer_terminated(&names));
}
