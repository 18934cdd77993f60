// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/sites.h"

#include "format/io/path.h"

static const char *readable_name(struct sites *sites, const struct code *code,
				 const struct source *source)
{
	if (!source->name)
		return NULL;

	struct readable_name *known = table_get(&sites->readable, source->name);

	if (!known->text) {
		SCOPED(buffer) text = { 0 };

		source_put_name(code, source, &text);
		known->text = pool_string(&sites->names, buffer_terminated(&text));
	}
	return known->text;
}

static uint32_t intern_run(struct sites *sites, const struct code *code, uint32_t location,
			   struct numbers *run)
{
	struct sources sources = code_sources(code, location);
	const struct function_key *function = &code_function_at(code, location)->key;

	run->count = 0;
	for (size_t i = sources.count; i--;) {
		const struct source *source = &sources.items[i];
		struct label_key label = {
			.name = readable_name(sites, code, source),
			.tier = code_function_at(code, location)->tier,
			.dso = source->name ? NULL : function->dso,
			.kind = function->kind,
			.is_inlined = source->is_inlined,
			.is_joined = code_location(code, location)->is_joined,
		};

		vector_push(run, table_number(&sites->labels, label));
	}
	return pool_intern(&sites->runs, run->items, run->count * sizeof(*run->items));
}

struct sites sites_of(const struct profile *profile)
{
	const struct code *code = profile_code(profile);
	struct sites sites = { .node_by_stack = must_calloc(profile_stack_count(profile),
							    sizeof(uint32_t)) };
	SCOPED_FREE uint32_t *run_by_location =
		must_calloc(code_location_count(code), sizeof(uint32_t)); /* plus 1 */
	struct numbers scratch = { 0 }, runs = { 0 };

	for (size_t i = 0; i < profile_stack_count(profile); i++) {
		struct frame_list stack = profile_stack(profile, i);

		runs.count = 0;
		vector_each(location, &stack) {
			uint32_t *run = &run_by_location[*location];

			*run = *run ?: 1 + intern_run(&sites, code, *location, &scratch);
			vector_push(&runs, *run - 1);
		}
		sites.node_by_stack[i] = stack_tree_add(&sites.tree, &runs);
	}
	vector_free(&scratch);
	vector_free(&runs);
	return sites;
}

void sites_free(struct sites *sites)
{
	table_free(&sites->labels);
	pool_free(&sites->runs);
	pool_free(&sites->names);
	table_free(&sites->readable);
	stack_tree_free(&sites->tree);
	free(sites->node_by_stack);
}

void sites_expand(const struct sites *sites, uint32_t node, struct numbers *path)
{
	const struct stack_node *nodes = sites->tree.nodes.items;

	for (path->count = 0; node != EMPTY_STACK; node = nodes[node].parent) {
		const struct pooled *run = &sites->runs.entries.items[nodes[node].frame];
		const uint32_t *numbers = run->bytes;

		for (size_t i = run->size / sizeof(*numbers); i--;)
			vector_push(path, numbers[i]);
	}
	numbers_reverse(path);
}

void label_name(const struct label *label, struct buffer *b)
{
	const struct label_key *key = &label->key;
	const char *object = key->dso ? short_path(key->dso) : UNKNOWN_NAME;

	if (key->name || key->is_inlined)
		buffer_text(b, key->name ?: UNKNOWN_INLINED);
	else
		buffer_printf(b, *object == '[' ? "%s" : "[%s]", object);
}
