// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/task/write_behind.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/system/task/ordered_map.h"

#define BATCHES_UNDER_WAY 4

struct writer {
	struct output_sink sink;
	struct ordered_map *map; /* of buffers */
	const struct output *out;
};

static bool write_batch(void *context, void *argument, struct error *err)
{
	const struct writer *writer = context;
	struct buffer *batch = argument;
	bool ok = output_write_unbuffered(writer->out, batch->data, batch->size) ||
		  fail_errno(err, "", "write");

	batch->size = 0;
	return ok;
}

static void free_batch(void *batch)
{
	buffer_free(batch);
}

static int take(struct output_sink *sink, struct buffer *full)
{
	struct ordered_map *map = container_of(sink, struct writer, sink)->map;
	struct buffer *batch = ordered_map_batch(map), empty = *batch;
	struct error err;

	if (!full)
		return ordered_map_drain(map, &err) ? 0 : err.system_error;
	/* Give `empty` as much room as `full` uses, as a buffer that grows by steps is copied
	 * often. */
	(void)buffer_extend(&empty, full->size);
	empty.size = 0;
	empty.swap = full->swap;
	*batch = *full;
	*full = empty;
	return ordered_map_send(map, &err) ? 0 : err.system_error;
}

static void stop(struct output_sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	ordered_map_free(writer->map);
	free(writer);
}

void write_behind(struct output *out, struct workers *workers)
{
	static const struct ordered_map_ops ops = { sizeof(struct buffer), .consume = write_batch,
						    .free = free_batch };
	struct stat status;

	/* A terminal or /dev/null would gain nothing. */
	if (!workers->threads.count || fstat(out->fd, &status) || S_ISCHR(status.st_mode))
		return;

	struct writer *writer = must_alloc(sizeof(*writer));

	*writer = (struct writer){ { take, .stop = stop },
				   ordered_map_new(workers, &ops, writer, BATCHES_UNDER_WAY),
				   out };
	out->sink = &writer->sink;
}
