// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stacks as nodes of a tree, so that those which begin alike share their memory. A node stands for
 * the whole stack from the root down to it. A parent's number is always lower than its child's.
 */
#pragma once

#include "format/base/table.h"

#define EMPTY_STACK 0

struct stack_node {
	uint32_t parent;
	uint32_t frame;
};

/* Starts zeroed. A frame is any number. */
struct stack_tree {
	VECTOR(struct stack_node) nodes;
	/* Most nodes directly follow their parent, and are found there. This has the others. */
	TABLE(struct stack_branch {
		struct stack_node key;
		uint32_t node;
	}) branches;
};

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame);

/* The frames are innermost first. */
uint32_t stack_tree_add(struct stack_tree *tree, const struct numbers *frames);

/* Each node's place in a walk of the tree that visits parents first. Allocates. */
uint32_t *stack_tree_ranks(const struct stack_tree *tree);

void stack_tree_free(struct stack_tree *tree);
