// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/call_tree.h"

#include "util/stack/tree.h"

#define LONGEST_CYCLE 16

struct spot_facts {
	const char *name;
	uint32_t last_depth; /* in the path in hand; stale unless the path has the spot there */
	bool is_seen;
	bool can_recurse;
};

struct builder {
	const struct profile *profile;
	const struct call_tree_options *options;
	struct spots *spots;
	VECTOR(struct spot_facts) facts; /* by spot */
	struct stack_tree tree;
	VECTOR(struct total) ending; /* by node: the stacks that end there */

	/* The stack in hand, outermost first. Its last `repeated` spots equal those `cycle` before.
	 */
	struct numbers path;
	size_t cycle, repeated;
};

static void learn_spot(struct builder *builder, struct spot_facts *facts, uint32_t location,
		       size_t source)
{
	const struct code *code = profile_code(builder->profile);
	const struct function *holder = code_function_at(code, location);
	struct sources sources = code_sources(code, location);

	facts->name = sources.count ? sources.items[source].name : holder->key.name;
	facts->can_recurse = facts->name && (!holder->key.name || function_can_recurse(holder));
	facts->is_seen = true;
}

static void drop_last_cycle(struct builder *builder)
{
	struct numbers *path = &builder->path;
	bool is_recursion = false;

	for (size_t i = path->count - builder->cycle; i < path->count; i++)
		is_recursion |= builder->facts.items[path->items[i]].can_recurse;
	for (size_t i = 0; is_recursion && i < builder->cycle; i++)
		builder->facts.items[path->items[--path->count]].last_depth -= builder->cycle;
	builder->repeated = 0;
}

static void descend(struct builder *builder, uint32_t spot, struct spot_facts *facts)
{
	struct numbers *path = &builder->path;
	size_t depth = path->count, cycle = depth - facts->last_depth;
	bool repeats = facts->last_depth < depth && cycle <= LONGEST_CYCLE &&
		       path->items[facts->last_depth] == spot;

	vector_push(path, spot);
	facts->last_depth = depth;
	builder->repeated = !repeats ? 0 : cycle == builder->cycle ? builder->repeated + 1 : 1;
	builder->cycle = cycle;
	if (repeats && builder->repeated == cycle && !builder->options->keeps_recursion)
		drop_last_cycle(builder);
}

static void add_stack(struct builder *builder, const struct entry *entry, size_t start)
{
	const struct call_tree_options *options = builder->options;
	struct frame_list stack = profile_stack(builder->profile, entry->key.stack);
	bool is_cut = stop_is_cut(entry->key.stop);

	if (options->goes_inwards) {
		/* A row's own samples have no callees, so perf shows their callers. */
		stack.count = start ? start + 1 : stack.count;
		start = 0;
	}
	builder->path.count = builder->repeated = 0;
	if (is_cut && options->parts_cut_stacks && !options->is_inverted)
		vector_push(&builder->path, CUT_STACKS);
	for (size_t at = stack.count; at-- > start;) {
		struct frame_list spots = spots_of_all(builder->spots, stack.items[at]);

		for (size_t i = spots.count; i--;) {
			struct spot_facts *facts = vector_slot(&builder->facts, spots.items[i]);

			if (unlikely(!facts->is_seen))
				learn_spot(builder, facts, stack.items[at], i);
			descend(builder, spots.items[i], facts);
		}
	}
	if (!options->is_inverted)
		numbers_reverse(&builder->path);

	uint32_t node = stack_tree_add(&builder->tree, &builder->path);

	total_add(vector_slot(&builder->ending, node), entry->total);
}

struct heavy_node {
	uint32_t parent, node;
	uint64_t period;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct heavy_node *a = left, *b = right;

	return compare_u64(a->parent, b->parent) ?: compare_u64(b->period, a->period) ?: compare_u64(a->node, b->node);
}

/* Copies the nodes that are heavy enough, with the children of each side by side. */
static void keep_heavy(struct builder *builder, struct call_tree *tree)
{
	const struct stack_node *nodes = builder->tree.nodes.items;
	size_t count = builder->tree.nodes.count ?: 1;
	SCOPED_FREE struct total *totals = must_calloc(count, sizeof(*totals));
	SCOPED_FREE struct call_node **copies = must_calloc(count, sizeof(struct call_node *));
	VECTOR(struct heavy_node) heavy = { 0 };

	vector_slot(&builder->ending, count - 1);
	for (size_t node = count; --node != EMPTY_STACK;) {
		total_add(&totals[node], builder->ending.items[node]);
		total_add(&totals[nodes[node].parent], totals[node]);
		if (totals[node].period >= builder->options->least)
			vector_push(&heavy, (struct heavy_node){ nodes[node].parent, node,
								 totals[node].period });
	}
	vector_sort(&heavy, compare_nodes);
	tree->root = (struct call_node){ NO_SPOT, .total = totals[EMPTY_STACK],
					 .self = builder->ending.items[EMPTY_STACK] };
	total_add(&tree->root.total, tree->root.self);
	tree->nodes = must_calloc(heavy.count, sizeof(*tree->nodes));
	copies[EMPTY_STACK] = &tree->root;
	vector_each(kept, &heavy) {
		struct call_node *parent = copies[kept->parent],
				 *copy = copies[kept->node] = &tree->nodes[kept - heavy.items];
		uint32_t spot = nodes[kept->node].frame;

		*copy = (struct call_node){ spot,
					    spot == CUT_STACKS ? NULL
							       : builder->facts.items[spot].name,
					    .total = totals[kept->node] };
		if (!builder->options->is_inverted)
			copy->self = builder->ending.items[kept->node];
		else if (kept->parent == EMPTY_STACK)
			copy->self = copy->total;
		parent->children = parent->children ?: copy;
		parent->child_count++;
	}
	for (size_t node = EMPTY_STACK + 1; node < count; node++) {
		struct call_node *parent = copies[nodes[node].parent];

		if (parent && !copies[node]) {
			parent->light_count++;
			total_add(&parent->light, totals[node]);
		}
	}
	vector_free(&heavy);
}

struct call_tree call_tree_of(const struct profile *profile, uint32_t column,
			      const struct row_stacks *stacks,
			      const struct call_tree_options *options)
{
	static const struct sort_keys by_func = { { { SORT_FUNC, "func" } }, .count = 1 };
	static const struct sort_keys by_address = {
		{ { SORT_FUNC, "func" }, { SORT_SYMOFF, "symoff" }, { SORT_SRCLINE, "srcline" } },
		.count = 3
	};
	struct call_tree tree = { .spots = spots_new(profile_code(profile), options->is_by_address
										    ? &by_address
										    : &by_func) };
	struct builder builder = { profile, options, .spots = tree.spots };
	struct entries entries = profile_entries(profile);

	for (size_t i = 0; i < (stacks ? stacks->count : entries.count); i++) {
		const struct entry *entry = &entries.items[stacks ? stacks->items[i].entry : i];

		if (entry->key.column == column)
			add_stack(&builder, entry, stacks ? stacks->items[i].start : 0);
	}
	keep_heavy(&builder, &tree);
	vector_free(&builder.facts);
	stack_tree_free(&builder.tree);
	vector_free(&builder.ending);
	vector_free(&builder.path);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	if (tree->spots)
		spots_free(tree->spots);
	free(tree->nodes);
}
