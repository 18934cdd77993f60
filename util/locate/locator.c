// SPDX-License-Identifier: GPL-2.0-only
#include "util/locate/locator.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"

struct opened_file {
	struct file_key key;
};

struct locator {
	const struct search *search;
	pthread_mutex_t lock; /* for all below */
	TABLE(struct opened_file) opened;
	VECTOR(struct used_file) used;
	struct pool strings;
};

struct locator *locator_new(const struct search *search)
{
	struct locator *locator = must_alloc(sizeof(*locator));

	*locator = (struct locator){ .search = search, .lock = PTHREAD_MUTEX_INITIALIZER };
	locator_protect(locator, search->archive);
	locator_protect(locator, search->kallsyms);
	locator_protect(locator, search->vmlinux);
	return locator;
}

void locator_free(struct locator *locator)
{
	if (!locator)
		return;
	table_free(&locator->opened);
	vector_free(&locator->used);
	pool_free(&locator->strings);
	free(locator);
}

const struct search *locator_search(const struct locator *locator)
{
	return locator->search;
}

static void remember(struct locator *locator, const struct stat *status)
{
	pthread_mutex_lock(&locator->lock);
	table_get(&locator->opened, (struct file_key){ status->st_dev, status->st_ino });
	pthread_mutex_unlock(&locator->lock);
}

static void tell_unreadable(struct error *err)
{
	int cause = err->system_error;

	if (cause == EACCES || cause == EPERM)
		err->finding = FINDING_FILE_DENIED;
	else if (cause && cause != ENOENT && cause != ENOTDIR && cause != ENAMETOOLONG &&
		 cause != ELOOP)
		err->finding = FINDING_FILE_UNREADABLE;
}

int locator_open(struct locator *locator, const char *path, struct stat *status, struct error *err)
{
	if (!search_may_read(locator->search, path)) {
		fail_at(err, FINDING_NONE, whole_file(path), "it lies outside the archive");
		return -1;
	}
	int fd = open_regular_file(path, status, err);

	if (fd >= 0)
		remember(locator, status);
	else
		tell_unreadable(err);
	return fd;
}

bool locator_read(struct locator *locator, struct input *input, const char *path, struct error *err)
{
	struct stat status;
	int fd = locator_open(locator, path, &status, err);

	if (fd < 0)
		return false;
	bool ok = input_map(input, path, fd, status.st_size, err);

	close(fd);
	if (!ok)
		tell_unreadable(err);
	return ok;
}

bool locator_read_stream(struct locator *locator, struct input *input, const char *path,
			 struct error *err)
{
	locator_protect(locator, path);
	return input_open_stream(input, path, err);
}

void locator_protect(struct locator *locator, const char *path)
{
	struct stat status;

	if (path && !(strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)))
		remember(locator, &status);
}

bool locator_check_output(struct locator *locator, const char *path, struct error *err)
{
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		return true;
	pthread_mutex_lock(&locator->lock);
	bool is_input =
		table_find(&locator->opened, (struct file_key){ status.st_dev, status.st_ino });

	pthread_mutex_unlock(&locator->lock);
	return !is_input || fail_at(err, FINDING_NONE, whole_file(path),
				    "this is an input, and pjit changes none; name another output");
}

void locator_use(struct locator *locator, struct used_file file)
{
	pthread_mutex_lock(&locator->lock);
	file.name = file.name ? pool_string(&locator->strings, file.name) : NULL;
	file.path = file.path ? pool_string(&locator->strings, file.path) : NULL;
	file.inode_name = file.inode_name ? pool_string(&locator->strings, file.inode_name) : NULL;
	vector_push(&locator->used, file);
	pthread_mutex_unlock(&locator->lock);
}

static int compare_uses(const void *left, const void *right)
{
	const struct used_file *a = left, *b = right;

	return compare_u64(a->role >= FILE_DUMP, b->role >= FILE_DUMP)
		       ?: compare_u64(a->owner, b->owner) ?: compare_u64(a->role, b->role)
		       ?: strcmp(a->name ?: "", b->name ?: "") ?: strcmp(a->path ?: "", b->path ?: "");
}

struct used_files locator_used(struct locator *locator)
{
	vector_sort(&locator->used, compare_uses);
	return (struct used_files){ locator->used.items, locator->used.count };
}
