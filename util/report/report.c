// SPDX-License-Identifier: GPL-2.0-only
#include "util/report/report.h"

#include "util/view/json.h"

static struct report *report_of(struct tool *tool)
{
	return container_of(tool, struct report, tool);
}

static void report_table_free(struct report_table *table)
{
	histogram_free(&table->histogram);
	account_free(&table->account);
}

static size_t rows_to_show(const struct report_table *table)
{
	const struct report_options *options = table->options;
	size_t count = 0;

	vector_each(row, &table->histogram.ranked) {
		if (count >= options->fewest_rows &&
		    percent((*row)->total.period, table->total.period) < options->percent_limit)
			break;
		count++;
	}
	return count;
}

/* Returns whether any sample passes through the symbol that was asked about. */
static bool print_event(struct report *report, const struct perf_event *event)
{
	const struct report_options *options = report->options;
	struct session *session = report->tool.session;
	SCOPED(report_table) table = {
		.options = options,
		.event = event,
		.total = report->profile.totals.items[event->index],
		.histogram = { &options->rows, session, &report->profile, .event = event->index },
	};

	histogram_fill(&table.histogram, options->most_rows);
	if (options->rows.symbol && !table.histogram.of_symbol.samples)
		return false;
	table.shown = rows_to_show(&table);
	if (options->callchain)
		histogram_gather(&table.histogram, table.shown);
	account_fill(&table.account, &report->profile, &session->symbolizer, event->index);
	if (!options->json && output_position(report->out))
		buffer_u8(&report->out->buffer, '\n');
	(options->json ? report_put_json : report_put_text)(&table, report->out);
	return true;
}

static bool begin(struct tool *tool, struct error *err)
{
	struct report *report = report_of(tool);

	(void)err;
	report->describer = (struct histogram){ &report->options->rows, .session = tool->session };
	histogram_prepare(&report->describer, &report->profile);
	return true;
}

static bool finish(struct tool *tool, struct error *err)
{
	struct report *report = report_of(tool);
	const struct report_options *options = report->options;
	const struct perf_file *file = &tool->session->file;
	struct buffer *b = &report->out->buffer;
	bool any = false;

	if (options->json) {
		buffer_u8(b, '{');
		json_number(b, "lost", perf_file_lost_samples(file));
		buffer_text(b, ", \"events\": [");
	}
	for (size_t i = 0; i < report->profile.totals.count; i++) {
		if (report->profile.totals.items[i].samples)
			any |= print_event(report, file->events.items[i]);
	}
	if (!any && options->rows.symbol)
		return fail_at(err, FINDING_NONE, whole_file(file->name),
			       "no sample passes through a function named '%s'",
			       options->rows.symbol);
	if (options->json) {
		json_end_list(b, ']');
		buffer_text(b, "}\n");
	} else if (!any) {
		buffer_text(b, file->record_counts[RECORD_SAMPLE]
				       ? "# No samples pass the filters.\n"
				       : "# The recording has no samples.\n");
	}
	return true;
}

struct tool *report_tools(struct report *report)
{
	static const struct tool_ops ops = { .begin = begin, .finish = finish };

	report->tool.ops = &ops;
	report->forecast.with_lines = true;
	report->forecast.hot_depth = report->options->paths.depth;
	return tool_chain(report->options->callchain ? forecast_tool(&report->forecast) : NULL,
			  tool_chain(profile_tool(&report->profile), &report->tool));
}

void report_free(struct report *report)
{
	forecast_free(&report->forecast);
	profile_free(&report->profile);
}
