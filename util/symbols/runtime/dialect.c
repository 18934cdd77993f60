// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/runtime/dialect.h"

#include "format/base/strings.h"
#include "format/io/path.h"

/*
 * Runtimes whose names have a distinctive prefix come before those that are recognized only by the
 * shape of a name.
 */
const struct runtime *const runtimes[] = {
	&runtime_wasm,	 &runtime_v8,  &runtime_jsc,   &runtime_cpython,
	&runtime_ruby,	 &runtime_php, &runtime_julia, &runtime_dotnet,
	&runtime_erlang, &runtime_jvm, &runtime_go,    NULL,
};

struct jit_name jit_name_split(const char *name)
{
	struct span whole = span_of(name);

	for (size_t i = 0; runtimes[i]; i++) {
		struct jit_name parts = { runtimes[i], ROLE_PROGRAM, .func = whole };

		if (runtimes[i]->split_name && runtimes[i]->split_name(whole, &parts))
			return parts;
	}
	return (struct jit_name){ .role = ROLE_PROGRAM, .func = whole };
}

bool jit_name_for_all_runs(const char *name, struct buffer *b)
{
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->spell_for_all_runs &&
		    runtimes[i]->spell_for_all_runs(span_of(name), b))
			return true;
	}
	return false;
}

void buffer_bare_name(struct buffer *b, const char *name, const struct jit_name *parts)
{
	if (parts->bare_kind)
		buffer_text(b, parts->bare_kind);
	else
		buffer_bytes(b, name, parts->tier_start);
	buffer_text(b, name + parts->tier_end);
}

enum role runtime_role_of_native(const char *demangled_name, const char *object_path)
{
	struct span name = span_of(demangled_name ?: "");
	struct span file = span_of(path_name(object_path ?: ""));
	enum role role = ROLE_NONE;

	for (size_t i = 0; runtimes[i] && !role; i++) {
		if (runtimes[i]->role_of_native)
			role = runtimes[i]->role_of_native(name, file);
	}
	return role;
}

static bool path_has_any(const char *path, const char *const *parts)
{
	for (; path && parts && *parts; parts++) {
		if (**parts == '^' ? starts_with(path, *parts + 1) : strstr(path, *parts) != NULL)
			return true;
	}
	return false;
}

enum owner runtime_owner(const char *func, const char *file)
{
	/* Packages come first, as they may lie inside the directory of a standard library. */
	for (size_t i = 0; runtimes[i]; i++) {
		if (path_has_any(file, runtimes[i]->package_paths))
			return OWNER_PACKAGE;
	}
	for (size_t i = 0; runtimes[i]; i++) {
		if (path_has_any(file, runtimes[i]->standard_paths) ||
		    (file && runtimes[i]->is_standard_file && runtimes[i]->is_standard_file(file)))
			return OWNER_PLATFORM;
		for (const char *const *prefix = runtimes[i]->standard_funcs;
		     func && !file && prefix && *prefix; prefix++) {
			if (*func == **prefix && starts_with(func, *prefix))
				return OWNER_PLATFORM;
		}
	}
	return OWNER_USER;
}

const struct runtime_advice *runtime_advice_of_jit(const char *name)
{
	const struct runtime *runtime = jit_name_split(name).runtime;

	return runtime ? &runtime->advice : NULL;
}

const struct runtime_advice *runtime_advice_of_native(const char *name, const char *object_path)
{
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->advice.for_names && runtimes[i]->role_of_native &&
		    runtimes[i]->role_of_native(span_of(name ?: ""),
						span_of(path_name(object_path))))
			return &runtimes[i]->advice;
	}
	return NULL;
}

const struct recipe *recipe_at(size_t index)
{
	for (size_t i = 0; runtimes[i]; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(runtimes[i]->recipes); j++) {
			if (runtimes[i]->recipes[j].runtime && !index--)
				return &runtimes[i]->recipes[j];
		}
	}
	return NULL;
}

const struct recipe *recipe_for_object(const char *path)
{
	const char *file = path_name(path);

	for (size_t i = 0; runtimes[i]; i++) {
		const struct recipe *recipes = runtimes[i]->recipes;
		if (recipes[1].program && starts_with(file, recipes[1].program))
			return &recipes[1];
		if (recipes->runtime && runtimes[i]->role_of_native &&
		    runtimes[i]->role_of_native(span_of(""), span_of(file)))
			return recipes;
	}
	return NULL;
}

bool runtime_is_interpreted_frame(const char *name)
{
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->interpreted_frames &&
		    is_one_of(name, runtimes[i]->interpreted_frames))
			return true;
	}
	return false;
}

bool runtime_may_jump_to_jit_code(const char *name)
{
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->may_jump_to_jit_code &&
		    runtimes[i]->may_jump_to_jit_code(span_of(name)))
			return true;
	}
	return false;
}

int runtime_frameless_stack_use(struct jit_pc pc)
{
	const struct runtime *runtime = jit_name_split(pc.name).runtime;

	return runtime && runtime->frameless_stack_use ? runtime->frameless_stack_use(pc) : -1;
}

bool split_tier_suffix(const struct tier_suffix *table, struct span *name, struct jit_name *parts)
{
	size_t length = name->length;

	while (table->text && !cut_suffix(name, table->text))
		table++;
	if (!table->text)
		return false;
	parts->tier = table->tier;
	parts->tier_start = name->length;
	parts->tier_end = length;
	return true;
}

/* Maps a character to one of 64 bits. Some characters share a bit. */
static uint64_t letter_bit(char letter)
{
	return UINT64_C(1) << (unsigned char)letter % 64;
}

/* `*letters` has the bit of each character in `name`, or is 0 until a rule needs the bits. */
static bool rule_matches(const char *text, struct span name, uint64_t *letters)
{
	if (*text != '*')
		return span_starts(name, text);
	if (!*letters) {
		for (size_t i = 0; i < name.length; i++)
			*letters |= letter_bit(name.text[i]);
	}
	/* A dump has thousands of names, and most rules have a letter that a name lacks. */
	for (const char *at = text + 1; *at; at++) {
		if (!(*letters & letter_bit(*at)))
			return false;
	}
	return span_find(name, text + 1);
}

enum role role_by_rules(const struct role_rule *rules, struct span name)
{
	uint64_t letters = 0;

	while (rules->text && !rule_matches(rules->text, name, &letters))
		rules++;
	return rules->role;
}
