// SPDX-License-Identifier: GPL-2.0-only
/* The names have the forms that the runtimes write; what each means is known from its program. */
#include <criterion/criterion.h>

#include "util/symbols/runtime/runtime.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

struct example {
	const char *name, *func;
	enum tier tier;
	const char *file;
	uint32_t line, column;
};

static const struct example functions[] = {
	{ "JS:~leaf /a/b.js:2:14", "leaf", TIER_INTERPRETED, "/a/b.js", 2, 14 },
	{ "JS:*'get g file:///a.mjs:1:118", "get g", TIER_OPTIMIZED, "file:///a.mjs", 1, 118 },
	{ "JS:*add two numbers :1:18", "add two numbers", TIER_OPTIMIZED, "<anonymous>", 1, 18 },
	{ "JS:~a b [eval]:2:3", "a b", TIER_INTERPRETED, "[eval]", 2, 3 },
	{ "JS:^get node:internal/x:113:8", "get", TIER_BASELINE, "node:internal/x", 113, 8 },
	{ "JS:^set x a.js:1:2", "set x", TIER_BASELINE, "a.js", 1, 2 },
	{ "JS:o+leaf /my app/a b.js:2:14", "leaf", TIER_MIDDLE, "/my app/a b.js", 2, 14 },
	{ "JS:o*GET /users /a.js:3:4", "GET /users", TIER_OPTIMIZED, "/a.js", 3, 4 },
	{ "JS:open /a.js:3:4", "open", TIER_UNKNOWN, "/a.js", 3, 4 },
	{ "JS:* /a.js:3:93", "(anonymous)", TIER_OPTIMIZED, "/a.js", 3, 93 },
	{ "JS:*f :1:2", "f", TIER_OPTIMIZED, "<anonymous>", 1, 2 },
	{ "LazyCompile:*f /a.js:12", "f", TIER_OPTIMIZED, "/a.js", 12, 0 },
	{ "JS:fib-3-liftoff", "fib", TIER_BASELINE },
	{ "JS:wasm-function[0]-0-turbofan", "wasm-function[0]", TIER_OPTIMIZED },
	{ "JSC-Baseline: #p#Bm8zOO", "#p", TIER_BASELINE },
	{ "JSC-DFG: #EX3gkM", "(anonymous)", TIER_MIDDLE },
	{ "JSC-FTL: /a/app.js#BwBD7K", "(anonymous)", TIER_OPTIMIZED, "/a/app.js" },
	{ "JSC-WasmOMG: .wasm-function[0]#BkYP8P", "wasm-function[0]", TIER_OPTIMIZED },
	{ "long com.shop.App.total(java.util.List, int[])", "com.shop.App.total" },
	{ "Lcom/shop/App;total(Ljava/util/List;)J", "com.shop.App.total" },
	{ "void App$$Lambda$14/0x0000000800c01000.run()", "App$$Lambda.run" },
	{ "LApp$$Lambda.0x00007f3c01000a00;run()V", "App$$Lambda.run" },
	{ "uint32 [Hot] Hot::Leaf(uint32)[OptimizedTier1OSR]", "Hot.Leaf", TIER_OPTIMIZED },
	{ "instance string[] [Lib] A.List`1+Node[System.__Canon]::Grow(!0[])[PreJIT]",
	  "A.List.Node.Grow", TIER_MIDDLE },
	{ "instance void [a] A.Shop+<Total>d__4::MoveNext()[QuickJitted]", "A.Shop.Total",
	  TIER_BASELINE },
	{ "void [a] P::M()", "P.M" },
	{ "py::Shop.total:/a:b/app.py", "Shop.total", TIER_INTERPRETED, "/a:b/app.py" },
	{ "[JIT] block in total@a.rb:1", "block in total", TIER_UNKNOWN, "a.rb" },
	{ "[JIT] -@@/x@2/a.rb:7", "-@", TIER_UNKNOWN, "/x@2/a.rb" },
	{ "[JIT] Shop::Cart#block in total", "Shop::Cart#block in total" },
	{ "zjit::block in total@r.rb:1", "block in total", TIER_UNKNOWN, "r.rb" },
	{ "JS:_ZN3geo4Mesh5relaxEi-0-turbofan", "geo::Mesh::relax(int)", TIER_OPTIMIZED },
	{ "class [lib]A.Row[] [a] A.Shop::Rows()[Optimized]", "A.Shop.Rows", TIER_OPTIMIZED },
	{ "class List`1<int32[]> [a] A.Shop::Rows()", "A.Shop.Rows" },
	{ "instance void [lib] Box`1[A.Shop+<Total>d__4]::MoveNext()", "Box.MoveNext" },
	{ "TRACE-1${closure:S::m():1}$1", "{closure:S::m():1}" },
	{ "JIT${closure:g():3}:/tmp/p.php:3", "{closure:g():3}", TIER_UNKNOWN, "/tmp/p.php", 3 },
	{ "$hot:leaf/2", "hot:leaf/2" },
	{ "hot:leaf/2-CodeInfoPrologue", "hot:leaf/2" },
	{ "TRACE-3$Shop::total$16", "Shop::total" },
	{ "JIT$/srv/a.php", "{main}", TIER_UNKNOWN, "/srv/a.php" },
	{ "julia_my_f_2_18", "my_f_2" },
	{ "julia_#push!#1_16", "push!" },
	{ "julia_#3_10", "(anonymous)" },
	{ "julia_set", "julia_set" },
	{ "void ns::f(a.b)", "void ns::f(a.b)" },
	{ "", "" },
};

