// SPDX-License-Identifier: GPL-2.0-only
/*
 * Background tasks. Whoever waits for a task that has not begun runs it, so a program behaves the
 * same with no worker thread at all.
 */
#pragma once

#include <pthread.h>

#include "format/base/vector.h"

enum task_state {
	TASK_IDLE,
	TASK_QUEUED,
	TASK_RUNNING,
	TASK_DONE,
};

/* Part of a larger struct, which `run` finds with container_of(). */
struct task {
	void (*run)(struct task *task);
	bool never_helps; /* runs no other task while waiting; see task_wait_helping() */
	_Atomic enum task_state state;
	struct task *previous, *next;
};

struct workers {
	size_t started; /* how many of the threads have begun to serve */
	pthread_mutex_t lock;
	pthread_cond_t queued, finished;
	struct task queue; /* the head of a ring */
	VECTOR(pthread_t) threads;
	size_t running;
	_Atomic unsigned numbered;
	bool stopping;
};

/* Returns `threads`, or if that is 0 the number of available CPUs, up to 8. */
unsigned workers_default_count(unsigned threads);

/* `threads` includes the calling thread. If it is 0, workers_default_count() chooses the number. */
void workers_start(struct workers *workers, unsigned threads);

/* Runs what is still queued. */
void workers_stop(struct workers *workers);

/* Returns once no task is queued or running. For the thread that started the workers. */
void workers_wait_idle(struct workers *workers);

/*
 * Returns the calling thread's number: 0 for the thread that started the workers, and from 1 to the
 * number of workers for a worker.
 */
unsigned workers_own_number(const struct workers *workers);

/* Counts the thread that started the workers too. */
static inline size_t workers_thread_count(const struct workers *workers)
{
	return workers->threads.count + 1;
}

/* Does nothing unless the task is idle. */
void task_submit(struct workers *workers, struct task *task);

/* For a task that may have run before: lets that run end, and submits it. */
void task_submit_again(struct workers *workers, struct task *task);

/* Returns once the task has run. If the task has not begun, this thread runs it. */
void task_wait(struct workers *workers, struct task *task);

/*
 * Like task_wait(), but runs other tasks meanwhile. The caller must hold no lock, and no task may
 * be waiting for the caller.
 */
void task_wait_helping(struct workers *workers, struct task *task);

/* Runs a submitted task here, unless it has begun. Returns whether it did. */
bool task_take(struct workers *workers, struct task *task);

/* Calls work(context, i) for each i below `count`, on all threads. */
void workers_for_each(struct workers *workers, size_t count, void (*work)(void *, size_t),
		      void *context);
