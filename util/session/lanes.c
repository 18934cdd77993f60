// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/lanes.h"

#include "util/process/freezer.h"
#include "util/session/doubts.h"
#include "util/task/fan.h"

/* A job is full at whichever comes first: enough to be worth sending, and still in the cache. */
#define MOST_SAMPLES 2048
#define MOST_FRAME_BYTES (MIB / 8)
#define MOST_RECORD_BYTES (2 * MIB)
/* What an unwound stack is taken to cost, as bytes of a call chain. */
#define UNWOUND_FRAME_BYTES 512
/* How much of a sample's stack copy, and of its record, is prefetched. */
#define USUAL_STACK_USE 2048
#define USUAL_CHAIN_SIZE 512

/* So many samples are read before the first is built, so that their waits for memory overlap. */
#define SAMPLES_IN_GROUP 16

/* Samples that are read, but have no stacks yet. */
struct group {
	const struct pending *pending;
	size_t count;
	bool has_stack[SAMPLES_IN_GROUP];
	struct perf_sample fields[SAMPLES_IN_GROUP];
};

struct pending {
	size_t head_end;
	const struct perf_event *event; /* NULL if it gets no stack */
	const struct input *input;	/* that has the record, or NULL if the job has a copy */
	size_t offset;			/* of the record in either */
	uint32_t size;
	int32_t tid;
	bool is_repeat; /* its stack was built before, and its doubts are counted */
	struct freezer_ticket ticket;
};

struct job {
	struct buffer heads;
	VECTOR(struct pending) samples;
	struct freezer freezer;
	struct buffer copies;
	size_t frame_bytes, record_bytes;
	struct buffer batch;
};

/* One thread's. */
struct lane {
	struct frames *frames;
	struct stack_builder *builder;
	struct scout scout;
	/* By frame: 0 if it was never met, else 1 + its location, or 1 + UNLOCATED. */
	struct numbers packed;
	struct numbers new_frames;
	struct pool strings; /* of its sightings */
	struct doubts doubts;
	struct coming_frames coming;
	struct numbers known_to_come;
	char apart[CACHE_LINE_SIZE];
};

struct lanes {
	struct session *session;
	struct located_frames *located;
	bool swap;
	struct lane *all;
	size_t count;
	char apart[CACHE_LINE_SIZE];

	/* The reading thread's. */
	struct pipeline *pipeline;
	struct fan *fan;
	struct job *job;
	/* Lanes may read pages again that the reader has given back already. */
	struct window_set windows;
	TABLE(struct { const struct input *key; }) inputs;
};

static const char *kept_string(struct lane *lane, const char *text)
{
	return text ? pool_string(&lane->strings, text) : NULL;
}

/* Looks up the frame's symbol and sources. False if that is left to the stream's far side. */
static bool put_sighting(const struct lanes *lanes, struct lane *lane, uint32_t number,
			 struct buffer *batch)
{
	const struct frame *frame = frame_at(lane->frames, number);
	enum detail detail = lanes->located->details[frame->is_return];

	if (!scout_can_look(&lane->scout, frame, detail))
		return false;

	struct packed_sighting packed = { number, scout_look(&lane->scout, frame, detail) };

	buffer_bytes(batch, &packed, sizeof(packed));
	vector_each(source, &lane->scout.sources) {
		source->name = kept_string(lane, source->name);
		source->file = kept_string(lane, source->file);
		source->home = kept_string(lane, source->home);
		buffer_bytes(batch, source, sizeof(*source));
	}
	return true;
}

static uint32_t pack_unlocated(const struct lanes *lanes, struct lane *lane, uint32_t number,
			       struct packed_stack *packed)
{
	uint32_t located = load_answer(shelf_at(&lanes->located->by_frame, number));

	if (!located && !lane->packed.items[number])
		vector_push(&lane->new_frames, number);
	packed->unlocated_count += !located;
	lane->packed.items[number] = located ?: 1 + UNLOCATED;
	return located ? located - 1 : UNLOCATED + number;
}

static void put_stack(const struct lanes *lanes, struct lane *lane, struct raw_stack stack,
		      struct buffer *batch)
{
	size_t size = align_up(sizeof(struct packed_stack) + stack.count * sizeof(uint32_t),
			       PACKED_ALIGNMENT);
	size_t start = batch->size;
	struct packed_stack *packed = (void *)buffer_extend(batch, size);
	uint32_t *frames = (uint32_t *)(packed + 1), sightings = 0;
	size_t old_frames = lane->new_frames.count;

	(void)vector_slot(&lane->packed, frames_count(lane->frames));

	const uint32_t *known = lane->packed.items;

	*packed = (struct packed_stack){ stack.count, stack.kernel_count, stack.gap,
					 .stop = stack.stop };
	for (size_t i = 0; i < stack.count; i++) {
		uint32_t location = known[stack.frames[i]] - 1;

		frames[i] = likely(location < UNLOCATED)
				    ? location
				    : pack_unlocated(lanes, lane, stack.frames[i], packed);
	}
	for (size_t i = old_frames; i < lane->new_frames.count; i++)
		sightings += put_sighting(lanes, lane, lane->new_frames.items[i], batch);
	((struct packed_stack *)(batch->data + start))->sighting_count = sightings;
}

