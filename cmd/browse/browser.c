// SPDX-License-Identifier: GPL-2.0-only
/* The stack of views, the rows around them, and the keys that work in all of them. */
#include "cmd/browse/browser.h"

#include "format/base/escape.h"
#include "util/analysis/filter/own.h"
#include "util/analysis/query/wrap.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/naming/resolve.h"

#include <inttypes.h>
#include <stdarg.h>

/* A branch is too light to list if the whole profile is more than this many times as heavy. */
#define LIGHT_BRANCH_RATIO 20000

#define NO_FUNCTION "This line is no function with a name"

static struct view *shown_view(const struct browser *browser)
{
	return *vector_last(&browser->views);
}

static const struct column *shown_column(const struct browser *browser)
{
	return profile_column(browser->profile, browser->scope.column);
}

double browser_share(const struct browser *browser, struct total total)
{
	return percent(total.period, shown_column(browser)->total.period);
}

const char *browser_event(const struct browser *browser)
{
	size_t count = 0;

	for (uint32_t i = 0; i < profile_column_count(browser->whole); i++)
		count += profile_column(browser->whole, i)->total.samples != 0;
	return count > 1 ? shown_column(browser)->name : NULL;
}

bool browser_say(struct browser *browser, const char *format, ...)
{
	va_list args;

	browser->message.size = 0;
	va_start(args, format);
	buffer_vprintf(&browser->message, format, args);
	va_end(args);
	return false;
}

static void draw_footer(const char *text, unsigned look)
{
	SCOPED(buffer) visible = { 0 };

	buffer_u8(&visible, ' ');
	buffer_visible(&visible, text);
	terminal_put(terminal_rows() - 1, 0, terminal_columns(), look, buffer_terminated(&visible));
}

/* A long message takes as many of the last rows as it needs. */
static void draw_message(struct buffer *message)
{
	SCOPED(buffer) visible = { 0 };
	SCOPED(buffer) wrapped = { 0 };
	size_t rows = 0;

	buffer_u8(&visible, ' ');
	buffer_visible(&visible, buffer_terminated(message));
	buffer_u8(&visible, '\n');
	wrap_lines(&wrapped, (const char *)visible.data, visible.size, terminal_columns());
	for (size_t i = 0; i < wrapped.size; i++)
		rows += wrapped.data[i] == '\n';

	struct cursor rest = cursor_over(wrapped.data, wrapped.size, false);

	for (rows = min_u64(rows, terminal_rows() / 2 ?: 1); rows; rows--) {
		struct cursor line = cursor_line(&rest);
		SCOPED_FREE char *text = must_strndup((const char *)line.data, line.left);

		terminal_put(terminal_rows() - rows, 0, terminal_columns(), LOOK_BOLD, text);
	}
}

/* On a large profile a new view takes a moment, in which the key must not seem to be lost. */
static void show_work(void)
{
	draw_footer("Working...", LOOK_REVERSE);
	terminal_show();
}

const struct call_tree *browser_tree(struct browser *browser, bool is_inverted)
{
	struct call_tree *tree = &browser->trees[is_inverted];
	/* Where no stack is whole, setting the cut ones apart would leave nothing. */
	bool has_whole_stacks = browser->account.whole != 0;
	const struct call_tree_options options = { .is_inverted = is_inverted,
						   .separates_cut_stacks = has_whole_stacks,
						   .least = shown_column(browser)->total.period /
							    LIGHT_BRANCH_RATIO };

	if (!tree->projection)
		*tree = call_tree_of(browser->profile, browser->scope.column, NULL, &options);
	return tree;
}

static struct target chosen_target(struct browser *browser, const struct view *view)
{
	if (view->kind == &flame_view)
		return target_of_node(browser_tree(browser, view->is_other_form), view->chosen);
	if (view->kind == &source_view || !view->lines.count)
		return view->subject;
	return view->lines.items[view->cursor].target;
}

/* A view forgets what it shows, and remembers only the function that was chosen in it. */
static void empty_view(struct browser *browser, struct view *view)
{
	if (view->is_built && !view->subject_name)
		view->subject = chosen_target(browser, view);
	vector_free(&view->lines);
	arena_free(&view->strings);
	free(view->is_unfolded);
	*view = (struct view){ view->kind, .subject = view->subject,
			       .subject_name = view->subject_name,
			       .is_other_form = view->is_other_form };
}

