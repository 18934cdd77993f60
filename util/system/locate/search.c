// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/locate/search.h"

#include "format/base/buffer.h"
#include "format/io/path.h"
#include "format/perf/build_id.h"

void paths_add_by_id(struct strings *paths, const char *directory, const char *id,
		     const char *suffix)
{
	if (directory && strlen(id) > 2)
		strings_add(paths, "%s/.build-id/%.2s/%s%s", directory, id, id + 2, suffix);
}

void search_debug_roots(const struct search *search, struct strings *roots)
{
	vector_each(directory, &search->debug_dirs)
		strings_add(roots, "%s", *directory);
	strings_add(roots, "%s/usr/lib/debug", search->symfs);
}

void search_jit_roots(const struct search *search, struct strings *roots)
{
	SCOPED_FREE char *recording = path_without_end_slashes(search->recording);

	vector_each(directory, &search->jit_dirs)
		strings_add(roots, "%s", *directory);
	vector_push(roots, path_directory(recording));
}

/*
 * A path that one file gives to another is resolved from the first file's real path, so the real
 * path of `root` counts too.
 */
static bool stays_in(const char *path, const char *root)
{
	if (path_stays_in(path, root))
		return true;

	SCOPED_FREE char *real = realpath(root, NULL);

	return real && path_stays_in(path, real);
}

/* An archive holds no symbolic links, so the text of a path shows where it leads. */
bool search_may_read(const struct search *search, const char *path)
{
	SCOPED(strings) roots = { 0 };

	if (!search->is_archive_only || (search->vmlinux && !strcmp(path, search->vmlinux)))
		return true;
	search_jit_roots(search, &roots);
	search_debug_roots(search, &roots);
	vector_each(directory, &search->source_dirs)
		strings_add(&roots, "%s", *directory);
	/* A reduced copy of the recording lies outside the archive that has its binaries. */
	if (search->archive) {
		strings_add(&roots, "%s", search->symfs);
		strings_add(&roots, "%s", search->cache);
	}
	vector_each(root, &roots) {
		if (stays_in(path, *root))
			return true;
	}
	return false;
}

char *search_container_root(const struct search *search, int32_t pid)
{
	SCOPED_FREE char *root = must_format("/proc/%d/root", pid);
	SCOPED_FREE char *mounts = must_format("/proc/%d/ns/mnt", pid);
	struct file_key key;

	if (*search->symfs || !file_key_of(root, &key) ||
	    (path_is_same_file(root, "/") && path_is_same_file(mounts, "/proc/self/ns/mnt")))
		return NULL;
	return must_strdup(root);
}

static struct strings copy_of(const struct strings *strings)
{
	struct strings copy = { 0 };

	vector_each(text, strings)
		strings_add(&copy, "%s", *text);
	return copy;
}

struct search search_copy(const struct search *search)
{
	struct search copy = *search;

	copy.debug_dirs = copy_of(&search->debug_dirs);
	copy.jit_dirs = copy_of(&search->jit_dirs);
	copy.source_dirs = copy_of(&search->source_dirs);
	copy.replaced = copy_of(&search->replaced);
	return copy;
}

void search_free(struct search *search)
{
	strings_free(&search->debug_dirs);
	strings_free(&search->jit_dirs);
	strings_free(&search->source_dirs);
	strings_free(&search->replaced);
}

void search_debug_by_id(const struct search *search, const char *id, struct strings *paths)
{
	SCOPED(strings) roots = { 0 };
	/* perf's cache cuts a long id. */
	SCOPED_FREE char *short_id = must_strndup(id, BUILD_ID_TEXT_SIZE - 1);

	search_debug_roots(search, &roots);
	vector_each(root, &roots)
		paths_add_by_id(paths, *root, id, ".debug");
	paths_add_by_id(paths, search->cache, short_id, "/debug");
	/* The binary may have been stripped since it was cached. */
	paths_add_by_id(paths, search->cache, short_id, "/elf");
}
