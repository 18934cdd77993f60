// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function's source and instructions, as `pjit annotate` prints them. Only a recording has code,
 * so for any other input this lists the function's lines as `pjit report` counts them.
 */
#include "cmd/browse/browser.h"

#include "cmd/annotate/annotate.h"
#include "util/analysis/filter/own.h"
#include "util/analysis/query/histogram.h"
#include "util/symbols/source/text.h"

#include <inttypes.h>

/* Lines are laid out this wide, whatever the terminal is, since the view scrolls sideways. */
#define TEXT_WIDTH 200

struct text_sink {
	struct output_sink sink;
	struct buffer text;
};

static int take_text(struct output_sink *sink, struct buffer *full)
{
	if (full)
		buffer_bytes(&container_of(sink, struct text_sink, sink)->text, full->data,
			     full->size);
	return 0;
}

/* Runs annotate with the filters of the command line, and those of the scope. */
static bool annotate_in_scope(struct browser *browser, const struct annotate_options *options,
			      struct output *out, struct error *err)
{
	const struct scope *scope = &browser->scope;
	struct choices narrowed = *browser->choices;
	struct own_filter own = own_filter_for(browser->own_widest);
	SCOPED_FREE char *tid = must_format("%d", scope->thread.tid);
	struct criteria more = { 0 };
	struct chosen chosen;

	narrowed.patterns = scope->patterns;
	if ((scope->has_thread && !filter_add_ids(&more.tids, tid, err)) ||
	    (browser_event(browser) &&
	     !filter_add_events(&more.events, browser_event(browser), err)))
		return false;
	narrowed.criteria.tids = scope->has_thread ? more.tids : narrowed.criteria.tids;
	narrowed.criteria.events = browser_event(browser) ? more.events : narrowed.criteria.events;
	browser->session_options->names.no_inline = scope->hides_inlined;
	chosen_init(&chosen, &narrowed, NULL, profile_provenance(browser->whole)->name);

	bool has_own = scope->shows_own && browser->own_widest != OWNER_PLATFORM;
	bool ok = annotate_print(browser->session, chosen_tools(&chosen),
				 stages_chain(chosen.stages, has_own ? &own.stage : NULL), options,
				 out, err);

	chosen_free(&chosen);
	own_filter_free(&own);
	criteria_free(&more);
	return ok;
}

/* The cursor starts on the hottest source line, or else on the hottest instruction. */
static void list_annotation(struct browser *browser, struct view *view, struct cursor text,
			    const annotated_lines *known)
{
	const uint8_t *start = text.data;
	const struct annotated_line *hottest = NULL;
	uint64_t most = 0;
	size_t next = 0;
	bool has_instructions = false;

	vector_each(annotated, known) {
		most = max_u64(most, annotated->period);
		has_instructions |= annotated->period && !annotated->is_source;
	}
	while (text.left) {
		bool is_known = next < known->count &&
				known->items[next].position == (size_t)(text.data - start);
		struct cursor bytes = cursor_line(&text);
		struct list_line *line = list_add(
			view, NULL, view_format(view, "%.*s", (int)bytes.left, bytes.data));

		line->is_verbatim = true;
		if (!is_known)
			continue;

		const struct annotated_line *annotated = &known->items[next++];

		line->target.name =
			annotated->callee ? view_format(view, "%s", annotated->callee) : NULL;
		/* A line is red if it has a fifth of what the hottest has. */
		line->share = percent(annotated->period, most) / 20 * HOT_SHARE;
		line->is_tab_stop =
			annotated->period && !(has_instructions && annotated->is_source);
		if (annotated->period && (!hottest || (annotated->is_source == hottest->is_source
							       ? annotated->period > hottest->period
							       : annotated->is_source))) {
			hottest = annotated;
			view->cursor = view->lines.count - 1;
		}
	}
	if (hottest && !hottest->is_source)
		browser_say(browser,
			    "No source line is known for this code; g goes up to the reason");
}

static bool build_from_recording(struct browser *browser, struct view *view)
{
	annotated_lines known = { 0 };
	const struct annotate_options options = { view->subject_name, TEXT_WIDTH,
						  browser->choices->weight, .lines = &known };
	struct text_sink sink = { .sink = { take_text, .takes_first = true } };
	struct output out = { .sink = &sink.sink };
	struct error err;
	bool ok = annotate_in_scope(browser, &options, &out, &err);

	output_flush(&out);
	if (ok)
		list_annotation(browser, view, cursor_over(sink.text.data, sink.text.size, false),
				&known);
	vector_each(annotated, &known)
		free(annotated->callee);
	vector_free(&known);
	buffer_free(&out.buffer);
	buffer_free(&sink.text);
	return ok || browser_say(browser, "%s", err.text);
}

