// SPDX-License-Identifier: GPL-2.0-only
#include "util/code/copy.h"

#include "format/base/pool.h"
#include "format/base/table.h"

/* What must agree in two locations, beside their sources. */
struct likeness {
	uint64_t offset;
	uint32_t function, module;
	uint64_t flags;
};

struct code_merger {
	struct code *target;
	struct pool known;	  /* a struct likeness, then the sources */
	struct numbers locations; /* parallel to `known` */
	TABLE(struct known_definition {
		struct definition key;
		uint32_t number;
	}) definitions;
	VECTOR(struct source) sources;
	struct buffer key;
};

struct code_merger *code_merger_new(struct code *target)
{
	struct code_merger *merger = must_calloc(1, sizeof(*merger));

	merger->target = target;
	return merger;
}

void code_merger_free(struct code_merger *merger)
{
	if (!merger)
		return;
	pool_free(&merger->known);
	vector_free(&merger->locations);
	table_free(&merger->definitions);
	vector_free(&merger->sources);
	buffer_free(&merger->key);
	free(merger);
}

static struct position copy_position(struct code *to, struct position position)
{
	position.file = code_string(to, position.file);
	return position;
}

static uint32_t copy_definition(struct code_merger *merger, const struct definition *definition)
{
	struct code *to = merger->target;
	struct definition copy = { code_string(to, definition->func),
				   code_string(to, definition->dso),
				   copy_position(to, definition->at) };
	struct known_definition *known = table_get(&merger->definitions, copy);

	return known->number = known->number ?: code_add_definition(to, &copy);
}

static struct source copy_source(struct code_merger *merger, const struct code *from,
				 struct source source)
{
	struct code *to = merger->target;

	source.definition = copy_definition(merger, code_definition(from, source.definition));
	source.name = code_string(to, source.name);
	source.at = copy_position(to, source.at);
	source.generated =
		source.generated ? code_position(to, copy_position(to, *source.generated)) : NULL;
	return source;
}

static uint32_t copy_function(struct code_merger *merger, const struct code *from,
			      struct function function)
{
	struct code *to = merger->target;
	uint32_t number;

	function.key.name = code_string(to, function.key.name);
	function.key.raw_name = code_string(to, function.key.raw_name);
	function.key.dso = code_string(to, function.key.dso);
	function.key.build_id = code_string(to, function.key.build_id);

	struct function *copy = code_add_function(to, &function.key, &number);

	if (!copy->definition) {
		*copy = function;
		copy->definition =
			copy_definition(merger, code_definition(from, function.definition));
	}
	copy->versions = max_u64(copy->versions, function.versions);
	return number;
}

static uint32_t copy_module(struct code *to, struct module module)
{
	/* Each run has a dump of its own, which must not keep equal code apart. */
	if (module.kind == CODE_JIT)
		module = (struct module){ JIT_DSO, .kind = CODE_JIT };
	module.path = code_string(to, module.path);
	module.build_id = code_string(to, module.build_id);
	return code_add_module(to, &module);
}

uint32_t code_merge_location(struct code_merger *merger, const struct code *from, uint32_t number)
{
	struct code *to = merger->target;
	struct location location = *code_location(from, number);
	bool is_named = code_function(from, location.function)->key.name;

	location.function = copy_function(merger, from, *code_function(from, location.function));
	if (location.module != NO_MODULE)
		location.module = copy_module(to, *code_module(from, location.module));
	merger->sources.count = 0;
	for (size_t i = 0; i < location.source_count; i++)
		vector_push(&merger->sources, copy_source(merger, from, location.sources[i]));

	struct likeness likeness = { is_named ? location.offset : location.addr - location.base,
				     location.function, location.module,
				     location.is_return | location.is_joined << 1 };

	merger->key.size = 0;
	buffer_bytes(&merger->key, &likeness, sizeof(likeness));
	buffer_bytes(&merger->key, merger->sources.items,
		     merger->sources.count * sizeof(struct source));

	uint32_t known = pool_intern(&merger->known, merger->key.data, merger->key.size);

	if (known == merger->locations.count) {
		location.sources = location.source_count
					   ? code_keep_sources(to, merger->sources.items,
							       merger->sources.count)
					   : NULL;
		vector_push(&merger->locations, code_add_location(to, &location));
	}
	return merger->locations.items[known];
}
