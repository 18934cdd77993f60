// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/session/stream.h"

#include "format/trace/tracing.h"
#include "util/model/stack/category.h"
#include "util/model/stack/ending.h"
#include "util/system/task/ordered_map.h"

/* A batch is sent at this size: enough to be worth a task, and still in the processor's cache. */
#define BATCH_BYTES (MIB / 8)
/* Enough for the reader to go on while the consumer waits for a large file's symbols. */
#define MOST_BATCHES 128

struct queued_sample {
	uint64_t time;
	const char *comm;
	int32_t pid, tid;
	uint32_t weight_count, labels_size, note_size;
	/*
	 * The sample's stack is `added` new frames, followed by the outermost `kept` frames of the
	 * last stack in the same thread_slot().
	 */
	uint32_t added, kept;
	uint32_t kernel_count, gap; /* as in struct raw_stack */
	uint8_t stop;		    /* an enum stop */
	bool is_only_note;
};

struct batch {
	VECTOR(struct queued_sample) samples;
	/* The samples' parts of varying length, one sample after another. */
	VECTOR(struct weight) weights;
	struct buffer bytes;		 /* labels, then a note */
	struct numbers frames;		 /* the consumer replaces them with their locations */
	struct frame_lookups new_frames; /* the frames that no earlier batch has had */
};

struct stream {
	struct tool tool;
	struct stream_options options;
	struct ordered_map *map;
	enum detail details[2]; /* the detail that a frame gets, indexed by its `is_return` */
	/* A stage that needs a sample's record gets each sample before the next one is read. */
	bool needs_record;
	struct source_reader **readers; /* one for each thread */

	/*
	 * Only the reading thread uses the next members. The padding keeps that thread and the
	 * consumer off each other's cache lines.
	 */
	char before_reader[CACHE_LINE_SIZE];
	struct buffer labels, note;
	FRONT_VECTOR(uint32_t) last_frames[THREAD_SLOTS];
	VECTOR(bool) was_sent; /* by frame */

	/* Only the consumer, which takes the batches in order, uses the next members. */
	char before_consumer[CACHE_LINE_SIZE];
	struct symbolizer *symbolizer;
	struct numbers locations; /* by frame */
	FRONT_VECTOR(uint32_t) last_locations[THREAD_SLOTS];
	struct named_sample sample;
	const char *last_comm, *last_comm_copy;
	struct sample_supplier supplier;
	struct sample *with_record; /* the sample that is being consumed, if `needs_record` */
};

static const char *event_name(struct sample_supplier *supplier, const struct named_sample *sample)
{
	struct session *session = container_of(supplier, struct stream, supplier)->tool.session;

	return session_file(session)->events.items[sample->weights.items->column]->name;
}

static bool put_field(struct sample_supplier *supplier, const char *name, struct buffer *b)
{
	const struct stream *stream = container_of(supplier, struct stream, supplier);
	const struct sample *sample = stream->with_record;

	return sample && tracing_print_field(session_tracing(stream->tool.session), sample->event,
					     &sample->fields, name, b) != TRACE_VALUE_NONE;
}

static void add_labels_and_note(struct stream *stream, const struct sample *sample)
{
	stream->labels.size = stream->note.size = 0;
	if (stream->options.put_labels_and_note)
		stream->options.put_labels_and_note(stream->options.context, sample,
						    &stream->labels, &stream->note);
}

/*
 * Labels the sample with the weights that the stages have left it, and returns its note.
 * The stages' own labels come last, so that they win.
 */
static struct cursor label_after_stages(struct stream *stream)
{
	struct sample *sample = stream->with_record;
	struct named_sample *named = &stream->sample;

	for (size_t i = 0; i < min_u64(named->weights.count, sample->counts.count); i++) {
		sample->counts.items[i].period = named->weights.items[i].period;
		if (sample->counts.items[i].event == sample->event)
			sample->fields.period = named->weights.items[i].period;
	}
	add_labels_and_note(stream, sample);
	buffer_bytes(&stream->labels, named->labels.data, named->labels.size);
	named->labels.size = 0;
	buffer_bytes(&named->labels, stream->labels.data, stream->labels.size);
	return cursor_over(stream->note.data, stream->note.size, false);
}

static void name_stack(struct stream *stream, const struct queued_sample *queued,
		       const uint32_t *added)
{
	const struct code *code = stream->options.code;
	struct stack *stack = &stream->sample.stack;
	__auto_type last = &stream->last_locations[thread_slot(queued->tid)];

	front_vector_set_start(last, queued->kept, added, queued->added);
	stack->frames.count = 0;
	numbers_append(&stack->frames, last->items, last->count);
	stack->kernel_count = queued->kernel_count;
	stack->stop = queued->stop;
	stack_set_stop(stack, queued->gap, code);
	stack->is_joined = last->count && code_location_flags(code)[*vector_last(last)].is_joined;
	stack->has_gaps = queued->gap;
	stack_set_category(stack, code);
}

