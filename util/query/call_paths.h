// SPDX-License-Identifier: GPL-2.0-only
/* The heaviest call paths of a row. */
#pragma once

#include "util/query/histogram.h"

/* Stands in a path for frames that only repeat the functions before it. */
#define RECURSION UINT32_MAX

struct call_path {
	struct numbers
		frames; /* locations, innermost first; the first is the hottest of the row's own */
	struct total total;
	uint32_t most_folded; /* frames, in any one stack */
	uint32_t rank;
	bool continues; /* its stacks go on beyond it */
	enum stop stop; /* of the heaviest stack, if none goes on */
};

struct call_path_options {
	uint32_t count;
	uint32_t depth;
	bool hide_light; /* for the text form */
	bool exact;	 /* no folding, and each path runs to its end */
};

/* Starts zeroed. */
struct call_paths {
	struct call_path *items;
	size_t count, capacity;
};

/* Heaviest first. No sample is in two of them. */
void call_paths_find(struct call_paths *paths, const struct profile *profile,
		     const struct row_stacks *stacks, const struct call_path_options *options);
void call_paths_free(struct call_paths *paths);
