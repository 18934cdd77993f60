// SPDX-License-Identifier: GPL-2.0-only
/*
 * HotSpot. Its own perf map has "long com.shop.App.total(java.util.List)", and perf's JVMTI agent
 * writes the same method as "Lcom/shop/App;total(Ljava/util/List;)J". Neither tells the tier.
 */
#include "util/symbols/runtime/claims.h"
#include "util/symbols/runtime/dialect.h"

#define AGENT "libpjit-jvmti.so"

/* Generated code that is no method. Its names have nothing in common. */
static const struct role_rule stubs[] = {
	{ "*_barrier_slow", ROLE_GC },
	{ "_new_", ROLE_GC },
	{ "_multianewarray", ROLE_GC },
	{ "C1 Runtime new_", ROLE_GC },
	{ "C1 Runtime fast_new_", ROLE_GC },
	{ "C2 Runtime new_", ROLE_GC },
	{ "C2 Runtime multianewarray", ROLE_GC },
	{ "* Runtime1 stub", ROLE_RUNTIME },
	{ "C1 temporary CodeBuffer", ROLE_RUNTIME },
	{ "Signature Handler Temp Buffer", ROLE_RUNTIME },
	{ "VM_Version stub", ROLE_RUNTIME },
	{ "adapters", ROLE_RUNTIME },
	{ "getCPUIDBrandString_stub", ROLE_RUNTIME },
	{ "get_cpu_info_stub", ROLE_RUNTIME },
	{ "detect_virt_stub", ROLE_RUNTIME },
	{ "*I2C/C2I adapters", ROLE_RUNTIME },
	{ "* throw_exception", ROLE_RUNTIME },
	{ "*_arraycopy", ROLE_RUNTIME },
	{ "*_implCompress", ROLE_RUNTIME },
	{ "*cryptBlock", ROLE_RUNTIME },
	{ "*AESCrypt", ROLE_RUNTIME },
	{ "ghash_processBlocks", ROLE_RUNTIME },
	{ "implEncode", ROLE_RUNTIME },
	{ "implDecode", ROLE_RUNTIME },
	{ "multiplyToLen", ROLE_RUNTIME },
	{ "squareToLen", ROLE_RUNTIME },
	{ "mulAdd", ROLE_RUNTIME },
	{ "montgomeryMultiply", ROLE_RUNTIME },
	{ "montgomerySquare", ROLE_RUNTIME },
	{ "*ShiftWorker", ROLE_RUNTIME },
	{ "_linkTo", ROLE_RUNTIME },
	{ "_invokeBasic", ROLE_RUNTIME },
	{ "forward exception", ROLE_RUNTIME },
	{ "catch_exception", ROLE_RUNTIME },
	{ "StubRoutines", ROLE_RUNTIME },
	{ "MethodHandles adapters", ROLE_RUNTIME },
	{ "InlineCacheBuffer", ROLE_RUNTIME },
	{ "DeoptimizationBlob", ROLE_RUNTIME },
	{ "ExceptionBlob", ROLE_RUNTIME },
	{ "SafepointBlob", ROLE_RUNTIME },
	{ "UncommonTrapBlob", ROLE_RUNTIME },
	{ "C1 Runtime ", ROLE_RUNTIME },
	{ "C2 Runtime ", ROLE_RUNTIME },
	{ "Shared Runtime ", ROLE_RUNTIME },
	{ "vtable ", ROLE_RUNTIME },
	{ "itable ", ROLE_RUNTIME },
	{ "native signature handlers", ROLE_RUNTIME },
	{ "call_stub", ROLE_RUNTIME },
	{ "flush_icache_", ROLE_RUNTIME },
	{ "ic_miss_stub", ROLE_RUNTIME },
	{ "wrong_method_", ROLE_RUNTIME },
	{ "resolve_opt_virtual_call", ROLE_RUNTIME },
	{ "resolve_static_call", ROLE_RUNTIME },
	{ "resolve_virtual_call", ROLE_RUNTIME },
	{ "jni_fast_Get", ROLE_RUNTIME },
	{ "jbyte_fill", ROLE_RUNTIME },
	{ "jshort_fill", ROLE_RUNTIME },
	{ "jint_fill", ROLE_RUNTIME },
	{ "arrayof_j", ROLE_RUNTIME },
	{ "updateBytes", ROLE_RUNTIME },
	{ "vectorizedMismatch", ROLE_RUNTIME },
	{ "libmExp", ROLE_RUNTIME },
	{ "libmLog", ROLE_RUNTIME },
	{ "libmPow", ROLE_RUNTIME },
	{ "libmSin", ROLE_RUNTIME },
	{ "libmCos", ROLE_RUNTIME },
	{ "libmTan", ROLE_RUNTIME },
	{ NULL, ROLE_NONE },
};

