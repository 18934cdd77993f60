// SPDX-License-Identifier: GPL-2.0-only
/* Frames without their addresses and lines: what is left is a function as it is shown. */
#pragma once

#include "format/base/pool.h"
#include "util/profile/profile.h"
#include "util/stack/tree.h"

/* A function as it is shown. An inlined copy is another label than the function itself. */
struct label {
	struct label_key {
		const char *name;    /* NULL if unknown */
		const char *dso;     /* only if it has no name */
		uint16_t kind, tier; /* an enum code_kind and an enum tier */
		uint16_t is_inlined, is_joined;
	} key;
};

/* A profile's stacks again, in which those that differ only in their addresses are one. */
struct sites {
	TABLE(struct label) labels;
	struct pool names;
	TABLE(struct readable_name {
		const char *key;
		const char *text;
	}) readable;
	struct pool runs; /* the labels of a location: its function's, then those inlined there */
	struct stack_tree tree;	 /* of runs */
	uint32_t *node_by_stack; /* the node of each of the profile's stacks */
};

struct sites sites_of(const struct profile *profile);
void sites_free(struct sites *sites);

/* Replaces `path` with the labels of a node of sites->tree, outermost first. */
void sites_expand(const struct sites *sites, uint32_t node, struct numbers *path);

/* Appends the name, unescaped. What has none is called after its object. */
void label_name(const struct label *label, struct buffer *b);
