// SPDX-License-Identifier: GPL-2.0-only
/* CPython. "py::Shop.total:/srv/app.py" is a trampoline that calls the interpreter. */
#include <elf.h>

#include "util/symbols/runtime/dialect.h"

#define BY_HAND \
	"export PYTHONPERFSUPPORT=1   # from Python 3.12 on\nperf record -F 199 --call-graph dwarf,65528 -- COMMAND"

static const struct role_rule natives[] = {
	{ "_PyEval_EvalFrame", ROLE_INTERPRETER },
	{ "_TAIL_CALL_", ROLE_INTERPRETER },

	{ "gc_collect", ROLE_GC },
	{ "_PyGC_Collect", ROLE_GC },
	{ "PyGC_Collect", ROLE_GC },
	{ "_Py_RunGC", ROLE_GC },
	{ "deduce_unreachable", ROLE_GC },
	{ "move_unreachable", ROLE_GC },
	{ "visit_decref", ROLE_GC },
	{ "visit_reachable", ROLE_GC },

	{ "Py_CompileString", ROLE_COMPILER },
	{ "builtin_compile", ROLE_COMPILER },
	{ "_PyAST_", ROLE_COMPILER },
	{ "PyAST_", ROLE_COMPILER },
	{ "_PyParser_", ROLE_COMPILER },
	{ "_PyPegen_", ROLE_COMPILER },
	{ "_PyTokenizer_", ROLE_COMPILER },
	{ "_PySymtable_", ROLE_COMPILER },
	{ "_PyCompile_", ROLE_COMPILER },
	{ "_PyCodegen_", ROLE_COMPILER },
	{ "_PyCfg", ROLE_COMPILER },
	{ "_PyOptimizer_Optimize", ROLE_COMPILER },
	{ "_PyJIT_Compile", ROLE_COMPILER },
	{ NULL, ROLE_RUNTIME },
};

static bool split_name(struct span name, struct jit_name *parts)
{
	if (!cut_prefix(&name, "py::"))
		return false;
	parts->tier = TIER_INTERPRETED;
	parts->func = name;
	if (cut_head(&name, ":", &parts->func))
		parts->file = name;
	return true;
}

/*
 * On x86-64, the trampoline of CPython 3.12 and 3.13 is `sub $8, %rsp; call *%rcx; add $8, %rsp;
 * ret`, perhaps after an endbr64. That of 3.14 sets the frame pointer, and has another size.
 */
static int frameless_stack_use(struct jit_pc pc)
{
	const uint64_t usual_size = 11, endbr_size = 4, size_from_call = 7;

	if (pc.machine != EM_X86_64 ||
	    (pc.size != usual_size && pc.size != usual_size + endbr_size))
		return -1;
	return pc.offset >= pc.size - size_from_call && pc.offset < pc.size - 1 ? 8 : 0;
}

/* Programs such as uWSGI have the interpreter linked in, under their own name. */
static enum role role_of_native(struct span name, struct span file)
{
	if (is_named_after(file, "python") || is_named_after(file, "libpython") ||
	    span_starts(name, "_PyEval_"))
		return role_by_rules(natives, name);
	return ROLE_NONE;
}

const struct runtime runtime_cpython = {
	.nameless = (const char *const[]){ "<lambda>", "<genexpr>", "<listcomp>", NULL },
	.split_name = split_name,
	.role_of_native = role_of_native,
	.frameless_stack_use = frameless_stack_use,
	.standard_paths =
		(const char *const[]){ "^<frozen ", "/lib/python3.", "/lib64/python3.", NULL },
	.package_paths = (const char *const[]){ "/site-packages/", "/dist-packages/", NULL },
	.advice = { .for_names = BY_HAND, .oldest_release = "CPython 3.12", .for_frames = BY_HAND },
	/* A map, unlike CPython's dump, survives a fork and a worker that leaves by os._exit(). */
	.recipes = { { "CPython",
		       .settings = RECIPE_SETTINGS({ "PYTHONPERFSUPPORT", .value = "1" }),
		       .has_large_frames = true } },
};
