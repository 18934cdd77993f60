// SPDX-License-Identifier: GPL-2.0-only
#include "util/code/nearest.h"
#include "util/report/table.h"

#define MOST_CALLERS 40

struct report {
	const struct report_options *options;
	const struct profile *profile;
	struct workers workers;
	VECTOR(struct report_table) tables;
};

double report_share_of(const struct report_table *table, const struct histogram *histogram,
		       const struct row *row)
{
	double greatest = 0;

	vector_each(member, &table->members) {
		double share = percent(
			histogram_figures(histogram, row, *member).total.period,
			report_whole(table->options, profile_column(table->profile, *member)));

		greatest = share > greatest ? share : greatest;
	}
	return greatest;
}

static size_t rows_to_show(const struct report_table *table)
{
	const struct report_options *options = table->options;
	size_t count = 0;

	for (const struct row *row; (row = histogram_row(table->histogram, count)); count++) {
		if (count >= options->fewest_rows &&
		    report_share_of(table, table->histogram, row) < options->percent_limit)
			break;
	}
	return count;
}

struct path_search {
	struct report_table *table;
	struct row_stacks *stacks; /* by row */
};

static void find_paths_of_row(void *context, size_t row)
{
	const struct path_search *search = context;
	const struct report_table *table = search->table;
	const struct report_options *options = table->options;

	call_paths_find(&table->paths[row], table->profile, &search->stacks[row], &options->paths);
	call_paths_find_callers(&table->paths[row], table->profile, &search->stacks[row],
				options->paths.exact || options->json ? SIZE_MAX : MOST_CALLERS);
	vector_free(&search->stacks[row]);
}

static void find_paths(struct report_table *table)
{
	SCOPED_FREE struct row_stacks *stacks = must_calloc(table->shown, sizeof(*stacks));

	table->paths = must_calloc(table->shown, sizeof(*table->paths));
	histogram_gather(table->histogram, stacks, table->shown);
	workers_for_each(table->workers, table->shown, find_paths_of_row,
			 &(struct path_search){ table, stacks });
}

static void plan_tree(struct report_table *table, uint32_t column)
{
	const struct report_options *options = table->options;
	struct call_tree_options shape = {
		.is_inverted = options->is_inverted,
		.keeps_recursion = options->paths.exact,
		.parts_cut_stacks = !options->json && table->account.whole,
		.least =
			(uint64_t)((double)table->whole *
				   (options->percent_limit > 0 ? options->percent_limit : 0) / 100),
	};

	table->tree = call_tree_of(table->profile, column, NULL, &shape, table->workers);
}

/* False if a function was asked about through which none of the column's samples passes. */
static bool plan_rows(struct report_table *table)
{
	const struct report_options *options = table->options;

	if (options->rows.symbol && !histogram_of_symbol(table->histogram).samples) {
		histogram_free(table->histogram);
		return false;
	}
	table->shown = rows_to_show(table);
	histogram_keep(table->histogram, table->shown);
	if (options->callchain)
		find_paths(table);
	if (options->graph.style) {
		table->stacks = must_calloc(table->shown, sizeof(*table->stacks));
		histogram_gather(table->histogram, table->stacks, table->shown);
	}
	return true;
}

/* The rows and the account each take a pass over the profile, side by side. */
static void count_part(void *context, size_t part)
{
	struct report_table *table = context;
	const struct report_options *options = table->options;

	if (part)
		table->account = account_of(table->profile, table->column_number);
	else if (!options->tree)
		table->histogram = histogram_new(table->profile, table->column_number,
						 &options->rows, options->most_rows);
}

static void add_table(struct report *report, uint32_t column)
{
	const struct profile *profile = report->profile;
	struct report_table table = { report->options, profile, &report->workers,
				      .column = profile_column(profile, column) };

	table.column_number = column;
	table.whole = report_whole(report->options, table.column);
	for (uint32_t i = 0; i < profile_column_count(profile); i++) {
		if (i == column ||
		    (report->options->rows.is_grouped && profile_column(profile, i)->total.samples))
			vector_push(&table.members, i);
	}
	workers_for_each(table.workers, 2, count_part, &table);
	if (!report->options->tree && !plan_rows(&table)) {
		account_free(&table.account);
		vector_free(&table.members);
		return;
	}
	if (report->options->tree)
		plan_tree(&table, column);
	vector_push(&report->tables, table);
}

