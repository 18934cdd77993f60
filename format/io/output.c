// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/io/temporary.h"

#define SMALLEST_HOLE 0x4000

bool write_all(int fd, const void *bytes, size_t size)
{
	for (const uint8_t *next = bytes; size;) {
		ssize_t written = write(fd, next, size);

		if (written < 0 && errno != EINTR)
			return false;
		if (written > 0) {
			next += written;
			size -= written;
		}
	}
	return true;
}

static bool adopt(struct output *out, const char *name, int fd, struct error *err)
{
	if (fd < 0)
		return fail_errno(err, name, "create");
	*out = (struct output){ .name = must_strdup(name), .fd = fd };
	return true;
}

bool output_open(struct output *out, const char *path, mode_t mode, struct error *err)
{
	struct stat status;
	int fd;

	if (!strcmp(path, "-"))
		return adopt(out, "standard output", fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), err);
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return adopt(out, path, open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC), err);

	char *target = realpath(path, NULL) ?: must_strdup(path);
	char *temporary = temporary_file(target, &fd, err);

	if (!temporary) {
		free(target);
		return false;
	}
	*out = (struct output){
		.name = must_strdup(path), .target = target, .temporary = temporary, .fd = fd
	};
	if (mode != MODE_PRIVATE) {
		mode_t mask = umask(077);

		umask(mask);
		fchmod(fd, mode & ~mask);
	}
	return true;
}

bool output_create(struct output *out, const char *path, struct error *err)
{
	temporary_lock();

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, MODE_PRIVATE);
	bool ok = adopt(out, path, fd, err);

	temporary_unlock();
	return ok;
}

static void write_through(struct output *out, const void *bytes, size_t size)
{
	if (!out->flushed && out->before_first_write)
		out->before_first_write();
	if (!out->failure && !write_all(out->fd, bytes, size))
		out->failure = errno;
	out->flushed += size;
}

void output_reserve(struct output *out, uint64_t size)
{
	if (output_is_stream(out) || size < MIB)
		return;
	/* Even a call that fails can leave blocks behind. */
	out->reserved = size;
	fallocate(out->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

void output_pass_on(struct output *out)
{
	if (out->sink && out->flushed && !out->failure) {
		out->flushed += out->buffer.size;
		out->failure = out->sink->take(out->sink, &out->buffer);
	} else {
		write_through(out, out->buffer.data, out->buffer.size);
	}
	out->buffer.size = 0;
}

void output_flush(struct output *out)
{
	output_pass_on(out);
	if (out->sink && !out->failure)
		out->failure = out->sink->take(out->sink, NULL);
}

void output_take(struct output *out, struct buffer *full)
{
	struct buffer taken = *full;

	if (out->buffer.size)
		output_pass_on(out);
	*full = out->buffer;
	out->buffer = taken;
	output_pass_on(out);
}

void output_write(struct output *out, const void *bytes, size_t size)
{
	if (size >= MIB) {
		output_flush(out);
		write_through(out, bytes, size);
	} else {
		buffer_bytes(&out->buffer, bytes, size);
		output_drain(out);
	}
}

static void seek_to(struct output *out, uint64_t offset)
{
	if (!out->failure && lseek(out->fd, (off_t)offset, SEEK_SET) < 0)
		out->failure = errno;
}

void output_skip(struct output *out, uint64_t size)
{
	if (size >= SMALLEST_HOLE) {
		output_flush(out);
		out->flushed += size - 1;
		seek_to(out, out->flushed);
		size = 1; /* a hole at the end needs a byte after it */
	}
	buffer_zeros(&out->buffer, size);
	output_drain(out);
}

void output_patch(struct output *out, uint64_t offset, const void *bytes, size_t size)
{
	output_flush(out);
	seek_to(out, offset);
	if (!out->failure && !write_all(out->fd, bytes, size))
		out->failure = errno;
	seek_to(out, out->flushed);
}

bool output_check(const struct output *out, struct error *err)
{
	if (likely(!out->failure))
		return true;
	errno = out->failure;
	return fail_errno(err, out->name, "write");
}

bool output_commit(struct output *out, struct error *err)
{
	output_flush(out);
	if (out->reserved > out->flushed && !out->failure &&
	    ftruncate(out->fd, (off_t)out->flushed))
		out->failure = errno;
	if (close(out->fd) && !out->failure)
		out->failure = errno;
	out->fd = -1;
	if (!output_check(out, err))
		return false;
	if (out->temporary && rename(out->temporary, out->target))
		return fail_errno(err, out->name, "replace");
	return true;
}

void output_free(struct output *out)
{
	if (out->sink)
		out->sink->stop(out->sink);
	if (out->name && out->fd >= 0)
		close(out->fd);
	temporary_remove(out->temporary);
	buffer_free(&out->buffer);
	free(out->name);
	free(out->target);
	*out = (struct output){ 0 };
}
