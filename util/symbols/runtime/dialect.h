// SPDX-License-Identifier: GPL-2.0-only
/* What each runtime's file provides. A new runtime is one such file, and a line in dialect.c. */
#pragma once

#include "util/symbols/runtime/recipe.h"
#include "util/symbols/runtime/runtime.h"
#include "util/symbols/runtime/span.h"

#define ANONYMOUS "(anonymous)"

/* A name taken apart. The offsets count bytes from its start. */
struct jit_name {
	const struct runtime *runtime; /* NULL if none would write such a name */
	enum role role;
	enum tier tier;
	uint32_t tier_start, tier_end; /* what tells the tier */
	uint32_t kind_end;	       /* of a prefix such as "JS:"; 0 if it has none */
	bool is_root;		       /* as in struct jit_description */
	bool is_one_block; /* the function's other basic blocks are listed under the same name */
	/* The prefix for the name without a tier, if the tiers have different prefixes; or NULL. */
	const char *bare_kind;
	struct span func, file;
	uint32_t line, column;
};

struct claims;
struct claimant;

/* Any member may be NULL. */
struct runtime {
	/*
	 * Returns false if this runtime would not write such a name. On entry `parts` describes a
	 * function of the program, with the whole name as `func`.
	 */
	bool (*split_name)(struct span name, struct jit_name *parts);
	/* Appends `parts->func` as its author would type it, where that takes more than copying. */
	void (*spell_func)(const struct jit_name *parts, struct buffer *text);
	/* Appends a readable form of the name, or returns false if it needs none. */
	bool (*spell_name)(struct span name, struct buffer *text);
	/* `name` may be empty, and `file` has no directory. */
	enum role (*role_of_native)(struct span name, struct span file);

	/* As runtime_may_jump_to_jit_code(). */
	bool (*may_jump_to_jit_code)(struct span name);
	/* As runtime_frameless_stack_use(), for a name that `split_name` accepts. */
	int (*frameless_stack_use)(struct jit_pc pc);

	/* The names that runtime_is_interpreted_frame() accepts. The list ends with NULL. */
	const char *const *interpreted_frames;

	/* NULL stands for ENTRIES_START. */
	enum entry_meaning (*entry_meaning)(const struct jit_name *parts);
	/* For a runtime that inlines: notes what this code's entries tell; see claims.h. */
	void (*make_claims)(struct claims *claims, struct claimant *function,
			    const struct jit_code *code, const struct jit_name *parts,
			    struct jit_lines *scratch);
	/*
	 * Marks the rows of other functions, and corrects their files. There is at least one row.
	 */
	void (*find_inlined)(struct jit_lines *lines, const struct jit_code *code,
			     const struct jit_name *parts);
	/* As jit_name_for_all_runs(). */
	bool (*spell_for_all_runs)(struct span name, struct buffer *text);
	/*
	 * The texts that precede a compiler-generated number in a `func`. The list ends with NULL.
	 */
	const char *const *before_numbers;
	/*
	 * The values of `func`, besides ANONYMOUS, that stand for a function without a name. The
	 * list ends with NULL.
	 */
	const char *const *nameless;
	/*
	 * Code that is not the user's: how a `func` of the standard library begins if names have no
	 * file, and what the path of its file or of a package's holds. A part that begins with "^"
	 * must begin the path. Each list ends with NULL.
	 */
	const char *const *standard_funcs, *const *standard_paths, *const *package_paths;
	/* Recognizes files of the standard library that `standard_paths` cannot match. */
	bool (*is_standard_file)(const char *path);
	struct runtime_advice advice;
	/* For `pjit record`. The second is for another program with the same engine. */
	struct recipe recipes[2];
	bool has_columns; /* line entries have a column in their discriminator field */
	/* Only the first line entry surely has the function's file, and not that of inlined code.
	 */
	bool file_is_in_first_line_entry;
};

extern const struct runtime runtime_cpython, runtime_dotnet, runtime_erlang, runtime_go,
	runtime_jsc, runtime_julia, runtime_jvm, runtime_php, runtime_ruby, runtime_v8,
	runtime_wasm;

extern const struct runtime *const runtimes[]; /* up to a NULL */

struct jit_name jit_name_split(const char *name);
/* Appends the name without its tier. */
void buffer_bare_name(struct buffer *b, const char *name, const struct jit_name *parts);

/* These tables end with a NULL text, and the first row that matches counts. */

struct tier_suffix {
	const char *text;
	enum tier tier;
};

/* Takes the suffix off `name`, and notes it as the tier's mark. */
bool split_tier_suffix(const struct tier_suffix *table, struct span *name, struct jit_name *parts);

struct role_rule {
	const char *text; /* a prefix of the name; or "*" and then any substring of it */
	enum role role;
};

/*
 * Returns the role of the first rule that matches `name`, or else the role in the table's last row.
 */
enum role role_by_rules(const struct role_rule *rules, struct span name);
