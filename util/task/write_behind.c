// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/write_behind.h"

#include <errno.h>
#include <stdatomic.h>

#include "format/io/output.h"
#include "util/task/thread.h"

struct write_behind {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int fd;
	struct buffer pending; /* the thread's while it is not empty */
	atomic_bool is_busy;   /* the same, without the lock */
	int failure;
	bool stopping;
};

static void *keep_writing(void *argument)
{
	struct write_behind *writer = argument;

	pthread_mutex_lock(&writer->lock);
	while (writer->pending.size || !writer->stopping) {
		if (!writer->pending.size) {
			pthread_cond_wait(&writer->changed, &writer->lock);
			continue;
		}
		pthread_mutex_unlock(&writer->lock);

		int failure = write_all(writer->fd, writer->pending.data, writer->pending.size)
				      ? 0
				      : errno;

		pthread_mutex_lock(&writer->lock);
		writer->failure = failure;
		writer->pending.size = 0;
		writer->is_busy = false;
		pthread_cond_broadcast(&writer->changed);
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
}

struct write_behind *write_behind_start(int fd)
{
	struct write_behind *writer = must_alloc(sizeof(*writer));

	*writer = (struct write_behind){ .lock = PTHREAD_MUTEX_INITIALIZER,
					 .changed = PTHREAD_COND_INITIALIZER,
					 .fd = fd };
	if (thread_start_apart(&writer->thread, keep_writing, writer))
		return writer;
	free(writer);
	return NULL;
}

int write_behind_exchange(struct write_behind *writer, struct buffer *full)
{
	pthread_mutex_lock(&writer->lock);
	while (writer->pending.size)
		pthread_cond_wait(&writer->changed, &writer->lock);

	int failure = writer->failure;

	if (full && !failure) {
		struct buffer empty = writer->pending;

		empty.swap = full->swap;
		writer->pending = *full;
		writer->is_busy = full->size != 0;
		*full = empty;
		pthread_cond_broadcast(&writer->changed);
	}
	pthread_mutex_unlock(&writer->lock);
	return failure;
}

bool write_behind_is_busy(const struct write_behind *writer)
{
	return atomic_load_explicit(&writer->is_busy, memory_order_relaxed);
}

int write_behind_wait(struct write_behind *writer)
{
	return write_behind_exchange(writer, NULL);
}

void write_behind_stop(struct write_behind *writer)
{
	if (!writer)
		return;
	pthread_mutex_lock(&writer->lock);
	writer->stopping = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	pthread_join(writer->thread, NULL);
	buffer_free(&writer->pending);
	free(writer);
}
