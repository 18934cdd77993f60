// SPDX-License-Identifier: GPL-2.0-only
/* The form for people: for each version its hot source lines, then its hot instructions. */
#include <ctype.h>
#include <inttypes.h>

#include "cmd/annotate/annotation.h"
#include "cmd/annotate/extent.h"
#include "cmd/annotate/stretches.h"
#include "format/base/escape.h"
#include "format/base/strings.h"
#include "format/sourcemap/script.h"
#include "util/analysis/query/fit.h"
#include "util/analysis/query/short_paths.h"
#include "util/symbols/elf/demangle.h"
#include "util/symbols/naming/names.h"

#define CONTEXT_ROWS 3
#define CONTEXT_LINES 2
#define LARGEST_WHOLE_LOOP 48 /* instructions */
#define WIDEST_GAP 4	      /* of lines without code that are shown between others */
#define LONGEST_LINE 160      /* bytes; a minified script is a single line */
#define DEEPEST_LOOP 6
#define MOST_COLD_VERSIONS 12
#define LONGEST_FUNCTION 40 /* lines, of one that is shown without shares */
#define TAB_WIDTH 8
#define HEADINGS "    Self    Below  Samples  "
#define NO_SHARES "                            "

/* A minified script is one line, so finding a column in it takes an index. */
struct long_lines {
	TABLE(struct long_line {
		const uint8_t *key; /* its first byte */
		struct script_text index;
	}) all;
};

struct printer {
	struct long_lines *long_lines;
	const struct annotation *a;
	const struct version *version;
	struct output *out;
	struct buffer *b;
	struct short_paths *short_paths;
	size_t gutter; /* columns for the marks of loops */
};

static void put_share(struct buffer *b, struct total part, uint64_t whole)
{
	if (part.samples)
		buffer_printf(b, "%7.2f%% ", percent(part.period, whole));
	else
		buffer_printf(b, "%9s", "");
}

static void put_shares(struct buffer *b, const struct costs *costs, uint64_t whole)
{
	put_share(b, costs->self, whole);
	put_share(b, costs->below, whole);
	buffer_printf(b, "%8.0" PRIu64 "  ", costs->self.samples + costs->below.samples);
}

static void put_own_shares(const struct printer *p, const struct costs *costs)
{
	put_shares(p->b, costs, costs_period(&p->version->costs));
}

/* The columns that the current line has left, less `kept` for what follows. */
static size_t room_left(const struct printer *p, size_t kept)
{
	const char *text = buffer_terminated(p->b), *line = strrchr(text, '\n');
	size_t used = visible_width(line ? line + 1 : text) + kept, width = p->a->options->width;

	return !width ? SIZE_MAX : width > used ? width - used : 0;
}

static void put_fitted(const struct printer *p, const char *text, size_t kept)
{
	size_t room = room_left(p, kept);

	fit_text(p->b, text, room == SIZE_MAX ? room : max_u64(room, fit_least_width(text)));
}

static void end_line(const struct printer *p)
{
	while (p->b->size && p->b->data[p->b->size - 1] == ' ')
		p->b->size--;
	buffer_u8(p->b, '\n');
	output_drain(p->out);
}

/* Columns count UTF-16 units from 1. One that the line does not have gives its start. */
static uint32_t offset_of_column(const struct printer *p, struct cursor line, uint32_t column)
{
	struct script_text *index = &table_get(&p->long_lines->all, line.data)->index;
	uint32_t offset = 0;

	if (!index->landmarks.count)
		script_text_index(index, line);
	return script_text_offset(index, position_at(0, column - 1), &offset) ? offset : 0;
}

