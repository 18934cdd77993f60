// SPDX-License-Identifier: GPL-2.0-only
/* V8, as in Node and Deno. A name reads "JS:*leaf app.js:2:14". */
#include "format/base/strings.h"
#include "util/runtime/runtime.h"

static const char *const kinds[] = { "JS:", "Eval:", "Script:", "Function:", "LazyCompile:" };
static const char marks[] = "~^+*"; /* in the order of enum tier */

static bool split_name(const char *name, struct jit_name *parts)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!starts_with(name, kinds[i]))
			continue;
		size_t at = strlen(kinds[i]);
		const char *mark = name[at] ? strchr(marks, name[at]) : NULL;

		parts->kind_end = parts->mark_start = parts->mark_end = at;
		if (mark) {
			parts->tier = TIER_INTERPRETED + (mark - marks);
			/* A prime follows where the code is specialized for its context. */
			parts->mark_end += 1 + (name[at + 1] == '\'');
		}
		return true;
	}
	return false;
}

const struct runtime runtime_v8 = { .split_name = split_name };