static bool deliver(struct stream *stream, const struct queued_sample *queued, struct cursor note,
		    struct error *err)
{
	const struct stream_options *options = &stream->options;
	struct named_sample *sample = &stream->sample;

	if (queued->comm != stream->last_comm)
		stream->last_comm_copy =
			code_string(options->code, stream->last_comm = queued->comm);
	sample->comm = stream->last_comm_copy;
	sample->time = queued->time;
	sample->pid = queued->pid;
	sample->tid = queued->tid;
	if (!stages_apply(options->stages, options->code, sample, err))
		return false;
	/*
	 * Skip a sample that a stage has dropped. A sample that never had a weight is kept: it read
	 * a group of events in which nothing counted.
	 */
	if (queued->weight_count && !sample->weights.count)
		return true;
	return options->receive(options->context, sample,
				stream->with_record ? label_after_stages(stream) : note, err);
}

static bool consume_samples(struct stream *stream, const struct batch *batch, struct error *err)
{
	struct named_sample *sample = &stream->sample;
	struct cursor bytes = cursor_over(batch->bytes.data, batch->bytes.size, false);
	size_t next_weight = 0, next_frame = 0;

	vector_each(queued, &batch->samples) {
		struct cursor labels = cursor_take(&bytes, queued->labels_size);
		struct cursor note = cursor_take(&bytes, queued->note_size);

		if (unlikely(queued->is_only_note)) {
			if (!stream->options.receive(stream->options.context, NULL, note, err))
				return false;
			continue;
		}
		sample->labels.size = sample->weights.count = 0;
		buffer_bytes(&sample->labels, labels.data, labels.left);
		while (sample->weights.count < queued->weight_count)
			vector_push(&sample->weights, batch->weights.items[next_weight++]);
		name_stack(stream, queued, queued->added ? &batch->frames.items[next_frame] : NULL);
		next_frame += queued->added;
		if (!deliver(stream, queued, note, err))
			return false;
	}
	return true;
}

static void look_up_new_frames(void *context, void *batch, unsigned thread)
{
	const struct stream *stream = context;

	symbolizer_look_up(stream->symbolizer, stream->readers[thread],
			   &((struct batch *)batch)->new_frames);
}

/* Locations are numbered here, in the order of the samples, so that threads do not affect them. */
static bool consume_batch(void *context, void *argument, struct error *err)
{
	struct stream *stream = context;
	struct batch *batch = argument;

	symbolizer_locate_all(stream->symbolizer, &batch->new_frames, &stream->locations);

	const uint32_t *locations = stream->locations.items;
	const struct location_flags *flags = code_location_flags(stream->options.code);

	/* In one loop for the whole batch, the reads from memory overlap. */
	vector_each(frame, &batch->frames) {
		*frame = locations[*frame];
		__builtin_prefetch(&flags[*frame]);
	}

	bool ok = consume_samples(stream, batch, err);

	batch->samples.count = batch->weights.count = batch->bytes.size = batch->frames.count = 0;
	return ok;
}

static void free_batch(void *argument)
{
	struct batch *batch = argument;

	vector_free(&batch->samples);
	vector_free(&batch->weights);
	buffer_free(&batch->bytes);
	vector_free(&batch->frames);
	frame_lookups_free(&batch->new_frames);
}

static void list_new_frames(struct stream *stream, struct batch *batch)
{
	const struct frames *frames = session_frames(stream->tool.session);
	bool *was_sent = vector_cover(&stream->was_sent, frames_count(frames));

	vector_each(frame, &batch->frames) {
		if (likely(was_sent[*frame]))
			continue;
		was_sent[*frame] = true;
		frame_lookups_add(&batch->new_frames, *frame,
				  stream->details[frame_at(frames, *frame)->is_return]);
	}
}

static bool send_batch(struct stream *stream, struct error *err)
{
	list_new_frames(stream, ordered_map_batch(stream->map));
	return ordered_map_send(stream->map, err);
}

/* Call this after each addition to the batch. `sample` is NULL for a note. */
static bool pass_on(struct stream *stream, struct batch *batch, struct sample *sample,
		    struct error *err)
{
	if (stream->needs_record || stream->options.is_in_step) {
		stream->with_record = stream->needs_record ? sample : NULL;
		stream->supplier.cpu = sample ? sample->fields.cpu : -1;
		list_new_frames(stream, batch);
		return consume_batch(stream, batch, err);
	}
	return batch->samples.count * sizeof(*batch->samples.items) +
			       batch->frames.count * sizeof(*batch->frames.items) +
			       batch->bytes.size <
		       BATCH_BYTES ||
	       send_batch(stream, err);
}

