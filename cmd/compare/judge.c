// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/judge.h"

#include "format/io/path.h"

/* Where the code lies in the images of perf inject: now, in 32 bits, and before 6.0. */
static const uint64_t text_offsets[] = { 0x80, 0x60, 0x40 };

/* One place in the stack, as each tool has it. */
struct pair {
	struct judge *judge;
	const struct reading *perf_reading, *pjit_reading;
	size_t depth, perf_first, pjit_first;
	struct physical_frame perf, pjit;
	bool is_one_lower;
};

static void note(const struct pair *pair, enum kind kind, size_t perf_frame, size_t pjit_frame)
{
	struct difference *found = &pair->judge->found[kind];

	if (found->is_found)
		return;
	*found = (struct difference){ true, pair->depth, pair->perf_first + perf_frame,
				      pair->pjit_first + pjit_frame };
	pair->judge->count++;
}

static bool is_address_of(uint64_t printed, const struct seen_frame *frame)
{
	for (size_t i = 0; frame->code && i < ARRAY_SIZE(text_offsets); i++) {
		/*
		 * A return address that ends a function may print as the start of the next image.
		 */
		if (printed == frame->addr - frame->code->addr + text_offsets[i] ||
		    (frame->ends_function && printed == text_offsets[i]))
			return true;
	}
	return printed == frame->addr || printed == frame->file_offset;
}

/* perf's text ends a name at a newline, and keeps the version of a symbol. */
static bool is_same_name(const char *perf, const char *pjit)
{
	size_t length = strcspn(pjit, "\n");

	return !strncmp(perf, pjit, length) && (!perf[length] || perf[length] == '@');
}

/* A function of a binary or the kernel can have several symbols, and either tool may choose any. */
static bool is_alias(const struct pair *pair, const struct seen_frame *perf,
		     const struct seen_frame *pjit)
{
	return !pjit->code && !pjit->is_from_map && perf->has_offset && pjit->has_offset &&
	       perf->offset + pair->is_one_lower == pjit->offset;
}

/* Returns whether perf and pjit name the same function. */
static bool judge_name(const struct pair *pair)
{
	const struct seen_frame *perf = holder_of(pair->perf), *pjit = holder_of(pair->pjit);
	enum kind kind = !perf->name   ? KIND_MISSING_NAME
			 : !pjit->name ? KIND_EXTRA_NAME
				       : KIND_OTHER_NAME;

	if (!perf->name || !pjit->name
		    ? perf->name == pjit->name
		    : is_same_name(perf->name, pjit->name) || is_alias(pair, perf, pjit))
		return true;
	if (pjit->ends_function && !pjit->is_of_other_kernel && !pair->is_one_lower &&
	    (!perf->name || !perf->offset))
		kind = KIND_CALLER_NAME;
	if (!pjit->is_unknown_to_perf && !(pjit->code && pair->judge->lacks_jit) &&
	    !(pjit->perf_may_lack_names && !perf->name))
		note(pair, kind, pair->perf.count - 1, pair->pjit.count - 1);
	return false;
}

const struct jit_line *judge_entry_at(struct judge *judge, const struct jit_code *code,
				      int64_t offset)
{
	const struct jit_line *best = NULL;

	if (judge->code != code)
		jit_lines_read_raw(&judge->written, code);
	judge->code = code;
	vector_each(row, &judge->written.rows) {
		if (row->offset <= offset && (!best || row->offset >= best->offset))
			best = row;
	}
	return best;
}

/* Works out what perf would print if it took the dump at its word. */
static enum kind explain_jit_line(const struct pair *pair, const struct seen_frame *perf,
				  const struct seen_frame *pjit)
{
	const struct jit_code *code = pjit->code;
	int64_t offset = (int64_t)(pjit->addr - code->addr);
	const struct jit_line *seen =
		judge_entry_at(pair->judge, code, offset - pair->is_one_lower);
	const struct jit_line *call = judge_entry_at(pair->judge, code, offset - pjit->is_caller);

	if (seen && !perf->line && seen == judge_entry_at(pair->judge, code, INT64_MAX))
		return KIND_JIT_LAST_LINE;
	if (perf->line != (seen ? seen->line : 0))
		return perf->line ? KIND_OTHER_LINE : KIND_MISSING_LINE;
	if (call && call->line == pjit->line)
		return KIND_CALLER_LINE;
	if (code->listing->line_bias)
		return KIND_JIT_LINE_BIAS;
	return perf->line ? KIND_OTHER_LINE : KIND_MISSING_LINE;
}

static bool is_cut_at_colon(const struct seen_frame *perf, const struct seen_frame *pjit)
{
	size_t length = strcspn(pjit->file, ":");
	const char *cut = perf->file ?: "";
	size_t extra = strlen(cut) - length; /* a directory that addr2line put before it */

	return pjit->file[length] && length && strlen(cut) >= length &&
	       !strncmp(cut + extra, pjit->file, length) && (!extra || cut[extra - 1] == '/');
}

