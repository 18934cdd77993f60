// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/stream.h"

#include "util/stack/category.h"
#include "util/stack/ending.h"
#include "util/task/pipeline.h"

#define BATCH_SIZE (MIB / 16)
/* Enough for the reader to go on while the far side waits for a large file's symbols. */
#define BATCHES_UNDER_WAY 128

/* A sample in a batch. Its weights, frames, labels and note follow, and then padding. */
struct packed_sample {
	uint64_t time;
	const char *comm;
	int32_t pid, tid;
	uint32_t weight_count, frame_count, labels_size, note_size;
	uint32_t kernel_count, gap;
	enum stop stop;
	bool is_only_note;
};

struct stream {
	struct tool tool;
	struct stream_options options;
	struct pipeline *pipeline;

	/* The reading thread's. */
	struct buffer batch, labels, note;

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

static bool unpack(struct stream *stream, struct cursor *batch, struct error *err)
{
	const struct stream_options *options = &stream->options;
	struct named_sample *sample = &stream->sample;
	struct packed_sample packed;

	cursor_copy(batch, &packed, sizeof(packed));
	vector_reserve(&sample->weights, packed.weight_count);
	sample->weights.count = packed.weight_count;
	cursor_copy(batch, sample->weights.items, packed.weight_count * sizeof(struct weight));

	const void *frames = cursor_take_array(batch, packed.frame_count, sizeof(uint32_t)).data;
	struct cursor labels = cursor_take(batch, packed.labels_size);
	struct cursor note = cursor_take(batch, packed.note_size);

	cursor_skip(batch, batch->left % sizeof(uint32_t));
	if (unlikely(packed.is_only_note))
		return options->receive(options->context, NULL, note, err);
	if (packed.comm != stream->last_comm)
		stream->last_comm_copy =
			code_string(options->code, stream->last_comm = packed.comm);
	sample->comm = stream->last_comm_copy;
	sample->time = packed.time;
	sample->pid = packed.pid;
	sample->tid = packed.tid;
	sample->labels.size = 0;
	buffer_bytes(&sample->labels, labels.data, labels.left);
	symbolizer_locate_all(stream->symbolizer, frames, packed.frame_count, options->detail,
			      &sample->stack.frames);
	sample->stack.kernel_count = packed.kernel_count;
	sample->stack.stop = packed.stop;
	stack_settle_ending(&sample->stack, packed.gap, options->code);
	sample->stack.is_joined =
		packed.frame_count &&
		code_location(options->code, *vector_last(&sample->stack.frames))->is_joined;
	stack_judge(&sample->stack, options->code);
	if (!stages_apply(options->stages, options->code, sample, err))
		return false;
	/* One that had no weight to begin with is a group's sample in which nothing counted. */
	if (packed.weight_count && !sample->weights.count)
		return true;
	return options->receive(options->context, sample,
				stream->in_hand ? describe_afterwards(stream) : note, err);
}

static bool consume(void *context, const struct buffer *batch, struct error *err)
{
	for (struct cursor rest = cursor_over(batch->data, batch->size, false); rest.left;) {
		if (!unpack(context, &rest, err))
			return false;
	}
	return true;
}

static bool consume_now(struct stream *stream, struct sample *sample, struct error *err)
{
	stream->in_hand = stream->needs_record ? sample : NULL;
	stream->supplier.cpu = sample ? sample->fields.cpu : -1;

	bool ok = consume(stream, &stream->batch, err);

	stream->batch.size = 0;
	return ok;
}

bool stream_send_note(struct stream *stream, const struct buffer *note, struct error *err)
{
	struct packed_sample packed = { .note_size = note->size, .is_only_note = true };

	buffer_bytes(&stream->batch, &packed, sizeof(packed));
	buffer_bytes(&stream->batch, note->data, note->size);
	buffer_pad(&stream->batch, 0, sizeof(uint32_t));
	if (stream->needs_record || stream->options.is_in_step)
		return consume_now(stream, NULL, err);
	return stream->batch.size < BATCH_SIZE ||
	       pipeline_send(stream->pipeline, &stream->batch, err);
}

static bool pack(struct tool *tool, struct sample *sample, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);
	const struct stream_options *options = &stream->options;
	struct raw_stack stack = options->omits_stacks
					 ? (struct raw_stack){ 0 }
					 : session_examined_stack(tool->session, sample);
	struct buffer *batch = &stream->batch;

	if (stream->needs_record)
		stream->labels.size = stream->note.size = 0;
	else
		describe(stream, sample);

	struct packed_sample packed = {
		.time = sample->fields.time,
		.comm = sample->thread->comm,
		.pid = sample->fields.pid,
		.tid = sample->fields.tid,
		.weight_count = sample->counts.count,
		.frame_count = stack.count,
		.labels_size = stream->labels.size,
		.note_size = stream->note.size,
		.kernel_count = stack.kernel_count,
		.gap = stack.gap,
		.stop = stack.stop,
	};

	buffer_bytes(batch, &packed, sizeof(packed));
	vector_each(count, &sample->counts)
		buffer_bytes(batch, &(struct weight){ count->event->index, 1, count->period },
			     sizeof(struct weight));
	buffer_bytes(batch, stack.frames, stack.count * sizeof(*stack.frames));
	buffer_bytes(batch, stream->labels.data, stream->labels.size);
	buffer_bytes(batch, stream->note.data, stream->note.size);
	buffer_pad(batch, 0, sizeof(uint32_t));
	if (stream->needs_record || options->is_in_step)
		return consume_now(stream, sample, err);
	return batch->size < BATCH_SIZE || pipeline_send(stream->pipeline, batch, err);
}

bool stream_drain(struct stream *stream, struct error *err)
{
	return pipeline_send(stream->pipeline, &stream->batch, err) &&
	       pipeline_drain(stream->pipeline, err);
}

static bool finish(struct tool *tool, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);

	return stream_drain(stream, err) &&
	       stages_finish(stream->options.stages, stream->options.code, err);
}

struct stream *stream_new(struct session *session, const struct stream_options *options)
{
	static const struct tool_ops ops = { .sample = pack, .finish = finish };
	struct stream *stream = must_alloc(sizeof(*stream));

	*stream = (struct stream){
		.tool.ops = &ops,
		.options = *options,
		.pipeline =
			pipeline_new(session_workers(session), BATCHES_UNDER_WAY, consume, stream),
		.symbolizer = symbolizer_new(session_frames(session), session_locator(session),
					     session_file(session), options->code,
					     &session_options_of(session)->names),
	};
	stream->supplier = (struct sample_supplier){ add_lines, event_name, put_field, -1 };
	stream->sample.supplier = &stream->supplier;
	for (const struct stage *stage = options->stages; stage; stage = stage->next)
		stream->needs_record |= stage->needs_record;
	stream->options.detail = stages_need(options->stages, options->detail);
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
	pipeline_free(stream->pipeline);
	symbolizer_free(stream->symbolizer);
	named_sample_free(&stream->sample);
	buffer_free(&stream->batch);
	buffer_free(&stream->labels);
	buffer_free(&stream->note);
	free(stream);
}