static const struct role_rule natives[] = {
	{ "ConcurrentGCThread::run", ROLE_GC },
	{ "GangWorker::", ROLE_GC },
	{ "WorkerThread::run", ROLE_GC },
	{ "VM_G1", ROLE_GC },
	{ "VM_GC_Operation", ROLE_GC },
	{ "VM_CollectFor", ROLE_GC },
	{ "VM_GenCollect", ROLE_GC },
	{ "VM_Serial", ROLE_GC },
	{ "VM_Parallel", ROLE_GC },
	{ "VM_Shenandoah", ROLE_GC },
	{ "VM_Z", ROLE_GC },
	{ "G1", ROLE_GC },
	{ "PS", ROLE_GC },
	{ "ParallelScavengeHeap::", ROLE_GC },
	{ "GenCollectedHeap::", ROLE_GC },
	{ "SerialHeap::", ROLE_GC },
	{ "DefNewGeneration::", ROLE_GC },
	{ "MarkSweep::", ROLE_GC },
	{ "Shenandoah", ROLE_GC },
	{ "ZBarrier", ROLE_GC },
	{ "ZMark", ROLE_GC },
	{ "ZRelocate", ROLE_GC },
	{ "MemAllocator::", ROLE_GC },
	{ "OopOopIterate", ROLE_GC },

	{ "CompileBroker::", ROLE_COMPILER },
	{ "CompilerThread::", ROLE_COMPILER },
	{ "C2Compiler::", ROLE_COMPILER },
	{ "Compiler::", ROLE_COMPILER },
	{ "Compile::", ROLE_COMPILER },
	{ "Compilation::", ROLE_COMPILER },
	{ "Phase", ROLE_COMPILER },
	{ "Matcher::", ROLE_COMPILER },
	{ "Parse::", ROLE_COMPILER },
	{ "GraphBuilder::", ROLE_COMPILER },
	{ "LinearScan", ROLE_COMPILER },
	{ "LIR", ROLE_COMPILER },
	{ "ciEnv::", ROLE_COMPILER },
	{ "Deoptimization::", ROLE_COMPILER },

	{ "BytecodeInterpreter::", ROLE_INTERPRETER },
	{ NULL, ROLE_RUNTIME },
};

/* The parts of "Lcom/shop/App;total(Ljava/util/List;)J". */
struct signature {
	struct span class, method, parameters, result;
};

static bool split_signature(struct span name, struct signature *parts)
{
	if (!cut_prefix(&name, "L") || !cut_head(&name, ";", &parts->class) ||
	    !cut_head(&name, "(", &parts->method) || !cut_head(&name, ")", &parts->parameters))
		return false;
	parts->result = name;
	return name.length && !span_find(parts->class, " ");
}

static bool split_name(struct span name, struct jit_name *parts)
{
	struct span rest = name, method;
	struct signature signature;

	if (split_signature(name, &signature))
		return true;
	if (span_ends(name, ")") && cut_head(&rest, "(", &method) && cut_head(&method, " ", NULL) &&
	    span_find(method, ".") && !span_find(method, "::")) {
		parts->func = method;
		return true;
	}
	if (span_is(name, "Interpreter"))
		parts->role = ROLE_INTERPRETER;
	else
		parts->role = role_by_rules(stubs, name)
				      ?: span_ends(name, "_Java") ? ROLE_RUNTIME
								  : ROLE_NONE;
	return parts->role != ROLE_NONE;
}