static int compare_lines(const void *left, const void *right)
{
	return compare_u64(((const struct list_line *)left)->item,
			   ((const struct list_line *)right)->item);
}

static void add_counted_line(struct browser *browser, struct view *view,
			     const struct projected *frame, const struct row *row)
{
	SCOPED(source_text) text = { 0 };
	struct cursor bytes = cursor_over("", 0, false);

	if (frame->file &&
	    source_text_find(&text, browser->locator,
			     (struct source_request){ .file = frame->file }) &&
	    frame->line - 1 < text.lines.count)
		bytes = text.lines.items[frame->line - 1];
	cursor_skip_blanks(&bytes);

	struct list_line *line = list_add(
		view,
		view_format(view, " %5.1f%% %5.1f%%  ", browser_share(browser, row->self),
			    browser_share(browser, row->total)),
		frame->line ? view_format(view, "%s:%" PRIu32 "  %.*s",
					  frame->file ? short_paths_get(browser->paths, frame->file)
						      : UNKNOWN_NAME,
					  frame->line, (int)min_u64(bytes.left, 400), bytes.data)
			    : "in code without a line");

	line->is_verbatim = true;
	line->share = browser_share(browser, row->total);
	line->item = frame->line + 1;
	line->is_tab_stop = true;
}

static bool build_from_profile(struct browser *browser, struct view *view)
{
	struct histogram_options options = { .source = ROWS_CHILDREN };
	struct error err;
	const struct row *row;

	if (!sort_keys_parse(&options.keys, "func,srcline", &err))
		abort();

	struct histogram *histogram =
		histogram_new(browser->profile, browser->scope.column, &options, SIZE_MAX);

	for (size_t rank = 0; (row = histogram_row(histogram, rank)); rank++) {
		struct projected frame = histogram_frame(histogram, row);

		if (is_same_function(&frame.definition, &view->subject.function))
			add_counted_line(browser, view, &frame, row);
	}
	histogram_free(histogram);
	vector_sort(&view->lines, compare_lines);
	vector_each(line, &view->lines) {
		if (line->share > view->lines.items[view->cursor].share)
			view->cursor = line - view->lines.items;
	}
	view->title = view_format(view, "   Self  Total  Lines of %s", view->subject_name);
	view->is_other_form = true;
	return view->lines.count ||
	       browser_say(browser, "No sample that is shown passes through %s",
			   view->subject_name);
}

static bool build_source(struct browser *browser, struct view *view)
{
	/* A plugin must not be given the samples a second time. */
	bool has_plugins =
		browser->choices->plugins.count || browser->choices->criteria.plugin.name;

	view->title = view_format(view, "    Self    Below  Samples  %s", view->subject_name);
	if (!(browser->session && !has_plugins ? build_from_recording : build_from_profile)(browser,
											    view))
		return false;
	list_go_to(view, view->cursor);
	return true;
}

/* Of two lines that are equally hot, the upper one comes first. */
static bool is_hotter(const struct list_line *a, const struct list_line *b)
{
	return a->share > b->share || (!(a->share < b->share) && a < b);
}

static void go_to_next_hottest(struct view *view)
{
	const struct list_line *here = &view->lines.items[view->cursor], *hottest = NULL,
			       *next = NULL;

	vector_each(line, &view->lines) {
		if (!line->is_tab_stop)
			continue;
		if (!hottest || is_hotter(line, hottest))
			hottest = line;
		if (here->is_tab_stop && is_hotter(here, line) && (!next || is_hotter(line, next)))
			next = line;
	}
	if (hottest)
		list_go_to(view, (next ?: hottest) - view->lines.items);
}

static bool take_source_key(struct browser *browser, struct view *view, int key)
{
	struct target callee = view->lines.items[view->cursor].target;

	if (key == PRESSED_ENTER || key == PRESSED_RIGHT || key == 'l') {
		if (callee.name)
			browser_open(browser, &source_view, &callee);
		else
			browser_say(
				browser,
				"No sampled function is called here; Tab goes to the hottest instruction");
		return true;
	}
	if (key != '\t')
		return false;
	go_to_next_hottest(view);
	return true;
}

static void add_source_words(const struct view *view, struct strings *words)
{
	if (view->is_other_form)
		strings_add_list(words, (const char *[]){ "report", "--sort", "func,srcline",
							  "--children", "--symbol-filter",
							  view->subject.function.func, NULL });
	else
		strings_add_list(words, (const char *[]){ "annotate", "--fold-below=0", "-s",
							  view->subject_name, NULL });
}

const struct view_kind source_view = {
	.build = build_source,
	.take_key = take_source_key,
	.add_words = add_source_words,
	.hints = "Enter callee  Tab hottest instructions  < > sideways  Esc back  ? keys",
};
