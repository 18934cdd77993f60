// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/process/space.h"

/* A runtime can let code run before it logs it. */
#define LONGEST_LEAD (NS_PER_SECOND / 10)
/* A child's code may be in the perf map of the process that it was forked from. */
#define MOST_ANCESTORS 8

struct space space_copy(const struct space *space)
{
	struct space copy = *space;

	copy.regions = range_map_copy(&space->regions);
	copy.loaded = range_map_copy(&space->loaded);
	memset(&copy.dumps, 0, sizeof(copy.dumps));
	vector_each(dump, &space->dumps)
		vector_push(&copy.dumps, *dump);
	return copy;
}

void space_free(struct space *space)
{
	range_map_free(&space->regions);
	range_map_free(&space->loaded);
	vector_free(&space->dumps);
	space->program = NULL;
}

bool is_from_unknown_heir(const struct jit_log *log, const struct jit_code *code)
{
	return code->pid != log->listing.pid && code->pid != log->owner_pid &&
	       log->listing.pid != log->owner_pid;
}

bool space_shares_memory_at(const struct space *space, uint64_t addr)
{
	const struct region *region = range_map_get(&space->regions, addr);

	return region && region->is_shared;
}

static bool is_meant_for(const struct space *space, const struct dump_layer *dump,
			 const struct jit_code *code)
{
	if (!dump->has_heirs || space_shares_memory_at(space, code->addr))
		return true;
	if (is_from_unknown_heir(dump->log, code))
		return !dump->is_own;
	return code->pid == dump->log->listing.pid ? dump->is_own : code->pid == space->pid;
}

static void find_late_load(const struct snapshot *snapshot, uint64_t addr, struct occupant *found)
{
	vector_each(dump, &snapshot->space->dumps) {
		const struct jit_code *code = range_map_get(jit_log_coverage(dump->log), addr);

		if (!code || code->is_reused || !is_meant_for(snapshot->space, dump, code))
			continue;

		uint64_t due = jit_clock_convert(snapshot->file, dump->clock, code->time);

		if (due - snapshot->time <= LONGEST_LEAD) {
			found->code = code;
			/*
			 * The load may go to another process, and then no change in this space
			 * would invalidate a cached lookup.
			 */
			found->may_change = true;
			return;
		}
		found->may_change |= due > snapshot->time;
	}
}

static const struct jit_code *find_in_maps(const struct snapshot *snapshot, uint64_t addr)
{
	struct perf_map_layer *map = snapshot->space->map;
	const struct jit_code *code = NULL;

	for (int i = 0; !code && map && i <= MOST_ANCESTORS; i++, map = map->inherited) {
		struct jit_log *log = jit_catalog_find_map(snapshot->catalog, &map->search);

		code = log ? range_map_get(jit_log_coverage(log), addr) : NULL;
	}
	return code;
}

static uint64_t load_time(const struct snapshot *snapshot, const struct jit_code *code)
{
	vector_each(dump, &snapshot->space->dumps) {
		if (&dump->log->listing == code->listing)
			return jit_clock_convert(snapshot->file, dump->clock, code->time);
	}
	return 0;
}

/* A listing is in order of time, even if its clock is unknown. */
static bool is_later(const struct snapshot *snapshot, const struct jit_code *a,
		     const struct jit_code *b)
{
	return a->listing == b->listing ? a > b : load_time(snapshot, a) > load_time(snapshot, b);
}

static void find_shared(const struct snapshot *snapshot, uint64_t addr, struct occupant *found)
{
	vector_each(dump, &snapshot->space->dumps) {
		const struct region *region =
			dump->shared->branches.count
				? range_map_get(&snapshot->space->regions, addr)
				: NULL;

		if (!region || !region->is_shared)
			continue;

		const struct jit_code *code = range_map_get(dump->shared, addr);

		if (code && (!region->since || load_time(snapshot, code) >= region->since) &&
		    (!found->code || is_later(snapshot, code, found->code)))
			found->code = code;
		/* Even the process's own code can be replaced here, and no listener hears of it. */
		found->is_borrowed = found->code;
	}
}

struct occupant snapshot_find(const struct snapshot *snapshot, uint64_t addr)
{
	const struct space *space = snapshot->space;
	struct occupant found = { 0 };

	if (!space)
		return found;
	found.code = range_map_get(&space->loaded, addr);
	find_shared(snapshot, addr, &found);
	if (found.code)
		return found;

	const struct region *region = range_map_get(&space->regions, addr) ?: space->elsewhere;

	/*
	 * A perf map has no times and may be left from another run, so it must not rename native
	 * code.
	 */
	if (!region || object_may_hold_jit_code(region->object)) {
		find_late_load(snapshot, addr, &found);
		found.code = found.code ?: find_in_maps(snapshot, addr);
	}
	found.is_borrowed = found.code;
	found.region = found.code ? NULL : region;
	return found;
}

/* Shrinks `span` to the range or the gap of `map` in which the address lies. */
static void clip(struct range *span, const struct range_map *map, uint64_t addr)
{
	const struct range *below = range_map_up_to(map, addr), *above = range_map_from(map, addr);

	if (below)
		span->start = max_u64(span->start, below == above ? below->start : below->end);
	if (above)
		span->end = min_u64(span->end, below == above ? above->end : above->start);
}

struct range snapshot_borrowed_range(const struct snapshot *snapshot, const struct jit_code *code,
				     uint64_t addr)
{
	struct range span = { code->addr, jit_code_end(code), code };

	clip(&span, jit_log_coverage(jit_log_of(code)), addr);
	clip(&span, &snapshot->space->regions, addr);
	clip(&span, &snapshot->space->loaded, addr);
	vector_each(dump, &snapshot->space->dumps)
		clip(&span, dump->shared, addr);
	return span;
}