static void put_dotted(struct span path, struct buffer *text)
{
	for (size_t i = 0; i < path.length; i++)
		buffer_u8(text, path.text[i] == '/' ? '.' : path.text[i]);
}

/* A class that is made at run time has a number or an address: "App$$Lambda$14/0x00007f3c". */
static struct span without_serial(struct span class)
{
	static const char *const numbered[] = { "$$Lambda$", "$Proxy", "GeneratedMethodAccessor",
						"GeneratedConstructorAccessor" };
	const char *address = span_find(class, "/0x") ?: span_find(class, ".0x");

	if (address)
		class = span_between(class.text, address);
	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
		if (cut_number(&class, numbered[i], NULL))
			class.length += strlen(numbered[i]) - span_ends(span_of(numbered[i]), "$");
	}
	return class;
}

static bool spell_for_all_runs(struct span name, struct buffer *text)
{
	struct jit_name parts = { .func = name };
	struct signature signature;

	if (!span_find(name, "$") && !span_find(name, "0x") && !span_find(name, "Accessor"))
		return false;
	if (!split_signature(name, &signature)) {
		if (!split_name(name, &parts) || parts.role)
			return false;
		signature.class = span_between(parts.func.text,
					       memrchr(parts.func.text, '.', parts.func.length));
	}

	struct span lasting = without_serial(signature.class);

	if (lasting.length == signature.class.length)
		return false;
	buffer_span(text, span_between(name.text, span_end(lasting)));
	buffer_span(text, span_between(span_end(signature.class), span_end(name)));
	return true;
}

static void spell_func(const struct jit_name *parts, struct buffer *text)
{
	struct span func = parts->func;
	struct signature signature;

	if (parts->role != ROLE_PROGRAM) {
		buffer_span(text, func);
		return;
	}
	if (!split_signature(func, &signature)) {
		const char *dot = memrchr(func.text, '.', func.length);

		signature.class = span_between(func.text, dot);
		signature.method = span_between(dot + 1, span_end(func));
	}
	put_dotted(without_serial(signature.class), text);
	buffer_u8(text, '.');
	buffer_span(text, signature.method);
}

/* Takes one descriptor, such as "[I", off `types`. */
static bool put_type(struct span *types, struct buffer *text)
{
	static const char *const primitives[][2] = {
		{ "B", "byte" },  { "C", "char" },    { "D", "double" },
		{ "F", "float" }, { "I", "int" },     { "J", "long" },
		{ "S", "short" }, { "Z", "boolean" }, { "V", "void" },
	};
	size_t dimensions = 0, i = 0;
	struct span class;

	while (cut_prefix(types, "["))
		dimensions++;
	while (i < ARRAY_SIZE(primitives) && !cut_prefix(types, primitives[i][0]))
		i++;
	if (i < ARRAY_SIZE(primitives))
		buffer_text(text, primitives[i][1]);
	else if (cut_prefix(types, "L") && cut_head(types, ";", &class))
		put_dotted(class, text);
	else
		return false;
	while (dimensions--)
		buffer_text(text, "[]");
	return true;
}

/* Appends a JVMTI signature in the form that the JVM's perf map uses. */
static bool spell_name(struct span name, struct buffer *text)
{
	struct signature parts;

	if (!split_signature(name, &parts) || !put_type(&parts.result, text) || parts.result.length)
		return false;
	buffer_u8(text, ' ');
	put_dotted(parts.class, text);
	buffer_u8(text, '.');
	buffer_span(text, parts.method);
	buffer_u8(text, '(');
	while (parts.parameters.length) {
		if (!put_type(&parts.parameters, text))
			return false;
		buffer_text(text, parts.parameters.length ? ", " : "");
	}
	buffer_u8(text, ')');
	return true;
}

