// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/kinds.h"

#include "format/base/strings.h"

// clang-format off
const struct kind_text kinds[KIND_COUNT] = {
	[KIND_REFUSED] = { "refused", SUBJECT_RUN, "perf fails on a recording that pjit reads" },
	[KIND_CRASH] = { "crash", SUBJECT_RUN, "perf crashes" },
	[KIND_HANG] = { "hang", SUBJECT_RUN, "perf does not end in time" },
	[KIND_MISSING_SAMPLES] = { "missing-samples", SUBJECT_SAMPLES, "perf leaves out samples" },
	[KIND_EXTRA_SAMPLES] = { "extra-samples", SUBJECT_SAMPLES, "perf has samples that pjit lacks" },
	[KIND_SHORTER_STACK] = { "shorter-stack", SUBJECT_STACK, "perf's stack ends early" },
	[KIND_LONGER_STACK] = { "longer-stack", SUBJECT_STACK, "perf's stack goes on where pjit's ends" },
	[KIND_OTHER_STACK] = { "other-stack", SUBJECT_STACK, "perf has another caller" },
	[KIND_CALLER_ADDRESS] = { "caller-address", SUBJECT_ADDRESS, "perf shows a caller's address one too low" },
	[KIND_CALLER_NAME] = { "caller-name", SUBJECT_NAME, "perf names a caller after whatever follows its call" },
	[KIND_MISSING_NAME] = { "missing-name", SUBJECT_NAME, "perf has no name for a frame" },
	[KIND_EXTRA_NAME] = { "extra-name", SUBJECT_NAME, "perf names a frame that pjit does not" },
	[KIND_OTHER_NAME] = { "other-name", SUBJECT_NAME, "perf names another function" },
	[KIND_INLINED_FRAMES] = { "inlined-frames", SUBJECT_INLINING, "perf has other inlined frames, or none" },
	[KIND_INLINED_MARK] = { "inlined-mark", SUBJECT_INLINING, "perf marks a function as inlined that is not" },
	[KIND_CALLER_LINE] = { "caller-line", SUBJECT_LINE, "perf gives a caller the line after its call" },
	[KIND_JIT_LINE_BIAS] = { "jit-line-bias", SUBJECT_LINE, "perf gives JIT code the line of the code 0x40 bytes earlier" },
	[KIND_JIT_LAST_LINE] = { "jit-last-line", SUBJECT_LINE, "perf has no line for the end of JIT code" },
	[KIND_FILE_URL] = { "file-url", SUBJECT_FILE, "perf cuts a file name at its colon, and loses the line" },
	[KIND_MISSING_LINE] = { "missing-line", SUBJECT_LINE, "perf has no line for a frame" },
	[KIND_EXTRA_LINE] = { "extra-line", SUBJECT_LINE, "perf has a line where pjit has none" },
	[KIND_OTHER_LINE] = { "other-line", SUBJECT_LINE, "perf has another line" },
	[KIND_OTHER_FILE] = { "other-file", SUBJECT_FILE, "perf has another source file" },
};

/* Each of these kinds has only one possible cause. */
static const struct cause sure_causes[KIND_COUNT] = {
	[KIND_CALLER_ADDRESS] = { "the unwinder looks a caller up at its return address less one, and perf prints that", "caller-address", FINDING_NONE },
	[KIND_CALLER_LINE] = { "a call chain holds return addresses, and perf looks them up as they are", "caller-line", FINDING_NONE },
	[KIND_CALLER_NAME] = { "a call chain holds return addresses, and perf looks them up as they are", "caller-line", FINDING_NONE },
	[KIND_JIT_LINE_BIAS] = { "the runtime adds 0x40 to each line's address, as perf before 6.0 needed", "jit-line-bias", FINDING_NONE },
	[KIND_JIT_LAST_LINE] = { "perf inject ends the line table at the last entry, not at the end of the code", "jit-last-line", FINDING_NONE },
	[KIND_FILE_URL] = { "perf splits FILE:LINE at the first colon", "file-url", FINDING_NONE },
	[KIND_INLINED_MARK] = { "perf takes a function for inlined if DWARF and the symbol table spell its name differently", NULL, FINDING_NONE },
};

