// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/json.h"

#include "cmd/annotate/annotation.h"

static void put_costs(struct jsonw *w, const struct costs *costs)
{
	jsonw_number(w, "samples", costs->self.samples);
	jsonw_number(w, "period", costs->self.period);
	if (!costs->below.samples)
		return;
	jsonw_object(w, "below");
	jsonw_number(w, "samples", costs->below.samples);
	jsonw_number(w, "period", costs->below.period);
	jsonw_end_object(w);
}

static void put_known(struct jsonw *w, const char *key, uint64_t number)
{
	if (number)
		jsonw_number(w, key, number);
}

static void put_position(struct jsonw *w, struct position at)
{
	jsonw_text(w, "file", at.file);
	put_known(w, "line", at.line);
	put_known(w, "column", at.line ? at.column : 0);
}

static void put_line(struct jsonw *w, const struct line *line)
{
	SCOPED(buffer) text = { 0 };

	jsonw_object(w, NULL);
	jsonw_text(w, "file", line->key.file);
	jsonw_number(w, "line", line->key.number);
	if (put_source_line(line->text, line->key.number, &text))
		jsonw_text(w, "text", buffer_terminated(&text));
	put_costs(w, &line->costs);
	jsonw_end_object(w);
}

static void put_inlining(struct jsonw *w, struct sources sources)
{
	if (sources.count < 2)
		return;
	jsonw_list(w, "inlined");
	for (size_t i = 1; i < sources.count; i++) {
		jsonw_object(w, NULL);
		jsonw_text(w, "sym", sources.items[i - 1].name);
		put_position(w, sources.items[i].at);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

static void put_row(struct jsonw *w, const struct version *version, const struct row *row)
{
	jsonw_object(w, NULL);
	jsonw_address(w, "addr", version->addr + row->offset);
	jsonw_number(w, "offset", row->offset);
	jsonw_text(w, "text", row->text);
	put_costs(w, &row->costs);
	if (row->sources.count)
		put_position(w, row->sources.items->at);
	put_inlining(w, row->sources);
	if (row->reference != REFERENCE_NONE)
		jsonw_address(w, "target_addr", row->referred_addr);
	jsonw_text(w, "target", row->referent);
	if (row->callees.count) {
		jsonw_list(w, "callees");
		vector_each(name, &row->callees)
			jsonw_text(w, NULL, *name);
		jsonw_end_list(w);
	}
	if (row->loop.depth) {
		jsonw_number(w, "loop", version->rows.items[row->loop.head].offset);
		jsonw_number(w, "loop_depth", row->loop.depth);
	}
	if (row->is_doubtful)
		jsonw_bool(w, "doubtful", true);
	jsonw_end_object(w);
}

static void put_version(struct jsonw *w, const struct annotation *a, const struct version *version,
			struct output *out)
{
	const struct function *function = version_function(a, version);

	jsonw_object(w, NULL);
	jsonw_text(w, "sym", function->key.name);
	jsonw_text(w, "func", code_definition(a->code, function->definition)->func);
	jsonw_text(w, "dso", function->key.dso);
	jsonw_text(w, "tier", tier_name(function->tier));
	if (version->symbol.size) {
		jsonw_address(w, "addr", version->addr);
		jsonw_number(w, "size", version->symbol.size);
	}
	put_known(w, "pid", version_is_jit(version) && version->pid > 0 ? version->pid : 0);
	put_known(w, "loaded", version->life.from);
	put_known(w, version->life.is_replaced ? "replaced" : "exited", version->life.until);
	put_known(w, "first_sample", version->first_time);
	put_known(w, "last_sample", version->last_time);
	jsonw_text(w, "undecoded", version->lack);
	put_costs(w, &version->costs);
	jsonw_list(w, "lines");
	vector_each(line, &version->lines)
		put_line(w, line);
	jsonw_end_list(w);
	jsonw_list(w, "instructions");
	vector_each(row, &version->rows) {
		if (!row->is_outside_inlined_copy)
			put_row(w, version, row);
		output_drain(out);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static void put_versions(struct jsonw *w, const struct annotation *a, bool of_holders,
			 struct output *out)
{
	jsonw_list(w, of_holders ? "inlined_in" : "functions");
	vector_each(version, &a->order) {
		if ((*version)->only_inlines_it == of_holders)
			put_version(w, a, *version, out);
	}
	jsonw_end_list(w);
}

void annotation_put_json(const struct annotation *a, struct output *out)
{
	const struct event_count *event = &a->events.items[a->event];
	struct jsonw w = { .out = &out->buffer };

	jsonw_object(&w, NULL);
	jsonw_text(&w, "event", event->key);
	jsonw_text(&w, "unit", event->unit);
	jsonw_object(&w, "total");
	put_costs(&w, &(struct costs){ .self = event->all });
	jsonw_end_object(&w);
	put_costs(&w, &a->costs);
	jsonw_list(&w, "other_events");
	vector_each(other, &a->events) {
		if (other != event && other->in_function.samples)
			jsonw_text(&w, NULL, other->key);
	}
	jsonw_end_list(&w);
	put_versions(&w, a, false, out);
	put_versions(&w, a, true, out);
	jsonw_end_line(&w);
}
