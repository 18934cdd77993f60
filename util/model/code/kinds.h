// SPDX-License-Identifier: GPL-2.0-only
/* What kind of code an address is in, and why it may have no name. */
#pragma once

#include "format/base/compiler.h"

enum code_kind {
	CODE_NATIVE,
	CODE_KERNEL,
	CODE_JIT,
};

/* Runtimes compile a function several times, and say in its name how well. */
enum tier {
	TIER_UNKNOWN,
	TIER_INTERPRETED,
	TIER_BASELINE,
	TIER_MIDDLE,
	TIER_OPTIMIZED,
};

/* What a piece of code does for the program. */
enum role {
	ROLE_NONE,	  /* native code that is no part of a runtime */
	ROLE_PROGRAM,	  /* one of its own functions, compiled or interpreted */
	ROLE_INTERPRETER, /* runs functions without telling which */
	ROLE_RUNTIME,	  /* builtins, stubs, inline caches, and the rest of the runtime */
	ROLE_GC,
	ROLE_COMPILER, /* the parser, and the compilers to bytecode and to machine code */
};

/* Whose code a function is, from the nearest to the user to the farthest. */
enum owner {
	OWNER_USER,
	OWNER_PACKAGE,
	OWNER_PLATFORM, /* the system's, the toolchain's or the runtime's */
};

/* If fewer samples than this pass through the user's code, the packages count as the user's. */
#define LEAST_OWN_PERCENT 1.0

/* NULL for TIER_UNKNOWN. */
const char *tier_name(enum tier tier);

extern const char *const code_kind_names[CODE_JIT + 1];
extern const char *const role_names[ROLE_COMPILER + 1];

/* Why a function has no name of its own. */
enum why_unnamed {
	UNNAMED_UNMAPPED,
	UNNAMED_GENERATED, /* it is JIT code that no dump or perf map lists */
	UNNAMED_KERNEL,
	UNNAMED_NO_OBJECT,
	UNNAMED_UNREADABLE,
	UNNAMED_STRIPPED,
	UNNAMED_NO_SYMBOL,
	UNNAMED_NOT_ELF,
	UNNAMED_UNSTATED,      /* an imported profile gives neither a name nor a reason */
	UNNAMED_CALLER,	       /* it stands for a caller that the call chain has skipped */
	UNNAMED_NATIVE_CALLER, /* the same, and that caller is no JIT code */
	UNNAMED_INTERPRETED,   /* only in an account, as the function has its interpreter's name */
	UNNAMED_COUNT,
};

/* Why something is missing from a result, in the words that the user gets. */
struct reason {
	const char *id; /* stable; the JSON has it */
	const char *cause;
	const char *remedy;
};

extern const struct reason unnamed_reasons[UNNAMED_COUNT];