static bool build_view(struct browser *browser, struct view *view)
{
	show_work();
	view->is_built = view->kind->build(browser, view);
	for (size_t i = 0; view->kind == &table_view && i < view->lines.count; i++) {
		if (is_same_function(&view->lines.items[i].target.function,
				     &view->subject.function))
			list_go_to(view, i);
	}
	return view->is_built;
}

void browser_rebuild(struct browser *browser, struct view *view)
{
	empty_view(browser, view);
	build_view(browser, view);
}

void browser_invert(struct browser *browser, struct view *view)
{
	/* The chosen node must be looked up in the tree that it belongs to. */
	empty_view(browser, view);
	view->is_other_form = !view->is_other_form;
	build_view(browser, view);
}

void browser_close_view(struct browser *browser)
{
	struct view *view = browser->views.items[--browser->views.count];

	view->is_built = false;
	empty_view(browser, view);
	free(view->subject_name);
	free(view);
}

/* Returns the name by which report and annotate take just this function. Allocates. */
static char *name_of(const struct browser *browser, const struct target *target)
{
	if (target->name)
		return must_strdup(target->name);

	char *name = code_unique_name(profile_code(browser->profile), &target->function);
	SCOPED(buffer) plain = { 0 };

	/* Only its whole name sets an overload or a template's instance apart from the others. */
	func_put_plain(target->function.func, &plain);
	if (strcmp(name, buffer_terminated(&plain)) != 0)
		return name;
	free(name);
	return must_strdup(target->function.func);
}

static struct view *push_view(struct browser *browser, const struct view_kind *kind)
{
	struct view *view = must_calloc(1, sizeof(*view));

	view->kind = kind;
	vector_push(&browser->views, view);
	return view;
}

/* A row such as "[gc]" stands for samples, and no stack has it as a frame. */
static bool is_a_function(const struct target *target)
{
	const char *func = target->function.func;

	return func && (*func != '[' || target->function.at.file || starts_with(func, "[unknown"));
}

void browser_open(struct browser *browser, const struct view_kind *kind,
		  const struct target *subject)
{
	bool needs_name = kind == &calls_view || kind == &source_view;

	if (needs_name &&
	    (!subject || (!is_a_function(subject) && (!subject->name || kind == &calls_view)))) {
		browser_say(browser, NO_FUNCTION);
		return;
	}

	struct view *view = push_view(browser, kind);

	view->subject.function = subject ? subject->function : (struct definition){ 0 };
	view->subject_name = needs_name ? name_of(browser, subject) : NULL;
	if (!build_view(browser, view))
		browser_close_view(browser);
}

static void forget_scope(struct browser *browser)
{
	vector_each(view, &browser->views)
		empty_view(browser, *view);
	for (size_t i = 0; i < ARRAY_SIZE(browser->trees); i++) {
		call_tree_free(&browser->trees[i]);
		browser->trees[i] = (struct call_tree){ 0 };
	}
	account_free(&browser->account);
	profile_free(browser->subset);
}

static void apply_scope(struct browser *browser, struct diagnostics *diagnostics)
{
	browser->subset =
		scope_apply(&browser->scope, browser->whole, &browser->own_widest, diagnostics);
	browser->profile = browser->subset ?: browser->whole;
	browser->account = account_of(browser->profile, browser->scope.column);
	if (browser->scope.shows_own && browser->own_widest != OWNER_USER)
		browser_say(browser, "%s", own_widening_reason(browser->own_widest));
}

void browser_rescope(struct browser *browser)
{
	show_work();
	forget_scope(browser);
	apply_scope(browser, NULL);
}