Test(jit_names, tell_function_place_and_tier)
{
	SCOPED(buffer) text = { 0 };
	struct jit_description got;

	for (const struct example *e = functions; e < functions + ARRAY_SIZE(functions); e++) {
		jit_name_describe(e->name, &got, &text);
		cr_expect_str_eq(got.func, e->func);
		cr_expect_str_eq(got.file ?: "none", e->file ?: "none");
		cr_expect(got.tier == e->tier && got.role == ROLE_PROGRAM, "%s", e->name);
		cr_expect(got.line == e->line && got.column == e->column, "%s", e->name);
	}
	cr_expect_null(tier_name(TIER_UNKNOWN));
	cr_expect_str_eq(tier_name(TIER_MIDDLE), "mid-tier");
}

static void expect_shown(const char *name, const char *expected)
{
	SCOPED(buffer) text = { 0 };
	struct jit_description got;

	jit_name_describe(name, &got, &text);
	cr_expect_str_eq(got.shown ?: "none", expected);
}

Test(jit_names, make_signatures_readable)
{
	expect_shown("Lcom/shop/App;total(Ljava/util/List;[[IZ)[J",
		     "long[] com.shop.App.total(java.util.List, int[][], boolean)");
	expect_shown("LA;<init>()V", "void A.<init>()");
	expect_shown("LA;f(Lcut)V", "none");
	expect_shown("int A.f()", "none");
}

static enum role role_of(const char *name)
{
	SCOPED(buffer) text = { 0 };
	struct jit_description got;

	jit_name_describe(name, &got, &text);
	return got.role;
}

