// SPDX-License-Identifier: GPL-2.0-only

#include "format/base/escape.h"
#include "util/report/printer.h"

#define WIDEST_COLUMN 48
/* Twice is the way from a quick tier to a good one, or one change of mind. */
#define COMPILED_OFTEN 3

static const char *value_of(struct printer *printer, const struct row *row, size_t index)
{
	printer->value.size = 0;
	histogram_value(printer->table->histogram, row, index, true, &printer->value);
	return buffer_terminated(&printer->value);
}

static void measure_columns(struct printer *printer)
{
	const struct report_table *table = printer->table;

	for (size_t i = 0; i + 1 < table->options->rows.keys.count; i++) {
		for (size_t row = 0; row < table->shown; row++) {
			size_t width = visible_width(
				value_of(printer, histogram_row(table->histogram, row), i));

			printer->widths[i] =
				(int)max_u64(printer->widths[i], min_u64(width, WIDEST_COLUMN));
		}
	}
}

static void put_row(struct printer *printer, const struct row *row)
{
	const struct report_options *options = printer->table->options;
	struct buffer *b = printer->b;

	uint32_t function = histogram_spot(printer->table->histogram, row).function;

	put_share(printer, row->total.period);
	if (options->rows.source == ROWS_CHILDREN) {
		buffer_u8(b, ' ');
		put_share(printer, row->self.period);
	}
	if (options->show_samples)
		buffer_decimal(b, row->total.samples, 10, ' ');
	for (size_t i = 0; i < options->rows.keys.count; i++) {
		buffer_text(b, "  ");
		style(printer, options->rows.keys.items[i].kind == SORT_SYM ||
					       options->rows.keys.items[i].kind == SORT_FUNC
				       ? BOLD
				       : PLAIN);
		buffer_visible_padded(b, value_of(printer, row, i), -printer->widths[i]);
	}
	style(printer, PLAIN);
	if (function && code_function(printer->code, function - 1)->versions >= COMPILED_OFTEN)
		buffer_printf(b, "  (compiled %u times)",
			      code_function(printer->code, function - 1)->versions);
	buffer_u8(b, '\n');
}

static void put_tail(const struct printer *printer)
{
	const struct report_table *table = printer->table;
	size_t hidden = histogram_row_count(table->histogram) - table->shown;
	uint64_t rest = table->column->total.period;

	if (!table->options->callchain)
		buffer_u8(printer->b, '\n');
	if (!hidden)
		return;
	buffer_printf(printer->b, "# %zu more row%s", hidden, plural(hidden));
	for (size_t i = 0; i < table->shown; i++)
		rest -= histogram_row(table->histogram, i)->total.period;
	if (table->options->rows.source == ROWS_SELF)
		buffer_printf(printer->b, " with %.1f%%",
			      percent(rest, table->column->total.period));
	buffer_text(printer->b, "; --percent-limit 0 shows all\n");
}

static void put_rows(struct printer *printer)
{
	const struct report_table *table = printer->table;

	measure_columns(printer);
	for (size_t i = 0; i < table->shown && !printer->out->failure; i++) {
		put_row(printer, histogram_row(table->histogram, i));
		if (table->paths)
			report_put_paths(printer, histogram_row(table->histogram, i),
					 &table->paths[i]);
		output_drain(printer->out);
	}
	put_tail(printer);
}

void report_put_text(const struct report_table *table, struct output *out)
{
	struct printer printer = { table, profile_code(table->profile), out, .b = &out->buffer };

	report_put_heading(&printer);
	if (table->options->tree)
		report_put_tree(&printer, &table->tree);
	else
		put_rows(&printer);
	report_put_account(&printer);
	buffer_free(&printer.value);
}
