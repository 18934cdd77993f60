// SPDX-License-Identifier: GPL-2.0-only
/*
 * The flame graph page: one HTML file with its style, script and data inside. A profile and a
 * comparison both fill a struct page, and flamegraph/data.js reads what it writes.
 */
#pragma once

#include "format/base/json.h"
#include "format/base/pool.h"
#include "util/model/profile/profile.h"
#include "util/model/stack/tree.h"

/* What a box is coloured by. */
enum hue {
	HUE_NATIVE,
	HUE_INLINED,
	HUE_KERNEL,
	HUE_UNKNOWN,
	HUE_JIT, /* plus an enum tier */
	HUE_COUNT = HUE_JIT + TIER_OPTIMIZED + 1,
};

/* A name for a box. Each site has two: `func` merges a function's tiers, and `sym` does not. */
struct page_function {
	const char *name;
	struct position home;
	const char *object; /* may be NULL */
	const char *remedy; /* for a cut stack's cause; else NULL */
};

enum page_site_flag {
	SITE_INLINED = 1,
	SITE_JOINED = 2,
	SITE_PROGRAM = 4, /* --only-jit keeps it */
	SITE_THREAD = 8,  /* it is no code, but the name of a thread */
	SITE_CUT = 16,	  /* it is no code, but the cause of a cut */
	SITE_INFERRED = 32,
	SITE_UNNAMED_PROGRAM = 64, /* it may be the program's, so --only-jit keeps it too */
	SITE_OWN = 128,		   /* --own keeps it */
	SITE_PACKAGE = 256, /* --own keeps it where next to no sample is in the user's own code */
	SITE_UNKNOWN = 512, /* it is a missing caller, or generated code without a name */
};

/* A function at one of its lines. */
struct page_site {
	uint32_t func, sym; /* from page_add_function() */
	uint32_t file;	    /* from page_string() */
	uint32_t line;
	uint32_t hue;	/* an enum hue */
	uint32_t flags; /* of enum page_site_flag */
};

struct page_heading {
	struct heading_key {
		uint32_t name, object, flags;
	} key;
	uint32_t site; /* plus 1 */
};

/* Starts zeroed, until page_begin(). */
struct page {
	struct jsonw head; /* an open object, for whatever is not added below */
	struct buffer head_text, functions, entries, moments;
	uint32_t function_count, entry_count, moment_count;
	struct pool strings;
	TABLE(struct { struct page_site key; }) sites;
	TABLE(struct page_heading) headings;
	struct stack_tree tree; /* of sites */
	struct moment last_moment;
	uint32_t last_node;
};

void page_begin(struct page *page, const char *title);
void page_free(struct page *page);

/*
 * Each of these returns the item's number. A NULL text is the empty string. Equal items share a
 * number, except that each function gets a new one.
 */
uint32_t page_string(struct page *page, const char *text);
uint32_t page_add_function(struct page *page, const struct page_function *function);
uint32_t page_site(struct page *page, struct page_site site);

/* The node that a stack hangs from: its thread's name, and below that why it is cut, if it is. */
uint32_t page_heading(struct page *page, const char *comm, enum stop stop, const char *blamed);

/* An item for the head's "columns". */
void page_put_column(struct page *page, const struct column *column);

/* Members for an item of the head's "contexts". */
void page_put_stop(struct page *page, enum stop stop, const char *blamed);

/* Samples that end at a node of page->tree. `context` counts the items of the head's "contexts". */
void page_add_entry(struct page *page, uint32_t node, uint32_t context, struct total total);

/* One sample of an entry, with its time in microseconds. */
void page_add_moment(struct page *page, struct moment moment);

/* Appends the whole file. */
void page_write(struct page *page, struct buffer *out);
