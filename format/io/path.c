// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "format/base/memory.h"

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *short_path(const char *path)
{
	return starts_with(path, "//") || starts_with(path, "/memfd:") ? path : path_name(path);
}

char *path_without_deleted_mark(const char *path)
{
	size_t mark = ends_with(path, DELETED_MARK) ? strlen(DELETED_MARK) : 0;

	return must_strndup(path, strlen(path) - mark);
}

char *path_directory(const char *path)
{
	size_t length = path_name(path) - path;

	return length ? must_strndup(path, length > 1 ? length - 1 : 1) : must_strdup(".");
}

char *path_join(const char *directory, const char *name)
{
	return must_format("%s%s%s", directory, ends_with(directory, "/") ? "" : "/",
			   name + strspn(name, "/"));
}

char *path_without_end_slashes(const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return must_strndup(path, length);
}

char *path_without_dot_dots(const char *path)
{
	char *result = must_strdup(path);
	size_t size = 0, fixed = 0; /* no ".." takes back the first `fixed` bytes */

	for (size_t length; *path; path += length) {
		bool is_parent = starts_with(path, "../");

		length = strcspn(path, "/");
		length += path[length] == '/';
		if (is_parent && size > fixed) {
			const char *slash = memrchr(result, '/', size - 1);

			size = slash ? slash + 1 - result : 0;
			continue;
		}
		memcpy(result + size, path, length);
		size += length;
		if (is_parent || *path == '/' || starts_with(path, "./"))
			fixed = size;
	}
	result[size] = 0;
	return result;
}

char *path_absolute(const char *path)
{
	SCOPED_FREE char *directory = path_directory(path);
	SCOPED_FREE char *real = realpath(directory, NULL);

	return real ? path_join(real, path_name(path)) : NULL;
}

bool path_stays_in(const char *path, const char *directory)
{
	size_t length = strlen(directory), depth = 0;

	if (*path != '/' && !strcmp(directory, "."))
		length = 0;
	else if (!starts_with(path, directory) ||
		 (path[length] != '/' && !ends_with(directory, "/")))
		return false;
	for (path += length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && starts_with(path, "..")) {
			if (!depth--)
				return false;
		} else {
			depth += length != 1 || *path != '.';
		}
	}
	return true;
}

bool path_is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool path_make_directories(const char *path)
{
	SCOPED_FREE char *parent = path_directory(path);

	return !mkdir(parent, 0700) || errno == EEXIST ||
	       (errno == ENOENT && path_make_directories(parent) && !mkdir(parent, 0700));
}

bool file_key_of(const char *path, struct file_key *key)
{
	struct stat status;

	if (stat(path, &status))
		return false;
	*key = (struct file_key){ status.st_dev, status.st_ino };
	return true;
}
