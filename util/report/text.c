// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/report/table.h"

#define SHORTFALLS_SHOWN 5
/* After the first, a path is shown only if it has this share of its row, in percent. */
#define SMALLEST_PATH 2.0
#define WIDEST_COLUMN 48
#define PATH_INDENT "               "

#define RED "\033[31m"
#define GREEN "\033[32m"
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

struct printer {
	const struct report_table *table;
	const struct code *code;
	struct buffer *b;
	struct buffer value;
	int widths[MOST_SORT_KEYS];
};

static void style(const struct printer *printer, const char *code)
{
	if (printer->table->options->colour)
		buffer_text(printer->b, code);
}

static void put_share(const struct printer *printer, uint64_t period)
{
	double share = percent(period, printer->table->column->total.period);

	style(printer, share >= 5 ? RED : share >= 0.5 ? GREEN : "");
	buffer_printf(printer->b, "%5.1f%%", share);
	style(printer, PLAIN);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void put_heading(const struct printer *printer)
{
	const struct report_table *table = printer->table;
	const struct histogram_options *rows = &table->options->rows;
	struct buffer *b = printer->b;
	uint64_t lost = profile_provenance(table->profile)->lost;

	buffer_printf(b, "# %" PRIu64 " sample%s of ", table->column->total.samples,
		      plural(table->column->total.samples));
	buffer_visible(b, table->column->name);
	if (table->column->is_time)
		buffer_printf(b, ", %.3f s", (double)table->column->total.period / NS_PER_SECOND);
	else
		buffer_printf(b, ", counting %" PRIu64, table->column->total.period);
	if (lost)
		buffer_printf(b, "; the recording lost %" PRIu64, lost);
	if (rows->symbol) {
		buffer_text(b,
			    rows->source == ROWS_CALLERS ? "\n# Callers of " : "\n# Callees of ");
		buffer_visible(b, rows->symbol);
		buffer_printf(b, ", which is in %.1f%%",
			      percent(histogram_of_symbol(table->histogram).period,
				      table->column->total.period));
	}
	buffer_text(b, rows->source == ROWS_CHILDREN ? "\n# Columns: children, self"
		       : rows->symbol		     ? "\n# Columns: share"
						     : "\n# Columns: self");
	buffer_text(b, table->options->show_samples ? ", samples" : "");
	for (size_t i = 0; i < rows->keys.count; i++) {
		buffer_text(b, ", ");
		buffer_visible(b, rows->keys.items[i].name);
	}
	buffer_text(b, "\n\n");
}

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

	put_share(printer, row->total.period);
	if (options->rows.source == ROWS_CHILDREN) {
		buffer_u8(b, ' ');
		put_share(printer, row->self.period);
	}
	if (options->show_samples)
		buffer_decimal(b, row->total.samples, 10, ' ');
	for (size_t i = 0; i < options->rows.keys.count; i++) {
		buffer_text(b, "  ");
		style(printer, options->rows.keys.items[i].kind == SORT_SYM ? BOLD : PLAIN);
		buffer_visible_padded(b, value_of(printer, row, i), -printer->widths[i]);
	}
	style(printer, PLAIN);
	buffer_u8(b, '\n');
}

/* A JIT name often ends in where the function is defined, which the frame's own line replaces. */
static const char *name_beside_line(struct printer *printer, const struct source *source)
{
	const char *name = source->name ?: UNKNOWN_NAME;
	const char *file = source->file ? strstr(name, source->file) : NULL;

	if (!file || file == name || file[-1] != ' ')
		return name;
	printer->value.size = 0;
	buffer_bytes(&printer->value, name, file - 1 - name);
	return buffer_terminated(&printer->value);
}

static void put_source(struct printer *printer, uint32_t frame, const struct source *source)
{
	const struct function *function = code_function_at(printer->code, frame);
	struct buffer *b = printer->b;

	style(printer, DIM);
	buffer_text(b, " 0x");
	buffer_hex(b, code_location(printer->code, frame)->addr, 16, '0');
	style(printer, PLAIN);
	buffer_u8(b, ' ');
	buffer_visible(b, name_beside_line(printer, source));
	style(printer, DIM);
	if (source->file) {
		SCOPED_FREE char *file = path_without_detours(source->file);

		buffer_text(b, " at ");
		buffer_visible(b, file);
		if (source->line)
			buffer_printf(b, ":%" PRIu32, source->line);
	} else if (function->key.dso) {
		buffer_text(b, " (");
		buffer_visible(b, short_path(function->key.dso));
		buffer_u8(b, ')');
	}
	buffer_text(b, source->is_inlined ? " (inlined)" : "");
	style(printer, PLAIN);
	buffer_u8(b, '\n');
}