/* Ends a batch. */
static void put_new_frames(struct lane *lane, struct buffer *batch)
{
	uint32_t count = lane->new_frames.count;

	buffer_bytes(batch, lane->new_frames.items, count * sizeof(uint32_t));
	buffer_bytes(batch, &count, sizeof(count));
	lane->new_frames.count = 0;
}

static struct cursor record_of(const struct lanes *lanes, const struct job *job,
			       const struct pending *pending)
{
	const uint8_t *all = pending->input ? pending->input->data : job->copies.data;

	return cursor_over(pending->size ? all + pending->offset : NULL, pending->size,
			   lanes->swap);
}

/* False if it gets no stack. */
static bool parse(const struct lanes *lanes, const struct job *job, const struct pending *pending,
		  struct perf_sample *fields)
{
	struct cursor bytes = record_of(lanes, job, pending);
	struct perf_record record = { 0 };

	/* The reader has parsed it too, so only a file that has changed since can fail here. */
	if (!pending->event || record_frame(&bytes, &record) != FRAMING_OK ||
	    !perf_sample_parse(pending->event, &record, fields))
		return false;
	fields->tid = pending->tid;
	return true;
}

static struct raw_stack build(struct lane *lane, struct job *job, const struct pending *pending,
			      const struct perf_sample *fields)
{
	struct task_snapshot task = freezer_thaw(&job->freezer, &pending->ticket);
	struct raw_stack stack = stack_build(lane->builder, &task, pending->event, fields);

	if (!pending->is_repeat)
		doubts_count(&lane->doubts, lane->frames, stack, task.process);
	return stack_examine(lane->builder);
}

/* Caches the answers that hold from the group's first sample to its last. */
static void prepare_frames(struct lane *lane, struct job *job, const struct group *group)
{
	struct snapshot users[SAMPLES_IN_GROUP], last = { 0 };
	const struct freezer_ticket *first = NULL;

	lane->coming.count = lane->known_to_come.count = 0;
	for (size_t i = 0; i < group->count; i++) {
		const struct pending *pending = &group->pending[i];

		if (!group->has_stack[i])
			continue;
		if (!first) {
			first = &pending->ticket;
			last = freezer_thaw(&job->freezer, first).user;
		}
		last.clock = pending->ticket.clock;
		users[i] = freezer_peek(&job->freezer, &pending->ticket, first);
		stack_foresee(lane->builder, &users[i], pending->event, &group->fields[i],
			      &lane->coming);
	}
	if (!lane->coming.count)
		return;
	frames_prepare(lane->frames, &lane->coming, &last, &lane->known_to_come);
	(void)vector_slot(&lane->packed, frames_count(lane->frames));
	vector_each(number, &lane->known_to_come)
		__builtin_prefetch(&lane->packed.items[*number]);
}

static void build_group(const struct lanes *lanes, struct lane *lane, struct job *job, size_t first)
{
	const struct pending *pending = job->samples.items + first;
	size_t head_start = first ? pending[-1].head_end : 0;
	struct group group;

	group.pending = pending;
	group.count = min_u64(job->samples.count - first, SAMPLES_IN_GROUP);
	for (size_t i = 0; i < group.count; i++)
		cursor_prefetch(record_of(lanes, job, &pending[i]), 0, USUAL_CHAIN_SIZE);
	for (size_t i = 0; i < group.count; i++)
		group.has_stack[i] = parse(lanes, job, &pending[i], &group.fields[i]);
	prepare_frames(lane, job, &group);
	for (size_t i = 0; i < group.count; i++) {
		if (i + 1 < group.count && group.has_stack[i + 1])
			cursor_prefetch(group.fields[i + 1].stack, 0, USUAL_STACK_USE);
		buffer_bytes(&job->batch, job->heads.data + head_start,
			     pending[i].head_end - head_start);
		head_start = pending[i].head_end;
		put_stack(lanes, lane,
			  group.has_stack[i] ? build(lane, job, &pending[i], &group.fields[i])
					     : (struct raw_stack){ 0 },
			  &job->batch);
	}
}

static void build_all(void *context, void *argument, unsigned lane_number)
{
	const struct lanes *lanes = context;
	struct lane *lane = &lanes->all[lane_number];
	struct job *job = argument;

	for (size_t first = 0; first < job->samples.count; first += SAMPLES_IN_GROUP)
		build_group(lanes, lane, job, first);
	put_new_frames(lane, &job->batch);
}

static void give_pages_back(struct lanes *lanes, const struct job *job)
{
	const struct input *input = NULL;
	uint32_t number = 0;

	vector_each(pending, &job->samples) {
		if (!pending->input)
			continue;
		if (pending->input != input)
			number = table_number(&lanes->inputs, input = pending->input);
		window_set_charge(&lanes->windows, number, input, input->data + pending->offset,
				  pending->size, pending->size);
	}
}

