// SPDX-License-Identifier: GPL-2.0-only
/* The call tree that unfolds, and what it shares with the flame graph. */
#include "cmd/browse/browser.h"

#include <inttypes.h>

/* The first view of a tree follows a child for as long as that has this much of its parent. */
#define MAIN_PATH_SHARE 66
/* `*` unfolds the branches that have this share of the chosen one. */
#define UNFOLDED_SHARE 1

void put_node_name(const struct browser *browser, const struct call_tree *tree,
		   const struct call_node *node, struct buffer *b)
{
	struct projected frame = call_node_frame(tree, node);

	projected_put_name(profile_code(browser->profile), &frame, true, b);
}

struct target target_of_node(const struct call_tree *tree, const struct call_node *node)
{
	return node && call_node_is_function(node)
		       ? (struct target){ .function = call_node_frame(tree, node).definition }
		       : (struct target){ 0 };
}

bool node_matches(struct browser *browser, const struct call_tree *tree,
		  const struct call_node *node)
{
	const char *func = target_of_node(tree, node).function.func;

	return browser->search.size && func && strcasestr(func, (const char *)browser->search.data);
}

static int compare_totals(const void *left, const void *right, void *nodes)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return compare_u64(((const struct call_node *)nodes)[b].total.period,
			   ((const struct call_node *)nodes)[a].total.period)
		       ?: compare_u64(a, b);
}

void find_nodes(struct browser *browser, struct view *view, struct numbers *matches)
{
	const struct call_tree *tree = browser_tree(browser, view->is_other_form);

	for (size_t i = 0; i < tree->node_count; i++) {
		if (node_matches(browser, tree, &tree->nodes[i]))
			vector_push(matches, i);
	}
	if (matches->count)
		qsort_r(matches->items, matches->count, sizeof(*matches->items), compare_totals,
			tree->nodes);
}

const struct call_node *node_to_start_at(const struct call_tree *tree, const struct view *view)
{
	const struct call_node *best = NULL;

	for (size_t i = 0; view->subject.function.func && i < tree->node_count; i++) {
		struct target target = target_of_node(tree, &tree->nodes[i]);

		if (is_same_function(&target.function, &view->subject.function) &&
		    (!best || tree->nodes[i].total.period > best->total.period))
			best = &tree->nodes[i];
	}
	if (best || !tree->root.child_count)
		return best;
	for (best = tree->root.children;
	     !view->is_other_form && best->child_count &&
	     percent(best->children->total.period, best->total.period) >= MAIN_PATH_SHARE;)
		best = best->children;
	return best;
}

void add_tree_words(const struct view *view, struct strings *words)
{
	strings_add_list(words,
			 (const char *[]){ "report", "--tree",
					   view->is_other_form ? "--inverted" : NULL, NULL });
}

static void add_node(struct browser *browser, struct view *view, const struct call_tree *tree,
		     const struct call_node *node, size_t depth)
{
	double total = browser_share(browser, node->total),
	       self = browser_share(browser, node->self);
	const char *figures = node->self.samples
				      ? view_format(view, " %5.1f%% %5.1f%%  ", total, self)
				      : view_format(view, " %5.1f%%%9s", total, "");
	bool has_more = node->child_count || node->light_count;
	struct projected frame =
		call_node_is_function(node) ? call_node_frame(tree, node) : (struct projected){ 0 };
	struct list_line *line = list_add_function(browser, view, figures, &frame);

	if (!call_node_is_function(node))
		line->text = call_node_frame(tree, node).definition.func;
	line->sign = !has_more ? "" : view->is_unfolded[node - tree->nodes] ? "-" : "+";
	line->share = total;
	line->depth = depth;
	line->item = node - tree->nodes + 1;
	if (node == view->chosen)
		view->cursor = view->lines.count - 1;
}

