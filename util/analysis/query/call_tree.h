// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tree of where each function's time goes or comes from. Nodes are keyed by `func`, so inlined
 * functions have nodes and the tiers of a function share one.
 */
#pragma once

#include "util/analysis/query/histogram.h"

struct call_tree_options {
	/* The roots are the functions that were sampled, and children are callers. */
	bool is_inverted;
	/* Without it "a b a b a" becomes "a b a", which changes no function's share. */
	bool keeps_recursion;
	bool separates_cut_stacks; /* stacks that lack their root go under a node of their own */
	bool is_by_address;	   /* each place in a function is a node of its own */
	bool goes_inwards; /* a row's stacks are taken from its node to the sampled address */
	uint64_t least;	   /* a lighter node is only summed in its parent */
};

#define CUT_STACKS (NO_FRAME - 1)

struct call_node {
	/* A projected frame; or, below the root, CUT_STACKS or NO_FRAME for those stacks. */
	uint32_t frame;
	const char *name; /* as in a frame, of one of its tiers; may be NULL */
	struct total total, self;
	const struct call_node *parent; /* NULL for the root and its children */
	struct call_node *children;	/* heaviest first */
	uint32_t child_count;
	uint32_t light_count; /* of the children that are not listed */
	struct total light;
};

struct call_tree {
	struct call_node root; /* stands for all samples */
	struct projection *projection;
	struct call_node *nodes; /* all but the root */
	size_t node_count;
};

/* The path from the root to the current node. A tree can be too deep for a recursive walk. */
struct call_walk {
	struct call_level {
		const struct call_node *parent;
		size_t done;   /* how many of its children have been visited */
		size_t margin; /* for the view */
	} * items;
	size_t count, capacity;
};

static inline void call_walk_enter(struct call_walk *walk, const struct call_node *parent)
{
	vector_push(walk, (struct call_level){ .parent = parent });
}

/*
 * Builds the tree of the whole column if `stacks` is NULL. Otherwise it takes only `stacks`, each
 * from the node that put it in its row.
 */
struct call_tree call_tree_of(const struct profile *profile, uint32_t column,
			      const struct row_stacks *stacks,
			      const struct call_tree_options *options);

static inline bool call_node_is_function(const struct call_node *node)
{
	return node->frame < CUT_STACKS;
}

/* For a node that is no function, only `definition.func` is set, to a name in brackets. */
struct projected call_node_frame(const struct call_tree *tree, const struct call_node *node);

void call_tree_free(struct call_tree *tree);
