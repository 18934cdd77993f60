// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/session/collect.h"

#include "format/perf/features.h"
#include "format/perf/hybrid.h"
#include "util/replay/session/stream.h"

struct collector {
	const struct collect_options *options;
	struct session *session;
	struct profile *profile;
	struct numbers columns;		/* by event */
	struct tool unfiltered_counter; /* counts what comes to the filters */
	struct total *unfiltered;	/* by event */
	struct stage to_columns;
	bool *was_counted; /* by event */
};

static bool count_unfiltered(struct tool *tool, struct sample *sample, struct error *err)
{
	struct collector *collector = container_of(tool, struct collector, unfiltered_counter);

	vector_each(count, &sample->counts)
		total_add(&collector->unfiltered[count->event->index],
			  (struct total){ 1, count->period });
	return tool_call(tool->next, sample, sample, err);
}

static void put_labels(void *context, const struct sample *sample, struct buffer *labels,
		       struct buffer *note)
{
	const struct collector *collector = context;

	(void)note;
	collector->options->label(collector->options->context, collector->session, sample, labels);
}

static bool move_to_columns(struct stage *stage, struct code *code, struct named_sample *sample,
			    struct error *err)
{
	struct collector *collector = container_of(stage, struct collector, to_columns);

	(void)code, (void)err;
	vector_each(weight, &sample->weights) {
		collector->was_counted[weight->column] = true;
		weight->column = collector->columns.items[weight->column];
	}
	return true;
}

static bool count(void *context, const struct named_sample *sample, struct cursor note,
		  struct error *err)
{
	(void)note, (void)err;
	profile_add(((struct collector *)context)->profile, sample);
	return true;
}

static void plan_columns(struct collector *collector, const struct perf_file *file)
{
	const struct collect_options *options = collector->options;
	struct code *code = profile_edit_code(collector->profile);
	TABLE(struct {
		const char *key;
		uint32_t column;
	}) shared = { 0 };

	vector_each(event, &file->events) {
		SCOPED_FREE char *common = hybrid_common_name((*event)->name);
		const char *name =
			code_string(code, options->weighs_time ? options->weight : common);
		uint32_t own = 0,
			 *column = name ? &table_get(&shared, name)->column : &own; /* plus 1 */

		if (!*column)
			*column = 1 + profile_add_column(collector->profile, name ?: (*event)->name,
							 options->weight,
							 options->weight
								 ? options->weighs_time
								 : perf_event_is_clock(*event));
		vector_push(&collector->columns, *column - 1);
	}
	table_free(&shared);
}

static void complete_columns(struct collector *collector, const struct perf_file *file)
{
	SCOPED_FREE bool *is_partial = must_calloc(file->events.count, sizeof(*is_partial));
	SCOPED_FREE uint32_t *sources = must_calloc(file->events.count, sizeof(*sources));

	for (size_t i = 0; i < file->events.count; i++) {
		uint32_t column = collector->columns.items[i];

		total_add(&profile_edit_column(collector->profile, column)->unfiltered,
			  collector->unfiltered[i]);
		sources[column] += collector->was_counted[i];
		is_partial[column] |=
			!collector->was_counted[i] && collector->unfiltered[i].samples;
	}
	for (uint32_t column = 0; column < profile_column_count(collector->profile); column++)
		column_reweigh_unfiltered(profile_edit_column(collector->profile, column));
	/* Where only one kind of core was chosen, the column says which. */
	for (size_t i = 0; !collector->options->weighs_time && i < file->events.count; i++) {
		uint32_t column = collector->columns.items[i];

		if (collector->was_counted[i] && is_partial[column] && sources[column] == 1)
			profile_edit_column(collector->profile, column)->name = code_string(
				profile_edit_code(collector->profile), file->events.items[i]->name);
	}
}

static void note_provenance(struct profile *profile, struct session *session)
{
	const struct perf_file *file = session_file(session);
	struct provenance *provenance = profile_edit_provenance(profile);
	uint64_t offset;

	provenance->name = code_string(profile_edit_code(profile), file->name);
	provenance->host = code_string(profile_edit_code(profile),
				       perf_feature_string(file, FEATURE_HOSTNAME));
	provenance->recorded = file->record_counts[RECORD_SAMPLE];
	provenance->lost = perf_file_lost_samples(file);
	provenance->runs = 1;
	provenance->start_time = file->first_sample_time;
	provenance->is_cut_short = file->is_cut_short;
	provenance->wall_clock_offset = perf_feature_wall_clock_offset(file, &offset) ? offset : 0;
	provenance->lacks_inlined = session_options_of(session)->names.no_inline;
}

static void count_outdated(struct profile *profile, struct symbolizer *symbolizer)
{
	struct entries entries = profile_entries(profile);

	if (!symbolizer_may_be_outdated(symbolizer))
		return;
	vector_each(entry, &entries) {
		uint32_t leaf = profile_leaf(profile, entry->key.stack);

		if (leaf != NO_LEAF && symbolizer_is_outdated(symbolizer, leaf))
			profile_edit_provenance(profile)->outdated += entry->total.samples;
	}
}

static bool run(struct collector *collector, struct error *err)
{
	const struct collect_options *options = collector->options;
	struct stream_options streaming = {
		.code = profile_edit_code(collector->profile),
		.detail = options->detail,
		.stages = stages_chain(options->stages, &collector->to_columns),
		.put_labels_and_note = options->label ? put_labels : NULL,
		.receive = count,
		.context = collector,
	};

	struct stream *stream = stream_new(collector->session, &streaming);
	struct tool *tools = tool_chain(&collector->unfiltered_counter,
					tool_chain(options->filter, stream_tool(stream)));
	bool ok = session_run(collector->session, tool_chain(options->weigher, tools), err);

	if (ok) {
		complete_columns(collector, session_file(collector->session));
		count_outdated(collector->profile, stream_symbolizer(stream));
		symbolizer_tell_functions_apart(stream_symbolizer(stream));
	}
	stream_free(stream);
	return ok;
}

struct profile *collect_profile(struct session *session, const struct collect_options *options,
				struct error *err)
{
	static const struct tool_ops counter_ops = { .sample = count_unfiltered };
	const struct perf_file *file = session_file(session);
	SCOPED_FREE struct total *unfiltered = must_calloc(file->events.count, sizeof(*unfiltered));
	SCOPED_FREE bool *was_counted = must_calloc(file->events.count, sizeof(*was_counted));
	struct collector collector = { options,
				       session,
				       profile_new(options->keeps_timeline),
				       .unfiltered_counter.ops = &counter_ops,
				       .unfiltered = unfiltered,
				       .to_columns.apply = move_to_columns,
				       .was_counted = was_counted };

	note_provenance(collector.profile, session);
	plan_columns(&collector, file);

	bool ok = run(&collector, err);

	vector_free(&collector.columns);
	if (ok)
		return collector.profile;
	profile_free(collector.profile);
	return NULL;
}