/* KIND_COUNT if they agree. */
static enum kind compare_sources(const struct pair *pair, const struct seen_frame *perf,
				 const struct seen_frame *pjit)
{
	/* pjit withholds lines that a runtime is known to get wrong, as for V8's baseline code. */
	if (!pjit->line || !pjit->file)
		return perf->line && !pjit->code ? KIND_EXTRA_LINE : KIND_COUNT;
	if (pjit->perf_may_lack_names && !perf->line)
		return KIND_COUNT;
	if (is_cut_at_colon(perf, pjit))
		return KIND_FILE_URL;
	if (perf->line == pjit->line)
		return strcmp(path_name(perf->file), path_name(pjit->file)) ? KIND_OTHER_FILE
									    : KIND_COUNT;
	if (pjit->code)
		return explain_jit_line(pair, perf, pjit);
	if (pjit->is_caller && !pair->is_one_lower && perf->line && perf->line == pjit->line_after)
		return KIND_CALLER_LINE;
	return perf->line ? KIND_OTHER_LINE : KIND_MISSING_LINE;
}

static bool has_same_inlining(const struct pair *pair)
{
	if (pair->perf.count != pair->pjit.count)
		return false;
	for (size_t i = 0; i + 1 < pair->perf.count; i++) {
		const char *perf = pair->perf.inner[i].name, *pjit = pair->pjit.inner[i].name;

		/* One tool may have the linkage name, which contains the plain name. */
		if (!pair->perf.inner[i].is_inlined ||
		    (perf && pjit && !strstr(perf, pjit) && !strstr(pjit, perf)))
			return false;
	}
	return true;
}

static void judge_place(const struct pair *pair)
{
	const struct seen_frame *pjit = pair->pjit.inner;

	if (pair->is_one_lower)
		note(pair, KIND_CALLER_ADDRESS, 0, 0);
	if (!judge_name(pair) || pjit->is_unknown_to_perf || pair->judge->lacks_lines)
		return;
	if (holder_of(pair->perf)->is_inlined)
		note(pair, KIND_INLINED_MARK, pair->perf.count - 1, pair->pjit.count - 1);

	enum kind kind = compare_sources(pair, pair->perf.inner, pjit);
	bool is_alike = has_same_inlining(pair);

	if (kind != KIND_COUNT)
		note(pair, kind, 0, 0);
	/*
	 * Inlined frames are not compared if perf has looked up the address after the call, or if
	 * only one of the two has a line.
	 */
	if (kind == KIND_CALLER_LINE || kind == KIND_MISSING_LINE || kind == KIND_EXTRA_LINE)
		return;
	if (!is_alike && pair->perf_reading->has_chain && !pjit->code && !pjit->perf_may_lack_names)
		note(pair, KIND_INLINED_FRAMES, 0, 0);
	for (size_t i = 1; is_alike && i < pair->perf.count; i++) {
		struct seen_frame outer = pjit[i];

		outer.is_caller = false;
		kind = compare_sources(pair, &pair->perf.inner[i], &outer);
		if (kind != KIND_COUNT)
			note(pair, kind, i, i);
	}
}

/* perf 7.2 leaves the mark off an inlined function that has the symbol's name. */
static void join_unmarked(struct pair *pair)
{
	const struct reading *perf = pair->perf_reading;

	while (pair->perf.count < pair->pjit.count) {
		struct physical_frame next =
			reading_frame_at(perf, pair->perf_first + pair->perf.count);
		struct physical_frame caller =
			reading_frame_at(pair->pjit_reading, pair->pjit_first + pair->pjit.count);

		if (!next.count || next.inner->addr != pair->perf.inner->addr ||
		    (caller.count && caller.inner->addr == pair->pjit.inner->addr))
			return;
		pair->perf.count += next.count;
	}
}

void judge_sample(struct judge *judge, const struct reading *perf, const struct reading *pjit)
{
	struct pair pair = { .judge = judge, .perf_reading = perf, .pjit_reading = pjit };

	memset(judge->found, 0, sizeof(judge->found));
	judge->count = 0;
	for (;; pair.depth++) {
		pair.perf = reading_frame_at(perf, pair.perf_first += pair.perf.count);
		pair.pjit = reading_frame_at(pjit, pair.pjit_first += pair.pjit.count);
		if (!pair.perf.count || !pair.pjit.count)
			break;
		join_unmarked(&pair);

		const struct seen_frame *frame = pair.pjit.inner;
		bool is_same = is_address_of(pair.perf.inner->addr, frame);

		pair.is_one_lower = !is_same && frame->is_caller &&
				    is_address_of(pair.perf.inner->addr + 1, frame);
		if (!is_same && !pair.is_one_lower) {
			note(&pair, KIND_OTHER_STACK, 0, 0);
			return;
		}
		judge_place(&pair);
		/* Nor can perf find the callers of code that it does not know. */
		if (pjit->stack_copy.left &&
		    (frame->is_unknown_to_perf || (frame->code && judge->lacks_jit)))
			return;
	}
	if (pair.pjit.count && perf->has_chain)
		note(&pair, KIND_SHORTER_STACK, 0, 0);
	else if (pair.perf.count && !pjit->may_go_on)
		note(&pair, KIND_LONGER_STACK, 0, 0);
}

void judge_free(struct judge *judge)
{
	jit_lines_free(&judge->written);
}
