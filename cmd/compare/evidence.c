// SPDX-License-Identifier: GPL-2.0-only
/* Either tool may be wrong, so this file asks a third party: addr2line, or the input's bytes. */
#include "cmd/compare/compare.h"

#include <inttypes.h>

#include "cmd/check/check.h"
#include "cmd/reduce/mail.h"
#include "format/io/path.h"
#include "format/perf/versions.h"

#define ADDR2LINE_TIME_LIMIT 60

struct cross_check {
	struct comparison *comparison;
	enum kind kind;
	struct example *example;
	const struct seen_frame *perf, *pjit; /* each may be NULL */
	struct buffer text;
	bool supports[SIDE_PJIT + 1];
};

static void cross_check_free(struct cross_check *check)
{
	buffer_free(&check->text);
}

static void count_records(struct cross_check *check)
{
	const struct comparison *comparison = check->comparison;
	const struct perf_file *file = session_file(comparison->session);
	uint64_t records = file->record_counts[RECORD_SAMPLE];

	buffer_printf(&check->text, "the recording has %" PRIu64 " SAMPLE records\n", records);
	check->supports[SIDE_PJIT] = records == comparison->samples;
	check->supports[SIDE_PERF] =
		records == comparison->tallies.items[check->example->perf_index].printed;
}

static bool find_in_stack_copy(struct cross_check *check, uint64_t addr)
{
	struct cursor copy = check->example->pjit.stack_copy;

	for (struct cursor rest = copy; rest.left >= sizeof(uint64_t);) {
		if (cursor_u64(&rest) != addr)
			continue;
		buffer_printf(&check->text, "the stack copy holds 0x%" PRIx64 " at offset %zu\n",
			      addr, copy.left - rest.left - sizeof(uint64_t));
		return true;
	}
	return false;
}

static void quote_load(struct cross_check *check)
{
	const struct jit_code *code = check->pjit->code;

	buffer_printf(&check->text,
		      "the record at offset 0x%" PRIx64 " of %s puts it at 0x%" PRIx64
		      ", with 0x%" PRIx32 " bytes\n",
		      jit_place(code->listing, code->record).offset,
		      path_name(code->listing->input.name), code->addr, code->size);
	check->supports[SIDE_PJIT] = check->kind == KIND_MISSING_NAME;
}

static void quote_entry(struct cross_check *check, const char *label, const struct jit_line *entry)
{
	if (!entry) {
		buffer_printf(&check->text, "%s no entry holds\n", label);
		return;
	}
	buffer_printf(&check->text, "%s the entry at +0x%" PRIx64 " holds: ", label,
		      (uint64_t)entry->offset);
	buffer_file_name(&check->text, &entry->file);
	buffer_printf(&check->text, ":%" PRIu32 "\n", entry->line);
}

static void quote_entries(struct cross_check *check)
{
	const struct jit_code *code = check->pjit->code;
	int64_t offset =
		(int64_t)(lookup_addr(check->pjit->addr, check->pjit->is_caller) - code->addr);
	SCOPED(judge) judge = { 0 };
	const struct jit_line *entry = judge_entry_at(&judge, code, offset), *first = NULL;
	const struct jit_line *last = judge_entry_at(&judge, code, INT64_MAX);

	vector_each(row, &judge.written.rows)
		first = first && first->offset <= row->offset ? first : row;
	if (!first || !last)
		return;
	buffer_printf(&check->text,
		      "the record at offset 0x%" PRIx64 " of %s has entries from +0x%" PRIx64
		      " to +0x%" PRIx64 ", for 0x%" PRIx32 " bytes of code\n",
		      jit_place(code->listing, code->debug_record).offset,
		      path_name(code->listing->input.name), (uint64_t)first->offset,
		      (uint64_t)last->offset, code->size);

	SCOPED_FREE char *label = must_format("at +0x%" PRIx64, (uint64_t)offset);

	quote_entry(check, label, entry);
	if (code->listing->line_bias)
		quote_entry(
			check, "with the bias of 0x40",
			entry = judge_entry_at(&judge, code, offset + code->listing->line_bias));
	/* That there is a bias is pjit's own inference, unless an entry lies past the code. */
	check->supports[SIDE_PJIT] =
		entry && entry->line == check->pjit->line &&
		(check->kind != KIND_JIT_LINE_BIAS || last->offset > code->size);
}

static bool is_same_frame(enum subject subject, const struct seen_frame *a,
			  const struct seen_frame *b)
{
	if (subject == SUBJECT_NAME)
		return a->name && b->name ? !strcmp(a->name, b->name) : a->name == b->name;
	if (subject == SUBJECT_LINE)
		return a->line == b->line;
	return a->file && b->file && !strcmp(path_name(a->file), path_name(b->file));
}

static bool agrees(const struct cross_check *check, const struct reading *theirs,
		   const struct reading *reading, const struct seen_frame *frame)
{
	struct physical_frame place = reading_frame_number(reading, check->example->at.depth);
	enum subject subject = kinds[check->kind].subject;
	size_t index =
		subject == SUBJECT_NAME ? theirs->frames.count - 1 : (size_t)(frame - place.inner);

	if (subject == SUBJECT_INLINING)
		return place.count == theirs->frames.count && !holder_of(place)->is_inlined;
	return index < theirs->frames.count &&
	       is_same_frame(subject, &theirs->frames.items[index], frame);
}

/* A line with a name, then one with FILE:LINE, for each function from the innermost on. */
static void read_addr2line(char *text, struct reading *theirs)
{
	for (char *name, *source; (name = strsep(&text, "\n")) && (source = strsep(&text, "\n"));) {
		char *remark = strstr(source, " (discriminator"), *colon;
		struct seen_frame frame = { .name = strcmp(name, "??") != 0 ? name : NULL };

		if (remark)
			*remark = 0;
		if (!(colon = strrchr(source, ':')))
			continue;
		*colon = 0;
		frame.line = strtoul(colon + 1, NULL, 10);
		frame.file = frame.line ? source : NULL;
		vector_push(&theirs->frames, frame);
	}
}

