// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a report: the samples of one column, grouped by sort keys. */
#pragma once

#include "util/profile/profile.h"
#include "util/query/sort_keys.h"

/* Which frames of a stack give it rows. */
enum row_source {
	ROWS_SELF,     /* the innermost */
	ROWS_CHILDREN, /* all */
	ROWS_CALLERS,  /* those that call `symbol` */
	ROWS_CALLEES,  /* those that it calls */
};

struct histogram_options {
	struct sort_keys keys;
	enum row_source source;
	const char *symbol;
};

/* Members that are not sort keys stay zero. */
struct row_key {
	const char *comm, *dso, *file;
	int32_t pid, tid;
	uint32_t function, line;
	uint32_t values; /* of the keys that are labels */
	uint32_t has_frame;
};

/* A stack that counts in a row, from the node that put it there. */
struct row_stack {
	uint32_t entry, node;
};

struct row_stacks {
	struct row_stack *items;
	size_t count, capacity;
};

struct row {
	struct row_key key;
	struct total total, self;
	uint32_t last_entry; /* plus 1: recursion must not count a sample twice */
	uint32_t rank;	     /* plus 1, once histogram_gather() has chosen it */
};

struct histogram;

/* Ranks only the `most` heaviest rows. The profile and the options must outlive it. */
struct histogram *histogram_new(const struct profile *profile, uint32_t column,
				const struct histogram_options *options, size_t most);
void histogram_free(struct histogram *histogram); /* accepts NULL */

size_t histogram_row_count(const struct histogram *histogram);

/* Heaviest first. NULL past the last that was ranked. */
const struct row *histogram_row(const struct histogram *histogram, size_t rank);

/* The samples that pass through options->symbol. */
struct total histogram_of_symbol(const struct histogram *histogram);

/* Lists the stacks of each of the first `count` rows, in lists that start zeroed. */
void histogram_gather(struct histogram *histogram, struct row_stacks *stacks, size_t count);

/* Appends the value of the row's `index`th key, unescaped. A short `dso` is its last part. */
void histogram_value(const struct histogram *histogram, const struct row *row, size_t index,
		     bool is_short, struct buffer *b);
