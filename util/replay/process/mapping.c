// SPDX-License-Identifier: GPL-2.0-only
/* How mappings enter the machine. */
#include "format/io/path.h"
#include "util/replay/process/private.h"

#define HUGE_PAGE_SIZE (2 * MIB)

static bool is_always_shared(const char *path)
{
	return starts_with(path, "/dev/zero") || starts_with(path, "/SYSV");
}

/* An address in private, anonymous data gives the same frame as where nothing is mapped. */
static bool is_private_data(const struct region *region)
{
	return region && !region->is_executable && !region->is_shared &&
	       object_traits(region->object)->is_anonymous;
}

/*
 * Whether `region` can give an address in [start, end) another frame. An allocator maps data all
 * the time, which must not void the cached frames. In a space with `elsewhere`, no address is
 * unmapped.
 */
static bool alters_frames(const struct space *space, uint64_t start, uint64_t end,
			  const struct region *region)
{
	if (!is_private_data(region) || space->elsewhere)
		return true;
	range_map_each(old, &space->regions, start, end) {
		if (!is_private_data(old->value))
			return true;
	}
	return false;
}

static void set_region(struct machine *machine, struct space *space, uint64_t start, uint64_t end,
		       const struct region *region)
{
	if (start >= end)
		return;

	bool is_change = alters_frames(space, start, end, region);

	range_map_set(&space->regions, start, end,
		      region ? arena_copy(&machine->arena, region, sizeof(*region)) : NULL);
	space->layout = changes_new_version(&machine->changes);
	if (is_change)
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
static bool replaces_code(const struct region *old, const struct region *region)
{

	return !object_traits(region->object)->is_anonymous &&
	       (!old || old->object != region->object || old->base != region->base);
}

static bool is_whole_huge_pages(uint64_t start, uint64_t end)
{
	return (start | end) % HUGE_PAGE_SIZE == 0;
}

static bool is_program_text(const struct region *region)
{
	return region->is_executable && object_traits(region->object)->is_program_file;
}

static bool is_blank_memory(const struct object *object)
{
	return object_traits(object)->is_anonymous ||
	       starts_with(path_name(object_path(object)), "libhugetlbfs.tmp.");
}

/*
 * A program can copy its text to huge pages, and map those in the text's place. But no record tells
 * of munmap(), so a library below new memory may as well have been unloaded.
 */
static bool has_moved_to(const struct space *space, const struct range *old, uint64_t start,
			 uint64_t end)
{
	const struct region *region = old->value;

	return is_program_text(region) &&
	       (region->object == space->program ||
		(is_whole_huge_pages(start, end) && start >= old->start && end <= old->end)) &&
	       !object_may_hold_jit_code(region->object);
}

/*
 * If a program moved its text to huge pages before the recording began, those pages lie next to
 * what is left of the text's mapping.
 */
static void rejoin_text(struct machine *machine, struct space *space, uint64_t border)
{
	const struct range *low = range_map_up_to(&space->regions, border - 1);
	const struct range *high = range_map_from(&space->regions, border);

	if (border % HUGE_PAGE_SIZE || !low || !high || low->end != border || high->start != border)
		return;

	bool is_text_low = is_program_text(low->value);
	const struct range *pages = is_text_low ? high : low;
	const struct region *text = is_text_low ? low->value : high->value, *blank = pages->value;

	if (is_program_text(text) && blank->is_executable && is_blank_memory(blank->object) &&
	    is_whole_huge_pages(pages->start, pages->end) &&
	    object_has_code_at(text->object, pages->start - text->base) &&
	    object_has_code_at(text->object, pages->end - 1 - text->base))
		set_region(machine, space, pages->start, pages->end, text);
}

static void set_blank_region(struct machine *machine, struct space *space, uint64_t start,
			     uint64_t end, const struct region *region)
{
	VECTOR(struct range) kept = { 0 };

	range_map_each(old, &space->regions, start, end) {
		machine->effort++;
		if (has_moved_to(space, old, start, end))
			vector_push(&kept, *old);
	}
	vector_each(text, &kept) {
		set_region(machine, space, start, text->start, region);
		start = text->end;
	}
	set_region(machine, space, start, end, region);
	vector_free(&kept);
}

bool machine_apply_mmap(struct machine *machine, const struct perf_record *record)
{
	struct perf_mmap map;

	if (!perf_mmap_parse(record, &map))
		return false;

	struct object *object = objects_for_mapping(machine->objects, &map);
	const struct object_traits *traits = object ? object_traits(object) : NULL;

	if (!traits || traits->is_main_kernel)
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

	const struct region *old = range_map_get(&space->regions, map.start);

	region.since = old ? old->since : 0;
	if (replaces_code(old, &region)) {
		range_map_set(&space->loaded, map.start, end, NULL);
		region.since = old ? machine->now : 0;
	}
	if (is_blank_memory(object))
		set_blank_region(machine, space, map.start, end, &region);
	else
		set_region(machine, space, map.start, end, &region);
	if (!process)
		return true;
	rejoin_text(machine, space, map.start);
	if (!space->program && is_program_text(&region) && !strstr(path_name(map.path), ".so"))
		space->program = object;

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
