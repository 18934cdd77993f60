// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/call_tree.h"

#define LONGEST_CYCLE 16

struct frame_facts {
	const char *name;
	bool is_seen;
	bool can_recurse;
};

/* The stacks that end at a node, and later all that pass through it. */
struct node_sum {
	struct total total;
	uint32_t first_stack; /* counts from 1; 0 if there is none */
};

struct builder {
	const struct profile *profile;
	const struct call_tree_options *options;
	struct projection *projection;
	VECTOR(struct frame_facts) facts; /* by projected frame */
	struct stack_tree top_down, inverted;
	struct tree_mapper mapper; /* from the profile's tree to `top_down` */
	struct stack_path path;
	VECTOR(struct node_sum) sums; /* by node of the tree that is shown */
};

static void learn_frames(struct builder *builder)
{
	const struct code *code = profile_code(builder->profile);

	for (uint32_t location = 0; location < code_location_count(code); location++) {
		const struct function *holder = code_function_at(code, location);
		struct sources sources = code_sources(code, location);
		struct frame_list frames = projection_of_location(builder->projection, location);

		for (size_t i = 0; i < frames.count; i++) {
			struct frame_facts *facts = vector_slot(&builder->facts, frames.items[i]);

			if (facts->is_seen)
				continue;
			facts->name = sources.count ? sources.items[i].name : holder->key.name;
			facts->can_recurse =
				facts->name && (!holder->key.name || function_can_recurse(holder));
			facts->is_seen = true;
		}
	}
}

/*
 * Returns the distance from a new child of `node` to the nearest ancestor with `frame`, or 0 if
 * there is none within LONGEST_CYCLE.
 */
static uint32_t distance_to_last(const struct stack_node *nodes, uint32_t node, uint32_t frame)
{
	for (uint32_t distance = 1; node != EMPTY_STACK && distance <= LONGEST_CYCLE; distance++) {
		if (nodes[node].frame == frame)
			return distance;
		node = nodes[node].parent;
	}
	return 0;
}

/*
 * Packs the `state` of a mapped_node, which says that the node's last `repeated` frames equal the
 * frames `cycle` levels above them.
 */
static uint32_t fold_state(uint32_t cycle, uint32_t repeated)
{
	return cycle << 8 | repeated;
}

/*
 * Adds `frame` below `at`. If that completes the second turn of a recursive cycle, this returns the
 * node at the end of the first turn instead.
 */
static struct mapped_node descend_folding(struct builder *builder, struct mapped_node at,
					  uint32_t frame)
{
	const struct stack_node *nodes = builder->top_down.nodes.items;
	uint32_t cycle = distance_to_last(nodes, at.node, frame);
	uint32_t repeated = cycle == at.state >> 8 ? (at.state & 0xff) + 1 : 1;

	if (cycle && repeated == cycle) {
		bool is_recursion = builder->facts.items[frame].can_recurse;
		uint32_t first_turn = at.node;

		for (uint32_t i = 1; i < cycle; i++, first_turn = nodes[first_turn].parent)
			is_recursion |= builder->facts.items[nodes[first_turn].frame].can_recurse;
		if (is_recursion)
			return (struct mapped_node){ .node = first_turn };
		cycle = 0;
	}
	return (struct mapped_node){ stack_tree_child(&builder->top_down, at.node, frame),
				     cycle ? fold_state(cycle, repeated) : 0 };
}

static struct mapped_node descend(void *context, struct mapped_node at, uint32_t location)
{
	struct builder *builder = context;
	struct frame_list frames = projection_of_location(builder->projection, location);

	for (size_t i = frames.count; i--;) {
		if (builder->options->keeps_recursion)
			at.node = stack_tree_child(&builder->top_down, at.node, frames.items[i]);
		else
			at = descend_folding(builder, at, frames.items[i]);
	}
	return at;
}

/* Returns the node of `top_down` at which the part of a stack that is shown ends. */
static uint32_t map_stack(struct builder *builder, const struct entry *entry, uint32_t node)
{
	const struct call_tree_options *options = builder->options;
	struct mapped_node at = { .node = EMPTY_STACK };

	if (node == EMPTY_STACK)
		return stack_tree_child(&builder->top_down, EMPTY_STACK, NO_FRAME);
	if (stop_is_cut(entry->key.stop) && options->separates_cut_stacks && !options->is_inverted)
		at.node = stack_tree_child(&builder->top_down, EMPTY_STACK, CUT_STACKS);
	/* A row's own samples have no callees, so perf shows their callers. */
	if (!options->goes_inwards || node == entry->key.stack)
		return tree_mapper_map(&builder->mapper, at.node, node).node;

	struct frame_list stack = profile_stack(builder->profile, &builder->path, entry->key.stack);
	size_t count = 1;

	while (builder->path.nodes.items[count - 1] != node)
		count++;
	while (count--)
		at = descend(builder, at, stack.items[count]);
	return at.node;
}

static uint32_t invert(struct builder *builder, uint32_t node)
{
	const struct stack_node *nodes = builder->top_down.nodes.items;
	uint32_t inverted = EMPTY_STACK;

	for (; node != EMPTY_STACK; node = nodes[node].parent)
		inverted = stack_tree_child(&builder->inverted, inverted, nodes[node].frame);
	return inverted;
}