/* A long line is cut, and then begins at `column` if that is known. */
static void put_source(const struct printer *p, const struct source_text *text, uint64_t number,
		       uint32_t column, bool is_indented)
{
	SCOPED(buffer) part = { 0 };
	SCOPED(buffer) shown = { 0 };
	struct buffer *b = p->b;

	if (!text || !number || number > text->lines.count)
		return;

	struct cursor line = text->lines.items[number - 1];
	uint32_t start =
		line.left > LONGEST_LINE && column > 1 ? offset_of_column(p, line, column) : 0;

	cursor_skip(&line, start);
	if (!is_indented)
		cursor_skip_blanks(&line);
	put_source_bytes(cursor_take(&line, min_u64(line.left, 2 * (size_t)LONGEST_LINE)), &part);
	buffer_text(b, start ? "..." : "");

	const char *at = buffer_terminated(&part);
	size_t room = min_u64(LONGEST_LINE, room_left(p, strlen("...")));

	for (; *at && shown.size < room + ((*at & 0xc0) == 0x80 ? 3U : 0); at++) {
		if (*at == '\t')
			buffer_printf(&shown, "%*s", (int)(TAB_WIDTH - shown.size % TAB_WIDTH), "");
		else
			buffer_u8(&shown, *at);
	}
	buffer_visible(b, buffer_terminated(&shown));
	buffer_text(b, *at ? "..." : "");
}

static void put_folded(const struct printer *p, size_t count, const char *noun, uint64_t self)
{
	if (count)
		buffer_printf(p->b, "\n# %zu more %s%s folded, with %.2f%% in Self\n", count, noun,
			      count == 1 ? " is" : "s are",
			      percent(self, costs_period(&p->version->costs)));
}

/* Returns the name of the function that an instruction calls, or NULL. Allocates. */
static char *callee_of_row(const struct row *row)
{
	const char *name = row->callees.count ? row->callees.items[0] : row->referent;

	if (!name || starts_with(name, "+0x") || (row->flow != FLOW_CALL && row->flow != FLOW_JUMP))
		return NULL;
	return must_strndup(name, strlen(name) - (ends_with(name, "@plt") ? strlen("@plt") : 0));
}

/* The same for a source line: it is the function, inlined or not, with the most time below. */
static char *callee_of_line(const struct printer *p, struct line_key line)
{
	char *callee = NULL;
	uint64_t most = 0;

	vector_each(row, &p->version->rows) {
		for (size_t i = 0; !row->is_outside_inlined_copy && i < row->sources.count; i++) {
			struct position at = row->sources.items[i].at;
			uint64_t period = i ? costs_period(&row->costs) : row->costs.below.period;
			const char *inlined = i ? row->sources.items[i - 1].name : NULL;

			if (at.file != line.file || at.line != line.number || period <= most)
				continue;
			free(callee);
			callee = inlined ? must_strdup(inlined) : callee_of_row(row);
			most = period;
		}
	}
	return callee;
}

static void list_line(const struct printer *p, const struct costs *costs, char *callee,
		      bool is_source)
{
	vector_push(p->a->options->lines,
		    (struct annotated_line){ output_position(p->out), costs_period(costs), callee,
					     is_source });
}

static void put_line(const struct printer *p, const struct source_text *text, uint64_t number,
		     const struct costs *costs)
{
	put_own_shares(p, costs);
	buffer_printf(p->b, "%6" PRIu64 "  ", number);
	put_source(p, text, number, 0, true);
	end_line(p);
}

static void put_stretch_of_lines(const struct printer *p, const struct stretch *stretch)
{
	const struct line *lines = p->version->lines.items;

	buffer_text(p->b, NO_SHARES);
	put_fitted(p, lines[stretch->first].key.file ?: "", 0);
	buffer_text(p->b, lines[stretch->first].text ? "" : " (not found; see --source-dir)");
	end_line(p);
	for (size_t i = stretch->first; i < stretch->end; i++) {
		const struct line *line = &lines[i];

		for (uint64_t n = i > stretch->first ? line[-1].key.number + 1 : line->key.number;
		     line->text && n < line->key.number; n++)
			put_line(p, line->text, n, &(struct costs){ 0 });
		if (p->a->options->lines)
			list_line(p, &line->costs,
				  line->costs.below.samples ? callee_of_line(p, line->key) : NULL,
				  true);
		put_line(p, line->text, line->key.number, &line->costs);
	}
}

static void put_source_without_shares(const struct printer *p)
{
	const struct definition *definition =
		code_definition(p->a->code, version_function(p->a, p->version)->definition);
	SCOPED(source_text) text = { 0 };

	if (!version_is_jit(p->version) || !definition->at.file)
		return;
	buffer_text(p->b, "# The runtime gives no lines for this code\n");
	if (!symbolizer_find_text(p->a->symbolizer, p->version->key.object, definition->at.file,
				  &text))
		return;

	struct line_range range = definition_lines(&text, definition);

	if (!range.first)
		return;
	buffer_text(p->b, "\n" HEADINGS "Source\n" NO_SHARES);
	put_fitted(p, definition->at.file, 0);
	end_line(p);
	for (uint64_t n = range.first; n <= min_u64(range.last, range.first + LONGEST_FUNCTION);
	     n++)
		put_line(p, &text, n, &(struct costs){ 0 });
}

