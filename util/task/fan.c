// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/fan.h"

#include <stdlib.h>

/* So that a thread finds another job while the sender is busy with one. */
#define JOBS_FOR_EACH_WORKER 5

struct slot {
	struct task task;
	struct fan *fan;
	void *job;
};

struct fan {
	struct workers *workers;
	const struct fan_ops *ops;
	void *context;
	size_t sent, collected, size;
	struct slot ring[];
};

static void work(struct task *task)
{
	struct slot *slot = container_of(task, struct slot, task);
	const struct fan *fan = slot->fan;

	fan->ops->work(fan->context, slot->job, workers_own_number(fan->workers));
}

struct fan *fan_new(struct workers *workers, const struct fan_ops *ops, void *context)
{
	size_t size = 1 + JOBS_FOR_EACH_WORKER * workers->threads.count;
	struct fan *fan = must_alloc(sizeof(*fan) + size * sizeof(*fan->ring));

	*fan = (struct fan){ workers, ops, context, .size = size };
	/* A job that ran another while it waited would share its thread's lane with that one. */
	for (size_t i = 0; i < size; i++)
		fan->ring[i] = (struct slot){
			{ .run = work, .never_helps = true },
			fan,
			must_calloc(1, align_up(ops->job_size, CACHE_LINE_SIZE) + CACHE_LINE_SIZE)
		};
	return fan;
}

static struct slot *slot_of(struct fan *fan, size_t number)
{
	return &fan->ring[number % fan->size];
}

void *fan_job(struct fan *fan)
{
	return slot_of(fan, fan->sent)->job;
}

static bool collect_oldest(struct fan *fan, struct error *err)
{
	struct slot *oldest = slot_of(fan, fan->collected);

	for (size_t i = fan->collected; i < fan->sent && oldest->task.state != TASK_DONE; i++)
		task_take(fan->workers, &slot_of(fan, i)->task);
	task_wait_helping(fan->workers, &oldest->task);
	fan->collected++;
	return fan->ops->collect(fan->context, oldest->job, err);
}

bool fan_send(struct fan *fan, struct error *err)
{
	task_submit_again(fan->workers, &slot_of(fan, fan->sent++)->task);
	while (fan->sent - fan->collected == fan->size ||
	       (fan->collected < fan->sent &&
		slot_of(fan, fan->collected)->task.state == TASK_DONE)) {
		if (!collect_oldest(fan, err))
			return false;
	}
	return true;
}

bool fan_drain(struct fan *fan, struct error *err)
{
	while (fan->collected < fan->sent) {
		if (!collect_oldest(fan, err))
			return false;
	}
	return true;
}

void fan_pass(struct fan *fan)
{
	struct error err;

	if (!fan_send(fan, &err))
		abort();
}

void fan_pass_last(struct fan *fan)
{
	struct error err;

	fan_pass(fan);
	if (!fan_drain(fan, &err))
		abort();
}

void fan_free(struct fan *fan)
{
	if (!fan)
		return;
	for (size_t i = fan->collected; i < fan->sent; i++)
		task_wait(fan->workers, &slot_of(fan, i)->task);
	for (size_t i = 0; i < fan->size; i++) {
		fan->ops->free(fan->ring[i].job);
		free(fan->ring[i].job);
	}
	free(fan);
}