static bool collect(void *context, void *argument, struct error *err)
{
	struct lanes *lanes = context;
	struct job *job = argument;

	give_pages_back(lanes, job);
	freezer_clear(&job->freezer);
	job->copies.size = job->heads.size = job->samples.count = job->frame_bytes =
		job->record_bytes = 0;
	return pipeline_send(lanes->pipeline, &job->batch, err);
}

static void free_job(void *argument)
{
	struct job *job = argument;

	buffer_free(&job->heads);
	vector_free(&job->samples);
	freezer_free(&job->freezer);
	buffer_free(&job->copies);
	buffer_free(&job->batch);
}

struct lanes *lanes_new(struct session *session, struct pipeline *pipeline,
			struct located_frames *located)
{
	static const struct fan_ops ops = { sizeof(struct job), build_all, collect, free_job };
	struct workers *workers = session_workers(session);
	struct lanes *lanes = must_alloc(sizeof(*lanes));

	*lanes = (struct lanes){ session,
				 located,
				 session_file(session)->swap,
				 must_calloc(fan_lanes(workers), sizeof(*lanes->all)),
				 fan_lanes(workers),
				 .pipeline = pipeline,
				 .fan = fan_new(workers, &ops, lanes) };
	lanes->job = fan_job(lanes->fan);
	for (struct lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++) {
		lane->frames = frames_share(session_frames(session));
		lane->builder = stack_builder_share(session_stack_builder(session), lane->frames);
		lane->scout = scout_make(session_options_of(session)->names.no_inline);
	}
	return lanes;
}

void lanes_free(struct lanes *lanes)
{
	if (!lanes)
		return;
	fan_free(lanes->fan);
	/* The far side may still be reading the lanes' strings. */
	pipeline_wait(lanes->pipeline);
	for (struct lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++) {
		frames_free(lane->frames);
		scout_free(&lane->scout);
		vector_free(&lane->packed);
		vector_free(&lane->new_frames);
		vector_free(&lane->coming);
		vector_free(&lane->known_to_come);
		pool_free(&lane->strings);
		doubts_free(&lane->doubts);
	}
	window_set_free(&lanes->windows);
	table_free(&lanes->inputs);
	free(lanes->all);
	free(lanes);
}

struct buffer *lanes_heads(struct lanes *lanes)
{
	return &lanes->job->heads;
}

static bool send_job(struct lanes *lanes, struct error *err)
{
	bool ok = fan_send(lanes->fan, err);

	lanes->job = fan_job(lanes->fan);
	return ok;
}

static void keep_sample(struct lanes *lanes, struct sample *sample, struct pending *pending)
{
	struct task_snapshot task =
		machine_task_snapshot(session_machine(lanes->session), sample->thread->process);
	const struct perf_record *record = sample->record;
	struct job *job = lanes->job;
	/* Only a mapped record lasts, and a small one is cheaper to copy than to page in again. */
	bool stays = record->input && record->input->mapped && record->size > USUAL_STACK_USE;

	pending->event = sample->event;
	pending->input = stays ? record->input : NULL;
	pending->offset = stays ? (size_t)(record->bytes - record->input->data) : job->copies.size;
	if (!stays)
		buffer_bytes(&job->copies, record->bytes, record->size);
	pending->size = record->size;
	pending->tid = sample->fields.tid;
	pending->is_repeat = sample->has_stack || sample->is_in_lane;
	sample->is_in_lane = true;
	pending->ticket = freezer_keep(&job->freezer, &task);
	job->record_bytes += record->size;
	job->frame_bytes += sample->fields.callchain.left +
			    (sample->fields.stack.left ? UNWOUND_FRAME_BYTES : 0);
}

bool lanes_add(struct lanes *lanes, struct sample *sample, struct error *err)
{
	struct job *job = lanes->job;

	vector_push(&job->samples, (struct pending){ .head_end = job->heads.size });
	if (sample)
		keep_sample(lanes, sample, vector_last(&job->samples));
	return (job->samples.count < MOST_SAMPLES && job->record_bytes < MOST_RECORD_BYTES &&
		job->frame_bytes + job->heads.size < MOST_FRAME_BYTES) ||
	       send_job(lanes, err);
}

struct buffer *lanes_build_now(struct lanes *lanes, struct sample *sample)
{
	struct buffer *batch = &lanes->job->heads;

	put_stack(lanes, lanes->all,
		  sample ? session_examined_stack(lanes->session, sample) : (struct raw_stack){ 0 },
		  batch);
	put_new_frames(lanes->all, batch);
	return batch;
}

bool lanes_flush(struct lanes *lanes, struct error *err)
{
	if ((lanes->job->samples.count && !send_job(lanes, err)) || !fan_drain(lanes->fan, err))
		return false;
	for (size_t i = 0; i < lanes->count; i++)
		doubts_take(session_doubts(lanes->session), &lanes->all[i].doubts);
	return true;
}