static void put_path(struct printer *printer, const struct call_path *path)
{
	struct buffer *b = printer->b;
	size_t number = 0;

	buffer_text(b, "       ");
	put_share(printer, path->total.period);
	buffer_text(b, "  ");
	vector_each(frame, &path->frames) {
		if (*frame == RECURSION) {
			buffer_printf(b,
				      PATH_INDENT "... recursion, up to %" PRIu32 " more frames\n",
				      path->most_folded);
			continue;
		}

		struct sources sources = code_sources(printer->code, *frame);

		vector_each(source, &sources) {
			buffer_printf(b, "%s#%zu", number ? PATH_INDENT : "", number);
			put_source(printer, *frame, source);
			number++;
		}
	}
	if (path->continues)
		buffer_text(b, PATH_INDENT "...\n");
	else if (path->stop != STOP_ROOT && path->stop != STOP_NO_CALL_CHAIN)
		buffer_printf(b, PATH_INDENT "... cut: %s\n", stop_reasons[path->stop].cause);
}

static void put_paths(struct printer *printer, const struct row *row,
		      const struct call_paths *paths)
{
	const struct call_path_options *options = &printer->table->options->paths;

	uint64_t rest = row->total.period;

	vector_each(path, paths) {
		if (path != paths->items && options->hide_light &&
		    percent(path->total.period, row->total.period) < SMALLEST_PATH)
			break;
		put_path(printer, path);
		rest -= path->total.period;
	}
	if (rest && paths->count) {
		buffer_text(printer->b, "       ");
		put_share(printer, rest);
		buffer_text(printer->b, "  by other paths\n");
	}
	buffer_u8(printer->b, '\n');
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

static void put_shortfalls(const struct printer *printer, const shortfall_list *list)
{
	const struct shortfall *items = list->items;
	uint64_t samples = printer->table->account.samples, others = 0;
	struct buffer *b = printer->b;

	for (size_t i = 0; i < list->count; i++) {
		const struct reason *kind = items[i].key.reason;
		bool is_explained = false;

		if (i >= SHORTFALLS_SHOWN) {
			others += items[i].samples;
			continue;
		}
		buffer_printf(b, "#  %5.1f%%  %s", percent(items[i].samples, samples), kind->cause);
		if (items[i].key.dso) {
			buffer_text(b, ", in ");
			buffer_visible(b, short_path(items[i].key.dso));
		}
		for (size_t before = 0; before < i; before++)
			is_explained |= items[before].key.reason == items[i].key.reason;
		if (!is_explained)
			buffer_printf(b, "\n#            %s", kind->remedy);
		buffer_u8(b, '\n');
	}
	if (others)
		buffer_printf(b, "#  %5.1f%%  others; --json lists all\n",
			      percent(others, samples));
}

static void put_account(const struct printer *printer)
{
	const struct account *account = &printer->table->account;
	struct buffer *b = printer->b;

	if (account->has_call_chains) {
		buffer_printf(b, "# Stacks: %.1f%% are whole (%" PRIu64 " of %" PRIu64 ")\n",
			      percent(account->whole, account->samples), account->whole,
			      account->samples);
		put_shortfalls(printer, &account->cut);
	} else {
		buffer_text(b, "# Stacks: none were recorded; record with -g\n");
	}
	buffer_printf(b, "# Names: %.1f%% of samples have one\n",
		      percent(account->named, account->samples));
	put_shortfalls(printer, &account->unnamed);
}

void report_put_text(const struct report_table *table, struct output *out)
{
	struct printer printer = { table, profile_code(table->profile), .b = &out->buffer };

	put_heading(&printer);
	measure_columns(&printer);
	for (size_t i = 0; i < table->shown && !out->failure; i++) {
		put_row(&printer, histogram_row(table->histogram, i));
		if (table->options->callchain)
			put_paths(&printer, histogram_row(table->histogram, i), &table->paths[i]);
		output_drain(out);
	}
	put_tail(&printer);
	put_account(&printer);
	buffer_free(&printer.value);
}
