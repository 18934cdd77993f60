// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stacks as nodes of a tree. A node is a frame and the node of its caller, and so stands for the
 * whole stack from the root down to it. Stacks with the same outer frames share those nodes, and
 * whatever is worked out for a node is worked out once for all of them.
 */
#pragma once

#include "format/base/hash_index.h"
#include "format/base/suffix.h"
#include "format/base/vector.h"

/* The root, which has no frame. */
#define EMPTY_STACK 0

/* Frames, innermost first, in memory that something else owns. A frame here is any number. */
struct frame_list {
	const uint32_t *items;
	size_t count;
};

/* For anything that has `items` and a `count`. */
#define frame_list_of(frames) ((struct frame_list){ (frames)->items, (frames)->count })

/* Counts the outer frames that two stacks have in common. */
static inline size_t frame_list_shared(struct frame_list a, struct frame_list b)
{
	return common_suffix(a.items, a.count, b.items, b.count, sizeof(*a.items));
}

/*
 * A thread's next stack is mostly like its last. Code that remembers last stacks has this many
 * slots for them. Threads that share a slot lose only speed.
 */
#define THREAD_SLOTS 256

static inline size_t thread_slot(int32_t tid)
{
	return (uint32_t)tid % THREAD_SLOTS;
}

struct stack_node {
	uint32_t parent; /* always a lower number than the node's own */
	uint32_t frame;
};

/* Starts zeroed. */
struct stack_tree {
	VECTOR(struct stack_node) nodes;
	/* Most nodes directly follow their parent in `nodes`. This index finds all other nodes. */
	struct hash_index branches;
};

/*
 * One stack of a tree, spelled out. Moving it to a similar stack touches only the frames that
 * differ. Starts zeroed, and serves one tree.
 */
struct stack_path {
	FRONT_VECTOR(uint32_t) frames, nodes; /* innermost first */
};

/* Returns the child of `parent` that has this frame, and adds it if it is new. */
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame);
/* Returns the node of a whole stack, and moves `path` to it. */
uint32_t stack_tree_add(struct stack_tree *tree, struct stack_path *path, struct frame_list frames);
/* Moves `path` to a node, and returns its frames. They are valid until the path moves again. */
struct frame_list stack_tree_frames(const struct stack_tree *tree, struct stack_path *path,
				    uint32_t node);
/* A node of a tree_mapper's target tree, and any state that passes from parent to child. */
struct mapped_node {
	uint32_t node, state;
};

/*
 * Maps the stacks of one tree into another, such as from locations to functions. `descend` is
 * called once for each node, not for each frame of each stack. The other members start zeroed.
 */
struct tree_mapper {
	const struct stack_tree *from;
	/* Returns where `frame` leads from `parent`. */
	struct mapped_node (*descend)(void *context, struct mapped_node parent, uint32_t frame);
	void *context;
	struct known_node *known; /* by node of `from` */
	struct numbers unmapped;
};

/* Returns where a stack of `from` ends, if it begins at the node `root` of the other tree. */
struct mapped_node tree_mapper_map(struct tree_mapper *mapper, uint32_t root, uint32_t stack);
void tree_mapper_free(struct tree_mapper *mapper);

/*
 * `values` is indexed by frame. Returns an allocated array that has, for each node, the value of
 * the innermost frame in the node's stack whose value is not 0. A stack without such a frame gets
 * 0.
 */
uint32_t *stack_tree_innermost(const struct stack_tree *tree, const uint32_t *values);

/* Returns each node's place in a walk of the tree that visits parents first. Allocates. */
uint32_t *stack_tree_ranks(const struct stack_tree *tree);
void stack_tree_free(struct stack_tree *tree);
void stack_path_free(struct stack_path *path);
