// SPDX-License-Identifier: GPL-2.0-only
/* Spreads the samples of one event over versions, rows and lines, and finds the lines' text. */
#include <inttypes.h>

#include "cmd/annotate/annotation.h"
#include "util/symbols/naming/names.h"

#define MOST_CALLEES 4

static const struct source_text *text_of(struct annotation *a, const struct version *version,
					 const char *file)
{
	struct known_text *known = table_get(
		&a->texts, (struct text_key){ file, version_function(a, version)->key.build_id });
	struct source_text text;

	if (known->was_sought)
		return known->text;
	known->was_sought = true;
	if (symbolizer_find_text(a->symbolizer, version->key.object, file, &text))
		*(known->text = must_alloc(sizeof(text))) = text;
	else
		source_text_free(&text);
	return known->text;
}

void put_source_bytes(struct cursor text, struct buffer *b)
{
	while (text.left) {
		uint8_t byte = cursor_u8(&text);

		if (byte)
			buffer_u8(b, byte);
		else
			buffer_text(b, "\ufffd");
	}
}

bool put_source_line(const struct source_text *text, uint64_t number, struct buffer *b)
{
	if (!text || !number || number > text->lines.count)
		return false;
	put_source_bytes(text->lines.items[number - 1], b);
	return true;
}

static void add_lines(struct annotation *a, struct version *version, struct row *row)
{
	vector_each(source, &row->sources) {
		struct line_key key = { source->at.file, source->at.line };

		if (!key.file || !key.number)
			continue;

		const struct source_text *text = text_of(a, version, key.file);

		/* A script's implicit return stands after its last line break. */
		if (text && key.number > text->lines.count + 1 && !table_find(&version->lines, key))
			diagnose(session_diagnostics(a->session), FINDING_SOURCE_CHANGED,
				 whole_file(text->input.name ?: key.file),
				 "it has %zu lines, but code comes from line %" PRIu64,
				 text->lines.count, key.number);
		table_get(&version->lines, key)->text = text;
		if (source == row->sources.items)
			row->source = text;
	}
}

/* Counts a hit once. The leaf is added first, so code that both runs and calls counts as self. */
static void add_once(struct costs *costs, uint32_t hit, struct total total, bool is_self)
{
	if (costs->last_hit != hit + 1)
		total_add(is_self ? &costs->self : &costs->below, total);
	costs->last_hit = hit + 1;
}

static void add_at_pc(struct annotation *a, uint32_t hit, uint32_t number, bool is_self)
{
	const struct sampled_pc *pc = &a->pcs.items[number];
	struct version *version = &a->versions.items[pc->key.version];
	struct row *row = &version->rows.items[pc->row];
	struct total total = a->hit_totals.items[hit];

	add_once(&a->costs, hit, total, is_self);
	add_once(&version->costs, hit, total, is_self);
	add_once(&row->costs, hit, total, is_self);
	/* Inlined code is below the line that calls it. */
	vector_each(source, &row->sources) {
		struct line *line = table_find(
			&version->lines, (struct line_key){ source->at.file, source->at.line });

		if (line)
			add_once(&line->costs, hit, total, is_self && source == row->sources.items);
	}
}

static void add_hit(struct annotation *a, uint32_t number)
{
	struct pooled pooled = a->hits.entries.items[number];
	struct cursor hit = cursor_over(pooled.bytes, pooled.size, false);
	uint32_t event = cursor_u32(&hit), leaf = cursor_u32(&hit);

	if (event != a->event)
		return;
	if (leaf)
		add_at_pc(a, number, leaf - 1, true);
	while (hit.left)
		add_at_pc(a, number, cursor_u32(&hit), false);
}

static int most_sampled_first(const void *left, const void *right)
{
	const struct callee *a = left, *b = right;

	return compare_u64(b->samples, a->samples) ?: compare_u64(a->key.function, b->key.function);
}

/* The stacks tell where a call leads if its instruction does not. */
static void add_callees(struct annotation *a)
{
	vector_sort(&a->callees, most_sampled_first);
	vector_each(callee, &a->callees) {
		const struct sampled_pc *pc = &a->pcs.items[callee->key.pc];
		struct row *row = &a->versions.items[pc->key.version].rows.items[pc->row];
		struct source holder = code_holder(a->code, callee->location);
		SCOPED(buffer) name = { 0 };

		if ((row->reference == REFERENCE_TARGET && row->referent) || !holder.name ||
		    row->callees.count == MOST_CALLEES)
			continue;
		source_put_name(a->code, &holder, &name);
		vector_push(&row->callees, code_string(a->code, buffer_terminated(&name)));
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_key *a = left, *b = right;

	return strcmp(a->file, b->file) ?: compare_u64(a->number, b->number);
}

static int hottest_first(const void *left, const void *right)
{
	const struct version *a = *(const struct version *const *)left,
			     *b = *(const struct version *const *)right;

	return compare_u64(costs_period(&b->costs), costs_period(&a->costs)) ?: (a > b) - (a < b);
}

void annotation_sum(struct annotation *a)
{
	vector_each(version, &a->versions) {
		vector_each(row, &version->rows) {
			if (!row->is_outside_inlined_copy)
				add_lines(a, version, row);
		}
	}
	for (uint32_t hit = 0; hit < a->hits.entries.count; hit++)
		add_hit(a, hit);
	add_callees(a);
	vector_each(version, &a->versions) {
		vector_sort(&version->lines, compare_lines);
		vector_push(&a->order, version);
	}
	vector_sort(&a->order, hottest_first);
}
