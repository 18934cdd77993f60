// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/print.h"

#include <inttypes.h>

#include "cmd/reduce/mail.h"
#include "format/base/escape.h"
#include "format/base/json.h"
#include "format/base/strings.h"

/* How many places before and after the difference are shown. */
#define CONTEXT 2

static const char *const side_names[] = { [SIDE_PERF] = "perf", [SIDE_PJIT] = "pjit" };

static void put_failure(const struct comparison *comparison, enum kind kind, struct buffer *b)
{
	const struct perf_failure *failure = &comparison_example(comparison, kind)->failure;

	buffer_text(b, failure->is_inject ? "perf inject -j " : "perf script ");
	if (kind == KIND_HANG)
		buffer_printf(b, "is still running after %g s", comparison->options->time_limit);
	else if (kind == KIND_CRASH)
		buffer_printf(b, "ends by SIG%s",
			      sigabbrev_np(failure->status - TRIAL_SIGNAL_STATUS));
	else
		buffer_printf(b, "exits %d", failure->status);
	buffer_text(b, *failure->message ? ": " : "");
	buffer_visible(b, failure->message);
}

void example_put_side(const struct comparison *comparison, enum kind kind, enum side side,
		      struct buffer *b)
{
	const struct example *example = comparison_example(comparison, kind);
	const struct reading *reading = side == SIDE_PERF ? &example->perf : &example->pjit;
	enum subject subject = kinds[kind].subject;
	struct physical_frame place = reading_frame_number(reading, example->at.depth);
	const struct seen_frame *frame =
		side == SIDE_PERF ? example_perf_frame(example) : example_pjit_frame(example);
	uint64_t samples = side == SIDE_PERF
				   ? comparison->tallies.items[example->perf_index].printed
				   : comparison->samples;

	if (subject == SUBJECT_RUN && side == SIDE_PERF) {
		put_failure(comparison, kind, b);
	} else if (subject <= SUBJECT_SAMPLES) {
		buffer_printf(b, "%" PRIu64 " sample%s", samples, plural(samples));
	} else if (!frame) {
		buffer_printf(b, "the stack ends after %zu frame%s", example->at.depth,
			      plural(example->at.depth));
	} else if (subject != SUBJECT_INLINING) {
		buffer_seen_frame(b, frame);
	} else {
		for (size_t i = 0; i < place.count; i++) {
			buffer_text(b, i ? " < " : "");
			buffer_seen_frame(b, &place.inner[i]);
		}
	}
}

static void add_cell(struct strings *column, struct physical_frame place, size_t row)
{
	SCOPED(buffer) cell = { 0 };

	if (row < place.count)
		buffer_seen_frame(&cell, &place.inner[row]);
	strings_add(column, "%s", buffer_terminated(&cell));
}

void example_put_columns(const struct example *example, const char *version, struct buffer *b)
{
	size_t depth = example->at.depth, width = 0;
	SCOPED(strings) left = { 0 };
	SCOPED(strings) right = { 0 };
	SCOPED(buffer) marks = { 0 };

	strings_add(&left, "perf %s", version);
	strings_add(&right, "pjit");
	buffer_u8(&marks, ' ');
	for (size_t at = depth - min_u64(depth, CONTEXT); at <= depth + CONTEXT; at++) {
		struct physical_frame perf = reading_frame_number(&example->perf, at);
		struct physical_frame pjit = reading_frame_number(&example->pjit, at);

		for (size_t row = 0; row < max_u64(perf.count, pjit.count); row++) {
			add_cell(&left, perf, row);
			add_cell(&right, pjit, row);
			buffer_u8(&marks, at == depth ? '>' : ' ');
		}
	}
	vector_each(cell, &left)
		width = max_u64(width, visible_width(*cell));
	for (size_t row = 0; row < left.count; row++) {
		buffer_printf(b, "  %c ", marks.data[row]);
		buffer_visible_padded(b, left.items[row], -(int)width);
		buffer_printf(b, " |%s%s\n", *right.items[row] ? " " : "", right.items[row]);
	}
}

void example_put_evidence(const struct example *example, struct buffer *b)
{
	if (example->evidence) {
		buffer_text(b, "  Evidence");
		if (example->supported)
			buffer_printf(b, ", which supports %s", side_names[example->supported]);
		buffer_text(b, ":\n");
		mail_put_indented(b, example->evidence);
	}
}

static void put_cause(const struct example *example, struct buffer *b)
{
	if (example->cause.text)
		buffer_printf(b, "  Known cause: %s", example->cause.text);
	if (example->cause.finding == FINDING_OLD_PERF_ATTR ||
	    example->cause.finding == FINDING_OLD_PERF_RECORD)
		buffer_text(b, "; see `pjit inject --for-perf`");
	buffer_text(b, example->cause.text ? "\n" : "");
}

static void put_versions(const struct comparison *comparison, enum kind kind, struct buffer *b)
{
	for (size_t i = 0; i < comparison->tallies.count; i++) {
		const struct tally *tally = &comparison->tallies.items[i];

		buffer_text(b, i ? "; perf " : "  In perf ");
		buffer_visible(b, comparison->options->perfs[i].version);
		if (tally->examples[kind].is_found)
			buffer_printf(b, ": %" PRIu64, tally->samples[kind]);
		else
			buffer_text(b,
				    tally->printed >= comparison->samples && !tally->without_lines
					    ? ": none"
					    : ": none so far");
	}
	buffer_u8(b, '\n');
}