static void add_stacks(struct builder *builder, uint32_t column, const struct row_stacks *stacks)
{
	struct entries entries = profile_entries(builder->profile);

	for (size_t i = 0; i < (stacks ? stacks->count : entries.count); i++) {
		const struct entry *entry = &entries.items[stacks ? stacks->items[i].entry : i];

		if (entry->key.column != column)
			continue;

		uint32_t node = map_stack(builder, entry,
					  stacks ? stacks->items[i].node : entry->key.stack);
		struct node_sum *sum =
			vector_slot(&builder->sums,
				    builder->options->is_inverted ? invert(builder, node) : node);

		total_add(&sum->total, entry->total);
		sum->first_stack = sum->first_stack ?: i + 1;
	}
}

struct heavy_node {
	uint32_t parent, node;
	struct node_sum sum;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct heavy_node *a = left, *b = right;

	return compare_u64(a->parent, b->parent) ?: compare_u64(b->sum.total.period, a->sum.total.period) ?: compare_u64(a->sum.first_stack, b->sum.first_stack);
}

/* Adds each node's sum to its parent's. Children come after their parents, so one pass does. */
static void sum_upwards(struct node_sum *sums, const struct stack_node *nodes, size_t count)
{
	for (size_t node = count; --node != EMPTY_STACK;) {
		struct node_sum *parent = &sums[nodes[node].parent];

		total_add(&parent->total, sums[node].total);
		/* Subtracting 1 turns 0, which means no stack, into the greatest number. */
		if (sums[node].first_stack - 1 < parent->first_stack - 1)
			parent->first_stack = sums[node].first_stack;
	}
}

static void take_from_self(struct call_node *parent, struct total child)
{
	parent->self.samples -= child.samples;
	parent->self.period -= child.period;
}

/* Copies the nodes that are heavy enough, with the children of each side by side. */
static void keep_heavy(struct builder *builder, const struct stack_tree *all,
		       struct call_tree *tree)
{
	const struct stack_node *nodes = all->nodes.items;
	size_t count = all->nodes.count ?: 1;
	struct node_sum *sums = vector_slot(&builder->sums, count - 1) - (count - 1);
	SCOPED_FREE uint32_t *copies = must_calloc(count, sizeof(*copies)); /* by node, plus 1 */
	VECTOR(struct heavy_node) heavy = { 0 };

	sum_upwards(sums, nodes, count);
	/* Folding leaves nodes behind through which no stack passes. */
	for (uint32_t node = EMPTY_STACK + 1; node < count; node++) {
		if (sums[node].first_stack && sums[node].total.period >= builder->options->least)
			vector_push(&heavy,
				    (struct heavy_node){ nodes[node].parent, node, sums[node] });
	}
	vector_sort(&heavy, compare_nodes);
	tree->root = (struct call_node){ NO_FRAME, .total = sums->total, .self = sums->total };
	tree->nodes = must_calloc(heavy.count, sizeof(*tree->nodes));
	tree->node_count = heavy.count;
	for (size_t i = 0; i < heavy.count; i++) {
		const struct heavy_node *kept = &heavy.items[i];
		struct call_node *parent =
			kept->parent ? &tree->nodes[copies[kept->parent] - 1] : &tree->root;
		uint32_t frame = nodes[kept->node].frame;

		copies[kept->node] = i + 1;
		tree->nodes[i] = (struct call_node){
			frame,
			frame < builder->facts.count ? builder->facts.items[frame].name : NULL,
			.total = kept->sum.total, .parent = kept->parent ? parent : NULL
		};
		if (!builder->options->is_inverted || kept->parent == EMPTY_STACK)
			tree->nodes[i].self = kept->sum.total;
		parent->children = parent->children ?: &tree->nodes[i];
		parent->child_count++;
	}
	for (uint32_t node = EMPTY_STACK + 1; node < count; node++) {
		uint32_t above = nodes[node].parent;

		if (!sums[node].first_stack || (above != EMPTY_STACK && !copies[above]))
			continue;

		struct call_node *parent = above ? &tree->nodes[copies[above] - 1] : &tree->root;

		if (!builder->options->is_inverted || above == EMPTY_STACK)
			take_from_self(parent, sums[node].total);
		if (!copies[node]) {
			parent->light_count++;
			total_add(&parent->light, sums[node].total);
		}
	}
	vector_free(&heavy);
}

struct call_tree call_tree_of(const struct profile *profile, uint32_t column,
			      const struct row_stacks *stacks,
			      const struct call_tree_options *options)
{
	struct call_tree tree = {
		.projection = projection_by(profile_code(profile),
					    options->is_by_address ? "func,symoff,srcline" : "func")
	};
	struct builder builder = { profile, options, tree.projection,
				   .mapper = { profile_tree(profile), descend,
					       .context = &builder } };

	projection_mark_inferred(tree.projection);
	if (!stacks || !options->keeps_recursion)
		learn_frames(&builder);
	add_stacks(&builder, column, stacks);
	tree_mapper_free(&builder.mapper);
	keep_heavy(&builder, options->is_inverted ? &builder.inverted : &builder.top_down, &tree);
	vector_free(&builder.facts);
	stack_tree_free(&builder.top_down);
	stack_tree_free(&builder.inverted);
	stack_path_free(&builder.path);
	vector_free(&builder.sums);
	return tree;
}

struct projected call_node_frame(const struct call_tree *tree, const struct call_node *node)
{
	if (call_node_is_function(node))
		return projection_get(tree->projection, node->frame);
	return (struct projected){ .definition.func = node->frame == CUT_STACKS
							      ? "[stacks that are cut]"
							      : NO_FRAMES_NAME };
}

void call_tree_free(struct call_tree *tree)
{
	if (tree->projection)
		projection_free(tree->projection);
	free(tree->nodes);
}