Test(jit_names, tell_the_runtimes_own_code)
{
	static const struct {
		const char *name;
		enum role role;
	} examples[] = {
		{ "BytecodeHandler:LdaZero", ROLE_INTERPRETER },
		{ "Builtin:InterpreterEntryTrampoline", ROLE_INTERPRETER },
		{ "Builtin:LoadIC_Megamorphic", ROLE_RUNTIME },
		{ "Builtin:RecordWriteSaveFP", ROLE_GC },
		{ "RegExp:^a/1", ROLE_RUNTIME },
		{ "JSC-LLIntThunk: module_program", ROLE_INTERPRETER },
		{ "JSC-DFGThunk: unspecified", ROLE_RUNTIME },
		{ "Interpreter", ROLE_INTERPRETER },
		{ "I2C/C2I adapters", ROLE_RUNTIME },
		{ "g1_post_barrier_slow", ROLE_GC },
		{ "stub<867> AllocateTemporaryEntryPoints<PRECODE_STUB>", ROLE_RUNTIME },
		{ "[JIT] gen_send_cfunc: gen_push_frame", ROLE_RUNTIME },
		{ "$global::garbage_collect", ROLE_GC },
		{ "hot::codeHeader", ROLE_RUNTIME },
		{ "JIT$$assign_var", ROLE_RUNTIME },
		{ "jfptr_print_32", ROLE_RUNTIME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		cr_expect_eq(role_of(examples[i].name), examples[i].role, "%s", examples[i].name);
}

Test(jit_names, native_functions_have_roles)
{
	static const struct {
		const char *name, *path;
		enum role role;
	} examples[] = {
		{ "v8::internal::Heap::CollectGarbage", "/opt/electron", ROLE_GC },
		{ "v8::internal::compiler::PipelineImpl::OptimizeGraph", "/bin/node",
		  ROLE_COMPILER },
		{ "v8::internal::JsonParser<unsigned char>::ParseJson", "/bin/node", ROLE_RUNTIME },
		{ "Builtins_LdaZeroHandler", "/lib/libnode.so.137", ROLE_INTERPRETER },
		{ "node::Start", "/lib/libnode.so.137", ROLE_RUNTIME },
		{ "main", "/bin/node_exporter", ROLE_NONE },
		{ "CompileBroker::compiler_thread_loop", "/lib/libjvm.so", ROLE_COMPILER },
		{ "G1ParScanThreadState::trim_queue", "/lib/libjvm.so", ROLE_GC },
		{ "JavaCalls::call_helper", "/lib/libjvm.so", ROLE_RUNTIME },
		{ "Compile::run", "/bin/app", ROLE_NONE },
		{ NULL, "/lib/libclrjit.so", ROLE_COMPILER },
		{ NULL, "/lib/libcoreclr.so", ROLE_RUNTIME },
		{ "gc_collect_main.lto_priv.0", "/bin/python3.14", ROLE_GC },
		{ "_PyEval_EvalFrameDefault", "/lib/libpython3.13.so.1.0", ROLE_INTERPRETER },
		{ "Py_RunMain", "/bin/python3", ROLE_RUNTIME },
		{ "runtime.gcBgMarkWorker.func2", "/bin/app", ROLE_GC },
		{ "runtime.goexit", "/bin/app", ROLE_NONE },
		{ "malloc", "/lib/libc.so.6", ROLE_NONE },
		{ NULL, NULL, ROLE_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		cr_expect_eq(runtime_role_of_native(examples[i].name, examples[i].path),
			     examples[i].role, "example %zu", i);
}

static void expect_tier(const char *name, enum tier tier, const char *expected)
{
	SCOPED(buffer) bare = { 0 };

	cr_expect_eq(jit_name_tier(name, &bare), tier, "%s", name);
	cr_expect_str_eq(buffer_terminated(&bare), expected);
}

Test(jit_names, have_tiers)
{
	expect_tier("JS:~f a.js:1:1", TIER_INTERPRETED, "JS:f a.js:1:1");
	expect_tier("JS:^f a.js:1:1", TIER_BASELINE, "JS:f a.js:1:1");
	expect_tier("JS:+f a.js:1:1", TIER_MIDDLE, "JS:f a.js:1:1");
	expect_tier("LazyCompile:*'f", TIER_OPTIMIZED, "LazyCompile:f");
	expect_tier("Function:^f", TIER_BASELINE, "LazyCompile:f");
	expect_tier("void [a] P::M()[OptimizedTier1]", TIER_OPTIMIZED, "void [a] P::M()");
	expect_tier("JS:", TIER_UNKNOWN, "JS:");
	expect_tier("operator*", TIER_UNKNOWN, "operator*");
	cr_expect(jit_name_abbreviates("JS:*leaf a.js:1:1", "leaf"));
	cr_expect_not(jit_name_abbreviates("JS:*leafy a.js:1:1", "leaf"));
}
