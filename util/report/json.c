// SPDX-License-Identifier: GPL-2.0-only
#include "util/view/json.h"
#include "format/base/escape.h"
#include "util/report/report.h"

static void put_total(struct buffer *b, const struct report_table *table,
		      struct profile_total total)
{
	buffer_u8(b, '{');
	json_number(b, "samples", total.samples);
	json_number(b, "period", total.period);
	buffer_printf(b, ", \"percent\": %.4f", percent(total.period, table->total.period));
}

static void put_paths(struct buffer *b, struct report_table *table, const struct row *row)
{
	SCOPED(call_paths) paths = { 0 };

	call_paths_find(&paths, &table->histogram, row, &table->options->paths);
	buffer_text(b, ", \"paths\": [");
	vector_each(path, &paths) {
		put_total(b, table, path->total);
		json_text(b, "stop", path->continues ? NULL : stop_kinds[path->stop].id);
		buffer_text(b, ", \"frames\": [");
		vector_each(frame, &path->frames) {
			if (*frame == RECURSION)
				buffer_printf(b, "{\"recursion\": %u}, ",
					      (unsigned)path->most_folded);
			else
				json_frame(&table->histogram.session->symbolizer, b, *frame);
		}
		json_end_list(b, ']');
		buffer_text(b, "}, ");
	}
	json_end_list(b, ']');
}

static void put_keys(struct buffer *b, struct report_table *table, const struct row *row)
{
	const struct sort_keys *keys = &table->options->rows.keys;
	SCOPED(buffer) value = { 0 };

	for (size_t i = 0; i < keys->count; i++) {
		enum sort_kind kind = keys->items[i].kind;
		bool is_number = kind == SORT_PID || kind == SORT_TID || kind == SORT_CPU;

		value.size = 0;
		histogram_value(&table->histogram, row, i, false, &value);
		if (!strcmp(buffer_terminated(&value), UNKNOWN_NAME))
			continue;
		/* A tracepoint's field may have the name of one of the row's own members. */
		buffer_text(b, ", ");
		if (kind == SORT_FIELD) {
			SCOPED_FREE char *name = must_format("field:%s", keys->items[i].name);

			buffer_json(b, name);
		} else {
			buffer_json(b, keys->items[i].name);
		}
		buffer_text(b, ": ");
		(is_number ? buffer_text : buffer_json)(b, buffer_terminated(&value));
	}
}

static void put_row(struct buffer *b, struct report_table *table, const struct row *row)
{
	put_total(b, table, row->total);
	if (table->options->rows.source == ROWS_CHILDREN) {
		buffer_text(b, ", \"self\": ");
		put_total(b, table, row->self);
		buffer_u8(b, '}');
	}
	put_keys(b, table, row);
	if (table->options->callchain)
		put_paths(b, table, row);
	buffer_text(b, "}, ");
}

static void put_shortfalls(struct buffer *b, const char *name, const struct shortfall *items,
			   size_t count, const struct stop_kind *kinds)
{
	buffer_printf(b, ", \"%s\": [", name);
	for (size_t i = 0; i < count; i++) {
		const struct stop_kind *kind = &kinds[items[i].key.reason];

		buffer_u8(b, '{');
		json_text(b, "reason", kind->id);
		json_text(b, "dso", items[i].key.dso);
		json_number(b, "samples", items[i].samples);
		json_text(b, "cause", kind->cause);
		json_text(b, "remedy", kind->remedy);
		buffer_text(b, "}, ");
	}
	json_end_list(b, ']');
}

void report_put_json(struct report_table *table, struct output *out)
{
	const struct account *account = &table->account;
	struct buffer *b = &out->buffer;

	buffer_u8(b, '{');
	json_text(b, "event", table->event->name);
	json_number(b, "samples", table->total.samples);
	json_number(b, "period", table->total.period);
	json_number(b, "whole_stacks", account->whole);
	put_shortfalls(b, "cut_stacks", account->cut.items, account->cut.count, stop_kinds);
	put_shortfalls(b, "unnamed", account->unnamed.items, account->unnamed.count, name_gaps);
	json_number(b, "hidden_rows", table->histogram.rows.count - table->shown);
	buffer_text(b, ", \"rows\": [");
	for (size_t i = 0; i < table->shown && !out->failure; i++) {
		output_drain(out);
		put_row(b, table, table->histogram.ranked.items[i]);
	}
	json_end_list(b, ']');
	buffer_text(b, "}, ");
}
