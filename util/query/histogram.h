// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a report: one event's samples, grouped by sort keys. */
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
	uint32_t detail;
	uint32_t has_frame;
};

/* A stack that counts in a row, from the frame on that put it there. */
struct row_stack {
	uint32_t entry, start;
};

struct row_stacks {
	struct row_stack *items;
	size_t count, capacity;
};

struct row {
	struct row_key key;
	struct profile_total total, self;
	uint32_t last_entry;	   /* plus 1: recursion must not count a sample twice */
	struct row_stacks *stacks; /* set by histogram_gather() */
};

/* Starts zeroed, but for the first four fields. */
struct histogram {
	const struct histogram_options *options;
	struct session *session;
	const struct profile *profile;
	uint32_t event;

	TABLE(struct row) rows;
	VECTOR(uint32_t) hints;		/* into `rows`, by function */
	VECTOR(uint32_t) self_rows;	/* by entry: 1 + the row of its innermost frame */
	VECTOR(struct row *) ranked;	/* heaviest first */
	struct profile_total of_symbol; /* the samples that pass through options->symbol */
	uint32_t kinds;			/* a bit for each kind of key */
	bool is_gathering;
};

/* Makes the profile record what the keys need. The histogram's first two fields must be set. */
void histogram_prepare(struct histogram *histogram, struct profile *profile);

/* Ranks only the `most` heaviest rows. */
void histogram_fill(struct histogram *histogram, size_t most);

/* Lists the stacks of the first `count` ranked rows. */
void histogram_gather(struct histogram *histogram, size_t count);

/* Appends the value of the row's `index`th key, unescaped. A short `dso` is its last part. */
void histogram_value(struct histogram *histogram, const struct row *row, size_t index,
		     bool is_short, struct buffer *b);
void histogram_free(struct histogram *histogram);
