// SPDX-License-Identifier: GPL-2.0-only
/* A buffered output. A file appears whole at output_commit(), or not at all. */
#pragma once

#include <sys/types.h>

#include "format/base/buffer.h"
#include "format/base/error.h"
#include "format/io/path.h"

#define MODE_PRIVATE 0600
#define MODE_SHARED 0666 /* less the umask */

/* Performs the writes on behalf of an output, for example on another thread. */
struct output_sink {
	/*
	 * Exchanges a full buffer for an empty one; given NULL, waits until all is written. Returns
	 * the errno of the first write that failed, or 0.
	 */
	int (*take)(struct output_sink *sink, struct buffer *full);
	void (*stop)(struct output_sink *sink);
	bool takes_first; /* otherwise the first buffer is written directly */
};

struct output {
	struct buffer buffer; /* append here, then call output_drain() */
	uint64_t flushed;
	uint64_t reserved;
	char *name;
	char *target;			  /* what `temporary` will become */
	char *temporary;		  /* NULL for a stream */
	void (*before_first_write)(void); /* may be NULL */
	struct output_sink *sink;	  /* may be NULL */
	struct file_key existing;	  /* the file that it replaces or appends to; else zero */
	/*
	 * If set, and the reader closes the pipe, the remaining output is dropped without a
	 * failure.
	 */
	bool outlasts_reader;
	int fd;
	int failure; /* errno of the first failed write; later ones are dropped */
};

/*
 * An open descriptor (see destination.h), a FIFO or a device is written as a stream. A read-only
 * file is refused. A protected file (see protected.h) is refused too, even if it becomes protected
 * later, at any time until the output first changes it.
 */
MUST_CHECK bool output_open(struct output *out, const char *path, mode_t mode, struct error *err);

/* Whether the path is "-", or another name of standard output. */
bool output_is_standard(const char *path);
/* Creates a private file at once, for use inside a temporary directory. */
MUST_CHECK bool output_create(struct output *out, const char *path, struct error *err);

static inline bool output_is_stream(const struct output *out)
{
	return !out->temporary;
}

static inline uint64_t output_position(const struct output *out)
{
	return out->flushed + out->buffer.size;
}

/* A hint: a file system writes faster into blocks that it has already chosen. */
void output_reserve(struct output *out, uint64_t size);

/* Returns once all so far is written. */
void output_flush(struct output *out);
void output_pass_on(struct output *out);

/* Writes the buffer once it is worth a system call. */
static inline void output_drain(struct output *out)
{
	if (out->buffer.size >= MIB / 4)
		output_pass_on(out);
}

/* Writes a whole buffer without copying it, and leaves an empty one in its place. */
void output_take(struct output *out, struct buffer *full);
void output_write(struct output *out, const void *bytes, size_t size);

/*
 * output_skip() writes zeros, which become a hole if there are many. output_patch() overwrites
 * earlier bytes. Both work on files only.
 */
void output_skip(struct output *out, uint64_t size);
void output_patch(struct output *out, uint64_t offset, const void *bytes, size_t size);

/* Whether every write so far succeeded. */
MUST_CHECK bool output_check(const struct output *out, struct error *err);
/* Like output_check(), but also fails if the file to be replaced has become protected. */
MUST_CHECK bool output_may_commit(struct output *out, struct error *err);
MUST_CHECK bool output_commit(struct output *out, struct error *err);

/* Discards a file that was not committed. Accepts a zeroed output. */
void output_free(struct output *out);

/* Lets a sink write directly, from any thread. Returns false with errno set on failure. */
MUST_CHECK bool output_write_unbuffered(const struct output *out, const void *bytes, size_t size);
/* False with errno set. */
MUST_CHECK bool write_all(int fd, const void *bytes, size_t size);