static void put_lines(const struct printer *p)
{
	const struct line *lines = p->version->lines.items;
	size_t count = p->version->lines.count, folded = count;
	SCOPED_FREE struct heat *heats = must_calloc(count, sizeof(*heats));
	uint64_t rest = 0;

	if (!count) {
		put_source_without_shares(p);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		heats[i] = (struct heat){
			costs_period(&lines[i].costs),
			.is_apart = !i || lines[i].key.file != lines[i - 1].key.file ||
				    lines[i].key.number > lines[i - 1].key.number + WIDEST_GAP + 1
		};
		rest += lines[i].costs.self.period;
	}

	struct stretches shown =
		hot_stretches(heats, count, p->a->options->fold_below, CONTEXT_LINES);
	uint64_t without_line = p->version->costs.self.period - rest;

	buffer_text(p->b, "\n" HEADINGS "Source\n");
	vector_each(stretch, &shown) {
		put_stretch_of_lines(p, stretch);
		for (size_t i = stretch->first; i < stretch->end; i++, folded--)
			rest -= lines[i].costs.self.period;
	}
	if (without_line) {
		put_share(p->b, (struct total){ 1, without_line },
			  costs_period(&p->version->costs));
		buffer_printf(p->b, "%19sin code without a line\n", "");
	}
	put_folded(p, folded, "line", rest);
	vector_free(&shown);
}

static void put_place(const struct printer *p, struct position at)
{
	buffer_visible(p->b, at.file ? short_paths_get(p->short_paths, at.file) : "??");
	if (at.line)
		buffer_printf(p->b, ":%" PRIu32, at.line);
}

static void put_name(const struct printer *p, const struct source *source)
{
	SCOPED(buffer) name = { 0 };

	source_put_name(p->a->code, source, &name);
	put_fitted(p, buffer_terminated(&name), strlen("  (optimized)"));
}

/* NULL if the bracket is never closed. */
static const char *closing_bracket(const char *at)
{
	for (size_t depth = 0; *at; at++) {
		depth += *at == '<';
		if (*at == '>' && !--depth)
			return at;
	}
	return NULL;
}

/* Without template arguments, which can fill a screen. */
static void put_brief_name(const struct printer *p, const struct source *source)
{
	SCOPED(buffer) whole = { 0 };
	SCOPED(buffer) brief = { 0 };
	bool may_shorten = !version_is_jit(p->version);

	source_put_name(p->a->code, source, &whole);
	for (const char *at = buffer_terminated(&whole); *at; at++) {
		buffer_u8(&brief, *at);
		if (!may_shorten || *at != '<' || brief.size == 1 ||
		    !(isalnum((unsigned char)at[-1]) || at[-1] == '_'))
			continue;

		const char *end = closing_bracket(at);

		may_shorten = end;
		if (end && !ends_with(buffer_terminated(&brief), "operator<"))
			at = end - 1;
	}
	put_fitted(p, buffer_terminated(&brief), strlen(", inlined at app.cpp:100)"));
}

static bool is_same_place(const struct row *a, const struct row *b)
{
	if (a->sources.count != b->sources.count)
		return false;
	for (size_t i = 0; i < a->sources.count; i++) {
		const struct source *x = &a->sources.items[i], *y = &b->sources.items[i];
		bool is_long = !i && a->source && x->at.line - 1 < a->source->lines.count &&
			       a->source->lines.items[x->at.line - 1].left > LONGEST_LINE;

		if (x->name != y->name || x->at.file != y->at.file || x->at.line != y->at.line ||
		    (is_long && x->at.column != y->at.column))
			return false;
	}
	return true;
}

/* A bar for each loop, with `last` for the innermost. */
static void put_gutter(const struct printer *p, size_t depth, char last)
{
	depth = min_u64(depth, p->gutter);
	for (size_t i = 1; i <= p->gutter; i++)
		buffer_u8(p->b, i < depth ? '|' : i == depth ? last : ' ');
	buffer_text(p->b, p->gutter ? " " : "");
}

