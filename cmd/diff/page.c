// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/diff/page.h"

#include "cmd/export/flamegraph_page.h"

/*
 * The mean of several runs has fractions, and the page takes whole numbers. So costs are scaled up
 * until their sum is this, which a JavaScript number still holds exactly.
 */
#define SCALED_TOTAL 0x1p46

struct side_context {
	struct side_key {
		const char *comm;
		uint32_t side, stop;
	} key;
};

struct diff_page_builder {
	struct page page;
	TABLE(struct side_context) contexts;
	struct numbers
		rows; /* those that a stack has; the others were filtered out, and must stay out */
	struct numbers sites; /* by row, plus 1 */
	uint64_t scale;
};

static void note_rows(void *context, const struct diff_stack *stack)
{
	struct diff_page_builder *builder = context;

	vector_each(row, &stack->rows)
		*vector_slot(&builder->sites, *row) = 1;
}

/* The rows are added first, so a row's index in `rows` is also its function and site number. */
static void add_rows(struct diff_page_builder *builder, const struct diff *diff)
{
	struct page *page = &builder->page;

	diff_each_stack(diff, NULL, note_rows, builder);
	for (uint32_t row = 0; row < builder->sites.count; row++) {
		if (builder->sites.items[row]) {
			vector_push(&builder->rows, row);
			builder->sites.items[row] = builder->rows.count;
		}
	}
	for (uint32_t i = 0; i < builder->rows.count; i++) {
		const struct definition *definition =
			&diff_row(diff, builder->rows.items[i])->definition;
		struct page_function function = { definition->func ?: UNKNOWN_NAME, definition->at,
						  .object = definition->dso };
		/* For the page to open on. Of JIT code, only the program's has a file. */
		bool is_program =
			definition->at.file && definition->dso && !strcmp(definition->dso, JIT_DSO);

		page_add_function(page, &function);
		page_site(page, (struct page_site){ .func = i,
						    .sym = i,
						    .flags = is_program ? SITE_PROGRAM : 0 });
	}
}

static void add_stack(void *context, const struct diff_stack *stack)
{
	struct diff_page_builder *builder = context;
	struct page *page = &builder->page;
	struct side_key key = { pool_string(&page->strings, stack->comm ?: UNKNOWN_NAME),
				stack->side, stack->stop };
	uint32_t node = page_heading(page, stack->comm, stack->stop, NULL);
	uint64_t cost = (uint64_t)(stack->cost * (double)builder->scale + 0.5);

	for (size_t i = stack->rows.count; i--;)
		node = stack_tree_child(&page->tree, node,
					builder->sites.items[stack->rows.items[i]] - 1);
	page_add_entry(page, node, table_number(&builder->contexts, key),
		       (struct total){ 0, cost });
}

static void put_contexts(struct diff_page_builder *builder, struct jsonw *w)
{
	jsonw_list(w, "contexts");
	vector_each(context, &builder->contexts) {
		jsonw_object(w, NULL);
		jsonw_number(w, "column", 0);
		jsonw_text(w, "comm", context->key.comm);
		page_put_stop(&builder->page, context->key.stop, NULL);
		jsonw_bool(w, "isNew", context->key.side == SIDE_NEW);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

static void put_comparison(const struct diff *diff, const struct diff_page_builder *builder,
			   struct jsonw *w)
{
	jsonw_object(w, "comparison");
	jsonw_number(w, "scale", builder->scale);
	jsonw_text(w, "measure", diff_counts_children(diff) ? "total" : "self");
	buffer_printf(jsonw_value(w, "noise"), "%.3f", diff_total(diff).noise);
	jsonw_list(w, "noises");
	vector_each(row, &builder->rows)
		buffer_printf(jsonw_value(w, NULL), "%.3f", diff_row(diff, *row)->change.noise);
	jsonw_end_list(w);
	jsonw_end_object(w);
}

void flamegraph_put_diff(const struct diff *diff, const char *title, struct buffer *out)
{
	struct change total = diff_total(diff);
	struct diff_page_builder builder = { .scale = 1 };
	struct jsonw *w = &builder.page.head;

	while ((total.costs[SIDE_OLD] + total.costs[SIDE_NEW] + 1) * (double)builder.scale <
	       SCALED_TOTAL)
		builder.scale *= 2;
	page_begin(&builder.page, title);
	add_rows(&builder, diff);
	diff_each_stack(diff, NULL, add_stack, &builder);
	jsonw_list(w, "columns");
	page_put_column(&builder.page, diff_column(diff));
	jsonw_end_list(w);
	put_contexts(&builder, w);
	put_comparison(diff, &builder, w);
	page_write(&builder.page, out);
	page_free(&builder.page);
	table_free(&builder.contexts);
	vector_free(&builder.rows);
	vector_free(&builder.sites);
}
