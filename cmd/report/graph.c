// SPDX-License-Identifier: GPL-2.0-only
/* The stacks of a row, drawn as by perf's --call-graph. */
#include <inttypes.h>

#include "cmd/report/printer.h"
#include "format/base/escape.h"

#define MARGIN "            "
#define STEP "          "

struct graph {
	struct printer *printer;
	const struct graph_options *options;
	struct call_tree tree;
	struct buffer margin;
	uint32_t printed; /* entries, for the print limit */
};

static bool is_full(const struct graph *graph)
{
	return graph->printer->out->failure ||
	       (graph->options->print_limit && graph->printed >= graph->options->print_limit);
}

static void put_value(const struct graph *graph, struct total total, uint64_t whole,
		      struct buffer *b)
{
	if (graph->options->value == VALUE_PERCENT)
		buffer_printf(b, "%.2f%%", percent(total.period, whole));
	else
		buffer_printf(b, "%" PRIu64,
			      graph->options->value == VALUE_COUNT ? total.samples : total.period);
}

static const char *name_of(const struct graph *graph, const struct call_node *node)
{
	struct printer *printer = graph->printer;
	struct projected frame = call_node_frame(&graph->tree, node);
	struct buffer *value = &printer->value;

	value->size = 0;
	projected_put_name(printer->code, &frame, true, value);
	if (frame.file && frame.line)
		buffer_printf(value, " %s:%" PRIu32,
			      printer->table->options->full_source_path
				      ? frame.file
				      : short_paths_get(printer->short_paths, frame.file),
			      frame.line);
	else if (graph->options->is_by_address && frame.name)
		buffer_printf(value, " +0x%" PRIx32, frame.offset);
	return buffer_terminated(value);
}

static void end_with_name(struct graph *graph, const struct call_node *node)
{
	line_add(graph->printer, "", name_of(graph, node), PIECE_NAME);
	line_end(graph->printer);
}

static void put_margin(const struct graph *graph, const char *after)
{
	buffer_bytes(graph->printer->b, graph->margin.data, graph->margin.size);
	buffer_text(graph->printer->b, after);
}

static bool has_one_way_on(const struct call_node *node)
{
	return node->child_count == 1 && node->children->total.samples == node->total.samples;
}

/*
 * Ends the current line with the node's name, and prints its successors below for as long as each
 * is an only child. Returns the last node printed.
 */
static const struct call_node *put_chain(struct graph *graph, const struct call_node *node,
					 const char *indent)
{

	buffer_text(&graph->margin, indent);
	end_with_name(graph, node);
	for (graph->printed++; has_one_way_on(node) && !is_full(graph); graph->printed++) {
		put_margin(graph, "");
		end_with_name(graph, node = node->children);
	}
	return node;
}

static void begin_branch(struct graph *graph, struct total total, uint64_t whole, bool is_last)
{
	put_margin(graph, "|\n");
	put_margin(graph, is_last ? " --" : "|--");
	put_value(graph, total, whole, graph->printer->b);
	buffer_text(graph->printer->b, "--");
}

/* Begins the next branch of a level, and returns its first node. NULL if no branch is left. */
static const struct call_node *next_branch(struct graph *graph, struct call_level *level,
					   bool *is_last)
{
	const struct call_node *parent = level->parent, *child = parent->children + level->done;
	bool is_fractal = graph->options->style == GRAPH_FRACTAL;
	uint64_t whole = is_fractal ? parent->total.period : graph->printer->table->whole;
	size_t left = parent->child_count - level->done;
	struct total rest = { 0 };

	if (left && percent(child->total.period, whole) >= graph->options->threshold) {
		/* A fractal graph sums the light branches in one more line. */
		*is_last = left == 1 || (!is_fractal && percent(child[1].total.period, whole) <
								graph->options->threshold);
		begin_branch(graph, child->total, whole, *is_last);
		level->done++;
		return child;
	}
	for (size_t i = 0; is_fractal && level->done && i < left; i++)
		total_add(&rest, child[i].total);
	if (rest.samples) {
		begin_branch(graph, rest, whole, true);
		buffer_text(graph->printer->b, "[...]\n");
	}
	return NULL;
}

