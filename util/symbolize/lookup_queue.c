// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbolize/lookup_queue.h"
#include "util/object/object.h"

/* Few enough that the asker can use one batch while the next is looked up. */
#define LOOKUPS_PER_BATCH 512

static void look_up(struct task *task)
{
	struct lookup_queue *queue = container_of(task, struct lookup_queue, task);
	struct source_frames *found = &queue->running.found;

	found->count = 0;
	vector_each(lookup, &queue->running.lookups) {
		struct object *object = lookup->object;

		task_wait(object->objects->workers, &object->debug_task);
		lookup->start = found->count;
		if (object->debug)
			debug_info_lookup(object->debug, lookup->elf_addr, lookup->with_lines,
					  found);
		lookup->count = found->count - lookup->start;
	}
}

static void start_batch(struct lookup_queue *queue)
{
	queue->running.lookups.count = 0;
	while (queue->next_waiting < queue->waiting.count &&
	       queue->running.lookups.count < LOOKUPS_PER_BATCH)
		vector_push(&queue->running.lookups, queue->waiting.items[queue->next_waiting++]);
	if (queue->next_waiting == queue->waiting.count)
		queue->next_waiting = queue->waiting.count = 0;
	queue->task.run = look_up;
	if (queue->running.lookups.count)
		task_submit(queue->workers, &queue->task);
}

void lookup_queue_add(struct lookup_queue *queue, struct lookup lookup)
{
	queue->workers = lookup.object->objects->workers;
	queue->asked++;
	vector_push(&queue->waiting, lookup);
}

const struct lookup_batch *lookup_queue_take(struct lookup_queue *queue, bool wait)
{
	if (queue->answered == queue->asked)
		return NULL;
	if (queue->task.state == TASK_IDLE)
		start_batch(queue);
	if (!wait && queue->task.state != TASK_DONE)
		return NULL;
	task_wait_helping(queue->workers, &queue->task);
	queue->task.state = TASK_IDLE;

	struct lookup_batch spare = queue->done;

	queue->done = queue->running;
	queue->running = spare;
	queue->answered += queue->done.lookups.count;
	start_batch(queue);
	return &queue->done;
}

static void batch_free(struct lookup_batch *batch)
{
	vector_free(&batch->lookups);
	vector_free(&batch->found);
}

void lookup_queue_free(struct lookup_queue *queue)
{
	vector_free(&queue->waiting);
	batch_free(&queue->running);
	batch_free(&queue->done);
}
