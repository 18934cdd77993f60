// SPDX-License-Identifier: GPL-2.0-only
#include "util/view/json.h"
#include "format/base/escape.h"
#include "util/script/script.h"

static void format_frame(struct script *script, struct buffer *b, uint32_t frame)
{
	json_frame(&script->tool.session->symbolizer, b, frame);
}

static void put_trace(struct script *script, struct buffer *b, const struct sample *sample)
{
	struct tracing *tracing = script->tool.session->tracing;
	struct buffer *text = &script->scratch;
	const char *name;

	if (!sample->fields.raw.left || !tracing_field_name(tracing, sample->event, 0))
		return;
	text->size = 0;
	tracing_print(tracing, sample->event, &sample->fields, text);
	json_text(b, "trace", buffer_terminated(text));
	buffer_text(b, ", \"fields\": {");
	for (size_t i = 0; (name = tracing_field_name(tracing, sample->event, i)); i++) {
		text->size = 0;

		enum trace_value kind =
			tracing_print_field(tracing, sample->event, &sample->fields, name, text);

		if (kind == TRACE_VALUE_NONE)
			continue;
		buffer_json(b, name);
		buffer_text(b, ": ");
		(kind == TRACE_VALUE_NUMBER ? buffer_text : buffer_json)(b,
									 buffer_terminated(text));
		buffer_text(b, ", ");
	}
	json_end_list(b, '}');
}

static void put_group(struct buffer *b, const struct sample *sample)
{
	buffer_text(b, ", \"group\": [");
	vector_each(count, &sample->counts) {
		buffer_u8(b, '{');
		json_text(b, "event", count->event->name);
		json_number(b, "period", count->period);
		buffer_text(b, "}, ");
	}
	json_end_list(b, ']');
}

static void put_sample(struct script *script, struct sample *sample)
{
	struct session *session = script->tool.session;
	struct buffer *b = script_buffer(script);
	const struct perf_sample *fields = &sample->fields;
	uint64_t type = sample->event->sample_type;

	buffer_u8(b, '{');
	json_text(b, "event", sample->event->name);
	json_text(b, "comm", sample->thread->comm);
	if (fields->pid >= 0)
		json_number(b, "pid", fields->pid);
	if (fields->tid >= 0)
		json_number(b, "tid", fields->tid);
	if (fields->cpu >= 0)
		json_number(b, "cpu", fields->cpu);
	if (type & SAMPLE_TIME)
		json_number(b, "time", fields->time);
	json_number(b, "period", fields->period);
	if (type & SAMPLE_READ && sample->event->read_format & READ_GROUP)
		put_group(b, sample);
	put_trace(script, b, sample);
	json_text(b, "stop",
		  stop_kinds[stack_stop(&session->symbolizer, session_stack(session, sample))].id);
	buffer_text(b, ", \"frames\": [");
	buffer_text(script_put_frames(script, script_stack(script, sample)), "]}\n");
}

const struct script_form script_json_form = { put_sample, format_frame, sizeof(", ") - 1 };
