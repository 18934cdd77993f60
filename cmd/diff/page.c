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

struct diff_filler {
	struct page page;
	TABLE(struct side_context) contexts;
	struct numbers
		rows; /* those that a stack has; the others were filtered out, and must stay out */
	struct numbers sites; /* by row, plus 1 */
	uint64_t scale;
};

static void note_rows(void *context, const struct diff_stack *stack)
{
	struct diff_filler *filler = context;

	vector_each(row, &stack->rows)
		*vector_slot(&filler->sites, *row) = 1;
}

/* The rows are added first, so a row's index in `rows` is also its function and site number. */
static void add_rows(struct diff_filler *filler, const struct diff *diff)
{
	struct page *page = &filler->page;

	diff_each_stack(diff, NULL, note_rows, filler);
	for (uint32_t row = 0; row < filler->sites.count; row++) {
		if (filler->sites.items[row]) {
			vector_push(&filler->rows, row);
			filler->sites.items[row] = filler->rows.count;
		}
	}
	for (uint32_t i = 0; i < filler->rows.count; i++) {
		const struct definition *definition =
			&diff_row(diff, filler->rows.items[i])->definition;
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
	struct diff_filler *filler = context;
	struct page *page = &filler->page;
	struct side_key key = { pool_string(&page->strings, stack->comm ?: UNKNOWN_NAME),
				stack->side, stack->stop };
	uint32_t node = page_heading(page, stack->comm, stack->stop, NULL);
	uint64_t cost = (uint64_t)(stack->cost * (double)filler->scale + 0.5);

	for (size_t i = stack->rows.count; i--;)
		node = stack_tree_child(&page->tree, node,
					filler->sites.items[stack->rows.items[i]] - 1);
	page_add_entry(page, node, table_number(&filler->contexts, key), (struct total){ 0, cost });
}

static void put_contexts(struct diff_filler *filler, struct jsonw *w)
{
	jsonw_list(w, "contexts");
	vector_each(context, &filler->contexts) {
		jsonw_object(w, NULL);
		jsonw_number(w, "column", 0);
		jsonw_text(w, "comm", context->key.comm);
		page_put_stop(&filler->page, context->key.stop, NULL);
		jsonw_bool(w, "isNew", context->key.side == SIDE_NEW);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

static void put_comparison(const struct diff *diff, const struct diff_filler *filler,
			   struct jsonw *w)
{
	jsonw_object(w, "comparison");
	jsonw_number(w, "scale", filler->scale);
	jsonw_text(w, "measure", diff_counts_children(diff) ? "total" : "self");
	buffer_printf(jsonw_value(w, "noise"), "%.3f", diff_total(diff).noise);
	jsonw_list(w, "noises");
	vector_each(row, &filler->rows)
		buffer_printf(jsonw_value(w, NULL), "%.3f", diff_row(diff, *row)->change.noise);
	jsonw_end_list(w);
	jsonw_end_object(w);
}

void flamegraph_put_diff(const struct diff *diff, const char *title, struct buffer *out)
{
	struct change total = diff_total(diff);
	struct diff_filler filler = { .scale = 1 };
	struct jsonw *w = &filler.page.head;

	while ((total.costs[SIDE_OLD] + total.costs[SIDE_NEW] + 1) * (double)filler.scale <
	       SCALED_TOTAL)
		filler.scale *= 2;
	page_begin(&filler.page, title);
	add_rows(&filler, diff);
	diff_each_stack(diff, NULL, add_stack, &filler);
	jsonw_list(w, "columns");
	page_put_column(&filler.page, diff_column(diff));
	jsonw_end_list(w);
	put_contexts(&filler, w);
	put_comparison(diff, &filler, w);
	page_write(&filler.page, out);
	page_free(&filler.page);
	table_free(&filler.contexts);
	vector_free(&filler.rows);
	vector_free(&filler.sites);
}