static void put_origin(const struct printer *p, const struct row *row, size_t depth)
{
	const struct source *sources = row->sources.items;

	buffer_text(p->b, NO_SHARES);
	put_gutter(p, depth, '|');
	buffer_text(p->b, "; ");
	put_place(p, sources->at);
	if (row->sources.count > 1) {
		buffer_text(p->b, " (in ");
		put_brief_name(p, sources);
		buffer_text(p->b, ", inlined at ");
		put_place(p, vector_last(&row->sources)->at);
		if (row->sources.count > 2)
			buffer_printf(p->b, " through %zu more", row->sources.count - 2);
		buffer_u8(p->b, ')');
	}
	buffer_text(p->b, "  ");
	put_source(p, row->source, sources->at.line, sources->at.column, false);
	end_line(p);
}

static void put_row(const struct printer *p, size_t index, bool is_first)
{
	const struct row *row = &p->version->rows.items[index];
	bool is_head = row->loop.depth && row->loop.head == index;
	bool has_origin =
		row->sources.count > 1 || (row->sources.count && row->sources.items->at.line);

	if (is_first ? has_origin : row->sources.count && !is_same_place(row, row - 1))
		put_origin(p, row, row->loop.depth - is_head);
	if (p->a->options->lines)
		list_line(p, &row->costs, callee_of_row(row), false);
	put_own_shares(p, &row->costs);
	put_gutter(p, row->loop.depth, is_head ? '>' : row->loop.is_latch ? '^' : '|');
	buffer_printf(p->b, "%8" PRIx64 "  ", p->version->addr + row->offset);
	buffer_visible(p->b, row->text ?: "");
	if (row->reference == REFERENCE_OPERAND && strstr(row->text ?: "", "%rip"))
		buffer_printf(p->b, "  # 0x%" PRIx64, row->referred_addr);
	if (row->referent) {
		buffer_text(p->b, " <");
		put_fitted(p, row->referent, 1);
		buffer_u8(p->b, '>');
	}
	vector_each(name, &row->callees) {
		buffer_text(p->b, name == row->callees.items ? "  # sampled in " : ", ");
		put_fitted(p, *name, 0);
	}
	buffer_text(p->b, row->is_doubtful ? "  # doubtful" : "");
	end_line(p);
}

/* A loop's rare cases lie elsewhere, and stay folded. */
static void group_small_loops(const struct row *rows, size_t count, struct heat *heats)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct loop_place loop = rows[first].loop;

		while (end < count && rows[end].loop.depth == loop.depth &&
		       rows[end].loop.head == loop.head)
			end++;
		for (size_t i = first; loop.depth && end - first <= LARGEST_WHOLE_LOOP && i < end;
		     i++)
			heats[i].group = first + 1;
	}
}

static void put_rows(struct printer *p)
{
	const struct row *rows = p->version->rows.items;
	size_t count = p->version->rows.count, folded = 0;
	SCOPED_FREE struct heat *heats = must_calloc(count, sizeof(*heats));
	uint64_t rest = p->version->costs.self.period;

	p->gutter = 0;
	for (size_t i = 0; i < count; i++) {
		heats[i] = (struct heat){ costs_period(&rows[i].costs),
					  .is_absent = rows[i].is_outside_inlined_copy };
		folded += !rows[i].is_outside_inlined_copy;
		p->gutter = max_u64(p->gutter, min_u64(rows[i].loop.depth, DEEPEST_LOOP));
	}
	group_small_loops(rows, count, heats);

	struct stretches shown = hot_stretches(heats, count, p->a->options->fold_below,
					       p->version->lack ? 0 : CONTEXT_ROWS);

	if (shown.count)
		buffer_printf(p->b, "\n" HEADINGS "%s\n",
			      p->version->lack ? "Sampled addresses" : "Instructions");
	vector_each(stretch, &shown) {
		buffer_text(p->b,
			    stretch == shown.items || p->version->lack ? "" : NO_SHARES "...\n");
		for (size_t i = stretch->first; i < stretch->end; i++, folded--) {
			put_row(p, i, i == stretch->first);
			rest -= rows[i].costs.self.period;
		}
	}
	put_folded(p, folded, p->version->lack ? "place" : "instruction", rest);
	vector_free(&shown);
}

