// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/stream.h"

#include "util/session/lanes.h"
#include "util/stack/category.h"
#include "util/stack/ending.h"

/* Enough for the reader to go on while the far side waits for a large file's symbols. */
#define BATCHES_UNDER_WAY 128

struct stream {
	struct tool tool;
	struct stream_options options;
	struct pipeline *pipeline;
	struct lanes *lanes;
	struct located_frames *located;

	/* The reading thread's. */
	struct buffer labels, note;

	char apart[CACHE_LINE_SIZE];

	/* Used only on the far side. The padding above keeps the two threads off each other's cache
	 * lines. */
	struct symbolizer *symbolizer;
	struct named_sample sample;
	const char *last_comm, *last_comm_copy;
	struct sample_supplier supplier;

	/* If a stage needs the record, both sides work on one sample at a time, and this is it. */
	bool needs_record;
	struct sample *in_hand;
};

static void add_lines(struct sample_supplier *supplier, uint32_t location)
{
	symbolizer_refine(container_of(supplier, struct stream, supplier)->symbolizer, location,
			  DETAIL_LINES);
}

static const char *event_name(struct sample_supplier *supplier, const struct named_sample *sample)
{
	struct session *session = container_of(supplier, struct stream, supplier)->tool.session;

	return session_file(session)->events.items[sample->weights.items->column]->name;
}

static bool put_field(struct sample_supplier *supplier, const char *name, struct buffer *b)
{
	const struct stream *stream = container_of(supplier, struct stream, supplier);
	const struct sample *sample = stream->in_hand;

	return sample && tracing_print_field(session_tracing(stream->tool.session), sample->event,
					     &sample->fields, name, b) != TRACE_VALUE_NONE;
}

static void describe(struct stream *stream, const struct sample *sample)
{
	stream->labels.size = stream->note.size = 0;
	if (stream->options.describe)
		stream->options.describe(stream->options.context, sample, &stream->labels,
					 &stream->note);
}

/* Describes the sample in hand with the weights that the stages have left. Their labels come last.
 */
static struct cursor describe_afterwards(struct stream *stream)
{
	struct sample *sample = stream->in_hand;
	struct named_sample *named = &stream->sample;

	for (size_t i = 0; i < min_u64(named->weights.count, sample->counts.count); i++) {
		sample->counts.items[i].period = named->weights.items[i].period;
		if (sample->counts.items[i].event == sample->event)
			sample->fields.period = named->weights.items[i].period;
	}
	describe(stream, sample);
	buffer_bytes(&stream->labels, named->labels.data, named->labels.size);
	named->labels.size = 0;
	buffer_bytes(&named->labels, stream->labels.data, stream->labels.size);
	return cursor_over(stream->note.data, stream->note.size, false);
}

static const void *take(struct cursor *batch, size_t size)
{
	return cursor_take(batch, align_up(size, PACKED_ALIGNMENT)).data;
}

static enum detail detail_of(const struct stream *stream, uint32_t frame)
{
	const enum detail *details = stream->located->details;

	return details[details[0] != details[1] &&
		       frame_at(session_frames(stream->tool.session), frame)->is_return];
}

/* Locations are numbered here, in the order of the samples, so that threads do not affect them. */
static void locate(struct stream *stream, const struct packed_stack *packed, struct cursor *batch)
{
	uint32_t unlocated = packed->unlocated_count, sightings = packed->sighting_count;

	for (uint32_t *item = stream->sample.stack.frames.items; unlocated; item++) {
		if (*item < UNLOCATED)
			continue;

		const struct packed_sighting *next = (const void *)batch->data;
		uint32_t frame = *item - UNLOCATED;
		atomic_uint *known = shelf_at(&stream->located->by_frame, frame);
		bool is_seen = sightings && next->frame == frame;
		struct sighting seen;

		if (is_seen) {
			seen = next->sighting;
			take(batch, sizeof(*next));
			seen.sources = take(batch, seen.source_count * sizeof(*seen.sources));
			sightings--;
		}
		if (!load_answer(known))
			store_answer(known, 1 + symbolizer_locate_seen(stream->symbolizer, frame,
								       detail_of(stream, frame),
								       is_seen ? &seen : NULL));
		*item = load_answer(known) - 1;
		unlocated--;
	}
}

static void unpack_stack(struct stream *stream, struct cursor *batch)
{
	const struct packed_stack *packed = take(batch, sizeof(*packed));
	const struct code *code = stream->options.code;
	struct stack *stack = &stream->sample.stack;
	size_t size = packed->count * sizeof(uint32_t);

	vector_reserve(&stack->frames, packed->count);
	stack->frames.count = packed->count;
	memcpy(stack->frames.items, take(batch, size), size);
	locate(stream, packed, batch);
	stack->kernel_count = packed->kernel_count;
	stack->stop = packed->stop;
	stack_settle_ending(stack, packed->gap, code);
	stack->is_joined =
		packed->count && code_gists(code)[*vector_last(&stack->frames)].is_joined;
	stack_judge(stack, code);
}

static bool unpack(struct stream *stream, struct cursor *batch, struct error *err)
{
	const struct stream_options *options = &stream->options;
	const struct packed_head *head = take(batch, sizeof(*head));
	struct named_sample *sample = &stream->sample;

	vector_reserve(&sample->weights, head->weight_count);
	sample->weights.count = head->weight_count;
	cursor_copy(batch, sample->weights.items, head->weight_count * sizeof(struct weight));
	sample->labels.size = 0;
	buffer_bytes(&sample->labels, take(batch, head->labels_size), head->labels_size);

	struct cursor note = cursor_over(take(batch, head->note_size), head->note_size, false);

	unpack_stack(stream, batch);
	if (unlikely(head->is_only_note))
		return options->receive(options->context, NULL, note, err);
	if (head->comm != stream->last_comm)
		stream->last_comm_copy = code_string(options->code, stream->last_comm = head->comm);
	sample->comm = stream->last_comm_copy;
	sample->time = head->time;
	sample->pid = head->pid;
	sample->tid = head->tid;
	if (!stages_apply(options->stages, options->code, sample, err))
		return false;
	/* One that had no weight to begin with is a group's sample in which nothing counted. */
	if (head->weight_count && !sample->weights.count)
		return true;
	return options->receive(options->context, sample,
				stream->in_hand ? describe_afterwards(stream) : note, err);
}

