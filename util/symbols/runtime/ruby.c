// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ruby. YJIT names each basic block "[JIT] total@app.rb:12", or "[JIT] Shop#total" in Ruby 3.3.
 * ZJIT names a method "zjit::total@app.rb:12".
 */
#include "util/symbols/runtime/dialect.h"

static const struct role_rule natives[] = {
	{ "vm_exec_core", ROLE_INTERPRETER },
	{ "garbage_collect", ROLE_GC },
	{ "gc_start", ROLE_GC },
	{ "gc_continue", ROLE_GC },
	{ "gc_rest", ROLE_GC },
	{ "gc_mark", ROLE_GC },
	{ "gc_sweep", ROLE_GC },
	{ "rb_gc_writebarrier", ROLE_GC },
	{ "rb_gc_impl_writebarrier", ROLE_GC },
	{ "yjit::", ROLE_COMPILER },
	{ "zjit::", ROLE_COMPILER },
	{ "rb_yjit_compile_iseq", ROLE_COMPILER },
	{ "rb_yjit_iseq_gen_entry_point", ROLE_COMPILER },
	{ "pm_parse", ROLE_COMPILER },
	{ "pm_compile_", ROLE_COMPILER },
	{ "pm_iseq_new", ROLE_COMPILER },
	{ "rb_iseq_new", ROLE_COMPILER },
	{ "ruby_yyparse", ROLE_COMPILER },
	{ NULL, ROLE_RUNTIME },
};

static bool split_name(struct span name, struct jit_name *parts)
{
	parts->is_one_block = cut_prefix(&name, "[JIT] ");
	if (!parts->is_one_block && !cut_prefix(&name, "zjit::"))
		return false;
	if (!cut_number(&name, ":", NULL) || !cut_head(&name, "@", &parts->func)) {
		/* A name without a file or a class is a stub's, or from --yjit-perf=codegen. */
		if (span_find(name, "#"))
			parts->func = name;
		else
			parts->role = ROLE_RUNTIME;
		return true;
	}
	/* The operators -@ and +@ end in the separator. */
	parts->func.length += cut_prefix(&name, "@");
	parts->file = name;
	return true;
}

static enum role role_of_native(struct span name, struct span file)
{
	if (is_named_after(file, "ruby") || is_named_after(file, "libruby"))
		return role_by_rules(natives, name);
	return ROLE_NONE;
}

const struct runtime runtime_ruby = {
	.split_name = split_name,
	.role_of_native = role_of_native,
	.standard_paths = (const char *const[]){ "^<internal:", "/lib/ruby/", NULL },
	.package_paths = (const char *const[]){ "/gems/", NULL },
	.advice = { .for_names = "RUBYOPT=--yjit-perf perf record --call-graph dwarf -- COMMAND",
		    .oldest_release = "Ruby 3.3" },
	/* A Ruby that lacks --yjit-perf refuses it, so the helper adds it only where it works. */
	.recipes = { { "Ruby",
		       .side_effect =
			       "pjit has YJIT compile every method, to name it, so Ruby code is faster and compiling takes longer than usual; `ruby --yjit-perf` compiles only hot methods",
		       .settings = RECIPE_SETTINGS({ "RUBYOPT", "-r" RECIPE_HELPERS "/yjit_perf.rb",
						     " ", .helper = "yjit_perf.rb",
						     .barred_in_path = " \t" }) } },
};
