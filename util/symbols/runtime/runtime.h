// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the names of JIT code and of a runtime's own functions say. Any thread may call these
 * functions.
 */
#pragma once

#include "format/base/buffer.h"
#include "format/jit/lines.h"
#include "util/model/code/kinds.h"

/* What is unknown is NULL or 0. */
struct jit_description {
	const char *func;  /* as its author would type it, in every tier and run; never NULL */
	const char *shown; /* a readable form, if the name itself is not */
	const char *file;  /* with line and column: where the function is defined */
	uint32_t line, column;
	enum tier tier;
	enum role role;			  /* never ROLE_NONE */
	bool is_root;			  /* a stack of the runtime's begins in it */
	bool file_is_in_first_line_entry; /* the name has no file */
};

/* The strings lie in `name` or in `text`, whose old content is dropped. */
void jit_name_describe(const char *name, struct jit_description *out, struct buffer *text);
/*
 * Returns the role of a function in an ELF file, which is never ROLE_PROGRAM. The name may be NULL,
 * as the file alone can decide. Functions that are in every stack of a program, such as
 * node::Start, are ROLE_RUNTIME.
 */
enum role runtime_role_of_native(const char *demangled_name, const char *object_path);

/* Whether a runtime's own function, by its raw name, may end in a jump to JIT code. */
bool runtime_may_jump_to_jit_code(const char *name);

/*
 * Whether each frame of the function with this name is that of some interpreted function of the
 * program. An interpreter's helpers, such as V8's bytecode handlers, have no such frames.
 */
bool runtime_is_interpreted_frame(const char *name);

/* An address in a piece of JIT code. */
struct jit_pc {
	const char *name;
	uint64_t size, offset;
	uint32_t machine; /* an EM_* of <elf.h> */
};

/*
 * A perf map has no instructions, but some generated code is always the same. If this is such code
 * and sets no frame pointer, returns how many bytes of stack it uses at `pc`, besides its return
 * address. Otherwise returns -1.
 */
int runtime_frameless_stack_use(struct jit_pc pc);

/* Whether the runtime lists each basic block of a function apart, all under this name. */
bool jit_name_is_of_one_block(const char *name);

/*
 * Whose a function is, by what the runtimes call their libraries and where they put packages.
 * Either argument may be NULL.
 */
enum owner runtime_owner(const char *func, const char *file);

/* What a runtime's users should do to get a better profile, as lines for a shell. A member may be
 * NULL. */
struct runtime_advice {
	const char *for_names;	     /* if the program's functions have no names */
	const char *oldest_release;  /* of the runtime, for `for_names` to work */
	const char *for_frames;	     /* if chains of frame pointers end in the runtime's code */
	const char *for_interpreted; /* if much time is in or below its interpreted frames */
	/* `for_names` also applies if only its interpreted functions lack names. */
	bool names_interpreted;
};

/* Each returns NULL if the code is of no runtime that pjit knows. `name` may be NULL for a file. */
const struct runtime_advice *runtime_advice_of_jit(const char *name);
const struct runtime_advice *runtime_advice_of_native(const char *name, const char *object_path);

/* Also appends the name without its tier to `bare`, unless that is NULL. */
enum tier jit_name_tier(const char *name, struct buffer *bare);
/*
 * Whether `given` is the name without its tier. For "JS:*leaf a.js:2:14", "JS:*leaf" and "leaf"
 * will do as well.
 */
bool jit_name_abbreviates(const char *name, const char *given);
/* Appends what stands before `func` in a name with a place: its kind and tier, such as "JS:*". */
void jit_name_put_kind(const char *name, const char *func, struct buffer *b);
bool jit_func_is_anonymous(const char *func);
/* The space before the "FILE:LINE:COLUMN" that ends a script function's name, or NULL. */
const char *jit_name_place(const char *name);

/*
 * Appends a JIT name without the counters and addresses that differ from run to run. Returns false,
 * and appends nothing, if it has none.
 */
bool jit_name_for_all_runs(const char *name, struct buffer *b);

/*
 * Appends a `func` without the numbers that a compiler gives to lambdas, closures and the like,
 * since those numbers change when another is added. Returns whether many functions of a file can
 * have the resulting name: because `func` had such a number, or because it stands for a function
 * without a name.
 */
bool put_stable_name(const char *func, struct buffer *b);

/*
 * Whether a perf map lists only the code that its runtime had at one moment, and no earlier code.
 */
bool runtime_map_is_snapshot(const struct jit_listing *map);
/* Whether other code may have lain at the address of an entry in such a map. */
bool runtime_may_have_replaced(const char *name);

/* Whether a program runs TypeScript, and what the positions in its dump then refer to. */
enum typescript_support {
	TYPESCRIPT_NONE,
	TYPESCRIPT_IN_PLACE, /* the source file itself */
	TYPESCRIPT_COMPILED, /* the JavaScript in Deno's cache */
};

enum typescript_support runtime_typescript_support(const char *program_path);

/* What the address in a line entry is. */
enum entry_meaning {
	ENTRIES_START,	  /* where the line's code starts, as the specification has it */
	ENTRIES_END,	  /* where it ends; for a call, the return address */
	ENTRIES_UNPLACED, /* no address in this code at all */
};

/* For the entries of the code with this name. perf inject copies them as if all were starts. */
enum entry_meaning jit_name_entry_meaning(const char *name);

/* As jit_lines_read(), with each entry taken as its runtime means it, and inlined rows marked. */
void runtime_read_lines(struct jit_lines *lines, const struct jit_code *code);
