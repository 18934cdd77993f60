// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/object/find_debug.h"

#include <libdeflate.h>
#include <unistd.h>

#include "format/io/path.h"
#include "util/symbols/object/find_binary.h"
#include "util/system/locate/debuginfod.h"

static void add_debug_paths(const struct object *object, const struct search *search,
			    struct strings *paths)
{
	const struct object_file *file = &object->file;
	SCOPED_FREE char *bare = path_without_deleted_mark(object->path);
	SCOPED_FREE char *recorded = must_format("%s%s", search->symfs, bare);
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
		if (object->kind->traits.is_main_kernel && release) {
			strings_add(paths, "%s/boot/vmlinux-%s", *root, release);
			strings_add(paths, "%s/lib/modules/%s/vmlinux", *root, release);
		}
	}
}

static void add_container_paths(const struct object *object, const struct strings *ids,
				struct strings *paths)
{
	SCOPED_FREE char *root =
		search_container_root(object->objects->search, object->mapping.pid);

	if (!root || !object->kind->traits.is_program_file)
		return;

	struct search inside = { .symfs = root };

	vector_each(id, ids)
		search_debug_by_id(&inside, *id, paths);
	add_debug_paths(object, &inside, paths);
}

/* Reports a debug file that exists but cannot be read, because it may be the right file. */
static void note_unreadable(struct object *object, const char *path, const struct error *err)
{
	if (!is_unreadable(err) || access(path, F_OK))
		return;
	diagnose_error(object->objects->diagnostics, FINDING_NONE, err);
	object->symbols.is_unreadable = true;
}

/*
 * Some linkers give different files the same build id. A debug file keeps the size of .text, so
 * that size can tell them apart.
 */
static bool has_other_text(const struct object_file *file, const struct binary *candidate)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(candidate->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    !strcmp(binary_section_name(candidate, &header), ".text"))
			return file->text.size && header.sh_size != file->text.size;
	}
	return false;
}

static bool has_crc(const struct binary *candidate, uint32_t crc)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(candidate->elf, &size);

	return bytes && libdeflate_crc32(0, bytes, size) == crc;
}

static bool belongs_to(const struct object *object, const struct binary *candidate)
{
	const struct object_file *file = &object->file;
	const struct build_id *wanted = file->path ? &file->build_id : &object->recorded_id;
	struct build_id id = binary_build_id(candidate);

	if (wanted->size && id.size)
		return build_id_matches(wanted, &id) && !has_other_text(file, candidate);
	return file->debuglink && has_crc(candidate, file->debuglink_crc);
}

/*
 * Returns true if `path` is the object's debug file and has DWARF. A matching file without DWARF is
 * kept until a file with DWARF is found.
 */
static bool try_debug_file(struct object *object, const char *path)
{
	struct object_symbols *symbols = &object->symbols;
	SCOPED(binary) candidate = { 0 };
	struct error err;

	if (object->file.path && path_is_same_file(path, object->file.path))
		return false;
	if (!binary_open(&candidate, object->objects->locator, path, &err)) {
		note_unreadable(object, path, &err);
		return false;
	}
	if (!belongs_to(object, &candidate)) {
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
		binary_free(&names_edit_files(&symbols->names)->debug);
		symbols->debug_path = must_strdup(path);
		names_edit_files(&symbols->names)->debug = candidate;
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
	add_debug_paths(object, search, &candidates);
	add_container_paths(object, &ids, &candidates);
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
	object->symbols.is_unreadable &= !object->symbols.debug_path;
	if (object->symbols.debug_path)
		locator_use(object->objects->locator,
			    (struct used_file){ FILE_DEBUG, object->number, file->debuglink,
						object->symbols.debug_path,
						.id = file->path ? file->build_id
								 : object->recorded_id });
}
