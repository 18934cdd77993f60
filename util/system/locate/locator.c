// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/locate/locator.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "format/io/protected.h"
#include "util/system/locate/kept.h"

struct locator {
	const struct search *search;
	const struct perf_file *recording;
	char *kept;		    /* the directory of kept files, or NULL */
	pthread_mutex_t lock;	    /* for all below */
	struct sharing_rules rules; /* zeroed until they are needed */
	VECTOR(struct used_file) used;
	struct pool strings;
};

struct locator *locator_new(const struct search *search, const struct perf_file *recording)
{
	struct locator *locator = must_alloc(sizeof(*locator));

	*locator = (struct locator){ .search = search,
				     .recording = recording,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	return locator;
}

void locator_free(struct locator *locator)
{
	if (!locator)
		return;
	sharing_rules_free(&locator->rules);
	vector_free(&locator->used);
	pool_free(&locator->strings);
	free(locator->kept);
	free(locator);
}

const struct search *locator_search(const struct locator *locator)
{
	return locator->search;
}

void locator_find_kept(struct locator *locator)
{
	const struct search *search = locator->search;

	if (search->kept)
		locator->kept = must_strdup(search->kept);
	else if (!search->is_archive_only && !*search->symfs)
		locator->kept = kept_directory_find(search->recording, locator->recording);
}

char *locator_kept_copy(const struct locator *locator, const char *path)
{
	char *copy = locator->kept ? path_join(locator->kept, path) : NULL;

	if (copy && path_stays_in(copy, locator->kept) && !access(copy, F_OK))
		return copy;
	free(copy);
	return NULL;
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
		protect_file(status);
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

bool locator_may_share(struct locator *locator, const char *path, enum file_content content,
		       struct diagnostics *diagnostics)
{
	pthread_mutex_lock(&locator->lock);
	if (!locator->rules.search)
		locator->rules = sharing_rules_for(locator->search, locator->recording);
	pthread_mutex_unlock(&locator->lock);

	SCOPED_FREE char *origin = sharing_origin(&locator->rules, path, content);

	if (origin)
		diagnose(diagnostics, FINDING_FILE_ORIGIN, whole_file(origin),
			 "a file is copied from here");
	else
		diagnose(diagnostics, FINDING_FILE_WITHHELD, whole_file(path),
			 "it is left out, as it is not %s of your project or of the system",
			 content == CONTENT_TEXT ? "source code" : "a file");
	return origin;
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