static void put_kind(const struct comparison *comparison, enum kind kind, struct buffer *b)
{
	const struct example *example = comparison_example(comparison, kind);
	uint64_t samples = comparison->tallies.items[example->perf_index].samples[kind];
	struct sample_key key = kind == KIND_EXTRA_SAMPLES ? example->perf.key : example->pjit.key;

	buffer_printf(b, "\n%s, %" PRIu64 " sample%s: %s\n", kinds[kind].id, samples,
		      plural(samples), kinds[kind].summary);
	if (comparison->tallies.count > 1)
		put_versions(comparison, kind, b);
	if (kinds[kind].subject <= SUBJECT_SAMPLES) {
		buffer_text(b, "  perf: ");
		example_put_side(comparison, kind, SIDE_PERF, b);
		buffer_text(b, "\n  pjit: ");
		example_put_side(comparison, kind, SIDE_PJIT, b);
		buffer_u8(b, '\n');
	}
	if (kinds[kind].subject != SUBJECT_RUN) {
		buffer_printf(b, "  Thread %" PRId64 " at %" PRIu64 ".%09" PRIu64 ", frame %zu:\n",
			      key.tid, key.time / NS_PER_SECOND, key.time % NS_PER_SECOND,
			      example->at.depth + 1);
		example_put_columns(example,
				    comparison->options->perfs[example->perf_index].version, b);
	}
	example_put_evidence(example, b);
	put_cause(example, b);
}

void comparison_put_text(const struct comparison *comparison, struct buffer *b)
{
	for (size_t i = 0; i < comparison->tallies.count; i++) {
		const struct tally *tally = &comparison->tallies.items[i];
		size_t found = 0;

		for (enum kind kind = 0; kind < KIND_CALLER_ADDRESS; kind++)
			found += tally->examples[kind].is_found;
		buffer_text(b, "perf ");
		buffer_visible(b, comparison->options->perfs[i].version);
		if (found)
			buffer_printf(b, " and pjit disagree on %" PRIu64 " of", tally->differing);
		else
			buffer_text(b, " and pjit agree on");
		buffer_printf(b, " %" PRIu64 " sample%s", comparison->samples,
			      plural(comparison->samples));
		if (found)
			buffer_printf(b, ", in %zu way%s", found, plural(found));
		else if (tally->without_lines || tally->not_reached)
			buffer_text(b, ", as far as perf came");
		if (tally->examples[KIND_CALLER_ADDRESS].is_found)
			buffer_text(b, found ? ", and on the addresses of callers"
					     : ", but for the addresses of callers");
		buffer_u8(b, '\n');
	}
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		if (comparison_example(comparison, kind)->is_found)
			put_kind(comparison, kind, b);
	}
}

static void put_json_kind(const struct comparison *comparison, enum kind kind, struct jsonw *w)
{
	const struct example *example = comparison_example(comparison, kind);
	const struct perf_program *perfs = comparison->options->perfs;
	struct sample_key key = kind == KIND_EXTRA_SAMPLES ? example->perf.key : example->pjit.key;

	jsonw_text(w, "kind", kinds[kind].id);
	jsonw_number(w, "samples", comparison->tallies.items[example->perf_index].samples[kind]);
	for (enum side side = SIDE_PERF; side <= SIDE_PJIT; side++) {
		SCOPED(buffer) text = { 0 };

		example_put_side(comparison, kind, side, &text);
		jsonw_text(w, side_names[side], buffer_terminated(&text));
	}
	jsonw_text(w, "summary", kinds[kind].summary);
	jsonw_text(w, "version", perfs[example->perf_index].version);
	if (kinds[kind].subject != SUBJECT_RUN && comparison->fields.has_tid)
		jsonw_signed(w, "tid", key.tid);
	if (kinds[kind].subject != SUBJECT_RUN && comparison->fields.has_time)
		jsonw_number(w, "time", key.time);
	jsonw_text(w, "evidence", example->evidence);
	jsonw_text(w, "supports", side_names[example->supported]);
	jsonw_text(w, "cause", example->cause.text);
	jsonw_text(w, "case", example->cause.case_name);
	jsonw_list(w, "versions");
	for (size_t i = 0; i < comparison->tallies.count; i++) {
		if (!comparison->tallies.items[i].examples[kind].is_found)
			continue;
		jsonw_object(w, NULL);
		jsonw_text(w, "path", perfs[i].name);
		jsonw_text(w, "version", perfs[i].version);
		jsonw_number(w, "samples", comparison->tallies.items[i].samples[kind]);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

void comparison_put_json(const struct comparison *comparison,
			 const struct strings cases[KIND_COUNT], struct buffer *b)
{
	struct jsonw w = { .out = b };

	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!comparison_example(comparison, kind)->is_found)
			continue;
		jsonw_object(&w, NULL);
		put_json_kind(comparison, kind, &w);
		if (cases[kind].count) {
			jsonw_text(&w, "directory", cases[kind].items[0]);
			jsonw_list(&w, "directories");
			vector_each(path, &cases[kind])
				jsonw_text(&w, NULL, *path);
			jsonw_end_list(&w);
		}
		jsonw_end_line(&w);
	}
}
