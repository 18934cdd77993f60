// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/catalog/paths.h"

#include "format/base/table.h"
#include "format/io/path.h"

struct seen_file {
	struct file_key key;
};

/* Drops the paths that lead nowhere, or to a file that an earlier one leads to. */
static void keep_existing(const struct search *search, struct strings *paths)
{
	TABLE(struct seen_file) seen = { 0 };
	size_t kept = 0;

	vector_each(path, paths) {
		struct file_key key;

		if (search_may_read(search, *path) && file_key_of(*path, &key) &&
		    !table_find(&seen, key)) {
			table_get(&seen, key);
			paths->items[kept++] = *path;
		} else {
			free(*path);
		}
	}
	paths->count = kept;
	table_free(&seen);
}

void jit_paths_of(const struct search *search, int32_t pid, const char *path, struct strings *paths)
{
	SCOPED(strings) roots = { 0 };

	search_jit_roots(search, &roots);
	vector_each(root, &roots) {
		strings_add(paths, "%s/%d/%s", *root, pid, path_name(path));
		vector_push(paths, path_join(*root, path));
		vector_push(paths, path_join(*root, path_name(path)));
	}
	if (*search->symfs)
		vector_push(paths, path_join(search->symfs, path));
	if (!search->is_archive_only) {
		strings_add(paths, "%s", path);
		strings_add(paths, "/proc/%d/root%s", pid, path);
	}
	keep_existing(search, paths);
}

/* The last number on the NSpid line, for a process that still runs in a pid namespace. */
static long running_inner_pid(int32_t pid)
{
	SCOPED_FREE char *path = must_format("/proc/%d/status", pid);
	SCOPED(input) status = { 0 };
	struct error err;

	if (!input_open_stream(&status, path, &err))
		return pid;
	for (struct cursor text = input_cursor(&status, false); text.left;) {
		struct cursor line = cursor_line(&text);
		SCOPED_FREE char *copy = must_strndup((const char *)line.data, line.left);

		if (starts_with(copy, "NSpid:\t"))
			return strtol(strrchr(copy, '\t'), NULL, 10);
	}
	return pid;
}

static void list_container_maps(const struct search *search, int32_t pid,
				const struct jit_log *dump, struct strings *paths)
{
	if (dump && dump->listing.pid != pid) {
		SCOPED_FREE char *directory = path_directory(dump->path);

		strings_add(paths, "%s/perf-%d.map", directory, dump->listing.pid);
	}

	long inner = search->is_archive_only ? pid : running_inner_pid(pid);

	if (inner != pid)
		strings_add(paths, "/proc/%d/root/tmp/perf-%ld.map", pid, inner);
	keep_existing(search, paths);
}

void jit_paths_of_map(const struct search *search, int32_t pid, const struct jit_log *dump,
		      struct strings *paths)
{
	SCOPED_FREE char *path = must_format("/tmp/perf-%d.map", pid);

	jit_paths_of(search, pid, path, paths);
	if (!paths->count)
		list_container_maps(search, pid, dump, paths);
}
