// SPDX-License-Identifier: GPL-2.0-only
/*
 * The vDSO, which the kernel maps into each process. It has no file on disk, but the running kernel
 * may have the same vDSO.
 */
#include <unistd.h>

#include "util/symbols/object/find_binary.h"
#include "util/system/locate/vdso.h"

static void try_this_kernel(struct object *object)
{
	const struct objects *objects = object->objects;
	bool is_compat = !strcmp(object->path, "[vdso32]");

	if ((!is_compat && strcmp(object->path, "[vdso]") != 0) ||
	    (!object->recorded_id.size && !objects->is_this_kernel))
		return;
	object->file.memory_fd = is_compat ? copy_compat_vdso() : copy_own_vdso();

	SCOPED_FREE char *path = must_format("/proc/self/fd/%d", object->file.memory_fd);

	if (object->file.memory_fd > 0)
		try_binary(object, path);
}

static void find(struct object *object)
{
	bool is_archive = object->objects->search->is_archive_only;
	SCOPED(strings) candidates = { 0 };

	if (is_archive)
		vector_push(&candidates, object_recorded_path(object));
	add_paths_by_id(object, "/vdso", &candidates);
	if (!try_binaries(object, &candidates) && !is_archive)
		try_this_kernel(object);
}

static void load_symbols(struct object *object)
{
	native_read_symbols(object);
	native_finish_symbols(object);
	if (!object->file.path && !object->symbols.debug_path)
		diagnose(object->objects->diagnostics, FINDING_OBJECT_MISSING,
			 whole_file(object->path),
			 "it is not known to be this kernel's, and perf's cache has no copy");
}

/*
 * Returns the vDSO's build id only if perf's cache has a copy. Given an id, perf looks only in its
 * cache, and no longer uses its own vDSO.
 */
static struct build_id id_if_cached(struct object *object)
{
	const struct object_file *file = object_file(object);
	SCOPED(strings) copies = { 0 };

	if (file->path)
		paths_add_by_id(&copies, object->objects->search->cache, file->id_text, "/vdso");
	return copies.count && !access(copies.items[0], R_OK) ? file->build_id
							      : (struct build_id){ 0 };
}

const struct object_kind vdso_kind = {
	.traits.is_mapped_whole = true,
	.role = FILE_VDSO,
	.find = find,
	.load_symbols = load_symbols,
	.has_dwarf = true,
	.symbol = native_symbol,
	.why_unnamed = native_why_unnamed,
	.sources = native_sources,
	.read = native_read,
	.rule = native_rule,
	.id_to_record = id_if_cached,
};
