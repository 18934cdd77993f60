// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/pipeline.h"

#include <stdatomic.h>

#define MOST_BYTES_UNDER_WAY (8 * MIB)

struct pipeline {
	struct workers *workers;
	batch_consumer *consume;
	void *context;
	size_t depth;
	struct task task;
	struct error failure; /* written before `has_failed` */
	atomic_bool has_failed;

	pthread_mutex_t lock; /* for all below */
	struct buffer *ring;
	size_t sent, consumed, bytes_under_way;
	bool is_consuming;	     /* the task will look at the ring again before it ends */
	VECTOR(struct buffer) spare; /* the latest is reused first, as it is still in the cache */
};

static void consume_all(struct task *task)
{
	struct pipeline *pipeline = container_of(task, struct pipeline, task);

	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->consumed < pipeline->sent) {
		struct buffer batch = pipeline->ring[pipeline->consumed % pipeline->depth];

		pthread_mutex_unlock(&pipeline->lock);
		if (!pipeline->has_failed &&
		    !pipeline->consume(pipeline->context, &batch, &pipeline->failure))
			pipeline->has_failed = true;
		pthread_mutex_lock(&pipeline->lock);
		pipeline->bytes_under_way -= batch.size;
		batch.size = 0;
		vector_push(&pipeline->spare, batch);
		pipeline->consumed++;
	}
	pipeline->is_consuming = false;
	pthread_mutex_unlock(&pipeline->lock);
}

struct pipeline *pipeline_new(struct workers *workers, size_t depth, batch_consumer *consume,
			      void *context)
{
	struct pipeline *pipeline = must_alloc(sizeof(*pipeline));

	*pipeline = (struct pipeline){
		.workers = workers,
		.consume = consume,
		.context = context,
		.depth = workers->threads.count ? depth : 1,
		.task.run = consume_all,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.ring = must_calloc(depth, sizeof(struct buffer)),
	};
	return pipeline;
}

static bool is_sound(const struct pipeline *pipeline, struct error *err)
{
	if (!pipeline->has_failed)
		return true;
	*err = pipeline->failure;
	return false;
}

bool pipeline_drain(struct pipeline *pipeline, struct error *err)
{
	if (pipeline->sent)
		task_wait_helping(pipeline->workers, &pipeline->task);
	return is_sound(pipeline, err);
}

bool pipeline_send(struct pipeline *pipeline, struct buffer *batch, struct error *err)
{
	struct buffer empty = { 0 };

	pthread_mutex_lock(&pipeline->lock);
	pipeline->ring[pipeline->sent++ % pipeline->depth] = *batch;
	if (pipeline->spare.count)
		empty = pipeline->spare.items[--pipeline->spare.count];

	pipeline->bytes_under_way += batch->size;

	bool is_full = pipeline->sent - pipeline->consumed == pipeline->depth ||
		       pipeline->bytes_under_way > MOST_BYTES_UNDER_WAY;
	bool must_start = !pipeline->is_consuming;

	pipeline->is_consuming = true;
	pthread_mutex_unlock(&pipeline->lock);
	empty.swap = batch->swap;
	*batch = empty;
	if (must_start)
		task_submit_again(pipeline->workers, &pipeline->task);
	return is_full ? pipeline_drain(pipeline, err) : is_sound(pipeline, err);
}

void pipeline_wait(struct pipeline *pipeline)
{
	if (pipeline->sent)
		task_wait(pipeline->workers, &pipeline->task);
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	pipeline_wait(pipeline);
	vector_each(batch, &pipeline->spare)
		buffer_free(batch);
	vector_free(&pipeline->spare);
	free(pipeline->ring);
	free(pipeline);
}
