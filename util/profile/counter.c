// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/counter.h"

#include "util/profile/private.h"
#include "util/task/pipeline.h"

#define BATCH_SIZE (MIB / 8)
#define BATCHES_UNDER_WAY 16
/* Finding a stack misses the cache several times, so it is begun this many samples ahead. */
#define LOOK_AHEAD ((size_t)4)

struct hashed {
	struct named_sample sample; /* its lists lie in the batch */
	uint64_t hash;
};

struct counter {
	struct pipeline *pipeline;
	struct buffer batch;
	char apart[CACHE_LINE_SIZE];

	struct profile *profile;
	VECTOR(struct hashed) samples;
};

static void *take(struct cursor *batch, size_t size)
{
	return (void *)cursor_take(batch, align_up(size, sizeof(uint64_t))).data;
}

static void put(struct buffer *batch, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(batch, align_up(size, sizeof(uint64_t))), bytes, size);
}

static void unpack(struct counter *counter, struct cursor batch)
{
	for (counter->samples.count = 0; batch.left;) {
		struct named_sample sample = *(struct named_sample *)take(&batch, sizeof(sample));
		size_t size = sample.stack.frames.count * sizeof(uint32_t);

		sample.stack.frames.items = take(&batch, size);
		sample.weights.items = take(&batch, sample.weights.count * sizeof(struct weight));
		sample.labels.data = take(&batch, sample.labels.size);
		vector_push(&counter->samples,
			    (struct hashed){ sample, pool_hash(sample.stack.frames.items, size) });
	}
}

static bool count_batch(void *context, const struct buffer *batch, struct error *err)
{
	struct counter *counter = context;

	(void)err;
	unpack(counter, cursor_over(batch->data, batch->size, false));

	const struct hashed *samples = counter->samples.items;
	size_t count = counter->samples.count;

	for (size_t i = 0; i < count; i++) {
		if (i + 3 * LOOK_AHEAD < count)
			pool_expect(&counter->profile->stacks, samples[i + 3 * LOOK_AHEAD].hash);
		if (i + 2 * LOOK_AHEAD < count)
			profile_expect(counter->profile, samples[i + 2 * LOOK_AHEAD].hash, false);
		if (i + LOOK_AHEAD < count)
			profile_expect(counter->profile, samples[i + LOOK_AHEAD].hash, true);
		profile_add_hashed(counter->profile, &samples[i].sample, samples[i].hash);
	}
	return true;
}

struct counter *counter_new(struct profile *profile, struct workers *workers)
{
	struct counter *counter = must_calloc(1, sizeof(*counter));

	counter->profile = profile;
	counter->pipeline = pipeline_new(workers, BATCHES_UNDER_WAY, count_batch, counter);
	return counter;
}

static void send_batch(struct counter *counter)
{
	struct error never;

	if (!pipeline_send(counter->pipeline, &counter->batch, &never))
		abort();
}

void counter_add(struct counter *counter, const struct named_sample *sample)
{
	struct buffer *batch = &counter->batch;

	put(batch, sample, sizeof(*sample));
	put(batch, sample->stack.frames.items, sample->stack.frames.count * sizeof(uint32_t));
	put(batch, sample->weights.items, sample->weights.count * sizeof(struct weight));
	put(batch, sample->labels.data, sample->labels.size);
	if (batch->size >= BATCH_SIZE)
		send_batch(counter);
}

void counter_drain(struct counter *counter)
{
	send_batch(counter);
	pipeline_wait(counter->pipeline);
}

void counter_free(struct counter *counter)
{
	pipeline_free(counter->pipeline);
	buffer_free(&counter->batch);
	vector_free(&counter->samples);
	free(counter);
}
