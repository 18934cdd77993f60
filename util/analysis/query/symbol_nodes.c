// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/symbol_nodes.h"

#include "util/symbols/naming/names.h"

bool symbol_nodes_match(struct symbol_nodes *found, uint32_t location, size_t source)
{
	const size_t most = 62;
	uint64_t *known = vector_slot(&found->matches, location);

	if (likely(*known && source < most))
		return *known >> (source + 1) & 1;

	const struct code *code = profile_code(found->profile);
	const char *symbol = found->symbol;
	struct sources sources = code_sources(code, location);

	*known = 1 | (!sources.count && location_is_in(code, location, symbol)) << 1;
	for (size_t i = 0; i < min_u64(sources.count, most); i++)
		*known |= (uint64_t)source_is_named(code, code_function_at(code, location),
						    &sources.items[i], symbol)
			  << (i + 1);
	return source < most ? *known >> (source + 1) & 1
			     : source_is_named(code, code_function_at(code, location),
					       &sources.items[source], symbol);
}

static bool has_the_symbol(struct symbol_nodes *found, uint32_t location)
{
	for (size_t i = code_sources(profile_code(found->profile), location).count ?: 1; i--;) {
		if (symbol_nodes_match(found, location, i))
			return true;
	}
	return false;
}

struct symbol_nodes symbol_nodes_find(const struct profile *profile, const char *symbol)
{
	const struct stack_tree *tree = profile_tree(profile);
	uint32_t location_count = code_location_count(profile_code(profile));
	uint32_t *nearest = must_calloc(tree->nodes.count + 1, sizeof(*nearest));
	struct symbol_nodes found = { profile, symbol, .nearest = nearest };
	SCOPED_FREE bool *has_symbol = must_calloc(location_count + 1, sizeof(*has_symbol));

	for (uint32_t location = 0; location < location_count; location++)
		has_symbol[location] = has_the_symbol(&found, location);
	for (uint32_t node = EMPTY_STACK + 1; node < tree->nodes.count; node++) {
		uint32_t parent = tree->nodes.items[node].parent;
		bool is_called = parent != EMPTY_STACK && nearest[parent] == parent &&
				 has_symbol[tree->nodes.items[parent].frame];

		nearest[node] = is_called || has_symbol[tree->nodes.items[node].frame]
					? node
					: nearest[parent];
	}
	return found;
}

uint32_t symbol_nodes_innermost(struct symbol_nodes *found, uint32_t stack)
{
	const struct stack_node *nodes = profile_tree(found->profile)->nodes.items;
	uint32_t node = found->nearest[stack];

	return node == EMPTY_STACK || has_the_symbol(found, nodes[node].frame) ? node
									       : nodes[node].parent;
}

void symbol_nodes_free(struct symbol_nodes *found)
{
	vector_free(&found->matches);
	free(found->nearest);
}