/* These are likely if `pjit check` has the finding, and the frame is of the right sort. */
static const struct likely_cause {
	enum subject subject;
	bool is_jit;
	struct cause cause;
} likely_causes[] = {
	{ SUBJECT_RUN, false, { "the recording's attrs are larger than this perf's", NULL, FINDING_OLD_PERF_ATTR } },
	{ SUBJECT_RUN, false, { "the recording has records that are newer than this perf", NULL, FINDING_OLD_PERF_RECORD } },
	{ SUBJECT_RUN, true, { "the dump gives its version as 2, as the specification once did", "jit-version-2", FINDING_JIT_VERSION } },
	{ SUBJECT_RUN, true, { "perf inject needs a recording that was made with -k mono", NULL, FINDING_JIT_CLOCK } },
	{ SUBJECT_SAMPLES, false, { "perf record was killed, and perf reads nothing of such a file", NULL, FINDING_PERF_UNFINISHED } },
	{ SUBJECT_NAME, true, { "perf inject does not look into compressed records", NULL, FINDING_OLD_PERF_COMPRESSED } },
	{ SUBJECT_NAME, true, { "perf inject stops at a dump's first close record", "jit-close-then-load", FINDING_JIT_AFTER_CLOSE } },
	{ SUBJECT_NAME, true, { "forked processes share the dump, and perf gives each function to only one of them", NULL, FINDING_JIT_LOAD_PID } },
	{ SUBJECT_NAME, true, { "the dump's name has the pid inside a container", NULL, FINDING_JIT_NAMESPACE } },
	{ SUBJECT_NAME, false, { "a short build id was recorded without its size", "build-id-16-unsized", FINDING_BUILD_ID_PADDED } },
	{ SUBJECT_STACK, true, { "the dump has .eh_frame_hdr before .eh_frame", "jit-unwinding-order", FINDING_JIT_UNWIND_ORDER } },
	{ SUBJECT_STACK, true, { "the dump's mapped_size is 0, so perf reads none of its FDEs", "jit-mapped-size-0", FINDING_JIT_MAPPED_ZERO } },
	{ SUBJECT_STACK, true, { "perf maps a function's unwinding data where the next function lies", NULL, FINDING_JIT_MAPPED_OVERLAP } },
	{ SUBJECT_LINE, true, { "the dump's file names begin with junk, which puts perf's reader out of step", NULL, FINDING_JIT_FILE_NAME } },
	{ SUBJECT_FILE, true, { "the dump's file names begin with junk, which puts perf's reader out of step", NULL, FINDING_JIT_FILE_NAME } },
};
// clang-format on

static struct cause cause_by_frames(const struct circumstances *at)
{
	enum subject subject = kinds[at->kind].subject;

	if (at->kind == KIND_CRASH && at->is_sigpipe)
		return (struct cause){
			.text = "perf writes to an addr2line that has exited, as for a missing file"
		};
	if (at->kind == KIND_EXTRA_NAME && at->pjit && at->pjit->is_of_other_kernel)
		return (struct cause){
			.text = "perf takes the names of this machine's kernel or vDSO for another's"
		};
	if (at->kind == KIND_SHORTER_STACK && at->is_unwound && !at->callee)
		return (struct cause){
			.text = "if its unwinder cannot begin, perf leaves out even the sampled address"
		};
	if (at->kind == KIND_SHORTER_STACK && at->is_unwound && !at->callee->binary &&
	    !at->callee->name)
		return (struct cause){
			.text = "no binary is found for the last frame, and only pjit goes on by frame pointers"
		};
	if (subject >= SUBJECT_LINE && at->pjit && at->pjit->code && at->pjit->code->listing->swap)
		return (struct cause){ .text = "perf swaps debug entries as if all had one size",
				       .case_name = "jit-byte-order" };
	if (subject == SUBJECT_STACK && at->is_unwound && at->callee && at->callee->name &&
	    ends_with(at->callee->name, "@plt"))
		return (struct cause){ .text = "in a PLT entry the CFA is a DWARF expression",
				       .case_name = "plt-cfa-expression" };
	if (at->kind == KIND_INLINED_FRAMES && at->has_inlined && !at->perf->is_inlined)
		return (struct cause){
			.text = "perf leaves the mark off an inlined function that has its symbol's name"
		};
	if (at->kind == KIND_INLINED_FRAMES && !at->is_unwound && at->perf &&
	    !at->perf->is_inlined && !at->has_inlined)
		return (struct cause){
			.text = "this perf shows inlined frames only in stacks that it unwinds"
		};
	return (struct cause){ 0 };
}

struct cause known_cause(const struct circumstances *at)
{
	enum subject subject = kinds[at->kind].subject;
	const struct seen_frame *frame = subject == SUBJECT_STACK ? at->callee : at->pjit;
	bool is_jit = at->is_inject || (frame && frame->code);

	if (sure_causes[at->kind].text)
		return sure_causes[at->kind];
	for (size_t i = 0; i < ARRAY_SIZE(likely_causes); i++) {
		const struct likely_cause *likely = &likely_causes[i];

		if (likely->subject == subject &&
		    diagnostics_count(at->findings, likely->cause.finding) &&
		    (likely->is_jit == is_jit || (subject == SUBJECT_RUN && is_jit)))
			return likely->cause;
	}
	return cause_by_frames(at);
}
