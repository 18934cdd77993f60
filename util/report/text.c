// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/report/report.h"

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
	struct report_table *table;
	struct symbolizer *symbolizer;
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
	double share = percent(period, printer->table->total.period);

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
	uint64_t lost = perf_file_lost_samples(&table->histogram.session->file);

	buffer_printf(b, "# %" PRIu64 " sample%s of ", table->total.samples,
		      plural(table->total.samples));
	buffer_visible(b, table->event->name);
	if (perf_event_is_clock(table->event))
		buffer_printf(b, ", %.3f s", (double)table->total.period / NS_PER_SECOND);
	else
		buffer_printf(b, ", counting %" PRIu64, table->total.period);
	if (lost)
		buffer_printf(b, "; the recording lost %" PRIu64, lost);
	if (rows->symbol) {
		buffer_text(b,
			    rows->source == ROWS_CALLERS ? "\n# Callers of " : "\n# Callees of ");
		buffer_visible(b, rows->symbol);
		buffer_printf(b, ", which is in %.1f%%",
			      percent(table->histogram.of_symbol.period, table->total.period));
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
	histogram_value(&printer->table->histogram, row, index, true, &printer->value);
	return buffer_terminated(&printer->value);
}

static void measure_columns(struct printer *printer)
{
	const struct report_table *table = printer->table;

	for (size_t i = 0; i + 1 < table->options->rows.keys.count; i++) {
		for (size_t row = 0; row < table->shown; row++) {
			size_t width = visible_width(
				value_of(printer, table->histogram.ranked.items[row], i));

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
static const char *name_beside_line(struct printer *printer, const struct source_frame *source)
{
	const char *name = source->name ?: UNKNOWN_NAME;
	const char *file = source->file ? strstr(name, source->file) : NULL;

	if (!file || file == name || file[-1] != ' ')
		return name;
	printer->value.size = 0;
	buffer_bytes(&printer->value, name, file - 1 - name);
	return buffer_terminated(&printer->value);
}

static void put_source(struct printer *printer, uint32_t frame, const struct source_frame *source)
{
	const struct function *function = function_of(printer->symbolizer, frame);
	struct buffer *b = printer->b;

	style(printer, DIM);
	buffer_text(b, " 0x");
	buffer_hex(b, frame_at(printer->symbolizer->frames, frame)->key.addr, 16, '0');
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
	} else if (function->dso) {
		buffer_text(b, " (");
		buffer_visible(b, short_path(function->dso));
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

		struct sources sources = frame_sources(printer->symbolizer, *frame, true);

		vector_each(source, &sources) {
			buffer_printf(b, "%s#%zu", number ? PATH_INDENT : "", number);
			put_source(printer, *frame, source);
			number++;
		}
	}
	if (path->continues)
		buffer_text(b, PATH_INDENT "...\n");
	else if (path->stop != STOP_ROOT && path->stop != STOP_NO_CALL_CHAIN)
		buffer_printf(b, PATH_INDENT "... cut: %s\n", stop_kinds[path->stop].cause);
}

static void put_paths(struct printer *printer, const struct row *row)
{
	const struct call_path_options *options = &printer->table->options->paths;
	SCOPED(call_paths) paths = { 0 };
	uint64_t rest = row->total.period;

	call_paths_find(&paths, &printer->table->histogram, row, options);
	vector_each(path, &paths) {
		if (path != paths.items && options->hide_light &&
		    percent(path->total.period, row->total.period) < SMALLEST_PATH)
			break;
		put_path(printer, path);
		rest -= path->total.period;
	}
	if (rest && paths.count) {
		buffer_text(printer->b, "       ");
		put_share(printer, rest);
		buffer_text(printer->b, "  by other paths\n");
	}
	buffer_u8(printer->b, '\n');
}

static void put_tail(const struct printer *printer)
{
	const struct report_table *table = printer->table;
	size_t hidden = table->histogram.rows.count - table->shown;
	uint64_t rest = table->total.period;

	if (!table->options->callchain)
		buffer_u8(printer->b, '\n');
	if (!hidden)
		return;
	buffer_printf(printer->b, "# %zu more row%s", hidden, plural(hidden));
	for (size_t i = 0; i < table->shown; i++)
		rest -= table->histogram.ranked.items[i]->total.period;
	if (table->options->rows.source == ROWS_SELF)
		buffer_printf(printer->b, " with %.1f%%", percent(rest, table->total.period));
	buffer_text(printer->b, "; --percent-limit 0 shows all\n");
}

static void put_shortfalls(const struct printer *printer, const struct shortfall *items,
			   size_t count, const struct stop_kind *kinds)
{
	uint64_t samples = printer->table->account.samples, others = 0;
	struct buffer *b = printer->b;

	for (size_t i = 0; i < count; i++) {
		const struct stop_kind *kind = &kinds[items[i].key.reason];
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
		put_shortfalls(printer, account->cut.items, account->cut.count, stop_kinds);
	} else {
		buffer_text(b, "# Stacks: none were recorded; record with -g\n");
	}
	buffer_printf(b, "# Names: %.1f%% of samples have one\n",
		      percent(account->named, account->samples));
	put_shortfalls(printer, account->unnamed.items, account->unnamed.count, name_gaps);
}

void report_put_text(struct report_table *table, struct output *out)
{
	struct printer printer = { table, &table->histogram.session->symbolizer,
				   .b = &out->buffer };

	put_heading(&printer);
	measure_columns(&printer);
	for (size_t i = 0; i < table->shown && !out->failure; i++) {
		put_row(&printer, table->histogram.ranked.items[i]);
		if (table->options->callchain)
			put_paths(&printer, table->histogram.ranked.items[i]);
		output_drain(out);
	}
	put_tail(&printer);
	put_account(&printer);
	buffer_free(&printer.value);
}
