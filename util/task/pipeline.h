// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one way to move work between threads: a sender fills batches, and a consumer gets them in
 * the same order, one at a time. The consumer runs as a task, so with no worker to spare the
 * sender runs it, and the result is the same.
 */
#pragma once

#include "format/base/buffer.h"
#include "format/base/error.h"
#include "util/task/workers.h"

/* After its first failure, the batches that follow are dropped. */
typedef bool batch_consumer(void *context, const struct buffer *batch, struct error *err);

struct pipeline;

/* The sender waits once `depth` batches or a few MiB are under way, which bounds the memory. */
struct pipeline *pipeline_new(struct workers *workers, size_t depth, batch_consumer *consume,
			      void *context);

/* Takes the batch, and leaves an empty one in its place. False if an earlier one has failed. */
MUST_CHECK bool pipeline_send(struct pipeline *pipeline, struct buffer *batch, struct error *err);

/* Returns once every batch is consumed. Until the next is sent, the consumer's state is the
 * caller's. */
MUST_CHECK bool pipeline_drain(struct pipeline *pipeline, struct error *err);

/* The same, for a caller that has no use for a failure. */
void pipeline_wait(struct pipeline *pipeline);

/* Drains it first. Accepts NULL. */
void pipeline_free(struct pipeline *pipeline);
