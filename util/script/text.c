// SPDX-License-Identifier: GPL-2.0-only
/* The layout of `perf script`, which collapsers and importers depend on. */
#include <stdio.h>

#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/script/form.h"

/* What follows a heading. In the note, it is the byte before each. */
enum sequel {
	SEQUEL_NOTHING,
	SEQUEL_IP,
	SEQUEL_CHAIN,
};

static uint32_t edited(const struct script_options *options, uint32_t usual)
{
	return ((options->is_whole_list ? 0 : usual) | options->added) & ~options->removed;
}

static bool has_callchains(const struct script *script, const struct perf_event *event)
{
	return !script->options->hide_callchain && perf_event_has_stacks(event);
}

static uint32_t fields_of(const struct script *script, const struct perf_event *event)
{
	uint32_t usual = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	uint64_t type = event->sample_type;

	if (event->type != EVENT_TRACEPOINT)
		usual |= FIELD_PERIOD | FRAME_FIELDS;
	else
		usual |= FIELD_TRACE | (has_callchains(script, event) ? FRAME_FIELDS : 0);
	return edited(script->options, usual) & ~(type & SAMPLE_CPU ? 0 : FIELD_CPU) &
	       ~(type & SAMPLE_TIME ? 0 : FIELD_TIME);
}

static void put_source_line(const struct script *script, struct buffer *b,
			    const struct source *source)
{
	buffer_text(b, "\n  ");
	buffer_visible(b, !source->at.file		      ? "??"
			  : script->options->full_source_path ? source->at.file
							      : path_name(source->at.file));
	buffer_u8(b, ':');
	buffer_decimal(b, source->at.line, 0, 0);
}

static void put_source(const struct script *script, struct buffer *b, uint32_t frame,
		       const struct source *source)
{
	const struct location *location = code_location(script->code, frame);
	const struct function_key *function = &code_function_at(script->code, frame)->key;
	uint32_t fields = edited(script->options, FRAME_FIELDS);
	SCOPED(buffer) text = { 0 };

	if (fields & FIELD_IP)
		buffer_hex(b, location->addr, 16, ' ');
	if (fields & FIELD_SYM) {
		buffer_u8(b, ' ');
		source_put_name(script->code, source, &text);
		buffer_visible(b, buffer_terminated(&text));
		if (fields & FIELD_SYMOFF && function->name) {
			buffer_text(b, "+0x");
			buffer_hex(b, location->offset, 0, 0);
		}
	}
	if (fields & FIELD_DSO && !source->is_inlined) {
		buffer_text(b, " (");
		buffer_visible(b, function->dso ?: UNKNOWN_NAME);
		buffer_u8(b, ')');
	}
	if (fields & FIELD_SRCLINE)
		put_source_line(script, b, source);
	if (source->is_inlined)
		buffer_text(b, " (inlined)");
	if (location->is_joined)
		buffer_text(b, " (joined)");
}

static void format_frame(const struct script *script, struct buffer *b, uint32_t frame)
{
	struct sources sources = code_sources(script->code, frame);

	vector_each(source, &sources) {
		buffer_u8(b, '\t');
		put_source(script, b, frame, source);
		buffer_u8(b, '\n');
	}
}

/* Without a chain there is one frame: the function that holds the ip, at the innermost line. */
static void put_ip(struct script *script, struct buffer *b, uint32_t frame)
{
	struct sources sources = code_sources(script->code, frame);
	struct source source = code_holder(script->code, frame);

	if (sources.count)
		source.at = sources.items[0].at;
	buffer_u8(b, ' ');
	put_source(script, b, frame, &source);
}

static void put_id(struct buffer *b, int32_t id, int width)
{
	if (id >= 0 && width > 0)
		buffer_decimal(b, id, width, ' ');
	else
		buffer_printf(b, "%*d", width, id);
}

static void put_task(struct buffer *b, const struct sample *sample, uint32_t fields,
		     bool is_aligned)
{
	char unnamed[16];

	if (fields & FIELD_COMM) {
		if (!sample->thread->comm)
			snprintf(unnamed, sizeof(unnamed), ":%d", sample->fields.tid);
		buffer_visible_padded(b, sample->thread->comm ?: unnamed, is_aligned ? 16 : 0);
		buffer_u8(b, ' ');
	}
	if (fields & FIELD_PID) {
		put_id(b, sample->fields.pid, 7);
		buffer_u8(b, fields & FIELD_TID ? '/' : ' ');
	}
	if (fields & FIELD_TID) {
		put_id(b, sample->fields.tid, fields & FIELD_PID ? -7 : 7);
		buffer_u8(b, ' ');
	}
	if (fields & FIELD_CPU) {
		buffer_u8(b, '[');
		buffer_decimal(b, (uint32_t)sample->fields.cpu, 3, '0');
		buffer_text(b, "] ");
	}
}

static void put_time(struct buffer *b, uint64_t time, bool nanoseconds)
{
	buffer_decimal(b, time / NS_PER_SECOND, 5, ' ');
	buffer_u8(b, '.');
	buffer_decimal(b, time % NS_PER_SECOND / (nanoseconds ? 1 : 1000), nanoseconds ? 9 : 6,
		       '0');
	buffer_text(b, ": ");
}

static void put_one(struct script *script, const struct sample *sample,
		    const struct sample_count *count, struct buffer *b)
{
	uint32_t fields = fields_of(script, sample->event);
	bool has_chain = has_callchains(script, sample->event);

	buffer_u8(b, !(fields & (FRAME_FIELDS | FIELD_SRCLINE)) ? SEQUEL_NOTHING
		     : has_chain				? SEQUEL_CHAIN
								: SEQUEL_IP);
	put_task(b, sample, fields, !has_chain || !(fields & FRAME_FIELDS));
	if (fields & FIELD_TIME)
		put_time(b, sample->fields.time, script->options->nanoseconds);
	if (fields & FIELD_PERIOD) {
		buffer_decimal(b, count->period, 10, ' ');
		buffer_u8(b, ' ');
	}
	if (fields & FIELD_EVENT) {
		buffer_visible_padded(b, count->event->name, script->event_width);
		buffer_text(b, ": ");
	}
	if (fields & FIELD_TRACE) {
		script->trace.size = 0;
		tracing_print(session_tracing(script->session), sample->event, &sample->fields,
			      &script->trace);
		buffer_visible(b, buffer_terminated(&script->trace));
	}
	buffer_u8(b, 0);
}

/* As in perf, each member of a group is a sample of its own. */
static void put_heading(struct script *script, const struct sample *sample, struct buffer *note)
{
	vector_each(count, &sample->counts)
		put_one(script, sample, count, note);
}

static void put_sample(struct script *script, const struct named_sample *sample, struct cursor note)
{
	struct buffer *b = &script->out->buffer;

	while (note.left) {
		enum sequel sequel = cursor_u8(&note);

		buffer_text(b, cursor_string(&note));
		if (sequel == SEQUEL_CHAIN) {
			buffer_u8(b, '\n');
			script_put_frames(script, &sample->stack);
		} else if (sequel == SEQUEL_IP && sample->stack.frames.count) {
			put_ip(script, b, sample->stack.frames.items[0]);
		}
		buffer_u8(b, '\n');
	}
}

const struct script_form script_text_form = { put_heading, put_sample, format_frame, "" };
