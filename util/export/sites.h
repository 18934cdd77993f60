// SPDX-License-Identifier: GPL-2.0-only
/* Frames without their addresses: what is left is which function was at which line. */
#pragma once

#include "util/profile/profile.h"
#include "util/runtime/runtime.h"
#include "util/symbolize/symbolizer.h"

/* A function as it is shown. An inlined copy is another label than the function itself. */
struct label {
	struct label_key {
		const char *name; /* NULL if unknown */
		const char *dso;
		uint32_t kind; /* an enum code_kind */
		uint32_t is_inlined;
	} key;
};

struct site {
	struct site_key {
		const char *file;
		uint32_t line;
		uint32_t label;
	} key;
};

/* Numbers in sites.all, outermost first. */
struct site_path {
	uint32_t *items;
	size_t count, capacity;
};

/* Starts zeroed, but for the first two fields. */
struct sites {
	struct symbolizer *symbolizer;
	bool with_places; /* else there are no lines, and a named function has no object */

	TABLE(struct label) labels;
	TABLE(struct site) all;
	struct pool runs; /* a frame's sites: its function's, then those inlined there */
	VECTOR(uint32_t) run_by_frame;
};

/* Names each frame that the profile has, once. */
void sites_fill(struct sites *sites, const struct profile *profile);
void sites_free(struct sites *sites);

/* Replaces the path with the stack's. */
void sites_expand(const struct sites *sites, struct stack stack, struct site_path *path);

/* Orders stacks from their roots, so that those which begin alike lie together. */
int sites_compare(const struct sites *sites, struct stack a, struct stack b);

/* Appends the name, unescaped. What has none is called after its object. */
void label_name(const struct label *label, struct buffer *b);

/* What a view colours a label by. */
enum category {
	CATEGORY_NATIVE,
	CATEGORY_INLINED,
	CATEGORY_KERNEL,
	CATEGORY_UNKNOWN,
	CATEGORY_JIT, /* plus an enum tier */
	CATEGORY_COUNT = CATEGORY_JIT + TIER_OPTIMIZED + 1,
};

extern const char *const category_names[CATEGORY_COUNT];
enum category label_category(const struct label *label);