/* Does nothing if `program` is not installed. */
static void ask_addr2line(struct cross_check *check, const char *program)
{
	SCOPED_FREE char *path = realpath(check->pjit->debug_file ?: check->pjit->binary, NULL);
	SCOPED_FREE char *addr = must_format("0x%" PRIx64, check->pjit->elf_addr);
	struct trial trial = { .words = (const char *[]){ program, "-f", "-i", "-e", path, addr,
							  NULL },
			       .time_limit = ADDR2LINE_TIME_LIMIT,
			       .stop = check->comparison->options->stop };
	SCOPED(buffer) output = { 0 };
	SCOPED(reading) theirs = { 0 };
	struct error ignored;

	if (!path || !trial_capture(&trial, false, &output, &ignored) ||
	    trial.verdict != VERDICT_PASSED)
		return;
	buffer_u8(&output, 0);
	read_addr2line((char *)output.data, &theirs);
	if (!theirs.frames.count)
		return;
	buffer_printf(&check->text, "%s, for %s%s in %s:", program,
		      check->pjit->is_caller ? "the call at " : "", addr,
		      path_name(check->pjit->binary));
	vector_each(frame, &theirs.frames) {
		buffer_printf(&check->text, "%s %s",
			      frame > theirs.frames.items ? ", inlined into" : "",
			      frame->name ?: UNKNOWN_NAME);
		if (frame->file)
			buffer_printf(&check->text, " %s:%" PRIu32, path_name(frame->file),
				      frame->line);
	}
	buffer_u8(&check->text, '\n');
	check->supports[SIDE_PERF] |= agrees(check, &theirs, &check->example->perf, check->perf);
	check->supports[SIDE_PJIT] |= agrees(check, &theirs, &check->example->pjit, check->pjit);
}

static void cross_check_example(struct cross_check *check)
{
	enum subject subject = kinds[check->kind].subject;

	if (subject == SUBJECT_SAMPLES) {
		count_records(check);
	} else if (subject == SUBJECT_RUN || !check->pjit) {
		return;
	} else if (subject == SUBJECT_STACK || subject == SUBJECT_ADDRESS) {
		check->supports[SIDE_PJIT] =
			find_in_stack_copy(check, check->pjit->addr) && subject == SUBJECT_ADDRESS;
	} else if (check->pjit->code) {
		(subject == SUBJECT_NAME ? quote_load : quote_entries)(check);
	} else if (check->pjit->binary) {
		/* perf itself may get its lines from GNU addr2line. */
		ask_addr2line(check, "addr2line");

		bool is_its_fault = check->supports[SIDE_PERF] && !check->supports[SIDE_PJIT];

		ask_addr2line(check, "llvm-addr2line");
		if (is_its_fault && check->supports[SIDE_PJIT] && !check->example->cause.text)
			check->example->cause.text =
				"perf asks binutils' addr2line, which differs from LLVM's here";
	}
}

static void find_cause(struct comparison *comparison, struct example *example)
{
	enum kind kind = example->kind;
	const struct seen_frame *perf = example_perf_frame(example);
	const struct seen_frame *next = frame_or_null(&example->perf, example->at.perf_frame + 1);

	example->cause = known_cause(&(struct circumstances){
		.kind = kind,
		.findings = session_diagnostics(comparison->session),
		.is_inject = kinds[kind].subject == SUBJECT_RUN && example->failure.is_inject,
		.is_unwound = example->pjit.stack_copy.left,
		.is_sigpipe = example->failure.status == TRIAL_SIGNAL_STATUS + SIGPIPE,
		.has_inlined = perf && next && next->addr == perf->addr,
		.perf = perf,
		.pjit = example_pjit_frame(example),
		.callee = frame_or_null(&example->pjit, example->at.pjit_frame - 1),
	});
}

static void find_evidence(struct comparison *comparison, struct example *example)
{
	SCOPED(cross_check) check = { comparison, example->kind, example,
				      example_perf_frame(example),
				      .pjit = example_pjit_frame(example) };

	cross_check_example(&check);
	if (check.text.size)
		example->evidence =
			arena_string(&comparison->arena, (char *)check.text.data, check.text.size);
	if (check.supports[SIDE_PERF] != check.supports[SIDE_PJIT])
		example->supported = check.supports[SIDE_PERF] ? SIDE_PERF : SIDE_PJIT;
}

static void visit_examples(struct comparison *comparison,
			   void (*visit)(struct comparison *, struct example *))
{
	vector_each(tally, &comparison->tallies) {
		for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
			if (tally->examples[kind].is_found)
				visit(comparison, &tally->examples[kind]);
		}
	}
}

bool comparison_find_causes(struct comparison *comparison, struct error *err)
{
	const struct example *refusal = comparison_example(comparison, KIND_REFUSED);
	const struct perf_program *perf = &comparison->options->perfs[refusal->perf_index];
	uint32_t version;

	if (!comparison_count(comparison))
		return true;
	if (!perf_version_parse(perf->version, &version, err))
		version = ANY_PERF;
	/* Most causes are things that `pjit check` looks for. */
	if (!check_recording(comparison->session, version, err))
		return false;
	visit_examples(comparison, find_cause);
	return true;
}

bool comparison_explain(struct comparison *comparison, struct error *err)
{
	if (!comparison_find_causes(comparison, err))
		return false;
	visit_examples(comparison, find_evidence);
	return true;
}
