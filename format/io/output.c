// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/io/destination.h"
#include "format/io/protected.h"
#include "format/io/retry.h"
#include "format/io/temporary.h"

#define SMALLEST_HOLE 0x4000
/* A value of `failure` that is no errno. */
#define FAILURE_PROTECTED (-1)

bool write_all(int fd, const void *bytes, size_t size)
{
	for (const uint8_t *next = bytes; size;) {
		ssize_t written = write(fd, next, size);

		if (written < 0 && !may_retry(fd, POLLOUT))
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

static void refuse_if_protected(struct output *out)
{
	if (out->existing.inode && is_protected(out->existing))
		out->failure = FAILURE_PROTECTED;
}

static bool open_descriptor(struct output *out, const char *path, int fd, struct error *err)
{
	const char *name = strcmp(path, "-") ? path : "standard output";
	struct stat status;

	/* A descriptor that closes on exec is one of pjit's own, and not the caller's. */
	if (fcntl(fd, F_GETFD) != 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
		errno = EBADF;
		return fail_errno(err, name, "write");
	}
	if (!adopt(out, name, fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), err))
		return false;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		out->existing = (struct file_key){ status.st_dev, status.st_ino };
	return true;
}

/* `old` describes the file that the output will replace, or is NULL. */
static bool open_file(struct output *out, const char *path, mode_t mode, const struct stat *old,
		      struct error *err)
{
	mode_t mask = umask(077);

	umask(mask);
	/* Refuse a read-only file here, as rename() needs write access only to the directory. */
	if (old && (!(old->st_mode & 0222) || access(path, W_OK)))
		return fail_at(err, FINDING_NONE, whole_file(path),
			       "it is read-only; remove it, or name another output");
	*out = (struct output){ .name = must_strdup(path),
				.target = destination_target(path),
				.fd = -1 };
	out->temporary = temporary_file(out->target, &out->fd, err);
	if (!out->temporary)
		return false;
	if (old) {
		out->existing = (struct file_key){ old->st_dev, old->st_ino };
		destination_inherit_access(out->fd, mode & ~mask, path, old);
	} else {
		fchmod(out->fd, mode & ~mask);
	}
	refuse_if_protected(out);
	return output_check(out, err);
}

bool output_open(struct output *out, const char *path, mode_t mode, struct error *err)
{
	int fd = destination_descriptor(path);
	struct stat old;

	if (fd >= 0)
		return open_descriptor(out, path, fd, err);
	if (stat(path, &old))
		return errno == ENOENT ? open_file(out, path, mode, NULL, err)
				       : fail_errno(err, path, "create");
	if (S_ISREG(old.st_mode))
		return open_file(out, path, mode, &old, err);
	return adopt(out, path, open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC), err);
}

bool output_is_standard(const char *path)
{
	return destination_descriptor(path) == STDOUT_FILENO;
}

bool output_create(struct output *out, const char *path, struct error *err)
{
	temporary_lock();

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, MODE_PRIVATE);
	bool ok = adopt(out, path, fd, err);

	temporary_unlock();
	return ok;
}

bool output_write_unbuffered(const struct output *out, const void *bytes, size_t size)
{
	return write_all(out->fd, bytes, size) || (errno == EPIPE && out->outlasts_reader);
}

static void write_through(struct output *out, const void *bytes, size_t size)
{
	if (!out->flushed)
		refuse_if_protected(out);
	if (!out->flushed && out->before_first_write)
		out->before_first_write();
	if (!out->failure && !output_write_unbuffered(out, bytes, size))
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
	if (out->sink && out->sink->takes_first && !out->flushed)
		refuse_if_protected(out);
	if (out->sink && (out->flushed || out->sink->takes_first) && !out->failure) {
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
	if (out->failure == FAILURE_PROTECTED)
		return fail_at(
			err, FINDING_NONE, whole_file(out->name),
			"this is an input, or a file that an input names; name another output");
	errno = out->failure;
	return fail_errno(err, out->name, "write");
}

bool output_may_commit(struct output *out, struct error *err)
{
	if (!output_is_stream(out))
		refuse_if_protected(out);
	return output_check(out, err);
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
	if (!output_may_commit(out, err))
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
