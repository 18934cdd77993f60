// SPDX-License-Identifier: GPL-2.0-only
/* V8, as in Node and Deno. A name reads "JS:*leaf app.js:2:14". */
#include "format/io/path.h"
#include "util/symbols/runtime/dialect.h"
#include "util/symbols/runtime/matching.h"

static const char *const function_kinds[] = { "JS:",	   "Eval:",	   "Script:",
					      "Function:", "LazyCompile:", "InterpretedFunction:" };
static const char marks[] = "~^+*"; /* in the order of enum tier */

static const struct role_rule builtins[] = {
	{ "Interpreter", ROLE_INTERPRETER },
	{ "(garbage collector)", ROLE_GC }, /* in a .cpuprofile */
	{ "RecordWrite", ROLE_GC },
	{ "EphemeronKeyBarrier", ROLE_GC },
	{ "IndirectPointerBarrier", ROLE_GC },
	{ "AllocateIn", ROLE_GC },
	{ "AllocateRegularIn", ROLE_GC },
	{ NULL, ROLE_RUNTIME },
};

static const struct role_rule other_kinds[] = {
	{ "BytecodeHandler:", ROLE_INTERPRETER },
	{ "Stub:", ROLE_RUNTIME },
	{ "Handler:", ROLE_RUNTIME },
	{ "Callback:", ROLE_RUNTIME },
	{ "RegExp:", ROLE_RUNTIME },
	{ "RegExp.", ROLE_RUNTIME },
	{ NULL, ROLE_NONE },
};

/* Within v8::internal. */
static const struct role_rule internals[] = {
	{ "Heap::Collect", ROLE_GC },
	{ "Heap::PerformGarbageCollection", ROLE_GC },
	{ "Heap::GarbageCollection", ROLE_GC },
	{ "Heap::HandleGCRequest", ROLE_GC },
	{ "Heap::StartIncrementalMarking", ROLE_GC },
	{ "Heap::FinalizeIncrementalMarking", ROLE_GC },
	{ "Heap::EnsureSweepingCompleted", ROLE_GC },
	{ "Heap::Scavenge", ROLE_GC },
	{ "Heap::MarkCompact", ROLE_GC },
	{ "HeapAllocator::AllocateRawWith", ROLE_GC },
	{ "Runtime_AllocateIn", ROLE_GC },
	{ "ArrayBufferSweeper", ROLE_GC },
	{ "ConcurrentMarking", ROLE_GC },
	{ "Evacuat", ROLE_GC },
	{ "IncrementalMarking", ROLE_GC },
	{ "IterateAndScavenge", ROLE_GC },
	{ "MainMarkingVisitor", ROLE_GC },
	{ "MarkCompact", ROLE_GC },
	{ "Marking", ROLE_GC },
	{ "MemoryAllocator::Unmapper", ROLE_GC },
	{ "MinorGC", ROLE_GC },
	{ "MinorMark", ROLE_GC },
	{ "PageEvacuationJob", ROLE_GC },
	{ "PointersUpdating", ROLE_GC },
	{ "RecordMigratedSlotVisitor", ROLE_GC },
	{ "RememberedSet", ROLE_GC },
	{ "RootScavengeVisitor", ROLE_GC },
	{ "Scaveng", ROLE_GC },
	{ "Sweeper", ROLE_GC },
	{ "WriteBarrier", ROLE_GC },
	{ "YoungGeneration", ROLE_GC },

	{ "Compiler::", ROLE_COMPILER },
	{ "Runtime_Compile", ROLE_COMPILER },
	{ "Runtime_WasmCompile", ROLE_COMPILER },
	{ "compiler::", ROLE_COMPILER },
	{ "maglev::", ROLE_COMPILER },
	{ "baseline::", ROLE_COMPILER },
	{ "interpreter::BytecodeGenerator", ROLE_COMPILER },
	{ "interpreter::BytecodeArrayBuilder", ROLE_COMPILER },
	{ "interpreter::InterpreterCompilationJob", ROLE_COMPILER },
	{ "parsing::", ROLE_COMPILER },
	{ "Parser", ROLE_COMPILER },
	{ "PreParser", ROLE_COMPILER },
	{ "Scanner", ROLE_COMPILER },
	{ "BackgroundCompileTask", ROLE_COMPILER },
	{ "LazyCompileDispatcher", ROLE_COMPILER },
	{ "OptimizingCompile", ROLE_COMPILER },
	{ "OptimizedCompilationJob", ROLE_COMPILER },
	{ "Deoptimizer", ROLE_COMPILER },
	{ "RegExpCompiler", ROLE_COMPILER },
	{ "RegExpImpl::Compile", ROLE_COMPILER },
	{ "wasm::Liftoff", ROLE_COMPILER },
	{ "wasm::ExecuteLiftoffCompilation", ROLE_COMPILER },
	{ "wasm::WasmCompilationUnit", ROLE_COMPILER },
	{ "wasm::WasmFullDecoder", ROLE_COMPILER },
	{ "wasm::(anonymous namespace)::BackgroundCompileJob", ROLE_COMPILER },
	{ "wasm::(anonymous namespace)::ExecuteCompilationUnits", ROLE_COMPILER },
	{ NULL, ROLE_RUNTIME },
};

