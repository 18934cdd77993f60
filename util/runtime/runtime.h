// SPDX-License-Identifier: GPL-2.0-only
/*
 * What is particular to a JIT runtime: how its names are built, and what its line entries mean.
 * Each runtime is one file here and a line in runtime.c. Nothing else asks which one it has.
 */
#pragma once

#include "format/base/buffer.h"
#include "format/jit/lines.h"

/* Runtimes compile a function several times, and say in its name how well. */
enum tier {
	TIER_UNKNOWN,
	TIER_INTERPRETED,
	TIER_BASELINE,
	TIER_MIDDLE,
	TIER_OPTIMIZED,
};

/* A name taken apart. The offsets count bytes from its start. */
struct jit_name {
	enum tier tier;
	size_t mark_start, mark_end; /* what tells the tier */
	size_t kind_end;	     /* of a prefix such as "JS:"; 0 if it has none */
};

struct runtime {
	/* False if this runtime would not write such a name. `parts` starts zeroed. */
	bool (*split_name)(const char *name, struct jit_name *parts);
};

extern const struct runtime runtime_dotnet, runtime_v8, runtime_wasm;

/* Also appends the name without its tier to `bare`, unless that is NULL. */
enum tier jit_name_tier(const char *name, struct buffer *bare);
/*
 * Whether `given` is the name without its tier. For "JS:*leaf a.js:2:14", "JS:*leaf" and "leaf"
 * will do as well.
 */
bool jit_name_abbreviates(const char *name, const char *given);
/* The space before the "FILE:LINE:COLUMN" that ends a script function's name, or NULL. */
const char *jit_name_place(const char *name);

/* As jit_lines_read(), with each entry taken as its runtime means it. */
void runtime_read_lines(struct jit_lines *lines, const struct jit_code *code);

/* For the runtimes' own files: a tier that is told by how the name ends. */
struct tier_suffix {
	const char *text; /* NULL ends a table */
	enum tier tier;
};

bool split_tier_suffix(const struct tier_suffix *table, const char *name, struct jit_name *parts);