static enum role role_of_native(struct span name, struct span file)
{
	static const char *const others[] = { "java",	      "libjava.so", "libjli.so",
					      "libjimage.so", AGENT,	    "libperf-jvmti.so" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (span_is(file, others[i]))
			return ROLE_RUNTIME;
	}
	return span_starts(file, "libjvm.so") ? role_by_rules(natives, name) : ROLE_NONE;
}

/* Only the agent's dump has entries. Each is for the code that ends at its address. */
static enum entry_meaning entry_meaning(const struct jit_name *parts)
{
	struct signature signature;

	return split_signature(parts->func, &signature) ? ENTRIES_END : ENTRIES_START;
}

static struct span package_of(struct span path)
{
	const char *slash = memrchr(path.text, '/', path.length);

	return span_between(path.text, slash ? slash + 1 : path.text);
}

/*
 * The agent writes a file as its package and name. Class com/shop/App$Cart is in com/shop/App.java,
 * if the code has any line there; a class that is not public may be in any file of its package.
 */
static const struct jit_line *first_own_row(const struct jit_lines *lines, struct span class)
{
	struct span package = package_of(class), outer = class;

	cut_head(&class, "$", &outer);
	vector_each(row, &lines->rows) {
		if (row->line && row->file.length > outer.length &&
		    !memcmp(row->file.text, outer.text, outer.length) &&
		    row->file.text[outer.length] == '.')
			return row;
	}

	const struct jit_line *first = lines->rows.items;
	struct span other = package_of((struct span){ first->file.text, first->file.length });

	return other.length == package.length && !memcmp(other.text, package.text, other.length)
		       ? first
		       : NULL;
}

/* The JVM's entries have reliable file names, so a position includes a hash of the file. */
static uint64_t position_of(const struct jit_line *row)
{
	return XXH3_64bits_withSeed(row->file.text, row->file.length, 0) << 32 | row->line;
}

/*
 * Every tier inlines, so no code lists only a method's own lines. But a method is first compiled by
 * C1, the simple compiler, whose code begins with the method's first line.
 */
static void make_claims(struct claims *claims, struct claimant *method, const struct jit_code *code,
			const struct jit_name *parts, struct jit_lines *scratch)
{
	struct signature signature;

	/* The class behind a lambda has no source; all its lines are inlined. */
	if (!split_signature(parts->func, &signature) || span_find(signature.class, "$$Lambda"))
		return;
	jit_lines_read_ends(scratch, code);
	if (scratch->has_calls)
		return;
	if (!method->file_id) {
		const struct jit_line *first =
			scratch->rows.count ? first_own_row(scratch, signature.class) : NULL;

		if (!first)
			return;
		claims_set_file(claims, method, first->file);
		/* A constructor runs the initializers of fields, wherever they are. */
		method->start = span_starts(signature.method, "<") ? 0 : first->line;
	}
	vector_each(row, &scratch->rows) {
		if (row->line >= method->start && jit_file_name_equals(&row->file, &method->file))
			claims_add(claims, method, position_of(row));
	}
}

/*
 * Of the methods that claim a line, the method that starts last contains it, and the others inlined
 * it. Returns NULL on a tie.
 */
static const struct claimant *owner_of(const struct claims *claims, const struct jit_line *row)
{
	struct claim_list list = claims_on(claims, position_of(row));
	const struct claimant *best = NULL;
	bool is_tied = false;

	vector_each(claim, &list) {
		const struct claimant *method = *claim;

		if (!jit_file_name_equals(&row->file, &method->file) ||
		    (best && method->start < best->start))
			continue;
		is_tied = best && method->start == best->start;
		best = method;
	}
	return is_tied ? NULL : best;
}