bool stream_send_note(struct stream *stream, const struct buffer *note, struct error *err)
{
	struct batch *batch = ordered_map_batch(stream->map);

	vector_push(&batch->samples,
		    (struct queued_sample){ .note_size = note->size, .is_only_note = true });
	buffer_bytes(&batch->bytes, note->data, note->size);
	return pass_on(stream, batch, NULL, err);
}

/* Queues only the frames in which the stack differs from its thread's last. */
static void queue_stack(struct stream *stream, struct batch *batch, struct queued_sample *queued,
			struct raw_stack stack)
{
	__auto_type last = &stream->last_frames[thread_slot(queued->tid)];

	queued->kept = frame_list_shared(frame_list_of(last),
					 (struct frame_list){ stack.frames, stack.count });
	queued->added = stack.count - queued->kept;
	queued->kernel_count = stack.kernel_count;
	queued->gap = stack.gap;
	queued->stop = stack.stop;
	front_vector_set_start(last, queued->kept, stack.frames, queued->added);
	numbers_append(&batch->frames, stack.frames, queued->added);
}

static bool queue_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct stream *stream = container_of(tool, struct stream, tool);
	struct batch *batch = ordered_map_batch(stream->map);

	if (stream->needs_record)
		stream->labels.size = stream->note.size = 0;
	else
		add_labels_and_note(stream, sample);

	struct queued_sample queued = {
		.time = sample->fields.time,
		.comm = sample->thread->comm,
		.pid = sample->fields.pid,
		.tid = sample->fields.tid,
		.weight_count = sample->counts.count,
		.labels_size = stream->labels.size,
		.note_size = stream->note.size,
	};

	/* queue_stack() fills in the pushed sample, as copying `queued` just after those writes
	 * would stall the CPU. */
	vector_push(&batch->samples, queued);
	if (!stream->options.omits_stacks)
		queue_stack(stream, batch, vector_last(&batch->samples),
			    session_finished_stack(tool->session, sample));
	vector_each(count, &sample->counts)
		vector_push(&batch->weights, (struct weight){ count->event->index, 1, count->period,
							      count->period });
	buffer_bytes(&batch->bytes, stream->labels.data, stream->labels.size);
	buffer_bytes(&batch->bytes, stream->note.data, stream->note.size);
	return pass_on(stream, batch, sample, err);
}

bool stream_drain(struct stream *stream, struct error *err)
{
	const struct batch *batch = ordered_map_batch(stream->map);

	return (!batch->samples.count || send_batch(stream, err)) &&
	       ordered_map_drain(stream->map, err);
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
	static const struct tool_ops tool_ops = { .sample = queue_sample,
						  .drain = drain,
						  .finish = finish };
	static const struct ordered_map_ops map_ops = { sizeof(struct batch), look_up_new_frames,
							consume_batch, free_batch };
	struct workers *workers = session_workers(session);
	struct stream *stream = must_calloc(1, sizeof(*stream));

	stream->tool = (struct tool){ &tool_ops, .session = session };
	stream->options = *options;
	stream->map = ordered_map_new(workers, &map_ops, stream, MOST_BATCHES);
	stream->symbolizer = symbolizer_new(session_frames(session), session_locator(session),
					    session_file(session), options->code,
					    &session_options_of(session)->names);
	stream->supplier = (struct sample_supplier){ event_name, put_field, -1 };
	stream->sample.supplier = &stream->supplier;
	stream->readers =
		must_calloc(workers_thread_count(workers), sizeof(struct source_reader *));
	for (size_t i = 0; i < workers_thread_count(workers); i++)
		stream->readers[i] = source_reader_new();

	stream->details[0] = stream->details[1] = stages_need(options->stages, options->detail);
	for (const struct stage *stage = options->stages; stage; stage = stage->next) {
		stream->needs_record |= stage->needs_record;
		stream->details[0] = stage->needs_sampled_lines ? DETAIL_LINES : stream->details[0];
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

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	ordered_map_free(stream->map);
	for (size_t i = 0; i < workers_thread_count(session_workers(stream->tool.session)); i++)
		source_reader_free(stream->readers[i]);
	free(stream->readers);
	for (size_t i = 0; i < THREAD_SLOTS; i++) {
		front_vector_free(&stream->last_frames[i]);
		front_vector_free(&stream->last_locations[i]);
	}
	vector_free(&stream->was_sent);
	vector_free(&stream->locations);
	named_sample_free(&stream->sample);
	buffer_free(&stream->labels);
	buffer_free(&stream->note);
	free(stream);
}
