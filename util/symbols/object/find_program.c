// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/object/find_program.h"

#include <inttypes.h>

#include "format/io/path.h"
#include "util/symbols/object/android.h"
#include "util/symbols/object/find_binary.h"
#include "util/system/locate/debuginfod.h"

#define SMALLEST_PAGE 0x1000
#define LARGEST_PAGE 0x10000

static void add_if_there(struct strings *paths, char *path)
{
	struct file_key key;

	if (file_key_of(path, &key))
		vector_push(paths, path);
	else
		free(path);
}

/*
 * Adds the paths under /proc to the files of a process that still runs. Only a build id or an inode
 * can show that such a file is the recorded file.
 */
static void add_running_paths(const struct object *object, struct strings *paths)
{
	const struct search *search = object->objects->search;
	const struct perf_mmap *map = &object->mapping;
	SCOPED_FREE char *root = search_container_root(search, map->pid);

	if (*search->symfs)
		return;
	if (root)
		add_if_there(paths, path_join(root, object->path));
	add_if_there(paths, must_format("/proc/%d/exe", map->pid));
	add_if_there(paths, must_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid,
					map->start, perf_mmap_end(map)));
}

static bool find_by_inode(struct object *object)
{
	const struct search *search = object->objects->search;
	SCOPED(strings) candidates = { 0 };
	struct file_key key;

	if (search->is_archive_only) {
		SCOPED_FREE char *name = inode_name(object);
		SCOPED_FREE char *path = path_join(search->symfs, name);

		return object->shares_path && try_mapped_inode(object, path);
	}
	if (!*search->symfs)
		add_recorded_path(object, &candidates);
	add_running_paths(object, &candidates);
	vector_each(path, &candidates) {
		if (file_key_of(*path, &key) && key.inode == object->mapping.file.inode &&
		    try_mapped_inode(object, *path))
			return true;
	}
	return false;
}

static bool find_without_id(struct object *object)
{
	SCOPED(strings) candidates = { 0 }, copies = { 0 };

	/*
	 * A file that now has the path of a deleted file is a different file, so try copies first.
	 */
	if (ends_with(object->path, DELETED_MARK))
		add_paths_by_name(object, &copies);
	vector_each(path, &copies)
		add_if_there(&candidates, must_strdup(*path));
	add_recorded_path(object, &candidates);
	return try_binaries(object, &candidates);
}

/* Whether the mapping is of a whole segment of code, as a loader makes it. */
static bool fits_mapping(const struct object *object)
{
	const struct perf_mmap *map = &object->mapping;

	vector_each(segment, &object->file.segments) {
		for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
			if (segment->is_code && segment->file_off / page * page == map->pgoff &&
			    align_up(segment->file_off + segment->size, page) ==
				    align_up(map->pgoff + map->size, page))
				return true;
		}
	}
	return false;
}

/* The file that a live process has now is seldom the recorded one, so a mismatch is not noted. */
static bool find_running_by_id(struct object *object)
{
	SCOPED(strings) candidates = { 0 };
	struct error *failure = object->file.failure;

	object->file.failure = NULL;
	add_running_paths(object, &candidates);
	try_binaries(object, &candidates);
	free(object->file.failure);
	object->file.failure = failure;
	return object->file.path;
}

static void find_by_id(struct object *object)
{
	SCOPED(strings) own = { 0 }, copies = { 0 };
	char id[BUILD_ID_TEXT_SIZE];

	add_recorded_path(object, &own);
	if (try_binaries(object, &own))
		return;
	add_paths_by_id(object, "/elf", &copies);
	if (!try_binaries(object, &copies) && !find_running_by_id(object)) {
		SCOPED_FREE char *fetched =
			debuginfod_fetch(object->objects->search, object->objects->diagnostics,
					 FETCH_EXECUTABLE, build_id_text(&object->recorded_id, id));

		if (fetched)
			try_binary(object, fetched);
	}
	object->file.has_ambiguous_id =
		object->file.path && object->shares_id && !fits_mapping(object);
}

void find_program(struct object *object)
{
	/* A copy of the library alone would not fit the offsets of its mappings. */
	if (is_apk_path(object->path)) {
		find_in_apk(object);
		return;
	}

	SCOPED_FREE char *kept = locator_kept_copy(object->objects->locator, object->path);

	if (kept && !object->shares_path && try_binary(object, kept))
		return;
	if ((!object->recorded_id.size || object->shares_path) && find_by_inode(object))
		return;
	if (object->recorded_id.size)
		find_by_id(object);
	else
		find_without_id(object);
}

bool program_has_copy(const struct object *object)
{
	struct object trial = { .kind = &native_kind,
				.objects = object->objects,
				.path = object->path,
				.shares_path = object->shares_path,
				.mapping = object->mapping };

	find_program(&trial);

	bool is_found = trial.file.path;

	object_file_free(&trial.file);
	return is_found;
}
