// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/code/derive.h"

static uint32_t function_for(struct code *code, struct function like, const struct source *source)
{
	bool is_generated = !like.key.name && (like.key.why_unnamed == UNNAMED_GENERATED ||
					       like.key.why_unnamed == UNNAMED_UNMAPPED);
	uint32_t number;

	like.key = (struct function_key){ source->name,
					  NULL,
					  like.key.dso,
					  like.key.build_id,
					  0,
					  like.key.kind,
					  source->name ? 0 : UNNAMED_NO_SYMBOL };
	like.definition = source->definition;
	like.versions = 0;
	/* Code that no file holds, and that has a name after all, is some runtime's. */
	if (is_generated && source->name) {
		like.key = (struct function_key){ source->name, .dso = code_string(code, JIT_DSO),
						  .kind = CODE_JIT };
		like.role = ROLE_PROGRAM;
	}

	struct function *function = code_add_function(code, &like.key, &number);

	if (!function->definition)
		*function = like;
	return number;
}

uint32_t code_derive_location(struct code *code, uint32_t number, struct sources sources)
{
	struct location location = *code_location(code, number);
	const struct function *holder = code_function(code, location.function);
	struct source *kept =
		(struct source *)code_keep_sources(code, sources.items, sources.count);
	struct source *last = &kept[sources.count - 1];

	if (last->is_inlined || (last->name && last->name != holder->key.name))
		location.function = function_for(code, *holder, last);
	last->is_inlined = false;
	location.sources = kept;
	location.source_count = sources.count;
	return code_add_location(code, &location);
}

struct source code_rename_source(struct code *code, struct source source, const char *name)
{
	struct definition definition = { name,
					 .dso = code_definition(code, source.definition)->dso };

	source.name = name;
	source.definition = code_add_definition(code, &definition);
	return source;
}

uint32_t code_invent_location(struct code *code, const char *name, struct position at)
{
	struct source source = { name, at,
				 .definition = code_add_definition(
					 code, &(struct definition){ name, .at.file = at.file }) };
	struct location location = { .sources = code_keep_sources(code, &source, 1),
				     .module = NO_MODULE,
				     .source_count = 1,
				     .detail = DETAIL_LINES };
	struct function *function =
		code_add_function(code, &(struct function_key){ .name = name }, &location.function);

	function->definition = function->definition ?: source.definition;
	return code_add_location(code, &location);
}
