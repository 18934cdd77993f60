// SPDX-License-Identifier: GPL-2.0-only
#include "util/code/code.h"

#include "format/base/pool.h"
#include "format/base/table.h"

struct code {
	struct pool strings;
	TABLE(struct { struct module key; }) modules;
	TABLE(struct { struct definition key; }) definitions;
	TABLE(struct function) functions;
	VECTOR(struct location) locations;
	struct arena sources;
};

struct code *code_new(void)
{
	return must_calloc(1, sizeof(struct code));
}

void code_free(struct code *code)
{
	if (!code)
		return;
	pool_free(&code->strings);
	table_free(&code->modules);
	table_free(&code->definitions);
	table_free(&code->functions);
	vector_free(&code->locations);
	arena_free(&code->sources);
	free(code);
}

const char *code_string(struct code *code, const char *text)
{
	return text ? pool_string(&code->strings, text) : NULL;
}

uint32_t code_add_module(struct code *code, const struct module *module)
{
	return table_number(&code->modules, *module);
}

uint32_t code_add_definition(struct code *code, const struct definition *definition)
{
	return table_number(&code->definitions, *definition);
}

struct function *code_add_function(struct code *code, const struct function_key *key,
				   uint32_t *number)
{
	*number = table_number(&code->functions, *key);
	return &code->functions.items[*number];
}

const struct source *code_keep_sources(struct code *code, const struct source *sources,
				       size_t count)
{
	return arena_copy(&code->sources, sources, count * sizeof(*sources));
}

uint32_t code_add_location(struct code *code, const struct location *location)
{
	struct location copy =
		*location; /* it may be one of the table's, which are about to move */

	vector_push(&code->locations, copy);
	return code->locations.count - 1;
}

void code_set_sources(struct code *code, uint32_t number, struct sources sources,
		      enum detail detail)
{
	struct location *location = &code->locations.items[number];
	size_t count = min_u64(sources.count, UINT16_MAX);
	const struct source *outermost = sources.items + sources.count - count;

	if (count != location->source_count ||
	    memcmp(outermost, location->sources, count * sizeof(*outermost)) != 0)
		location->sources = code_keep_sources(code, outermost, count);
	location->source_count = count;
	location->detail = detail;
}

const struct module *code_module(const struct code *code, uint32_t number)
{
	return &code->modules.items[number].key;
}

const struct definition *code_definition(const struct code *code, uint32_t number)
{
	return &code->definitions.items[number].key;
}

const struct function *code_function(const struct code *code, uint32_t number)
{
	return &code->functions.items[number];
}

const struct location *code_location(const struct code *code, uint32_t number)
{
	return &code->locations.items[number];
}

const struct function *code_function_at(const struct code *code, uint32_t location)
{
	return &code->functions.items[code->locations.items[location].function];
}

struct sources code_sources(const struct code *code, uint32_t number)
{
	const struct location *location = &code->locations.items[number];

	return (struct sources){ location->sources, location->source_count };
}

size_t code_location_count(const struct code *code)
{
	return code->locations.count;
}

size_t code_function_count(const struct code *code)
{
	return code->functions.count;
}

bool function_is_named(const struct function *function, const char *name)
{
	const struct function_key *key = &function->key;

	if (!key->name)
		return !strcmp(name, UNKNOWN_NAME);
	return !strcmp(key->name, name) || (key->raw_name && !strcmp(key->raw_name, name)) ||
	       (key->kind == CODE_JIT && jit_name_abbreviates(key->name, name));
}