/* Appends a time in the form that --time accepts. */
static void put_time(struct buffer *b, const char *before, uint64_t time)
{
	if (time)
		buffer_printf(b, "%s%" PRIu64 ".%06" PRIu64, before, time / NS_PER_SECOND,
			      time % NS_PER_SECOND / 1000);
}

static void put_title(const struct printer *p, const struct version *version)
{
	const struct function *function = version_function(p->a, version);
	struct source holder = code_holder(p->a->code, version->location);

	buffer_text(p->b, version->only_inlines_it ? "inlined in " : "");
	put_name(p, &holder);
	buffer_text(p->b, "  (");
	buffer_visible(p->b, tier_name(function->tier)
				     ?: short_paths_get(p->short_paths,
							function->key.dso ?: UNKNOWN_NAME));
	if (function->key.kind != CODE_JIT && is_cold_part(function->key.raw_name))
		buffer_text(p->b, ", its cold part");
	put_time(p->b, ", live from ", version->life.from);
	put_time(p->b, version->life.is_replaced ? " until replaced at " : " until exit at ",
		 version->life.until);
	buffer_text(p->b, ")");
}

static void put_version(struct printer *p, const struct version *version)
{
	const struct costs *costs = &version->costs;

	p->version = version;
	buffer_text(p->b, "\n# ");
	put_title(p, version);
	buffer_printf(p->b, "\n# %" PRIu64 " sample%s in it and %" PRIu64 " below",
		      costs->self.samples, plural(costs->self.samples), costs->below.samples);
	if (version_is_jit(version)) {
		put_time(p->b, ", from ", version->first_time);
		put_time(p->b, " to ", version->last_time);
	}
	buffer_text(p->b, "; shares are of both together\n");
	if (version->lack) {
		buffer_text(p->b, "# No instructions: ");
		buffer_visible(p->b, version->lack);
		end_line(p);
	}
	put_lines(p);
	put_rows(p);
}

static bool is_hot(const struct annotation *a, const struct version *version)
{
	return version == a->order.items[0] ||
	       percent(costs_period(&version->costs), costs_period(&a->order.items[0]->costs)) >=
		       a->options->fold_below;
}

static void put_overview(const struct printer *p)
{
	const struct annotation *a = p->a;
	size_t cold = 0;

	buffer_text(p->b, "\n" HEADINGS "Version\n");
	vector_each(version, &a->order) {
		if (!(*version)->is_sampled)
			continue;
		if (!is_hot(a, *version) && ++cold > MOST_COLD_VERSIONS)
			continue;
		put_shares(p->b, &(*version)->costs, costs_period(&a->costs));
		put_title(p, *version);
		end_line(p);
	}
	if (cold > MOST_COLD_VERSIONS)
		buffer_printf(p->b, NO_SHARES "and %zu more\n", cold - MOST_COLD_VERSIONS);
}

void annotation_put_text(const struct annotation *a, struct output *out)
{
	struct long_lines long_lines = { 0 };
	struct printer p = { .long_lines = &long_lines,
			     .a = a,
			     .out = out,
			     .b = &out->buffer,
			     .short_paths = short_paths_new(a->code) };
	const struct event_count *event = &a->events.items[a->event];

	buffer_text(p.b, "# ");
	put_fitted(&p, a->function, 0);
	buffer_printf(p.b, " has %.2f%% of ", percent(a->costs.self.period, event->all.period));
	buffer_visible(p.b, event->key);
	buffer_printf(p.b, ", and %.2f%% with what it calls\n",
		      percent(costs_period(&a->costs), event->all.period));
	vector_each(other, &a->events) {
		if (other == event || !other->in_function.samples)
			continue;
		buffer_text(p.b, "# It also has samples of ");
		buffer_visible(p.b, other->key);
		buffer_text(p.b, "; -e chooses the event\n");
	}
	if (a->order.count > 1 && a->order.items[1]->is_sampled)
		put_overview(&p);
	vector_each(version, &a->order) {
		if (is_hot(a, *version))
			put_version(&p, *version);
	}
	short_paths_free(p.short_paths);
	vector_each(line, &long_lines.all)
		script_text_free(&line->index);
	table_free(&long_lines.all);
}
