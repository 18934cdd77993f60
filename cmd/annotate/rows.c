// SPDX-License-Identifier: GPL-2.0-only
/* From a version's bytes to its rows, each with its place in the source. */
#include <inttypes.h>

#include "cmd/annotate/annotation.h"

/* A symbol without a size can reach across a whole kernel. */
#define LARGEST_FUNCTION (16 * MIB)

static int compare_addrs(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_rows(const void *left, const void *right)
{
	return compare_u64(((const struct row *)left)->offset, ((const struct row *)right)->offset);
}

static void add_sampled_addresses(const struct annotation *a, struct version *version)
{
	size_t kept = 0;

	vector_each(number, &version->pcs) {
		struct pc_key pc = a->pcs.items[*number].key;

		vector_push(&version->rows, (struct row){ pc.offset, .size = 1 });
	}
	vector_sort(&version->rows, compare_rows);
	vector_each(row, &version->rows) {
		if (!kept || version->rows.items[kept - 1].offset != row->offset)
			version->rows.items[kept++] = *row;
	}
	version->rows.count = kept;
}

/* Until the linker fills it in, a reference points at its own instruction or at the next. */
static bool is_placeholder(const struct instruction *one)
{
	return one->reference == REFERENCE_OPERAND || one->referred_addr - one->addr <= one->size;
}

static void add_instructions(struct annotation *a, struct version *version,
			     const struct object_code *code)
{
	SCOPED(instructions) decoded = { 0 };
	VECTOR(uint64_t) starts = { 0 };
	struct error err;

	vector_each(number, &version->pcs) {
		struct pc_key pc = a->pcs.items[*number].key;

		vector_push(&starts, code->addr + pc.offset + pc.is_return);
	}
	vector_sort(&starts, compare_addrs);
	if (!disassemble(
		    &(struct machine_code){ code->machine,
					    cursor_over(code->bytes.data, code->bytes.size, false),
					    code->addr, starts.items, starts.count },
		    &decoded, &err))
		version->lack = code_string(a->code, err.text);
	vector_each(one, &decoded) {
		vector_push(&version->rows,
			    (struct row){
				    .offset = one->addr - code->addr,
				    .text = code_string(a->code, one->text),
				    .referred_addr = one->referred_addr,
				    .reference = code->is_unlinked && is_placeholder(one)
							 ? REFERENCE_NONE
							 : one->reference,
				    .flow = one->flow,
				    .size = one->size,
				    .is_doubtful = one->is_doubtful,
			    });
	}
	vector_free(&starts);
}

/*
 * Names a target inside this function, or any target of native code. history.c names the other
 * targets of JIT and kernel code.
 */
static void name_referent(struct annotation *a, const struct version *version, struct row *row)
{
	struct object *object = version->key.object;
	uint64_t offset = row->referred_addr - version->addr;
	SCOPED(buffer) name = { 0 };

	if (row->reference != REFERENCE_TARGET && !row_has_whole_operand(row))
		return;
	if (offset < version->symbol.size && (offset || row->flow != FLOW_CALL))
		buffer_printf(&name, "+0x%" PRIx64, offset);
	else if (object_traits(object)->code == CODE_NATIVE)
		object_put_referent(object, row->referred_addr,
				    !session_options_of(a->session)->names.no_demangle, &name);
	if (name.size)
		row->referent = code_string(a->code, buffer_terminated(&name));
}

static void place_in_source(struct annotation *a, const struct version *version, struct row *row)
{
	/* A call is looked up where a stack's frame is, so that all commands give it one line. */
	uint64_t offset =
		row->flow == FLOW_CALL ? lookup_addr(row->offset + row->size, true) : row->offset;
	uint32_t location = symbolizer_locate_offset(a->symbolizer, version->key.object,
						     version->symbol.start + offset, DETAIL_LINES);
	size_t depth = version->only_inlines_it ? annotation_inlined_depth(a, location) : 0;

	row->sources = code_sources(a->code, location);
	row->sources.count = depth ?: row->sources.count;
	row->is_outside_inlined_copy = version->only_inlines_it && !depth;
}

void version_make_rows(struct annotation *a, struct version *version)
{
	struct object_code code = { .addr = version->run_addr,
				    .lack = "no symbol tells where the function begins and ends" };

	if (version->symbol.size > LARGEST_FUNCTION)
		code.lack = "its symbol is larger than 16 MiB";
	else if (version->symbol.size)
		code = object_read_function(version->key.object, &version->symbol,
					    version->run_addr);
	/* The image of a perf map has zeros for its code. */
	if (!code.lack && cursor_is_zeros(cursor_over(code.bytes.data, code.bytes.size, false)))
		code.lack = "the runtime has not logged its code";
	version->addr = code.addr;
	version->lack = code.lack;
	if (!version->lack)
		add_instructions(a, version, &code);
	if (version->lack)
		add_sampled_addresses(a, version);
	buffer_free(&code.bytes);
	vector_each(row, &version->rows) {
		place_in_source(a, version, row);
		name_referent(a, version, row);
	}
	vector_each(number, &version->pcs) {
		struct sampled_pc *pc = &a->pcs.items[*number];

		pc->row = (vector_count_up_to(&version->rows, offset, pc->key.offset) ?: 1) - 1;
		version->rows.items[pc->row].is_outside_inlined_copy = false;
	}
}

/*
 * Whether execution never falls through this instruction. An edge to the unrelated block that
 * follows it would seem to close a loop.
 */
static bool never_goes_on(const struct row *row)
{
	static const char *const traps[] = { "ud2", "int3", "hlt", "brk", "udf" };
	static const char *const callees[] = {
		"abort@",	    "exit@",	       "__assert_fail",
		"__stack_chk_fail", "__cxa_throw",     "__cxa_rethrow",
		"_Unwind_Resume",   "std::__throw_",   "core::panicking::",
		"runtime.panic",    "runtime.gopanic", "runtime.morestack"
	};

	for (size_t i = 0; i < ARRAY_SIZE(traps); i++) {
		if (starts_with(row->text, traps[i]))
			return true;
	}
	for (size_t i = 0; row->flow == FLOW_CALL && row->referent && i < ARRAY_SIZE(callees);
	     i++) {
		if (starts_with(row->referent, callees[i]))
			return true;
	}
	return row->flow == FLOW_JUMP || row->flow == FLOW_RETURN;
}

static uint32_t row_jumped_to(const struct version *version, const struct row *row)
{
	uint64_t offset = row->referred_addr - version->addr;
	size_t count = vector_count_up_to(&version->rows, offset, offset);

	if (row->reference != REFERENCE_TARGET || row->flow == FLOW_CALL || row->is_doubtful)
		return NO_STEP;
	return count && version->rows.items[count - 1].offset == offset ? count - 1 : NO_STEP;
}

void version_find_loops(struct version *version)
{
	size_t count = version->lack ? 0 : version->rows.count;
	SCOPED_FREE struct step *steps = must_calloc(count, sizeof(*steps));
	SCOPED_FREE struct loop_place *places = must_calloc(count, sizeof(*places));

	for (uint32_t i = 0; i < count; i++) {
		const struct row *row = &version->rows.items[i];

		steps[i] = (struct step){ i + 1 == count || never_goes_on(row) ? NO_STEP : i + 1,
					  row_jumped_to(version, row) };
	}
	find_loops(steps, count, places);
	for (size_t i = 0; i < count; i++)
		version->rows.items[i].loop = places[i];
}
