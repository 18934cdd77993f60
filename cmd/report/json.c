// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/naming/json.h"
#include "cmd/report/table.h"
#include "format/base/strings.h"
#include "util/model/stack/category.h"

static void put_total(struct jsonw *w, const struct report_table *table, struct total total)
{
	jsonw_number(w, "samples", total.samples);
	jsonw_number(w, "period", total.period);
	buffer_printf(jsonw_value(w, "percent"), "%.4f", percent(total.period, table->whole));
}

static void put_path(struct jsonw *w, const struct report_table *table,
		     const struct call_path *path)
{
	jsonw_object(w, NULL);
	put_total(w, table, path->total);
	jsonw_text(w, "stop", path->continues ? NULL : stop_reasons[path->stop].id);
	jsonw_list(w, "frames");
	vector_each(frame, &path->frames) {
		if (*frame != RECURSION) {
			location_put_json(w, profile_code(table->profile), *frame);
			continue;
		}
		jsonw_object(w, NULL);
		jsonw_number(w, "recursion", path->most_folded);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static const char *const own_members[] = { "samples",  "period",    "percent", "self",
					   "paths",    "callers",   "file",    "line",
					   "compiled", "start",	    "group",   "kernel_period",
					   "inferred", "uncertain", "max",     "errors",
					   NULL };

static void put_keys(struct jsonw *w, const struct report_table *table, const struct row *row)
{
	const struct sort_keys *keys = &table->options->rows.keys;
	SCOPED(buffer) value = { 0 };

	for (size_t i = 0; i < keys->count; i++) {
		const struct sort_key_type *type = keys->items[i].type;
		/* A field or a label may have the name of one of the row's own members. */
		bool collides =
			type == &sort_by_label && is_one_of(keys->items[i].name, own_members);
		SCOPED_FREE char *name = must_format("%s%s",
						     type == &sort_by_field ? FIELD_PREFIX
						     : collides		    ? "label:"
									    : "",
						     keys->items[i].name);

		value.size = 0;
		histogram_value(table->histogram, row, i, NULL, &value);
		if (!strcmp(buffer_terminated(&value), UNKNOWN_NAME))
			continue;
		if (type->flags & KEY_IS_NUMBER)
			jsonw_signed(w, name, strtoll(buffer_terminated(&value), NULL, 10));
		else
			jsonw_text(w, name, buffer_terminated(&value));
	}
}

static void put_definition(struct jsonw *w, const struct definition *definition)
{
	jsonw_text(w, "func", definition->func);
	jsonw_text(w, "file", definition->at.file);
	if (definition->at.line)
		jsonw_number(w, "line", definition->at.line);
}

/* What is known of a row beside its keys. */
static void put_facts(struct jsonw *w, const struct report_table *table, const struct row *row)
{
	const struct sort_keys *keys = &table->options->rows.keys;
	const struct code *code = profile_code(table->profile);
	struct projected frame = histogram_frame(table->histogram, row);
	struct definition definition = sort_keys_have(keys, "func") || frame.stands_for_line
					       ? frame.definition
					       : *code_definition(code, frame.named_by);

	if (sort_keys_have(keys, "func"))
		definition.func = NULL; /* it is there as a key */
	put_definition(w, &definition);
	marks_put_json(w, frame.marks);
	if (!sort_keys_have(keys, "category") && row->self.samples)
		jsonw_text(w, "category", category_names[row->category]);
	if (!frame.function)
		return;

	const struct function *function = code_function(code, frame.function - 1);

	if (function->versions > 1)
		jsonw_number(w, "compiled", function->versions);
	if (!function->key.name && function->key.start)
		jsonw_address(w, "start", function->key.start);
}

static void put_callers(struct jsonw *w, const struct report_table *table,
			const struct call_paths *paths)
{
	jsonw_list(w, "callers");
	vector_each(caller, &paths->callers) {
		jsonw_object(w, NULL);
		put_total(w, table, caller->total);
		put_definition(w, &caller->key);
		jsonw_text(w, "dso", caller->key.dso);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

/* Leaves the node's list of children open. */
static void begin_node(struct jsonw *w, const struct report_table *table,
		       const struct call_node *node)
{
	struct projected frame = call_node_frame(&table->tree, node);

	jsonw_object(w, NULL);
	jsonw_text(w, "sym", node->name);
	put_definition(w, &frame.definition);
	jsonw_text(w, "dso", frame.definition.dso);
	marks_put_json(w, frame.marks);
	put_total(w, table, node->total);
	jsonw_object(w, "self");
	put_total(w, table, node->self);
	jsonw_end_object(w);
	jsonw_list(w, "children");
}

static void put_nodes(struct jsonw *w, const struct report_table *table, struct output *out)
{
	struct call_walk walk = { 0 };

	jsonw_list(w, "tree");
	call_walk_enter(&walk, &table->tree.root);
	for (; walk.count && !out->failure; output_drain(out)) {
		struct call_level *level = vector_last(&walk);

		if (level->done < level->parent->child_count) {
			const struct call_node *node = &level->parent->children[level->done++];

			begin_node(w, table, node);
			call_walk_enter(&walk, node);
			continue;
		}
		jsonw_end_list(w);
		if (--walk.count)
			jsonw_end_object(w);
	}
	vector_free(&walk);
}

static void put_group(struct jsonw *w, const struct report_table *table, const struct row *row)
{
	jsonw_list(w, "group");
	vector_each(member, &table->members) {
		const struct column *column = profile_column(table->profile, *member);

		jsonw_object(w, NULL);
		jsonw_text(w, "event", column->name);
		put_total(w,
			  &(struct report_table){ .whole = report_whole(table->options, column) },
			  histogram_figures(table->histogram, row, *member).total);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

static void put_row(struct jsonw *w, const struct report_table *table, size_t rank)
{
	const struct row *row = histogram_row(table->histogram, rank);

	jsonw_object(w, NULL);
	put_total(w, table, row->total);
	if (table->options->rows.source == ROWS_CHILDREN) {
		jsonw_object(w, "self");
		put_total(w, table, row->self);
		jsonw_end_object(w);
	}
	if (table->options->rows.is_grouped)
		put_group(w, table, row);
	if (table->options->rows.splits_modes)
		jsonw_number(
			w, "kernel_period",
			histogram_figures(table->histogram, row, table->column_number).in_kernel);
	if (table->column->weight && table->column->is_time && row->longest)
		jsonw_number(w, "max", row->longest);
	if (table->options->show_errors)
		jsonw_number(w, "errors", row->errors);
	put_keys(w, table, row);
	put_facts(w, table, row);
	if (table->paths) {
		jsonw_list(w, "paths");
		vector_each(path, &table->paths[rank])
			put_path(w, table, path);
		jsonw_end_list(w);
		put_callers(w, table, &table->paths[rank]);
	}
	jsonw_end_object(w);
}

static void put_shortfalls(struct jsonw *w, const char *name, const shortfall_list *list)
{
	jsonw_list(w, name);
	vector_each(item, list) {
		jsonw_object(w, NULL);
		jsonw_text(w, "reason", item->key.reason->id);
		jsonw_text(w, "dso", item->key.dso);
		jsonw_number(w, "samples", item->samples);
		jsonw_text(w, "cause", item->key.reason->cause);
		jsonw_text(w, "remedy", item->key.reason->remedy);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

void report_put_json(const struct report_table *table, struct output *out, struct jsonw *w)
{
	jsonw_object(w, NULL);
	jsonw_text(w, "event", table->column->name);
	jsonw_number(w, "samples", table->column->total.samples);
	jsonw_number(w, "period", table->column->total.period);
	jsonw_text(w, "unit", column_unit(table->column));
	if (table->column->unfiltered.samples > table->column->total.samples) {
		jsonw_object(w, "unfiltered");
		jsonw_number(w, "samples", table->column->unfiltered.samples);
		jsonw_number(w, "period", table->column->unfiltered.period);
		jsonw_end_object(w);
	}
	jsonw_object(w, "categories");
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		if (table->account.by_category[i])
			jsonw_number(w, category_names[i], table->account.by_category[i]);
	}
	jsonw_end_object(w);
	jsonw_number(w, "whole_stacks", table->account.whole);
	if (table->account.joined)
		jsonw_number(w, "joined_stacks", table->account.joined);
	put_shortfalls(w, "cut_stacks", &table->account.cut);
	put_shortfalls(w, "unnamed", &table->account.unnamed);
	if (table->options->tree) {
		put_nodes(w, table, out);
		jsonw_end_object(w);
		return;
	}
	jsonw_number(w, "hidden_rows", histogram_row_count(table->histogram) - table->shown);
	jsonw_list(w, "rows");
	for (size_t i = 0; i < table->shown && !out->failure; i++) {
		output_drain(out);
		put_row(w, table, i);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}