static bool consume(void *context, const struct buffer *batch, struct error *err)
{
	struct stream *stream = context;
	const uint32_t *new_count = (const uint32_t *)(batch->data + batch->size) - 1;
	const uint32_t *new_frames = new_count - *new_count;

	symbolizer_expect(stream->symbolizer, new_frames, *new_count);
	for (struct cursor rest =
		     cursor_over(batch->data, (const uint8_t *)new_frames - batch->data, false);
	     rest.left;) {
		if (!unpack(stream, &rest, err))
			return false;
	}
	return true;
}

/* Called once the head is packed. `sample` is NULL for a note. */
static bool pass_on(struct stream *stream, struct sample *sample, struct error *err)
{
	struct sample *with_stack = stream->options.omits_stacks ? NULL : sample;

	if (!stream->needs_record && !stream->options.is_in_step)
		return lanes_add(stream->lanes, with_stack, err);

	struct buffer *batch = lanes_build_now(stream->lanes, with_stack);

	stream->in_hand = stream->needs_record ? sample : NULL;
	stream->supplier.cpu = sample ? sample->fields.cpu : -1;

	bool ok = consume(stream, batch, err);

	batch->size = 0;
	return ok;
}

static void put_part(struct buffer *heads, const struct buffer *part)
{
	if (!part->size)
		return;
	buffer_bytes(heads, part->data, part->size);
	buffer_pad(heads, 0, PACKED_ALIGNMENT);
}

bool stream_send_note(struct stream *stream, const struct buffer *note, struct error *err)
{
	struct packed_head head = { .note_size = note->size, .is_only_note = true };
	struct buffer *heads = lanes_heads(stream->lanes);

	buffer_bytes(heads, &head, sizeof(head));
	put_part(heads, note);
	return pass_on(stream, NULL, err);
}

static bool pack(struct tool *tool, struct sample *sample, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);
	struct buffer *heads = lanes_heads(stream->lanes);

	if (stream->needs_record)
		stream->labels.size = stream->note.size = 0;
	else
		describe(stream, sample);

	struct packed_head head = {
		.time = sample->fields.time,
		.comm = sample->thread->comm,
		.pid = sample->fields.pid,
		.tid = sample->fields.tid,
		.weight_count = sample->counts.count,
		.labels_size = stream->labels.size,
		.note_size = stream->note.size,
	};

	buffer_bytes(heads, &head, sizeof(head));
	vector_each(count, &sample->counts)
		buffer_bytes(heads, &(struct weight){ count->event->index, 1, count->period },
			     sizeof(struct weight));
	put_part(heads, &stream->labels);
	put_part(heads, &stream->note);
	return pass_on(stream, sample, err);
}

static bool begin(struct tool *tool, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);

	(void)err;
	stream->lanes = lanes_new(tool->session, stream->pipeline, stream->located);
	return true;
}

bool stream_drain(struct stream *stream, struct error *err)
{
	return (!stream->lanes || lanes_flush(stream->lanes, err)) &&
	       pipeline_drain(stream->pipeline, err);
}

static bool drain(struct tool *tool, struct error *err)
{
	return stream_drain(container_of(tool, struct stream, tool), err);
}

static bool finish(struct tool *tool, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);

	return stages_finish(stream->options.stages, stream->options.code, err);
}

struct stream *stream_new(struct session *session, const struct stream_options *options)
{
	static const struct tool_ops ops = {
		.begin = begin, .sample = pack, .drain = drain, .finish = finish
	};
	struct stream *stream = must_alloc(sizeof(*stream));

	*stream = (struct stream){
		.tool.ops = &ops,
		.options = *options,
		.located = must_calloc(1, sizeof(*stream->located)),
		.pipeline =
			pipeline_new(session_workers(session), BATCHES_UNDER_WAY, consume, stream),
		.symbolizer = symbolizer_new(session_frames(session), session_locator(session),
					     session_file(session), options->code,
					     &session_options_of(session)->names),
	};

	enum detail *details = stream->located->details;

	stream->supplier = (struct sample_supplier){ add_lines, event_name, put_field, -1 };
	stream->sample.supplier = &stream->supplier;
	details[0] = details[1] = stages_need(options->stages, options->detail);
	for (const struct stage *stage = options->stages; stage; stage = stage->next) {
		stream->needs_record |= stage->needs_record;
		details[0] = stage->needs_sampled_lines ? DETAIL_LINES : details[0];
	}
	return stream;
}

struct tool *stream_tool(struct stream *stream)
{
	return &stream->tool;
}

struct symbolizer *stream_symbolizer(struct stream *stream)
{
	return stream->symbolizer;
}

void stream_add_lines(struct stream *stream, const struct numbers *locations)
{
	vector_each(location, locations)
		symbolizer_refine(stream->symbolizer, *location, DETAIL_LINES);
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	lanes_free(stream->lanes);
	pipeline_free(stream->pipeline);
	symbolizer_free(stream->symbolizer);
	named_sample_free(&stream->sample);
	shelf_free(&stream->located->by_frame);
	free(stream->located);
	buffer_free(&stream->labels);
	buffer_free(&stream->note);
	free(stream);
}
