// SPDX-License-Identifier: GPL-2.0-only
/* The tables of functions, frames and stacks that the Firefox Profiler's formats share. */
#pragma once

#include "cmd/export/export.h"
#include "format/base/json.h"
#include "format/base/pool.h"

/* The profiler's categories. A sample has that of its innermost frame. */
enum firefox_category {
	FIREFOX_NATIVE,
	FIREFOX_INLINED,
	FIREFOX_KERNEL,
	FIREFOX_UNNAMED,
	FIREFOX_JIT, /* plus an enum tier */
	FIREFOX_RUNTIME = FIREFOX_JIT + TIER_OPTIMIZED + 1,
	FIREFOX_GC,
	FIREFOX_COMPILER,
	FIREFOX_BLOCKED,
	FIREFOX_RUNNABLE,
	FIREFOX_CATEGORY_COUNT,
};

struct category_look {
	const char *name, *colour;
};

extern const struct category_look firefox_categories[FIREFOX_CATEGORY_COUNT];

/* One event in one thread of one input, under the last name that it had. */
struct track {
	struct track_key {
		const char *input;
		int32_t pid, tid;
		uint64_t event;
	} key;
	const char *comm;
	VECTOR(const struct moment *) moments;
};

/* A function as it is shown. */
struct func {
	struct func_key {
		const char *name;
		const char *object; /* NULL for a function of a script */
		struct position at;
	} key;
};

struct frame_key {
	uint32_t func, line, column, category;
};

struct stack_row {
	struct stack_row_key {
		uint32_t prefix; /* plus 1 */
		uint32_t frame;
	} key;
};

struct number {
	uint32_t key;
};

/* The formats give each track tables of its own. */
struct tables {
	const struct track *track;
	VECTOR(const struct moment *) waits;
	struct pool strings;
	TABLE(struct number) objects; /* their strings */
	TABLE(struct number) funcs;   /* their numbers in the whole profile */
	TABLE(struct { struct frame_key key; }) frames;
	TABLE(struct stack_row) stacks;
};

struct native_name {
	struct native_name_key {
		const char *name, *dso;
	} key;
	const char *file; /* that defines such a function */
	bool is_in_several_files;
};

struct firefox {
	struct exporter *exporter;
	const struct code *code;
	struct jsonw w;
	bool has_weights;
	TABLE(struct track) tracks;
	struct pool names;
	TABLE(struct func) funcs;
	struct numbers first_funcs; /* by location: where in `source_funcs` its own begin, plus 1 */
	struct numbers source_funcs;
	struct numbers row_by_entry; /* plus 1; an entry is in one track only */
	struct tables tables;
	TABLE(struct native_name) native_names;
	struct stack_path path;
	struct buffer text;
};

/* FIREFOX_CATEGORY_COUNT for a sample that is no wait. */
enum firefox_category firefox_wait_of(const struct firefox *firefox, const struct entry_key *entry);
/* A wait ends in a frame of its own, so that the call tree tells it from running. */
uint32_t firefox_add_stack(struct firefox *firefox, const struct entry_key *entry);
void firefox_tables_free(struct tables *tables);
