// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/mapping.h"

#include "format/image/image.h"
#include "format/io/path.h"
#include "util/object/kallsyms.h"
#include "util/process/feed.h"

static bool is_always_shared(const char *path)
{
	return starts_with(path, "/dev/zero") || starts_with(path, "/SYSV");
}

bool is_anonymous_path(const char *path)
{
	if (*path == '[')
		return !starts_with(path, "[vdso");
	return !*path || starts_with(path, "//") || starts_with(path, "/memfd:") ||
	       starts_with(path, "/anon_hugepage") || is_always_shared(path) ||
	       (starts_with(path, "/dev/shm/") && ends_with(path, " (deleted)"));
}

static bool is_module_path(const char *path)
{
	if (*path == '[')
		return !starts_with(path, "[kernel.");
	return strstr(path_name(path), ".ko") != NULL;
}

static struct build_id recorded_id(struct machine *machine, const struct perf_mmap *map,
				   const char *path)
{
	if (map->build_id.size)
		return map->build_id;
	return *vector_slot(&machine->ids, pool_intern_string(&machine->id_paths, path));
}

static enum object_kind user_kind(const char *path)
{
	if (is_anonymous_path(path))
		return OBJECT_ANONYMOUS;
	if (*path == '[')
		return OBJECT_VDSO;
	return jit_is_image_path(path) ? OBJECT_JIT_IMAGE : OBJECT_FILE;
}

struct object *machine_object(struct machine *machine, const struct perf_mmap *map)
{
	if (map->cpumode > CPUMODE_USER)
		return NULL;
	if (map->cpumode == CPUMODE_KERNEL && !is_module_path(map->path))
		return machine->kernel_region.object;

	enum object_kind kind =
		map->cpumode == CPUMODE_KERNEL ? OBJECT_MODULE : user_kind(map->path);
	/* A 32-bit task on a 64-bit kernel has another vDSO under the same name. */
	bool is_compat =
		kind == OBJECT_VDSO && map->start <= UINT32_MAX && machine->kernel_is_64_bit;
	const char *path = is_compat ? "[vdso32]" : map->path;
	struct build_id id = recorded_id(machine, map, path);

	return objects_get(machine->objects, kind, path, &id, map);
}

/* Old perfs give the kernel's mapping nonsense for bounds, so it is known by name alone. */
void machine_add_kernel(struct machine *machine)
{
	struct perf_mmap map = { .prot = MMAP_PROT_EXEC, .path = KERNEL_PATH };
	const char *id_path = KERNEL_PATH;

	vector_each(timed, &machine->file->mmaps) {
		if (timed->map.cpumode == CPUMODE_KERNEL &&
		    starts_with(timed->map.path, "[kernel.")) {
			map = timed->map;
			break;
		}
	}
	/* Where perf found a vmlinux, the id is listed under its path. */
	vector_each(entry, &machine->file->build_ids) {
		if (entry->cpumode == CPUMODE_KERNEL && !is_module_path(entry->path))
			id_path = entry->path;
	}

	struct build_id id = recorded_id(machine, &map, id_path);
	struct object *kernel = objects_get(machine->objects, OBJECT_KERNEL, id_path, &id, &map);

	kallsyms_prepare(kernel);
	machine->kernel.layout = machine->kernel.space = changes_new_space(&machine->changes);
	machine->kernel_region = (struct region){ kernel, map.pgoff, .is_executable = true };
}

static void set_region(struct machine *machine, struct process *process, uint64_t start,
		       uint64_t end, const struct region *region)
{
	if (start >= end)
		return;
	range_map_set(&process->regions, start, end,
		      region ? arena_copy(&machine->arena, region, sizeof(*region)) : NULL);
	process->layout = changes_new_space(&machine->changes);
	changes_note(&machine->changes, &process->space, start, end);
}

/* perf inject maps a function's unwind tables behind it, over whatever code is there. */
static uint64_t end_sparing_neighbours(const struct process *process, struct object *image,
				       const struct perf_mmap *map)
{
	uint64_t end = perf_mmap_end(map);

	range_map_each(range, &process->regions, map->start, end) {
		const struct region *region = range->value;

		if (region->object->kind != OBJECT_JIT_IMAGE || range->start <= map->start)
			continue;

		const struct segment *text = &object_file(image)->text;
		uint64_t into_text = map->pgoff - text->file_off;

		return into_text < text->size ? min_u64(end, map->start + text->size - into_text)
					      : end;
	}
	return end;
}

/* mprotect() announces a mapping again. Only another file means that the old code is gone. */
static bool replaces_code(const struct process *process, const struct region *region,
			  uint64_t start)
{
	const struct region *old = range_map_get(&process->regions, start);

	return region->object->kind != OBJECT_ANONYMOUS &&
	       (!old || old->object != region->object || old->base != region->base);
}

bool machine_apply_mmap(struct machine *machine, const struct perf_record *record)
{
	struct perf_mmap map;

	if (!perf_mmap_parse(record, &map))
		return false;

	struct object *object = machine_object(machine, &map);

	if (!object || object->kind == OBJECT_KERNEL)
		return true;

	bool is_module = object->kind == OBJECT_MODULE;
	struct process *process = is_module ? &machine->kernel : machine_process(machine, map.pid);
	struct region region = {
		.object = object,
		.base = map.start - (is_module || object->kind == OBJECT_VDSO ? 0 : map.pgoff),
		.is_executable = map.prot & MMAP_PROT_EXEC,
		.is_shared = map.flags & MMAP_FLAG_SHARED || is_always_shared(map.path),
	};
	uint64_t end = object->kind == OBJECT_JIT_IMAGE
			       ? end_sparing_neighbours(process, object, &map)
			       : perf_mmap_end(&map);

	if (replaces_code(process, &region, map.start))
		range_map_set(&process->jit, map.start, end, NULL);
	set_region(machine, process, map.start, end, &region);
	process->has_jit_images |= object->kind == OBJECT_JIT_IMAGE;

	struct jit_log *source = jit_catalog_dump_for(machine->catalog, record);

	if (source)
		jit_feed_attach(machine, process, source);
	return true;
}

bool machine_apply_ksymbol(struct machine *machine, const struct perf_record *record)
{
	struct perf_ksymbol symbol;

	if (!perf_ksymbol_parse(record, &symbol))
		return false;

	struct perf_mmap map = { .start = symbol.addr,
				 .size = symbol.size,
				 .prot = MMAP_PROT_EXEC };
	struct region region = { .base = symbol.addr, .is_executable = true };

	if (!symbol.is_unregister)
		region.object = objects_get(machine->objects, OBJECT_KSYMBOL, symbol.name,
					    &(struct build_id){ 0 }, &map);
	set_region(machine, &machine->kernel, symbol.addr, perf_mmap_end(&map),
		   symbol.is_unregister ? NULL : &region);
	return true;
}
