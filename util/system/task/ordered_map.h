// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ordered parallel map, which is how pjit spreads a long run of work over its threads. One
 * thread fills batches and sends them. Any thread then maps a batch. Last, the batches are consumed
 * one at a time, in the order in which they were sent. So the result is the same with any number of
 * threads.
 */
#pragma once

#include "format/base/error.h"
#include "util/system/task/workers.h"

struct ordered_map_ops {
	size_t batch_size; /* a batch starts zeroed, and is used again and again */
	/*
	 * Runs for several batches at once. `thread` is below workers_thread_count(), and differs
	 * among the calls that are running. May be NULL.
	 */
	void (*map)(void *context, void *batch, unsigned thread);
	/* Leaves the batch empty. After its first failure, the later batches are dropped. */
	bool (*consume)(void *context, void *batch, struct error *err);
	void (*free)(void *batch); /* frees what the batch points to */
};

struct ordered_map;

/*
 * Once `most_batches` are under way, the sender waits for all of them, and runs tasks meanwhile.
 * That bounds the memory.
 */
struct ordered_map *ordered_map_new(struct workers *workers, const struct ordered_map_ops *ops,
				    void *context, size_t most_batches);
/* Waits for the batches that were sent. Accepts NULL. */
void ordered_map_free(struct ordered_map *map);

/* The batch to fill. It is another one after ordered_map_send(). */
void *ordered_map_batch(struct ordered_map *map);
/* Fails if an earlier batch has failed. */
MUST_CHECK bool ordered_map_send(struct ordered_map *map, struct error *err);
/*
 * Returns once all batches that were sent are consumed. Until it sends the next, the caller may use
 * the consumer's state.
 */
MUST_CHECK bool ordered_map_drain(struct ordered_map *map, struct error *err);