static void draw_header(struct browser *browser)
{
	const struct scope *scope = &browser->scope;
	const struct column *column = shown_column(browser);
	uint64_t whole = profile_column(browser->whole, scope->column)->total.period;
	SCOPED(buffer) text = { 0 };

	buffer_printf(&text, " %" PRIu64 " sample%s", column->total.samples,
		      plural(column->total.samples));
	if (column->is_time)
		buffer_printf(&text, ", %.3f s", (double)column->total.period / NS_PER_SECOND);
	if (column->total.period < whole)
		buffer_printf(&text, " (%.1f%%)", percent(column->total.period, whole));
	buffer_text(&text, scope->shows_own ? " [own]" : "");
	buffer_text(&text, scope->hides_inlined ? " [no inlined]" : "");
	buffer_text(&text, scope->patterns.patterns[PATTERN_FOCUS].count ? " [focus]" : "");
	if (scope->patterns.patterns[PATTERN_HIDE].count)
		buffer_printf(&text, " [%zu hidden]", scope->patterns.patterns[PATTERN_HIDE].count);
	if (scope->has_thread) {
		buffer_text(&text, " [");
		buffer_visible(&text, scope->thread.comm ?: "thread");
		if (scope->thread.tid > 0)
			buffer_printf(&text, " %d", scope->thread.tid);
		buffer_u8(&text, ']');
	}
	if (browser->account.has_call_chains && !account_lacks_stops(&browser->account) &&
	    percent(browser->account.whole, browser->account.samples) < 99)
		buffer_printf(&text, "  %.0f%% whole (w)",
			      percent(browser->account.whole, browser->account.samples));
	buffer_text(&text, "  ");
	buffer_visible(&text, column->name);
	terminal_put(0, 0, terminal_columns(), LOOK_REVERSE, buffer_terminated(&text));
}

static void draw(struct browser *browser)
{
	/* A function's own view may be left with nothing to show by a change of the scope. */
	while (!shown_view(browser)->is_built && !build_view(browser, shown_view(browser)))
		browser_close_view(browser);

	struct view *view = shown_view(browser);
	SCOPED(buffer) title = { 0 };

	terminal_erase();
	draw_header(browser);
	buffer_visible(&title, view->title ?: "");
	terminal_put(1, 0, terminal_columns(), LOOK_BOLD, buffer_terminated(&title));
	(view->kind->draw ?: list_draw)(browser, view);
	if (browser->message.size)
		draw_message(&browser->message);
	else
		draw_footer(view->kind->hints, LOOK_FAINT);
}

/* `step` is 0 for the first match, and else 1 or -1. */
static void go_to_match(struct browser *browser, int step)
{
	struct view *view = shown_view(browser);
	struct numbers matches = { 0 };
	const char *wanted = buffer_terminated(&browser->search);

	if (!*wanted)
		return;
	if (view->kind->find)
		view->kind->find(browser, view, &matches);
	else
		list_find(browser, view, &matches);
	if (!matches.count) {
		browser_say(browser, "Nothing here matches '%s'", wanted);
		return;
	}
	browser->match = step ? (browser->match + matches.count + step) % matches.count : 0;
	if (view->kind->go_to)
		view->kind->go_to(browser, view, matches.items[browser->match]);
	else
		list_go_to(view, matches.items[browser->match]);
	browser_say(browser, "'%s': %zu of %zu; n and N go on", wanted, browser->match + 1,
		    matches.count);
	vector_free(&matches);
}

static void ask_for_search(struct browser *browser)
{
	struct buffer *text = &browser->search;

	text->size = 0;
	for (int key = 0; key != PRESSED_ENTER && !browser->is_done;) {
		browser_say(browser, "/%s", buffer_terminated(text));
		draw(browser);
		terminal_show();
		key = terminal_key();
		browser->is_done = key == TERMINAL_CLOSED;
		if (key == PRESSED_ESCAPE || key == CONTROL('U'))
			text->size = 0;
		if (key == PRESSED_ESCAPE)
			break;
		/* The last character may have several bytes. */
		while (key == PRESSED_BACKSPACE && text->size &&
		       (text->data[--text->size] & 0xc0) == 0x80)
			continue;
		if (key >= ' ' && key <= UINT8_MAX)
			buffer_u8(text, key);
	}
	browser->message.size = 0;
	go_to_match(browser, 0);
}

static void drop_patterns(struct strings *patterns, size_t kept)
{
	while (patterns->count > kept)
		free(patterns->items[--patterns->count]);
}

