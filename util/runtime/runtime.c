// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/runtime.h"

#include "format/base/strings.h"
#include "format/jit/file_names.h"

static const struct runtime *const runtimes[] = { &runtime_dotnet, &runtime_wasm, &runtime_v8 };

bool split_tier_suffix(const struct tier_suffix *table, const char *name, struct jit_name *parts)
{
	while (table->text && !ends_with(name, table->text))
		table++;
	if (!table->text)
		return false;
	parts->tier = table->tier;
	parts->mark_end = strlen(name);
	parts->mark_start = parts->mark_end - strlen(table->text);
	return true;
}

static struct jit_name split_name(const char *name, struct buffer *bare)
{
	struct jit_name parts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(runtimes) && !runtimes[i]->split_name(name, &parts); i++)
		continue;
	if (bare) {
		buffer_bytes(bare, name, parts.mark_start);
		buffer_text(bare, name + parts.mark_end);
	}
	return parts;
}

enum tier jit_name_tier(const char *name, struct buffer *bare)
{
	return split_name(name, bare).tier;
}

static bool begins_with_word(const char *text, const char *word)
{
	return starts_with(text, word) && strchr(" ", text[strlen(word)]);
}

static bool abbreviates(const char *name, const char *given)
{
	const char *colon = strchr(given, ':');
	SCOPED(buffer) buffer = { 0 };

	/* Most names can be ruled out without making a copy. */
	if (!strstr(name, colon ? colon + 1 : given))
		return false;
	struct jit_name parts = split_name(name, &buffer);
	const char *bare = buffer_terminated(&buffer);

	if (!parts.kind_end)
		return !strcmp(bare, given);
	return begins_with_word(name, given) || begins_with_word(bare, given) ||
	       begins_with_word(bare + parts.kind_end, given);
}

bool jit_name_abbreviates(const char *name, const char *given)
{
	if (abbreviates(name, given))
		return true;
	if (jit_name_tier(given, NULL) == TIER_UNKNOWN || jit_name_tier(name, NULL) != TIER_UNKNOWN)
		return false;

	/* A function whose tiers were merged answers to the name of each. */
	SCOPED(buffer) bare = { 0 };

	jit_name_tier(given, &bare);
	return abbreviates(name, buffer_terminated(&bare));
}

const char *jit_name_place(const char *name)
{
	const char *column = jit_number_suffix(name, name + strlen(name));
	const char *line = column ? jit_number_suffix(name, column) : NULL;

	return line ? memrchr(name, ' ', line - name) : NULL;
}

void runtime_read_lines(struct jit_lines *lines, const struct jit_code *code)
{
	jit_lines_read(lines, code);
}
