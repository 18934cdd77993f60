// SPDX-License-Identifier: GPL-2.0-only
/* The heaviest call paths of a row. */
#pragma once

#include "util/analysis/query/histogram.h"
#include "util/model/code/identity.h"

/* Stands in a path for frames that only repeat the functions before it. */
#define RECURSION UINT32_MAX

struct call_path {
	/* Locations, innermost first. The first is the hottest of the row's own. */
	struct numbers frames;
	struct total total;
	uint32_t most_folded; /* frames, in any one stack */
	uint32_t rank;
	bool continues; /* its stacks go on beyond it */
	enum stop stop; /* of the heaviest stack, if none goes on */
};

struct call_path_options {
	uint32_t count;
	uint32_t depth;
	bool hide_light; /* the text leaves out paths with a small share */
	bool exact;	 /* no folding, and each path runs to its end */
};

/* A function that calls a row's, in any of its tiers. */
struct caller {
	struct definition key;
	uint32_t location; /* one of its calls */
	struct total total;
};

/* Starts zeroed. */
struct call_paths {
	struct call_path *items;
	size_t count, capacity;
	TABLE(struct caller) callers; /* heaviest first */
	size_t caller_count;	      /* with those that are not listed */
};

/*
 * Finds the paths, heaviest first. No sample is in two paths. Locations that `same` treats as equal
 * are merged, whatever address they had in their processes.
 */
void call_paths_find(struct call_paths *paths, const struct profile *profile,
		     struct same_locations *same, const struct row_stacks *stacks,
		     const struct call_path_options *options);
/*
 * Lists the `most` heaviest callers. In a large program no single path is heavy, but a few calling
 * functions are.
 */
void call_paths_find_callers(struct call_paths *paths, const struct profile *profile,
			     const struct row_stacks *stacks, size_t most);
void call_paths_free(struct call_paths *paths);
