// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/report/table.h"
#include "util/symbols/naming/nearest.h"
#include "util/symbols/naming/owner.h"
#include "util/symbols/naming/resolve.h"

#define MOST_CALLERS 40

struct report {
	const struct report_options *options;
	const struct profile *profile;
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

static void need_lines(const struct code *code, const struct call_paths *paths)
{
	vector_each(path, paths) {
		vector_each(frame, &path->frames) {
			if (*frame != RECURSION)
				code_need_lines(code, *frame);
		}
	}
}

static void find_paths(struct report_table *table)
{
	const struct report_options *options = table->options;
	SCOPED_FREE struct row_stacks *stacks = must_calloc(table->shown, sizeof(*stacks));
	SCOPED(same_locations) same = { 0 };

	table->paths = must_calloc(table->shown, sizeof(*table->paths));
	histogram_gather(table->histogram, stacks, table->shown);
	for (size_t row = 0; row < table->shown; row++) {
		struct call_paths *paths = &table->paths[row];

		call_paths_find(paths, table->profile, &same, &stacks[row], &options->paths);
		call_paths_find_callers(paths, table->profile, &stacks[row],
					options->paths.exact || options->json ? SIZE_MAX
									      : MOST_CALLERS);
		need_lines(profile_code(table->profile), paths);
		vector_free(&stacks[row]);
	}
}

static void plan_tree(struct report_table *table, uint32_t column)
{
	const struct report_options *options = table->options;
	struct call_tree_options shape = {
		.is_inverted = options->is_inverted,
		.keeps_recursion = options->paths.exact,
		.separates_cut_stacks = !options->json && table->account.whole,
		.least =
			(uint64_t)((double)table->whole *
				   (options->percent_limit > 0 ? options->percent_limit : 0) / 100),
	};

	table->tree = call_tree_of(table->profile, column, NULL, &shape);
}

/* False if a function was asked about through which none of the column's samples passes. */
static bool plan_rows(struct report_table *table)
{
	const struct report_options *options = table->options;

	table->histogram = histogram_new(table->profile, table->column_number, &options->rows,
					 options->most_rows);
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

static bool opens_with_own_code(const struct report_table *table)
{
	const struct code *code = profile_code(table->profile);

	for (size_t rank = 0; rank < min_u64(table->shown, OWN_LISTED); rank++) {
		uint32_t number =
			histogram_frame(table->histogram, histogram_row(table->histogram, rank))
				.function;
		const struct function *function = number ? code_function(code, number - 1) : NULL;

		if (!function ||
		    source_owner(code, function,
				 &(struct source){ .definition = function->definition }) !=
			    OWNER_USER)
			return false;
	}
	return true;
}

static void add_table(struct report *report, uint32_t column)
{
	const struct profile *profile = report->profile;
	struct report_table table = { report->options, profile,
				      .column = profile_column(profile, column) };

	table.column_number = column;
	table.whole = report_whole(report->options, table.column);
	for (uint32_t i = 0; i < profile_column_count(profile); i++) {
		if (i == column ||
		    (report->options->rows.is_grouped && profile_column(profile, i)->total.samples))
			vector_push(&table.members, i);
	}
	if (!report->options->tree && !plan_rows(&table)) {
		vector_free(&table.members);
		return;
	}
	table.account = account_of(profile, column);
	if ((report->options->lists_own && !opens_with_own_code(&table)) ||
	    (report->options->folds_platform && report->options->rows.source == ROWS_CHILDREN))
		table.hottest_own = hottest_own_of(profile, column);
	if (report->options->tree)
		plan_tree(&table, column);
	vector_push(&report->tables, table);
}

enum detail report_detail(const struct report_options *options)
{
	if (options->tree || options->graph.style ||
	    sort_keys_with(&options->rows.keys, KEY_NEEDS_LINES))
		return DETAIL_LINES;
	return options->rows.source == ROWS_SELF ? DETAIL_FUNCTION : DETAIL_INLINED;
}

static void add_tables(struct report *report)
{
	const struct profile *profile = report->profile;
	const struct report_options *options = report->options;
	struct numbers counted = { 0 };

	for (uint32_t column = 0; column < profile_column_count(profile); column++) {
		if (profile_column(profile, column)->total.samples)
			vector_push(&counted, column);
	}
	for (size_t i = 0; i < counted.count; i++) {
		/* As in perf, a leader index that is out of range means the first member. */
		if (!options->rows.is_grouped ||
		    i == (options->leader < counted.count ? options->leader : 0))
			add_table(report, counted.items[i]);
	}
	vector_free(&counted);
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

static bool print(const struct report *report, struct output *out, struct error *err)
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

static void report_free(struct report *report)
{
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
		hottest_own_free(&table->hottest_own);
	}
	vector_free(&report->tables);
}

bool report_print(const struct profile *profile, const struct report_options *options,
		  struct output *out, struct error *err)
{
	struct report_options resolved = *options;
	SCOPED_FREE char *symbol =
		options->rows.symbol
			? code_resolve_name(profile_code(profile), options->rows.symbol,
					    profile_provenance(profile)->name, err)
			: NULL;
	SCOPED(report) report = { &resolved, .profile = profile };

	if (options->rows.symbol && !symbol)
		return false;
	resolved.rows.symbol = symbol;

	add_tables(&report);
	return print(&report, out, err);
}
