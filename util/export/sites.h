// SPDX-License-Identifier: GPL-2.0-only
/* Frames without their addresses: what is left is which function was at which line. */
#pragma once

#include "format/base/pool.h"
#include "util/profile/profile.h"
#include "util/stack/tree.h"

/* A function as it is shown. An inlined copy is another label than the function itself. */
struct label {
	struct label_key {
		const char *name; /* NULL if unknown */
		const char *dso;
		uint16_t kind, tier; /* an enum code_kind and an enum tier */
		uint16_t is_inlined, is_joined;
	} key;
};

struct site {
	struct site_key {
		const char *file;
		uint32_t line;
		uint32_t label;
	} key;
};

/* A profile's stacks again, in which those that differ only in their addresses are one. */
struct sites {
	TABLE(struct label) labels;
	TABLE(struct site) all;
	struct pool names;
	TABLE(struct readable_name {
		const char *key;
		const char *text;
	}) readable;
	struct pool runs; /* the sites of a location: its function's, then those inlined there */
	struct stack_tree tree;	 /* of runs */
	uint32_t *node_by_stack; /* the node of each of the profile's stacks */
};

/* Without places there are no lines, and a named function has no object. */
struct sites sites_of(const struct profile *profile, bool with_places);
void sites_free(struct sites *sites);

/* Replaces `path` with the sites of a node of sites->tree, outermost first. */
void sites_expand(const struct sites *sites, uint32_t node, struct numbers *path);

/* Appends the name, unescaped. What has none is called after its object. */
void label_name(const struct label *label, struct buffer *b);

/* What a view colours a label by. */
enum hue {
	HUE_NATIVE,
	HUE_INLINED,
	HUE_KERNEL,
	HUE_UNKNOWN,
	HUE_JIT, /* plus an enum tier */
	HUE_COUNT = HUE_JIT + TIER_OPTIMIZED + 1,
};

extern const char *const hue_names[HUE_COUNT];
enum hue label_hue(const struct label *label);
