// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/base/memory.h"
#include "format/io/protected.h"
#include "format/io/retry.h"
#include "format/io/spool.h"

/* Small files are copied: a process may hold only some 65,000 mappings. */
#define SMALLEST_MAPPED 0x4000

static int refuse_irregular(const char *path, struct error *err)
{
	fail_at(err, FINDING_NONE, whole_file(path), "not a regular file");
	return -1;
}

int open_regular_file(const char *path, struct stat *status, struct error *err)
{
	if (!stat(path, status) && !S_ISREG(status->st_mode))
		return refuse_irregular(path, err);

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0) {
		fail_errno(err, path, "open");
		return -1;
	}
	if (fstat(fd, status) || !S_ISREG(status->st_mode)) {
		close(fd);
		return refuse_irregular(path, err);
	}
	return fd;
}

bool input_map(struct input *input, const char *name, int fd, uint64_t size, struct error *err)
{
	bool mapped = size >= SMALLEST_MAPPED;
	void *data;

	if (mapped) {
		errno = EFBIG;
		data = size == (size_t)size ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0)
					    : MAP_FAILED;
		if (data == MAP_FAILED && errno == ENOMEM)
			memory_exhausted();
		if (data == MAP_FAILED)
			return fail_errno(err, name, "map into memory");
	} else {
		data = must_alloc(size);

		ssize_t got = size ? pread(fd, data, size, 0) : 0;

		if (got < 0) {
			fail_errno(err, name, "read");
			free(data);
			return false;
		}
		size = got;
	}
	*input = (struct input){ must_strdup(name), data, size, .mapped = mapped };
	return true;
}

bool input_open(struct input *input, const char *path, struct error *err)
{
	struct stat status;
	int fd = open_regular_file(path, &status, err);

	if (fd < 0)
		return false;

	bool ok = input_map(input, path, fd, status.st_size, err);

	close(fd);
	return ok;
}

static bool read_to_end(struct input *input, const char *name, int fd, struct error *err)
{
	SCOPED(spool) spool = { 0 };
	SCOPED_FREE uint8_t *chunk = must_alloc(MIB);

	fcntl(fd, F_SETPIPE_SZ, (int)MIB); /* fewer wake-ups; harmless if refused */
	for (ssize_t got; (got = read(fd, chunk, MIB));) {
		if (got < 0 && !may_retry(fd, POLLIN))
			return fail_errno(err, name, "read");
		if (got > 0 && !spool_write(&spool, chunk, got, err))
			return false;
	}
	return spool_finish(&spool, name, input, err);
}

bool input_open_stream(struct input *input, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	bool ok;

	if (fd < 0)
		return fail_errno(err, name, "open");
	protect_path(path);
	if (isatty(fd))
		ok = fail_at(err, FINDING_NONE, whole_file(name),
			     "is a terminal; name a file with -i");
	else if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size &&
		 lseek(fd, 0, SEEK_CUR) == 0)
		ok = input_map(input, name, fd, status.st_size, err);
	else
		ok = read_to_end(input, name, fd, err);
	close(fd);
	return ok;
}

void input_from_bytes(struct input *input, const char *name, const void *bytes, size_t size)
{
	uint8_t *copy = must_alloc(size);

	if (size)
		memcpy(copy, bytes, size);
	*input = (struct input){ must_strdup(name), copy, size, .mapped = false };
}

void input_free(struct input *input)
{
	if (input->mapped)
		munmap((void *)input->data, input->size);
	else
		free((void *)input->data);
	free(input->name);
	*input = (struct input){ 0 };
}
