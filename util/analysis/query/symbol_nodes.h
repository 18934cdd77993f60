// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a function that the user has named, the symbol, is in a profile's stack tree. With this, a
 * stack need not be walked frame by frame: most frames have nothing to do with the symbol.
 */
#pragma once

#include "util/model/profile/profile.h"

struct symbol_nodes {
	const struct profile *profile;
	const char *symbol;
	/* By location: bit 0 is set once it is known, and bit i + 1 if source i is the symbol. */
	VECTOR(uint64_t)
	matches;
	/*
	 * By node: the nearest one from there to the root that is in the symbol or is called by it.
	 * EMPTY_STACK stands for none.
	 */
	uint32_t *nearest;
};

/* The profile and the symbol must outlive the result. */
struct symbol_nodes symbol_nodes_find(const struct profile *profile, const char *symbol);
void symbol_nodes_free(struct symbol_nodes *found);

/* Whether a location's `source`th function, counted from the innermost, is the symbol. */
bool symbol_nodes_match(struct symbol_nodes *found, uint32_t location, size_t source);

/* Returns the innermost node of `stack` that is in the symbol, or EMPTY_STACK. */
uint32_t symbol_nodes_innermost(struct symbol_nodes *found, uint32_t stack);
