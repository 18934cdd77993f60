// SPDX-License-Identifier: GPL-2.0-only
#include "util/stack/tree.h"

static ALWAYS_INLINE uint32_t child_of(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
	struct stack_node wanted = { parent, frame };
	uint32_t next = parent + 1;

	if (next == tree->nodes.count) {
		vector_push(&tree->nodes, wanted);
		return next;
	}
	if (!memcmp(&tree->nodes.items[next], &wanted, sizeof(wanted)))
		return next;

	struct stack_branch *branch = table_get(&tree->branches, wanted);

	if (!branch->node) {
		branch->node = tree->nodes.count;
		vector_push(&tree->nodes, wanted);
	}
	return branch->node;
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
	vector_slot(&tree->nodes, EMPTY_STACK);
	return child_of(tree, parent, frame);
}

uint32_t stack_tree_add(struct stack_tree *tree, const struct numbers *frames)
{
	uint32_t node = EMPTY_STACK;

	vector_slot(&tree->nodes, EMPTY_STACK);
	for (size_t i = frames->count; i--;)
		node = child_of(tree, node, frames->items[i]);
	return node;
}

uint32_t *stack_tree_ranks(const struct stack_tree *tree)
{
	const struct stack_node *nodes = tree->nodes.items;
	uint32_t *ranks = must_calloc(tree->nodes.count + 1, sizeof(*ranks));
	/* The first loop counts the nodes below each. The second reuses the array: once a node has
	 * its rank, its item is the highest rank given out in its subtree. */
	SCOPED_FREE uint32_t *below = must_calloc(tree->nodes.count + 1, sizeof(*below));

	for (size_t node = tree->nodes.count; node-- > 1;)
		below[nodes[node].parent] += below[node] + 1;
	below[EMPTY_STACK] = 0;
	for (size_t node = 1; node < tree->nodes.count; node++) {
		ranks[node] = below[nodes[node].parent] + 1;
		below[nodes[node].parent] += below[node] + 1;
		below[node] = ranks[node];
	}
	return ranks;
}

void stack_tree_free(struct stack_tree *tree)
{
	vector_free(&tree->nodes);
	table_free(&tree->branches);
}