static bool take_filter_key(struct browser *browser, const struct target *target, int key)
{
	struct scope *scope = &browser->scope;
	struct strings *focus = &scope->patterns.patterns[PATTERN_FOCUS],
		       *hidden = &scope->patterns.patterns[PATTERN_HIDE];

	if ((key == 'F' || key == 'H') && !is_a_function(target))
		return browser_say(browser, NO_FUNCTION);
	if (key == 'F' || key == 'u')
		drop_patterns(focus, 0);
	if (key == 'F' || key == 'H') {
		vector_push(key == 'F' ? focus : hidden, pattern_for_function(&target->function));
	} else if (key == 'u') {
		drop_patterns(hidden, browser->given_hides);
		vector_each(pattern, &browser->given_focus)
			strings_add(focus, "%s", *pattern);
		scope->has_thread = false;
	} else if (key == 'o') {
		scope->shows_own = !scope->shows_own;
	} else if (key == 'i') {
		scope->hides_inlined = !scope->hides_inlined;
	} else {
		return false;
	}
	return true;
}

static const struct view_kind *view_for_key(int key)
{
	static const struct {
		int key;
		const struct view_kind *kind;
	} views[] = {
		{ PRESSED_ENTER, &calls_view }, { PRESSED_RIGHT, &calls_view },
		{ 'l', &calls_view },		{ 'p', &calls_view },
		{ 'a', &source_view },		{ 't', &tree_view },
		{ 'f', &flame_view },		{ 'T', &threads_view },
		{ 'e', &events_view },		{ 'w', &account_view },
		{ 'c', &command_view },		{ '?', &help_view },
	};

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (views[i].key == key)
			return views[i].kind;
	}
	return NULL;
}

static void take_key(struct browser *browser, int key)
{
	struct view *view = shown_view(browser);
	const struct view_kind *wanted = view_for_key(key);
	struct target target = chosen_target(browser, view);

	if ((view->kind->take_key && view->kind->take_key(browser, view, key)) ||
	    (!view->kind->draw && list_take_key(view, key)))
		return;
	if (key == 'q' || key == TERMINAL_CLOSED) {
		browser->is_done = true;
	} else if (key == PRESSED_ESCAPE || key == PRESSED_LEFT || key == 'h' ||
		   key == PRESSED_BACKSPACE) {
		if (browser->views.count > 1)
			browser_close_view(browser);
	} else if (key == '/') {
		ask_for_search(browser);
	} else if (key == 'n' || key == 'N') {
		go_to_match(browser, key == 'n' ? 1 : -1);
	} else if (key == CONTROL('L')) {
		terminal_repaint();
	} else if (wanted) {
		/* The table's first row is chosen by default, so a tree need not open at that. */
		bool is_default = view->kind == &table_view && !view->cursor &&
				  (wanted == &tree_view || wanted == &flame_view);

		if (wanted != view->kind || wanted == &calls_view)
			browser_open(browser, wanted, is_default ? NULL : &target);
	} else if (take_filter_key(browser, &target, key)) {
		browser_rescope(browser);
	}
}

static void take_keys(struct browser *browser)
{
	while (!browser->is_done) {
		draw(browser);
		terminal_show();

		int key = terminal_key();

		const struct view_kind *kind = shown_view(browser)->kind;

		/* These two have wrapped their text to the old width. */
		if (key == TERMINAL_RESIZED && (kind == &command_view || kind == &account_view))
			browser_rebuild(browser, shown_view(browser));
		if (key == TERMINAL_RESIZED)
			continue;
		browser->message.size = 0;
		take_key(browser, key);
	}
}

bool browser_run(struct browser *browser, const struct view_kind *first, bool is_other_form,
		 struct diagnostics *diagnostics, struct error *err)
{
	const struct profile *whole = browser->whole;
	uint32_t *column = &browser->scope.column;

	while (*column < profile_column_count(whole) &&
	       !profile_column(whole, *column)->total.samples)
		++*column;
	if (*column == profile_column_count(whole))
		return fail_at(err, FINDING_NONE, whole_file(profile_provenance(whole)->name),
			       profile_provenance(whole)->recorded ? "no samples pass the filters"
								   : "it has no samples");
	browser->paths = short_paths_new(profile_code(whole));
	apply_scope(browser, diagnostics);
	push_view(browser, &table_view);
	(first ? push_view(browser, first) : shown_view(browser))->is_other_form = is_other_form;

	bool ok = terminal_start(err);

	if (ok) {
		take_keys(browser);
		terminal_stop();
	}
	while (browser->views.count)
		browser_close_view(browser);
	forget_scope(browser);
	vector_free(&browser->views);
	short_paths_free(browser->paths);
	buffer_free(&browser->search);
	buffer_free(&browser->message);
	buffer_free(&browser->scratch);
	return ok;
}
