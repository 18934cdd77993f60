// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/stack/tree.h"

#include "format/base/table.h"

static uint32_t find_or_add_branch(struct stack_tree *tree, struct stack_node wanted)
{
	uint64_t hash = XXH3_64bits_withSeed(&wanted, sizeof(wanted), hash_seed);
	struct hash_probe probe = hash_probe_for(hash);

	for (uint32_t node; hash_index_next(&tree->branches, &probe, &node);) {
		if (!memcmp(&tree->nodes.items[node], &wanted, sizeof(wanted)))
			return node;
	}
	hash_index_add(&tree->branches, hash, tree->nodes.count);
	vector_push(&tree->nodes, wanted);
	return tree->nodes.count - 1;
}

static ALWAYS_INLINE uint32_t child_of(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
	struct stack_node wanted = { parent, frame };
	uint32_t next = parent + 1;

	if (next == tree->nodes.count) {
		vector_push(&tree->nodes, wanted);
		return next;
	}
	return memcmp(&tree->nodes.items[next], &wanted, sizeof(wanted))
		       ? find_or_add_branch(tree, wanted)
		       : next;
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
	vector_slot(&tree->nodes, EMPTY_STACK);
	return child_of(tree, parent, frame);
}

uint32_t stack_tree_add(struct stack_tree *tree, struct stack_path *path, struct frame_list frames)
{
	size_t kept = frame_list_shared(frame_list_of(&path->frames), frames),
	       added = frames.count - kept;
	uint32_t *nodes = front_vector_replace(&path->nodes, kept, added);
	uint32_t node = kept ? nodes[added] : EMPTY_STACK;

	front_vector_set_start(&path->frames, kept, frames.items, added);
	vector_slot(&tree->nodes, EMPTY_STACK);
	while (added--)
		nodes[added] = node = child_of(tree, node, frames.items[added]);
	return node;
}

struct frame_list stack_tree_frames(const struct stack_tree *tree, struct stack_path *path,
				    uint32_t node)
{
	size_t dropped = 0, added = 0;

	/* Numbers fall towards the root, so the higher of two nodes is no ancestor of the other. */
	for (uint32_t at = node;;) {
		uint32_t old =
			dropped < path->nodes.count ? path->nodes.items[dropped] : EMPTY_STACK;

		if (at == old)
			break;
		dropped += at < old;
		added += at > old;
		at = at > old ? tree->nodes.items[at].parent : at;
	}

	size_t kept = path->nodes.count - dropped;
	uint32_t *frames = front_vector_replace(&path->frames, kept, added);
	uint32_t *nodes = front_vector_replace(&path->nodes, kept, added);

	for (size_t i = 0; i < added; i++, node = tree->nodes.items[node].parent) {
		nodes[i] = node;
		frames[i] = tree->nodes.items[node].frame;
	}
	return frame_list_of(&path->frames);
}

struct known_node {
	uint32_t root; /* plus 1; the mapping below holds for stacks that begin there */
	struct mapped_node mapped;
};

struct mapped_node tree_mapper_map(struct tree_mapper *mapper, uint32_t root, uint32_t stack)
{
	const struct stack_node *nodes = mapper->from->nodes.items;
	struct known_node *known = mapper->known =
		mapper->known ?: must_calloc(mapper->from->nodes.count, sizeof(*known));
	uint32_t node = stack;

	for (; node != EMPTY_STACK && known[node].root != root + 1; node = nodes[node].parent)
		vector_push(&mapper->unmapped, node);

	struct mapped_node mapped =
		node == EMPTY_STACK ? (struct mapped_node){ .node = root } : known[node].mapped;

	while (mapper->unmapped.count) {
		node = mapper->unmapped.items[--mapper->unmapped.count];
		mapped = mapper->descend(mapper->context, mapped, nodes[node].frame);
		known[node] = (struct known_node){ root + 1, mapped };
	}
	return mapped;
}

void tree_mapper_free(struct tree_mapper *mapper)
{
	free(mapper->known);
	vector_free(&mapper->unmapped);
}

uint32_t *stack_tree_innermost(const struct stack_tree *tree, const uint32_t *values)
{
	const struct stack_node *nodes = tree->nodes.items;
	uint32_t *innermost = must_alloc((tree->nodes.count + 1) * sizeof(*innermost));

	innermost[EMPTY_STACK] = 0;
	for (size_t node = EMPTY_STACK + 1; node < tree->nodes.count; node++)
		innermost[node] = values[nodes[node].frame] ?: innermost[nodes[node].parent];
	return innermost;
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
	hash_index_free(&tree->branches);
}

void stack_path_free(struct stack_path *path)
{
	front_vector_free(&path->frames);
	front_vector_free(&path->nodes);
}
