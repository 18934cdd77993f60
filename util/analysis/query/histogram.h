// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a report: the samples of one column, grouped by sort keys. */
#pragma once

#include "util/analysis/query/projection.h"
#include "util/model/profile/profile.h"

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
	const char *name_part; /* only rows whose function has this in its name; may be NULL */
	bool hides_unnamed;
	bool is_grouped;    /* the other columns are counted in the same rows */
	bool splits_modes;  /* see struct row_figures */
	bool is_by_samples; /* else rows are in the order of their periods */
};

#define NO_FRAME UINT32_MAX
#define NO_FRAMES_NAME "[no frames]"

struct row_key {
	uint32_t frame;	  /* NO_FRAME for a row that stands for no frame */
	uint32_t context; /* the values of the keys that do not look at frames */
};

/* An entry that counts in a row, and the node of its stack whose frame put it there. */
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
	uint64_t longest;	/* the greatest period of one of its samples; 0 if unknown */
	uint64_t errors;	/* how many of its samples are of system calls that failed */
	uint32_t last_entry;	/* plus 1: recursion must not count a sample twice */
	uint32_t rank;		/* plus 1, once histogram_gather() has chosen it */
	enum category category; /* the one with the most of its own samples, if it has any */
	bool is_mixed;		/* its own samples have several categories */
};

/* What a row has in one column. */
struct row_figures {
	struct total total, self;
	uint64_t in_kernel; /* of its own period; 0 without `splits_modes` */
};

struct histogram;

/* Ranks only the `most` heaviest rows. The profile and the options must outlive it. */
struct histogram *histogram_new(const struct profile *profile, uint32_t column,
				const struct histogram_options *options, size_t most);
void histogram_free(struct histogram *histogram); /* accepts NULL */

/* Drops the rows past the `count` heaviest. The rest are put in the order that is shown. */
void histogram_keep(struct histogram *histogram, size_t count);

/* Any column other than the histogram's own needs the option `is_grouped`. */
struct row_figures histogram_figures(const struct histogram *histogram, const struct row *row,
				     uint32_t column);

/* Counts all rows that the options let pass, ranked or not. */
size_t histogram_row_count(const struct histogram *histogram);

/* NULL past the last that was ranked. */
const struct row *histogram_row(const struct histogram *histogram, size_t rank);

/* The samples that pass through options->symbol. */
struct total histogram_of_symbol(const struct histogram *histogram);

/* Lists the stacks of each of the first `count` rows, in lists that start zeroed. */
void histogram_gather(struct histogram *histogram, struct row_stacks *stacks, size_t count);

/* Lists the stacks that pass through options->symbol, each from its innermost call of that. */
void histogram_gather_symbol(struct histogram *histogram, struct row_stacks *stacks);

/* What the row's keys look at. Zero for a row without a frame. */
struct projected histogram_frame(const struct histogram *histogram, const struct row *row);

/* Appends the value of the row's `index`th key, unescaped. It is whole if `for_people` is NULL. */
void histogram_value(const struct histogram *histogram, const struct row *row, size_t index,
		     const struct short_paths *for_people, struct buffer *b);
