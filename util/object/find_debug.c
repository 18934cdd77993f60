// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/find_debug.h"

#include <libdeflate.h>

#include "format/io/path.h"
#include "util/locate/debuginfod.h"
#include "util/object/find_binary.h"

static void add_paths_by_name(const struct object *object, struct strings *paths)
{
	const struct search *search = object->objects->search;
	const struct object_file *file = &object->file;
	SCOPED_FREE char *recorded = object_recorded_path(object);
	SCOPED_FREE char *beside = path_directory(recorded);
	SCOPED_FREE char *found = path_directory(file->path ?: recorded);
	SCOPED_FREE char *usual = must_format("%s.debug", path_name(recorded));
	const char *directory = beside + min_u64(strlen(search->symfs), strlen(beside));
	const char *name = file->debuglink ?: usual;
	const char *release = object->objects->release;
	SCOPED(strings) roots = { 0 };

	strings_add(paths, "%s/%s", beside, name);
	strings_add(paths, "%s/.debug/%s", beside, name);
	if (strcmp(found, beside) != 0)
		strings_add(paths, "%s/%s", found, name);
	search_debug_roots(search, &roots);
	vector_each(root, &roots) {
		strings_add(paths, "%s%s/%s", *root, directory, name);
		strings_add(paths, "%s/%s", *root, name);
		strings_add(paths, "%s%s/%s", *root, directory, path_name(recorded));
		strings_add(paths, "%s/%s", *root, path_name(recorded));
		if (object->kind->traits.is_everywhere && release) {
			strings_add(paths, "%s/boot/vmlinux-%s", *root, release);
			strings_add(paths, "%s/lib/modules/%s/vmlinux", *root, release);
		}
	}
}

static bool has_crc(struct locator *locator, const char *path, uint32_t crc)
{
	SCOPED(input) input = { 0 };
	struct error err;

	return locator_read(locator, &input, path, &err) &&
	       libdeflate_crc32(0, input.data, input.size) == crc;
}

static bool belongs_to(const struct object *object, const struct binary *candidate,
		       const char *path)
{
	const struct object_file *file = &object->file;
	const struct build_id *wanted = file->path ? &file->build_id : &object->recorded_id;
	struct build_id id = binary_build_id(candidate);

	if (wanted->size && id.size)
		return build_id_matches(wanted, &id);
	return file->debuglink && has_crc(object->objects->locator, path, file->debuglink_crc);
}

/* True once there is DWARF. A file with symbols alone is kept until then. */
static bool try_debug_file(struct object *object, const char *path)
{
	struct object_symbols *symbols = &object->symbols;
	SCOPED(binary) candidate = { 0 };
	struct error err;

	if (!binary_open(&candidate, object->objects->locator, path, &err) ||
	    (object->file.path && path_is_same_file(path, object->file.path)))
		return false;
	if (!belongs_to(object, &candidate, path)) {
		diagnose(object->objects->diagnostics, FINDING_DEBUG_FILE_MISMATCH,
			 whole_file(path), "it is from another build of %s", object->path);
		return false;
	}
	symbols->debug_has_dwarf = binary_has_dwarf(&candidate);
	if (!symbols->debug_has_dwarf && !binary_section(&candidate, ".symtab", NULL) &&
	    !binary_section(&candidate, ".debug_frame", NULL))
		return false;
	if (symbols->debug_has_dwarf || !symbols->debug_path) {
		free(symbols->debug_path);
		binary_free(&symbols->names.debug);
		symbols->debug_path = must_strdup(path);
		symbols->names.debug = candidate;
		candidate = (struct binary){ 0 };
	}
	return symbols->debug_has_dwarf;
}

static void search_debug_file(struct object *object)
{
	const struct search *search = object->objects->search;
	SCOPED(strings) ids = { 0 };
	SCOPED(strings) candidates = { 0 };

	if (!object->file.path)
		build_id_spellings(&object->recorded_id, &ids);
	else if (*object->file.id_text)
		strings_add(&ids, "%s", object->file.id_text);
	if (!ids.count && !object->file.debuglink)
		return;
	vector_each(id, &ids)
		search_debug_by_id(search, *id, &candidates);
	add_paths_by_name(object, &candidates);
	vector_each(path, &candidates) {
		if (try_debug_file(object, *path))
			return;
	}

	SCOPED_FREE char *fetched = ids.count
					    ? debuginfod_fetch(search, object->objects->diagnostics,
							       FETCH_DEBUG_FILE, *vector_last(&ids))
					    : NULL;

	if (fetched)
		try_debug_file(object, fetched);
}

void find_debug_file(struct object *object)
{
	const struct object_file *file = &object->file;

	search_debug_file(object);
	if (object->symbols.debug_path)
		locator_use(object->objects->locator,
			    (struct used_file){ FILE_DEBUG, object->number, file->debuglink,
						object->symbols.debug_path,
						.id = file->path ? file->build_id
								 : object->recorded_id });
}