static void list_unfolded(struct browser *browser, struct view *view)
{
	const struct call_tree *tree = browser_tree(browser, view->is_other_form);
	struct call_walk walk = { 0 };

	view->lines.count = 0;
	arena_reset(&view->strings);
	view->title = view->is_other_form ? "  Total   Self  Function, with its callers below"
					  : "  Total   Self  Function, with its callees below";
	call_walk_enter(&walk, &tree->root);
	while (walk.count) {
		struct call_level *level = vector_last(&walk);
		const struct call_node *parent = level->parent;

		if (level->done < parent->child_count) {
			const struct call_node *node = &parent->children[level->done++];

			add_node(browser, view, tree, node, walk.count - 1);
			if (view->is_unfolded[node - tree->nodes])
				call_walk_enter(&walk, node);
			continue;
		}
		walk.count--;
		if (parent->light_count)
			list_add(view,
				 view_format(view, " %5.1f%%%9s",
					     browser_share(browser, parent->light), ""),
				 view_format(view, "  (%" PRIu32 " lighter)", parent->light_count))
				->depth = walk.count;
	}
	vector_free(&walk);
}

static void go_to_node(struct browser *browser, struct view *view, uint32_t number)
{
	const struct call_tree *tree = browser_tree(browser, view->is_other_form);

	view->chosen = &tree->nodes[number];
	for (const struct call_node *above = view->chosen; (above = above->parent);)
		view->is_unfolded[above - tree->nodes] = true;
	list_unfolded(browser, view);
	list_go_to(view, view->cursor);
}

static bool build_tree(struct browser *browser, struct view *view)
{
	const struct call_tree *tree = browser_tree(browser, view->is_other_form);
	const struct call_node *start = node_to_start_at(tree, view);

	view->is_unfolded = must_calloc(tree->node_count + 1, sizeof(*view->is_unfolded));
	if (!start)
		return true;
	view->is_unfolded[start - tree->nodes] = true;
	go_to_node(browser, view, start - tree->nodes);
	return true;
}

static void unfold_heavy(struct view *view, const struct call_tree *tree,
			 const struct call_node *top)
{
	SCOPED_FREE bool *is_below = must_calloc(tree->node_count, sizeof(*is_below));

	/* A node's children come after it. */
	for (const struct call_node *node = top; node < tree->nodes + tree->node_count; node++) {
		bool is_heavy = percent(node->total.period, top->total.period) >= UNFOLDED_SHARE;

		if (is_heavy &&
		    (node == top || (node->parent && is_below[node->parent - tree->nodes])))
			is_below[node - tree->nodes] = view->is_unfolded[node - tree->nodes] = true;
	}
}

static bool take_tree_key(struct browser *browser, struct view *view, int key)
{
	const struct call_tree *tree = browser_tree(browser, view->is_other_form);
	uint32_t item = view->lines.count ? view->lines.items[view->cursor].item : 0;
	bool is_left = key == PRESSED_LEFT || key == 'h',
	     is_right = key == PRESSED_RIGHT || key == 'l';

	if (key == 'r') {
		browser_invert(browser, view);
		return true;
	}
	if (!is_left && !is_right && key != PRESSED_ENTER && key != '+' && key != '-' && key != '*')
		return false;
	if (!item)
		return true;

	const struct call_node *node = view->chosen = &tree->nodes[item - 1];
	bool *is_unfolded = &view->is_unfolded[item - 1];

	if (key == '*')
		unfold_heavy(view, tree, node);
	else if (is_left && (!*is_unfolded || !node->child_count))
		view->chosen = node->parent ?: node;
	else if (is_right && *is_unfolded)
		view->chosen = node->children ?: node;
	else
		*is_unfolded = key == '+' || (key != '-' && !*is_unfolded);
	list_unfolded(browser, view);
	return true;
}

const struct view_kind tree_view = {
	.build = build_tree,
	.take_key = take_tree_key,
	.find = find_nodes,
	.go_to = go_to_node,
	.add_words = add_tree_words,
	.hints = "Enter unfold  * all below  r invert  a source  p calls  Esc back  ? keys",
};