static void find_inlined(struct jit_lines *lines, const struct jit_code *code,
			 const struct jit_name *parts)
{
	if (entry_meaning(parts) != ENTRIES_END || lines->has_calls)
		return;

	const struct claims *claims = claims_of(code->listing);
	const struct claimant *self = claimant_of(claims, code);

	if (self->file_id)
		lines->own_file = self->file;
	vector_each(row, &lines->rows) {
		const struct claimant *owner = row->line ? owner_of(claims, row) : self;

		/*
		 * A method that was compiled only once may have skipped C1, so its `start` may be
		 * too late.
		 */
		if (owner)
			row->is_inlined = owner != self;
		else
			row->is_inlined = !jit_file_name_equals(&row->file, &lines->own_file) ||
					  (row->line < self->start && self->version_count > 1);
		row->inlined_name = row->is_inlined && owner ? owner->name : NULL;
	}
}

/*
 * The JVM writes its map at exit or on request, and is the only runtime that lists an
 * "Interpreter".
 */
bool runtime_map_is_snapshot(const struct jit_listing *map)
{
	vector_each(code, &map->codes) {
		if (!strcmp(code->name, "Interpreter"))
			return true;
	}
	return false;
}

/* The JVM frees the code of methods, but never its interpreter and stubs. */
bool runtime_may_have_replaced(const char *name)
{
	return strpbrk(name, ".;");
}

/*
 * A JVM before 17 does not know DumpPerfMapAtExit. Java 8 ignores an unknown flag only if it was
 * told to in a variable that it has read before, and it reads _JAVA_OPTIONS last.
 */
#define IGNORE_UNKNOWN "-XX:+IgnoreUnrecognizedVMOptions"
#define MAP_AT_EXIT "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define BY_HAND                                                             \
	"export JAVA_TOOL_OPTIONS='-XX:+PreserveFramePointer\n" MAP_AT_EXIT \
	"'\nperf record -g -- COMMAND   # needs Java 17"

const struct runtime runtime_jvm = {
	.spell_for_all_runs = spell_for_all_runs,
	/* As in lambda$main$0, App$1 and App$$Lambda$14/0x00007f. */
	.before_numbers = (const char *const[]){ "$", "/0x", ".0x", NULL },
	.split_name = split_name,
	.spell_func = spell_func,
	.spell_name = spell_name,
	.role_of_native = role_of_native,
	.interpreted_frames = (const char *const[]){ "Interpreter", NULL },
	.entry_meaning = entry_meaning,
	.make_claims = make_claims,
	.find_inlined = find_inlined,
	.standard_paths = (const char *const[]){ "^java/", "^javax/", "^jdk/", "^sun/", "^com/sun/",
						 "^kotlin/", "^scala/", "^clojure/", NULL },
	.standard_funcs = (const char *const[]){ "java.", "javax.", "jdk.", "sun.", "com.sun.",
						 "kotlin.", "scala.", "clojure.", NULL },
	.advice = { "jcmd PID Compiler.perfmap   # if it still runs; or else record again:\n" BY_HAND,
		    .for_frames = BY_HAND,
		    .for_interpreted =
			    "java -Xcomp compiles and so names most methods, but starts slowly" },
	.recipes = { {
		"Java",
		RECIPE_SETTINGS(
			{ "JAVA_TOOL_OPTIONS",
			  "-XX:+PreserveFramePointer '-agentpath:" RECIPE_HELPERS "/" AGENT "'",
			  " ", .helper = AGENT, .barred_in_path = "'=",
			  .value_without_helper = "-XX:+PreserveFramePointer " IGNORE_UNKNOWN },
			{ "_JAVA_OPTIONS", NULL, " ", .helper = AGENT,
			  .barred_in_path = "'=", .value_without_helper = MAP_AT_EXIT },
			{ "JITDUMPDIR", .value = RECIPE_DUMPS }),
		.loss_without_helper =
			"pjit's JVM agent is not installed, so Java has no lines and no inlined methods, and discarded code no names; install a JDK, and build pjit again",
		.map_request =
			(const char *const[]){ "jcmd", RECIPE_PID, "Compiler.perfmap", NULL },
		.loss_with_map = "lines, inlined methods and perhaps callers",
	} },
};
