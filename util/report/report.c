// SPDX-License-Identifier: GPL-2.0-only
#include "util/report/table.h"

struct report {
	const struct report_options *options;
	const struct profile *profile;
	VECTOR(struct report_table) tables;
};

static size_t rows_to_show(const struct report_table *table)
{
	const struct report_options *options = table->options;
	size_t count = 0;

	for (const struct row *row; (row = histogram_row(table->histogram, count)); count++) {
		if (count >= options->fewest_rows &&
		    percent(row->total.period, table->column->total.period) <
			    options->percent_limit)
			break;
	}
	return count;
}

static void find_paths(struct report_table *table)
{
	SCOPED_FREE struct row_stacks *stacks = must_calloc(table->shown, sizeof(*stacks));

	table->paths = must_calloc(table->shown, sizeof(*table->paths));
	histogram_gather(table->histogram, stacks, table->shown);
	for (size_t i = 0; i < table->shown; i++) {
		call_paths_find(&table->paths[i], table->profile, &stacks[i],
				&table->options->paths);
		vector_free(&stacks[i]);
	}
}

static void add_table(struct report *report, uint32_t column)
{
	const struct report_options *options = report->options;
	const struct profile *profile = report->profile;
	struct report_table table = { options, profile, profile_column(profile, column),
				      .histogram = histogram_new(profile, column, &options->rows,
								 options->most_rows) };

	if (options->rows.symbol && !histogram_of_symbol(table.histogram).samples) {
		histogram_free(table.histogram);
		return;
	}
	table.shown = rows_to_show(&table);
	if (options->callchain)
		find_paths(&table);
	table.account = account_of(profile, column);
	vector_push(&report->tables, table);
}

struct report *report_new(const struct profile *profile, const struct report_options *options)
{
	struct report *report = must_alloc(sizeof(*report));

	*report = (struct report){ options, .profile = profile };
	for (uint32_t column = 0; column < profile_column_count(profile); column++) {
		if (profile_column(profile, column)->total.samples)
			add_table(report, column);
	}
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
	jsonw_number(&w, "lost", profile_provenance(report->profile)->lost);
	jsonw_list(&w, "events");
	vector_each(table, &report->tables)
		report_put_json(table, out, &w);
	jsonw_end_list(&w);
	jsonw_end_line(&w);
}

static void print_text(const struct report *report, struct output *out)
{
	vector_each(table, &report->tables) {
		if (output_position(out))
			buffer_u8(&out->buffer, '\n');
		report_put_text(table, out);
	}
	if (!report->tables.count)
		buffer_text(&out->buffer, profile_provenance(report->profile)->recorded
						  ? "# No samples pass the filters.\n"
						  : "# The recording has no samples.\n");
}

bool report_print(const struct report *report, struct output *out, struct error *err)
{
	const char *symbol = report->options->rows.symbol;

	if (symbol && !report->tables.count)
		return fail_at(err, FINDING_NONE,
			       whole_file(profile_provenance(report->profile)->name),
			       "no sample passes through a function named '%s'", symbol);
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
		free(table->paths);
		histogram_free(table->histogram);
		account_free(&table->account);
	}
	vector_free(&report->tables);
	free(report);
}