static void put_branches(struct graph *graph, const struct call_node *root)
{
	struct call_walk walk = { 0 };
	bool is_last = false;

	vector_push(&walk, (struct call_level){ root, .margin = graph->margin.size });
	while (walk.count && !is_full(graph)) {
		graph->margin.size = vector_last(&walk)->margin;

		const struct call_node *node = next_branch(graph, vector_last(&walk), &is_last);

		if (!node) {
			walk.count--;
			continue;
		}
		node = put_chain(graph, node, is_last ? " " STEP : "|" STEP);
		vector_push(&walk, (struct call_level){ node, .margin = graph->margin.size });
	}
	vector_free(&walk);
}

static void put_tree(struct graph *graph)
{
	const struct call_node *root = &graph->tree.root;

	buffer_text(&graph->margin, MARGIN);
	if (has_one_way_on(root)) {
		put_margin(graph, "|\n");
		put_margin(graph, "---");
		root = put_chain(graph, root->children, "   ");
	}
	put_branches(graph, root);
	buffer_u8(graph->printer->b, '\n');
}

/* A node, with the stacks that end in it. */
struct chain {
	const struct call_node *node;
	struct total total;
	uint32_t parent; /* its place in the list of all nodes */
};

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return compare_u64(b->total.period, a->total.period)
		       ?: (a->node > b->node) - (a->node < b->node);
}

static void put_list_item(struct graph *graph, const struct chain *all, const struct chain *chain)
{
	bool is_folded = graph->options->style == GRAPH_FOLDED;
	struct buffer *b = graph->printer->b;
	VECTOR(const struct call_node *) nodes = { 0 };

	buffer_text(b, is_folded ? "" : MARGIN);
	put_value(graph, chain->total, graph->printer->table->whole, b);
	buffer_u8(b, is_folded ? ' ' : '\n');
	for (; chain->node != &graph->tree.root; chain = &all[chain->parent])
		vector_push(&nodes, chain->node);
	for (size_t i = nodes.count; i--;) {
		size_t start = b->size;

		if (!is_folded) {
			buffer_text(b, MARGIN "    ");
			end_with_name(graph, nodes.items[i]);
			continue;
		}
		buffer_visible(b, name_of(graph, nodes.items[i]));
		/* A semicolon in a name would make two frames of it. */
		for (; start < b->size; start++)
			b->data[start] = b->data[start] == ';' ? ':' : b->data[start];
		buffer_text(b, i ? ";" : "");
	}
	buffer_u8(b, '\n');
	output_drain(graph->printer->out);
	vector_free(&nodes);
}

static void put_list(struct graph *graph)
{
	VECTOR(struct chain) all = { 0 }, shown = { 0 };

	vector_push(&all, (struct chain){ &graph->tree.root, .total = graph->tree.root.total });
	for (uint32_t i = 0; i < all.count; i++) {
		struct chain chain = all.items[i];

		for (size_t child = 0; child < chain.node->child_count; child++) {
			const struct call_node *node = &chain.node->children[child];

			vector_push(&all, (struct chain){ node, node->total, i });
			chain.total.samples -= node->total.samples;
			chain.total.period -= node->total.period;
		}
		if (i && chain.total.samples &&
		    percent(chain.total.period, graph->printer->table->whole) >=
			    graph->options->threshold)
			vector_push(&shown, chain);
	}
	vector_sort(&shown, compare_chains);
	for (; graph->printed < shown.count && !is_full(graph); graph->printed++)
		put_list_item(graph, all.items, &shown.items[graph->printed]);
	vector_free(&all);
	vector_free(&shown);
}

void report_put_graph(struct printer *printer, const struct row_stacks *stacks)
{
	const struct report_table *table = printer->table;
	const struct graph_options *options = &table->options->graph;
	bool callers_first = options->order == ORDER_USUAL
				     ? table->options->rows.source == ROWS_CHILDREN
				     : options->order == ORDER_CALLER;
	struct call_tree_options shape = { .is_inverted = !callers_first,
					   .keeps_recursion = true,
					   .is_by_address = options->is_by_address,
					   .goes_inwards = callers_first };
	struct graph graph = { printer, options,
			       .tree = call_tree_of(table->profile, table->column_number, stacks,
						    &shape) };

	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
		put_list(&graph);
	else if (options->style == GRAPH_FRACTAL ||
		 percent(graph.tree.root.total.period, table->whole) >= options->threshold)
		put_tree(&graph);
	call_tree_free(&graph.tree);
	buffer_free(&graph.margin);
}
