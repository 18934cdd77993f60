// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/script/form.h"

#include <stdio.h>

#include "format/base/escape.h"

static bool shows_frames(const struct script_options *options)
{
	return options->json || fields_may_show_frames(&options->fields);
}

enum prefetch script_prefetch(const struct script_options *options, bool no_inline)
{
	if (script_shows_lines(options))
		return PREFETCH_DEBUG_INFO;
	if (!shows_frames(options))
		return PREFETCH_NOTHING;
	return no_inline || options->hide_callchain ? PREFETCH_SYMBOLS : PREFETCH_DEBUG_INFO;
}

/* Formats the locations that are new since the last call. */
static struct frame_texts *current_texts(struct script *script)
{
	struct frame_texts **slot = &script->texts[script->frame_fields];
	struct frame_texts *texts = *slot = *slot ?: must_calloc(1, sizeof(*texts));
	struct buffer *scratch = &script->scratch;

	if (!texts->count)
		texts->separator_size = strlen(script->form->separator);
	for (; texts->count < code_location_count(script->code); texts->count++) {
		scratch->size = 0;
		buffer_text(scratch, script->form->separator);
		script->form->format_frame(script, scratch, texts->count);
		*stable_array_at(&texts->by_location, texts->count) = (struct frame_text){
			arena_copy(&script->arena, scratch->data, scratch->size), scratch->size
		};
	}
	return texts;
}

void script_put_frames(struct script *script, const struct stack *stack)
{
	uint32_t most = script->options->hide_callchain ? 1 : script->options->max_stack ?: UINT32_MAX;
	size_t count = min_u64(stack->frames.count, most);

	if (count)
		assembler_add_frames(script->assembler, current_texts(script),
				     (struct frame_list){ stack->frames.items, count });
}

static void put_labels_and_note(void *context, const struct sample *sample, struct buffer *labels,
				struct buffer *note)
{
	struct script *script = context;

	(void)labels;
	script->form->put_heading(script, sample, note);
}

static uint32_t lacking_caller(struct script *script, uint32_t number)
{
	uint32_t *known = vector_slot(&script->lacking_caller, number);
	struct location location = *code_location(script->code, number);

	location.marks |= MARK_LACKS_CALLER;
	*known = *known ?: 1 + code_add_location(script->code, &location);
	return *known - 1;
}

/* Returns the stack's recorded frames, and lists in `script->gaps` where callers are missing. */
static struct numbers without_gaps(struct script *script, const struct stack *stack)
{
	const struct location_flags *flags = code_location_flags(script->code);
	struct numbers *recorded = &script->recorded;

	recorded->count = 0;
	vector_reserve(recorded, stack->frames.count);
	vector_each(frame, &stack->frames) {
		if (unlikely(flags[*frame].fills_gap))
			vector_push(&script->gaps, (struct script_gap){ *frame, recorded->count });
		else
			recorded->items[recorded->count++] = *frame;
	}
	vector_each(gap, &script->gaps) {
		if (gap->recorded_before && script->form == &script_json_form)
			recorded->items[gap->recorded_before - 1] =
				lacking_caller(script, recorded->items[gap->recorded_before - 1]);
	}
	return *recorded;
}

static bool print_sample(void *context, const struct named_sample *sample, struct cursor note,
			 struct error *err)
{
	struct script *script = context;
	struct named_sample recorded;

	script->gaps.count = 0;
	if (sample && sample->stack.has_gaps) {
		recorded = *sample;
		recorded.stack.frames = without_gaps(script, &sample->stack);
		sample = &recorded;
	}
	script->form->put_sample(script, sample, note);
	if (!script->options->shares_stdout)
		return assembler_end_sample(script->assembler, err);
	fflush(stdout);
	return assembler_flush(script->assembler, err);
}

static void lay_out_events(struct script *script, const struct perf_file *file)
{
	const struct script_options *options = script->options;

	script->layouts = must_calloc(file->events.count, sizeof(*script->layouts));
	vector_each(entry, &file->events) {
		const struct perf_event *event = *entry;

		script->layouts[event->index] =
			fields_layout(&options->fields, event,
				      perf_event_has_stacks(event) && !options->hide_callchain,
				      options->weigher ? FIELD_PERIOD | FIELD_STATE : 0);
		if (!perf_event_is_dummy(event))
			script->event_width =
				(int)max_u64(script->event_width, visible_width(event->name));
	}
}

static enum detail detail_for(const struct script_options *options, const struct perf_file *file)
{
	bool has_chains = false;

	vector_each(event, &file->events)
		has_chains |= perf_event_has_stacks(*event);
	if (script_shows_lines(options))
		return DETAIL_LINES;
	return has_chains && !options->hide_callchain ? DETAIL_INLINED : DETAIL_FUNCTION;
}

static void script_free(struct script *script)
{
	code_free(script->code);
	free(script->layouts);
	for (size_t i = 0; i < ARRAY_SIZE(script->texts); i++) {
		if (script->texts[i])
			stable_array_free(&script->texts[i]->by_location);
		free(script->texts[i]);
	}
	table_free(&script->instructions);
	buffer_free(&script->record_note);
	arena_free(&script->arena);
	buffer_free(&script->scratch);
	vector_free(&script->recorded);
	vector_free(&script->lacking_caller);
	vector_free(&script->gaps);
	buffer_free(&script->trace);
}

bool script_print(struct session *session, struct tool *filter, struct stage *stages,
		  const struct script_options *options, struct output *out, struct error *err)
{
	const struct perf_file *file = session_file(session);
	SCOPED(script) script = { options, options->json ? &script_json_form : &script_text_form,
				  session, .code = code_new() };
	struct stream_options streaming = {
		.code = script.code,
		.detail = detail_for(options, file),
		.stages = stages,
		.omits_stacks = !stages && !shows_frames(options),
		.put_labels_and_note = put_labels_and_note,
		.receive = print_sample,
		.context = &script,
		.is_in_step = options->shares_stdout,
	};
	struct error later;

	if (!fields_check(&options->fields, file, err))
		return false;
	lay_out_events(&script, file);

	struct stream *stream = script.stream = stream_new(session, &streaming);
	struct tool *tools = tool_chain(script_record_tool(&script), stream_tool(stream));

	script.assembler = assembler_new(out, session_workers(session));

	bool ok = session_run(session, tool_chain(filter, tools), err);

	ok &= stream_drain(stream, ok ? err : &later);
	stream_free(stream);
	ok &= assembler_flush(script.assembler, ok ? err : &later);
	assembler_free(script.assembler);
	return ok;
}
