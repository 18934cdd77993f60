// SPDX-License-Identifier: GPL-2.0-only
/* How mappings enter the machine. */
#include "util/process/private.h"

static bool is_always_shared(const char *path)
{
	return starts_with(path, "/dev/zero") || starts_with(path, "/SYSV");
}

static void set_region(struct machine *machine, struct space *space, uint64_t start, uint64_t end,
		       const struct region *region)
{
	if (start >= end)
		return;
	range_map_set(&space->regions, start, end,
		      region ? arena_copy(&machine->arena, region, sizeof(*region)) : NULL);
	space->layout = changes_new_version(&machine->changes);
	changes_note(&machine->changes, &space->version, start, end);
}

/* perf inject maps a function's unwind tables behind it, over whatever code is there. */
static uint64_t end_sparing_neighbours(const struct space *space, struct object *image,
				       const struct perf_mmap *map)
{
	uint64_t end = perf_mmap_end(map);

	range_map_each(range, &space->regions, map->start, end) {
		const struct region *region = range->value;

		if (!object_traits(region->object)->is_injected || range->start <= map->start)
			continue;

		uint64_t code_size = object_text_left(image, map->pgoff);

		return code_size ? min_u64(end, map->start + code_size) : end;
	}
	return end;
}

/* mprotect() announces a mapping again. Only another file means that the old code is gone. */
static bool replaces_code(const struct space *space, const struct region *region, uint64_t start)
{
	const struct region *old = range_map_get(&space->regions, start);

	return !object_traits(region->object)->is_anonymous &&
	       (!old || old->object != region->object || old->base != region->base);
}

bool machine_apply_mmap(struct machine *machine, const struct perf_record *record)
{
	struct perf_mmap map;

	if (!perf_mmap_parse(record, &map))
		return false;

	struct object *object = objects_for_mapping(machine->objects, &map);
	const struct object_traits *traits = object ? object_traits(object) : NULL;

	if (!traits || traits->is_everywhere)
		return true;

	struct process *process =
		traits->code == CODE_KERNEL ? NULL : machine_process(machine, map.pid);
	struct space *space = process ? &process->space : &machine->kernel;
	struct region region = {
		.object = object,
		.base = map.start - (traits->is_mapped_whole ? 0 : map.pgoff),
		.is_executable = map.prot & MMAP_PROT_EXEC,
		.is_shared = map.flags & MMAP_FLAG_SHARED || is_always_shared(map.path),
	};
	uint64_t end = traits->is_injected ? end_sparing_neighbours(space, object, &map)
					   : perf_mmap_end(&map);

	if (replaces_code(space, &region, map.start))
		range_map_set(&space->loaded, map.start, end, NULL);
	set_region(machine, space, map.start, end, &region);
	if (!process)
		return true;

	struct jit_log *dump = jit_catalog_dump_for(machine->catalog, record);

	process->has_jit_images |= traits->is_injected;
	if (dump)
		jit_feed_attach(machine, process, dump);
	return true;
}

bool machine_apply_ksymbol(struct machine *machine, const struct perf_record *record)
{
	struct perf_ksymbol symbol;

	if (!perf_ksymbol_parse(record, &symbol))
		return false;

	struct region region = { .base = symbol.addr, .is_executable = true };

	if (!symbol.is_unregister)
		region.object = objects_for_ksymbol(machine->objects, &symbol);
	set_region(machine, &machine->kernel, symbol.addr, saturating_add(symbol.addr, symbol.size),
		   region.object ? &region : NULL);
	return true;
}
