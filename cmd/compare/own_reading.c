// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/own_reading.h"

#include <unistd.h>

#include "format/io/path.h"
#include "util/replay/session/stream.h"

/* What a reading needs from the record, and a named sample lacks. */
struct note {
	const uint8_t *record;
	struct cursor stack_copy;
	bool has_chain;
};

struct known_frame {
	bool is_known;
	struct seen_frame frame; /* all but its source */
};

struct own_reader {
	struct session *session;
	struct code *code;
	struct perf_fields fields;
	reading_taker *take;
	void *context;

	/* The rest belongs to the thread that consumes the stream. */
	struct symbolizer *symbolizer;
	VECTOR(struct known_frame) frames; /* by location */
	struct source_reader *sources;
	struct source_frames found;
	struct reading reading;
};

static void own_reader_free(struct own_reader *reader)
{
	vector_free(&reader->frames);
	source_reader_free(reader->sources);
	vector_free(&reader->found);
	reading_free(&reader->reading);
}

static void put_labels_and_note(void *context, const struct sample *sample, struct buffer *labels,
				struct buffer *b)
{
	struct note note = { sample->record->bytes, sample->fields.stack,
			     sample->event->sample_type & SAMPLE_CALLCHAIN };

	(void)context, (void)labels;
	buffer_bytes(b, &note, sizeof(note));
}

/* pjit also looks beside the recording. */
static bool is_map_in_tmp(const struct jit_listing *map)
{
	SCOPED_FREE char *path = path_join("/tmp", path_name(map->input.name));

	return !access(path, F_OK);
}

static void learn_origin(struct own_reader *reader, const struct frame *frame,
			 struct seen_frame *seen)
{
	const struct jit_code *code = object_jit_code(frame->object, frame->offset);
	struct object_symbol symbol;

	/* A return address without a symbol may be the first byte of the next function. */
	seen->ends_function =
		frame->is_return && (!object_symbol(frame->object, frame->offset, &symbol) ||
				     frame->offset + 1 == symbol.start + symbol.size);
	if (code) {
		seen->is_from_map = code->listing->is_map;
		seen->is_unknown_to_perf = seen->is_from_map && !is_map_in_tmp(code->listing);
		seen->code = seen->is_from_map ? NULL : code;
		seen->file_offset = frame->addr;
		return;
	}

	struct object_origin origin = object_origin(frame->object, frame->offset);

	seen->file_offset = frame_recorded_offset(frame);
	seen->binary = origin.path;
	seen->debug_file = origin.debug_path;
	seen->elf_addr = origin.elf_addr;
	seen->perf_may_lack_names = origin.perf_may_lack_names;
	seen->is_of_other_kernel =
		!origin.path && !seen->has_offset &&
		(origin.perf_may_lack_names || object_traits(frame->object)->code == CODE_KERNEL);
	if (!frame->is_return)
		return;
	reader->found.count = 0;
	object_sources(frame->object, reader->sources, seen->file_offset, true, &reader->found);
	seen->line_after = reader->found.count ? reader->found.items->line : 0;
}

static struct seen_frame frame_of(struct own_reader *reader, uint32_t location)
{
	struct known_frame *known = vector_slot(&reader->frames, location);
	const struct frame *frame = symbolizer_frame(reader->symbolizer, location);

	if (known->is_known)
		return known->frame;
	known->is_known = true;
	known->frame = (struct seen_frame){
		.addr = frame->addr,
		.file_offset = frame->addr,
		.is_caller = frame->is_return,
		.has_offset = code_function_at(reader->code, location)->key.name,
		.offset = code_location(reader->code, location)->offset,
	};
	if (frame->object)
		learn_origin(reader, frame, &known->frame);
	return known->frame;
}

static void add_place(struct own_reader *reader, uint32_t location)
{
	struct seen_frame frame = frame_of(reader, location);
	struct sources sources = code_sources(reader->code, location);

	/* pjit also names code that ran just before its runtime logged it. */
	if (frame.code && reader->fields.has_time && !frame.code->listing->has_arch_timestamps)
		frame.is_unknown_to_perf = frame.code->time > reader->reading.key.time;
	/* Of JIT code perf can know only the compiled function, and the innermost line. */
	for (size_t i = 0; i < (frame.code ? 1 : sources.count); i++) {
		frame.name = frame.code ? frame.code->name : sources.items[i].name;
		frame.file = sources.items[i].at.line ? sources.items[i].at.file : NULL;
		frame.line = sources.items[i].at.line;
		frame.is_inlined = !frame.code && i + 1 < sources.count;
		vector_push(&reader->reading.frames, frame);
	}
}

static bool receive(void *context, const struct named_sample *sample, struct cursor rest,
		    struct error *err)
{
	struct own_reader *reader = context;
	struct reading *reading = &reader->reading;
	struct note note;

	(void)err;
	cursor_copy(&rest, &note, sizeof(note));
	reading->key = (struct sample_key){ reader->fields.has_tid ? sample->tid : 0,
					    reader->fields.has_time ? sample->time : 0 };
	reading->record = note.record;
	reading->stack_copy = note.stack_copy;
	reading->has_chain = note.has_chain;
	reading->may_go_on = sample->stack.stop == STOP_DEPTH_LIMIT;
	reading->frames.count = 0;
	for (size_t i = 0; reader->fields.has_ip && i < sample->stack.frames.count; i++) {
		uint32_t location = sample->stack.frames.items[i];

		if (!code_location_flags(reader->code)[location].fills_gap)
			add_place(reader, location);
	}
	for (size_t i = 0; i < sample->weights.count; i++)
		reader->take(reader->context, reading);
	return true;
}

bool read_own(struct session *session, struct code *code, struct perf_fields fields,
	      reading_taker *take, void *context, struct error *err)
{
	SCOPED(own_reader) reader = { session, code,	fields,
				      take,    context, .sources = source_reader_new() };
	struct stream_options options = { .code = code,
					  .detail = DETAIL_LINES,
					  .put_labels_and_note = put_labels_and_note,
					  .receive = receive,
					  .context = &reader };
	struct stream *stream = stream_new(session, &options);

	reader.symbolizer = stream_symbolizer(stream);

	bool ok = session_run(session, stream_tool(stream), err);

	stream_free(stream);
	return ok;
}
