// SPDX-License-Identifier: GPL-2.0-only
#include "util/stack/tree.h"

#include "tests/support/support.h"

#define STACKS 500

/* One frame for each character, innermost first. */
static uint32_t add(struct stack_tree *tree, const char *frames)
{
	struct numbers list = { 0 };

	for (; *frames; frames++)
		vector_push(&list, (uint8_t)*frames);

	uint32_t node = stack_tree_add(tree, &list);

	vector_free(&list);
	return node;
}

Test(stack_tree, stacks_that_begin_alike_share_nodes)
{
	SCOPED(stack_tree) tree = { 0 };
	uint32_t leaf = add(&tree, "cba"), sibling = add(&tree, "dba");

	cr_expect_eq(add(&tree, ""), EMPTY_STACK);
	cr_expect_eq(tree.nodes.count, 5);
	cr_expect_eq(tree.nodes.items[leaf].parent, add(&tree, "ba"));
	cr_expect_eq(stack_tree_child(&tree, add(&tree, "ba"), 'd'), sibling);
}

Test(stack_tree, each_stack_has_one_node_that_spells_it)
{
	SCOPED(stack_tree) tree = { 0 };
	char stacks[STACKS][8] = { 0 };
	uint32_t nodes[STACKS];
	uint64_t state = 1;

	for (size_t i = 0; i < STACKS; i++) {
		for (size_t depth = next_random(&state) % sizeof(*stacks); depth--;)
			stacks[i][depth] = (char)('a' + next_random(&state) % 3);
		nodes[i] = add(&tree, stacks[i]);
	}
	for (size_t i = 0; i < STACKS; i++) {
		uint32_t node = nodes[i];

		cr_assert_eq(add(&tree, stacks[i]), node);
		for (const char *frame = stacks[i]; *frame; frame++) {
			cr_assert_eq(tree.nodes.items[node].frame, (uint8_t)*frame);
			cr_assert_lt(tree.nodes.items[node].parent, node);
			node = tree.nodes.items[node].parent;
		}
		cr_assert_eq(node, EMPTY_STACK);
	}
}

Test(stack_tree, ranks_put_a_subtree_before_its_next_sibling)
{
	static const char *const walk[] = { "", "a", "ba", "dba", "ca", "x", "yx" };
	SCOPED(stack_tree) tree = { 0 };

	add(&tree, "ba");
	add(&tree, "yx");
	add(&tree, "ca");
	add(&tree, "dba");

	SCOPED_FREE uint32_t *ranks = stack_tree_ranks(&tree);

	for (size_t i = 0; i < ARRAY_SIZE(walk); i++)
		cr_expect_eq(ranks[add(&tree, walk[i])], i, "%s", walk[i]);
}