static enum tier tier_of_mark(struct span rest)
{
	const char *mark = rest.length ? strchr(marks, *rest.text) : NULL;

	return mark ? TIER_INTERPRETED + (mark - marks) : TIER_UNKNOWN;
}

/*
 * Cuts off the tier's mark. An "o" before the mark means code that is entered in mid-loop (OSR),
 * and a "'" after it means code that is specialized for one closure.
 */
static void cut_tier(struct span *rest, struct jit_name *parts)
{
	struct span after = *rest;
	bool is_for_loop = cut_prefix(&after, "o");
	enum tier tier = tier_of_mark(after);

	if (tier < (is_for_loop ? TIER_MIDDLE : TIER_INTERPRETED))
		return;
	parts->tier = tier;
	*rest = span_between(after.text + 1, span_end(after));
	cut_prefix(rest, "'");
}

/* An absolute path, a URL such as "node:fs", or what code from eval has in place of a file. */
static bool is_location(struct span text)
{
	size_t letters = 0;

	if (!text.length || span_starts(text, "[eval") || span_starts(text, "[stdin]") ||
	    span_starts(text, "evalmachine."))
		return true;

	while (letters < text.length && islower((unsigned char)text.text[letters]))
		letters++;
	return letters < text.length && text.text[letters] == (letters ? ':' : '/');
}

/* Both a function's name and a path can hold spaces. */
static const char *find_space_before_file(struct span text)
{
	const char *first = span_find(text, " "), *space = span_end(text);

	while ((space = memrchr(text.text, ' ', space - text.text))) {
		if (space == first || is_location(span_between(space + 1, span_end(text))))
			break;
	}
	if (space && space == first && !is_location(span_between(space + 1, span_end(text))) &&
	    (cut_prefix(&text, "get ") || cut_prefix(&text, "set ")))
		return span_find(text, " ") ?: first;
	return space;
}

static void split_function(struct span rest, struct jit_name *parts)
{
	uint32_t last = 0, before = 0;

	parts->func = rest;
	if (!cut_number(&rest, ":", &last))
		return;

	bool has_column = cut_number(&rest, ":", &before);
	const char *space = find_space_before_file(rest);

	if (!space)
		return;
	parts->func = span_between(rest.text, space);
	parts->file = span_between(space + 1, span_end(rest));
	parts->line = has_column ? before : last;
	parts->column = has_column ? last : 0;
}

static bool split_name(struct span name, struct jit_name *parts)
{
	struct span rest = name;

	for (size_t i = 0; i < ARRAY_SIZE(function_kinds); i++) {
		if (!cut_prefix(&rest, function_kinds[i]))
			continue;
		parts->kind_end = parts->tier_start = rest.text - name.text;
		/* Node 18 also calls tiers of "LazyCompile:f" Function or InterpretedFunction. */
		if (strstr(function_kinds[i], "Function:"))
			parts->bare_kind = "LazyCompile:";
		cut_tier(&rest, parts);
		parts->tier_end = rest.text - name.text;
		split_function(rest, parts);
		return true;
	}
	parts->role = cut_prefix(&rest, "Builtin:") ? role_by_rules(builtins, rest)
						    : role_by_rules(other_kinds, name);
	return parts->role != ROLE_NONE;
}

static bool may_jump_to_jit_code(struct span name)
{
	return span_starts(name, "Builtins_") || span_starts(name, "Builtin:") ||
	       span_starts(name, "BytecodeHandler:");
}