enum detail report_detail(const struct report_options *options)
{
	if (options->tree || options->graph.style ||
	    sort_keys_detail(&options->rows.keys) == DETAIL_LINES)
		return DETAIL_LINES;
	return options->rows.source == ROWS_SELF ? DETAIL_FUNCTION : DETAIL_INLINED;
}

struct report *report_new(const struct profile *profile, const struct report_options *options)
{
	struct report *report = must_alloc(sizeof(*report));

	*report = (struct report){ options, .profile = profile };
	workers_start(&report->workers, options->threads);

	struct numbers counted = { 0 };

	for (uint32_t column = 0; column < profile_column_count(profile); column++) {
		if (profile_column(profile, column)->total.samples)
			vector_push(&counted, column);
	}
	for (size_t i = 0; i < counted.count; i++) {
		/* As in perf, a leader that there is not means the first. */
		if (!options->rows.is_grouped ||
		    i == (options->leader < counted.count ? options->leader : 0))
			add_table(report, counted.items[i]);
	}
	vector_free(&counted);
	return report;
}

void report_list_locations(const struct report *report, struct numbers *locations)
{
	vector_each(table, &report->tables) {
		for (size_t row = 0; table->paths && row < table->shown; row++) {
			vector_each(path, &table->paths[row]) {
				vector_each(frame, &path->frames) {
					if (*frame != RECURSION)
						vector_push(locations, *frame);
				}
			}
		}
	}
}

static void print_json(const struct report *report, struct output *out)
{
	struct jsonw w = { .out = &out->buffer };

	jsonw_object(&w, NULL);
	if (report->options->header && report->options->header->size) {
		buffer_bytes(w.out, report->options->header->data, report->options->header->size);
		w.needs_comma = true;
	}
	jsonw_number(&w, "lost", profile_provenance(report->profile)->lost);
	jsonw_list(&w, "events");
	vector_each(table, &report->tables)
		report_put_json(table, out, &w);
	jsonw_end_list(&w);
	jsonw_end_line(&w);
}

static void print_text(const struct report *report, struct output *out)
{
	struct short_paths *short_paths = short_paths_new(profile_code(report->profile));

	if (report->options->header)
		buffer_bytes(&out->buffer, report->options->header->data,
			     report->options->header->size);
	vector_each(table, &report->tables) {
		if (output_position(out))
			buffer_u8(&out->buffer, '\n');
		report_put_text(table, short_paths, out);
	}
	short_paths_free(short_paths);
	if (!report->tables.count)
		buffer_text(&out->buffer, profile_provenance(report->profile)->recorded
						  ? "# No samples pass the filters.\n"
						  : "# The recording has no samples.\n");
}

bool report_print(const struct report *report, struct output *out, struct error *err)
{
	const char *symbol = report->options->rows.symbol;

	if (symbol && !report->tables.count) {
		SCOPED(buffer) hint = { 0 };

		code_put_nearest_names(profile_code(report->profile), symbol, &hint);
		return fail_at(err, FINDING_NONE,
			       whole_file(profile_provenance(report->profile)->name),
			       "no sample passes through a function named '%s'%s", symbol,
			       buffer_terminated(&hint));
	}
	(report->options->json ? print_json : print_text)(report, out);
	return true;
}

void report_free(struct report *report)
{
	if (!report)
		return;
	vector_each(table, &report->tables) {
		for (size_t row = 0; table->paths && row < table->shown; row++)
			call_paths_free(&table->paths[row]);
		for (size_t row = 0; table->stacks && row < table->shown; row++)
			vector_free(&table->stacks[row]);
		free(table->paths);
		free(table->stacks);
		vector_free(&table->members);
		histogram_free(table->histogram);
		call_tree_free(&table->tree);
		account_free(&table->account);
	}
	workers_stop(&report->workers);
	vector_free(&report->tables);
	free(report);
}
