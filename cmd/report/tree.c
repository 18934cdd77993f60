// SPDX-License-Identifier: GPL-2.0-only
/* A call tree as text. */
#include "cmd/report/printer.h"
#include "format/base/strings.h"

/* A function shares its caller's line if it has this much of that line's time, in percent. */
#define NEARLY_ALL 99.5
/* Both ends of a long run are named, with this many of its innermost functions. */
#define NAMED_IN_RUN 3
/* On a terminal with fewer columns than this, only one innermost function is named. */
#define ROOM_FOR_A_RUN 100
/* Light branches that have less than this together, in percent, are not worth a line. */
#define LEAST_SUM 0.25
#define COLUMNS_FOR_A_LEVEL 10

struct tree_view {
	struct printer *printer;
	const struct call_tree *tree;
	uint64_t least; /* lighter branches are summed in one line */
	bool folds;
	bool is_dry; /* the lines are only counted */
	size_t lines;
};

/* The last function on the line that begins with `first`. */
static const struct call_node *end_of_run(const struct tree_view *view,
					  const struct call_node *first, size_t *length)
{
	const struct call_node *last = first;
	bool starts_anew = first->frame == CUT_STACKS ||
			   (view->printer->table->options->is_inverted && first->self.samples);

	for (*length = 1; view->folds && !starts_anew && last->child_count &&
			  percent(last->children->total.period, first->total.period) >= NEARLY_ALL;
	     ++*length)
		last = last->children;
	return last;
}

static void put_figures(const struct tree_view *view, struct total total, const struct total *self,
			size_t depth)
{
	const struct report_options *options = view->printer->table->options;
	struct buffer *b = view->printer->b;

	put_share(view->printer, total.period);
	if (!options->is_inverted) {
		buffer_u8(b, ' ');
		if (self && percent(self->period, view->tree->root.total.period) >= 0.05)
			put_share(view->printer, self->period);
		else
			buffer_text(b, "      ");
	}
	if (options->show_samples)
		buffer_decimal(b, total.samples, 10, ' ');
	if (options->show_period)
		buffer_decimal(b, total.period, 14, ' ');
	buffer_text(b, "  ");
	style(view->printer, DIM);
	/* A line that is too deep for its bars begins with the number of those that it lacks. */
	size_t most = options->width ? max_u64(options->width / COLUMNS_FOR_A_LEVEL, 1) : SIZE_MAX;

	if (depth > most) {
		buffer_printf(b, "+%-3zu", depth / most * most);
		depth %= most;
	}
	while (depth--)
		buffer_text(b, "| ");
	style(view->printer, PLAIN);
}

static void put_function(const struct tree_view *view, const struct call_node *node, bool is_last)
{
	struct printer *printer = view->printer;

	struct projected frame = call_node_frame(view->tree, node);

	printer->value.size = 0;
	projected_put_name(printer->code, &frame, true, &printer->value);
	line_add(printer, is_last ? BOLD : "", buffer_terminated(&printer->value), PIECE_NAME);
	printer->value.size = 0;
	if (is_last)
		projected_put_home(&frame, printer->short_paths, &printer->value);
	line_add(printer, DIM, buffer_terminated(&printer->value), PIECE_NAME);
}

static bool is_kernels(const struct tree_view *view, const struct call_node *node)
{
	const char *dso = call_node_frame(view->tree, node).definition.dso;

	return dso && starts_with(dso, "[kernel");
}

/* Where the named part of a long run begins: at the innermost functions outside the kernel. */
static size_t start_of_named(const struct tree_view *view, const struct call_node *node,
			     size_t length, size_t named)
{
	size_t first = length, last = length - 1;

	for (size_t i = 0; i < length; i++, node = node->children) {
		if (is_kernels(view, node))
			continue;
		first = min_u64(first, i);
		last = i;
	}
	if (view->printer->table->options->is_inverted)
		return first < length ? first : 0;
	return last + 1 - min_u64(last + 1, named);
}

static void put_run(const struct tree_view *view, const struct call_node *node, size_t length)
{
	const char *arrow = view->printer->table->options->is_inverted ? " < " : " > ";
	size_t width = view->printer->table->options->width;
	size_t named =
		width && width < line_used(view->printer) + ROOM_FOR_A_RUN ? 1 : NAMED_IN_RUN;
	size_t start = start_of_named(view, node, length, named), end = start + named;

	for (size_t i = 0; i < length;) {
		size_t next_named = !i || (i >= start && i < end) ? i
				    : i < start			  ? start
								  : length - 1;
		size_t steps = next_named > i + 1 ? next_named - i : 1;

		line_add(view->printer, "", i ? arrow : "", PIECE_FIXED);
		if (steps > 1) {
			SCOPED_FREE char *more = must_format("(%zu more)", steps);

			line_add(view->printer, "", more, PIECE_FIXED);
		} else {
			put_function(view, node, i + 1 == length);
		}
		for (i += steps; steps--;)
			node = node->children;
	}
	line_end(view->printer);
}

/* Sums the children of `parent` that come after the first `shown`. */
static void put_lighter(struct tree_view *view, const struct call_node *parent, size_t shown,
			size_t depth)
{
	struct total rest = parent->light;

	for (size_t i = shown; i < parent->child_count; i++)
		total_add(&rest, parent->children[i].total);
	/* Below a leaf of what is shown, the sum would only repeat that leaf's two figures. */
	if (percent(rest.period, view->tree->root.total.period) < LEAST_SUM || (!shown && depth))
		return;
	view->lines++;
	if (view->is_dry)
		return;
	put_figures(view, rest, NULL, depth);
	buffer_printf(view->printer->b, "(%zu lighter)\n",
		      parent->child_count - shown + parent->light_count);
}

static void put_branches(struct tree_view *view)
{
	struct call_walk walk = { 0 };
	size_t length;

	call_walk_enter(&walk, &view->tree->root);
	while (walk.count && !view->printer->out->failure) {
		struct call_level *level = vector_last(&walk);
		const struct call_node *parent = level->parent;

		if (level->done == parent->child_count ||
		    parent->children[level->done].total.period < view->least) {
			put_lighter(view, parent, level->done, --walk.count);
			continue;
		}

		const struct call_node *first = &parent->children[level->done++],
				       *last = end_of_run(view, first, &length);

		view->lines++;
		if (!view->is_dry) {
			put_figures(view, first->total, &last->self, walk.count - 1);
			put_run(view, first, length);
		}
		call_walk_enter(&walk, last);
	}
	vector_free(&walk);
}

void report_put_tree(struct printer *printer, const struct call_tree *tree)
{
	const struct report_options *options = printer->table->options;
	struct tree_view view = { printer, tree, .folds = !options->paths.exact, .is_dry = true };
	uint64_t whole = tree->root.total.period;

	for (put_branches(&view); view.lines > options->most_rows && view.least <= whole;
	     put_branches(&view)) {
		view.least = saturating_add(view.least, view.least / 16 + whole / 1000 + 1);
		view.lines = 0;
		if (view.least == UINT64_MAX)
			break;
	}
	view.is_dry = false;
	put_branches(&view);
	buffer_u8(printer->b, '\n');
	if (view.least || options->percent_limit > 0)
		buffer_printf(
			printer->b,
			"# Branches below %.1f%% are summed; --percent-limit shows more, and --focus one of them\n",
			percent(view.least, whole) > options->percent_limit
				? percent(view.least, whole)
				: options->percent_limit);
}