/* Many programs embed V8, so its functions are known by their names, wherever they are. */
static enum role role_of_native(struct span name, struct span file)
{
	if (cut_prefix(&name, "Builtins_"))
		return span_ends(name, "Handler") ? ROLE_INTERPRETER
						  : role_by_rules(builtins, name);
	if (cut_prefix(&name, "v8::internal::"))
		return role_by_rules(internals, name);
	if (span_starts(name, "v8::ScriptCompiler::Compile"))
		return ROLE_COMPILER;
	if (span_starts(name, "v8::") || is_named_after(file, "node") ||
	    is_named_after(file, "nodejs") || is_named_after(file, "libnode") ||
	    is_named_after(file, "deno"))
		return span_ends(file, ".node") ? ROLE_NONE : ROLE_RUNTIME;
	return ROLE_NONE;
}

/* The entries of baseline code have offsets into its bytecode. */
static enum entry_meaning entry_meaning(const struct jit_name *parts)
{
	return parts->tier == TIER_BASELINE ? ENTRIES_UNPLACED : ENTRIES_START;
}

/*
 * Baseline code lists only the function's own positions, so its claims are exact. Other tiers also
 * list inlined positions.
 */
static void make_claims(struct claims *claims, struct claimant *function,
			const struct jit_code *code, const struct jit_name *parts,
			struct jit_lines *scratch)
{
	claims_set_file(
		claims, function,
		(struct jit_file_name){ parts->file.text ?: "", parts->file.length, false });
	function->start = position_at(parts->line, parts->column);
	jit_lines_read_raw(scratch, code);
	function->is_exact = parts->tier == TIER_BASELINE && scratch->rows.count;
	if (function->is_exact)
		claims_add(claims, function, function->start);
	vector_each(row, &scratch->rows) {
		uint64_t position = position_at(row->line, row->column);

		/*
		 * In optimized code, a position before the function's start must have been inlined.
		 */
		if (function->is_exact || position >= function->start)
			claims_add(claims, function, position);
	}
}

/*
 * An entry has the line and column of the innermost inlined function, and a file that is often
 * wrong. Node gives every entry the outer function's file. Deno gives each entry the file of the
 * entry before it. Maglev counts lines in the outer function's text, even for code from another
 * file.
 */
static void find_inlined(struct jit_lines *lines, const struct jit_code *code,
			 const struct jit_name *parts)
{
	enum row_files files = parts->tier == TIER_MIDDLE ? FILES_OWN_OR_JUNK : FILES_UNKNOWN;
	bool has_columns = false;

	vector_each(row, &lines->rows) {
		has_columns |= row->column != 0;
		if (!jit_file_name_equals(&row->file, &lines->rows.items[0].file))
			files = FILES_MAY_LAG;
	}
	if (!has_columns || !parts->line)
		return;

	const struct claims *claims = claims_of(code->listing);

	match_rows(lines, claims, claimant_of(claims, code), files);
}

enum typescript_support runtime_typescript_support(const char *program_path)
{
	const char *name = path_name(program_path);

	return starts_with(name, "deno")   ? TYPESCRIPT_COMPILED
	       : starts_with(name, "node") ? TYPESCRIPT_IN_PLACE
					   : TYPESCRIPT_NONE;
}

const struct runtime runtime_v8 = {
	.split_name = split_name,
	.role_of_native = role_of_native,
	.may_jump_to_jit_code = may_jump_to_jit_code,
	/* A dump has the first name, and the program's symbol table the second. */
	.interpreted_frames = (const char *const[]){ "Builtin:InterpreterEntryTrampoline",
						     "Builtins_InterpreterEntryTrampoline", NULL },
	.entry_meaning = entry_meaning,
	.make_claims = make_claims,
	.find_inlined = find_inlined,
	.standard_paths = (const char *const[]){ "^node:", "^ext:", "^internal/", NULL },
	.package_paths = (const char *const[]){ "/node_modules/", "^https://jsr.io/",
						"^https://deno.land/", "/deno/npm/", NULL },
	.advice = { "export NODE_OPTIONS='--perf-prof --interpreted-frames-native-stack'\nperf record -k mono -g -- COMMAND",
		    .for_interpreted = "use `pjit record`, or give node --interpreted-frames-native-stack",
		    .names_interpreted = true },
	.recipes = {
		{ "Node",
		  RECIPE_SETTINGS({ "NODE_OPTIONS", "--perf-prof --interpreted-frames-native-stack", .separator = " " }),
		  .litter = "isolate-0x*-" RECIPE_PID "-v8.log" },
		{ "Deno", .program = "deno", .settings =
		  RECIPE_SETTINGS({ "DENO_V8_FLAGS", "--perf-prof,--interpreted-frames-native-stack", .separator = "," }),
		  .litter = "isolate-0x*-" RECIPE_PID "-v8.log" },
	},
	.has_columns = true,
};
