// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/jit_fallback.h"

#include "util/process/feed.h"

/* A runtime can let code run before it logs it. */
#define LONGEST_LEAD (NS_PER_SECOND / 10)
/* A child's code may be in the perf map of the process that it was forked from. */
#define MOST_ANCESTORS 8

/* Shrinks `span` to the range or the gap of `map` in which the address lies. */
static void clip(struct addr_range *span, const struct range_map *map, uint64_t addr)
{
	const struct range *below = range_map_up_to(map, addr), *above = range_map_from(map, addr);

	if (below)
		span->start = max_u64(span->start, below == above ? below->start : below->end);
	if (above)
		span->end = min_u64(span->end, below == above ? above->end : above->start);
}

static const struct jit_code *adopt(struct machine *machine, struct process *process,
				    struct jit_log *source, const struct jit_code *code,
				    uint64_t addr)
{
	struct addr_range span = { code->addr, jit_code_end(code) };

	clip(&span, jit_log_coverage(source), addr);
	clip(&span, &process->regions, addr);
	clip(&span, &process->jit, addr);
	machine_map_code(machine, process, code, span.start, span.end);
	return code;
}

static const struct jit_code *imminent_load(struct machine *machine, struct process *process,
					    uint64_t addr)
{
	machine->effort += process->feeds.count;
	vector_each(entry, &process->feeds) {
		const struct jit_feed *feed = *entry;
		const struct jit_code *code = range_map_get(jit_log_coverage(feed->source), addr);

		if (code && !code->is_reused && jit_feed_serves(feed, code, process) &&
		    jit_clock_convert(machine->file, feed->clock, code->time) - machine->now <=
			    LONGEST_LEAD)
			return adopt(machine, process, feed->source, code, addr);
	}
	return NULL;
}

static struct jit_log *perf_map_of(struct machine *machine, struct process *process)
{
	const struct jit_log *own_dump = NULL;

	if (process->looked_for_map)
		return process->perf_map;
	vector_each(feed, &process->feeds)
		own_dump = (*feed)->owner == process ? (*feed)->source : own_dump;
	process->looked_for_map = true;
	process->perf_map = jit_catalog_find_map(machine->catalog, process->pid, own_dump);
	return process->perf_map;
}

/* A map has no times and may be left from another run, so it must not rename native code. */
bool may_hold_jit_code(const struct region *region)
{
	if (!region || region->object->kind == OBJECT_ANONYMOUS)
		return true;
	return region->object->kind == OBJECT_FILE && !region->object->recorded_id.size &&
	       !object_file(region->object)->path;
}

const struct jit_code *jit_fallback(struct machine *machine, struct process *process,
				    const struct region *region, uint64_t addr)
{
	if (!may_hold_jit_code(region))
		return NULL;

	const struct jit_code *code = imminent_load(machine, process, addr);
	struct process *owner = process;

	for (int i = 0; !code && owner && i <= MOST_ANCESTORS; i++, owner = owner->forked_from) {
		struct jit_log *map = perf_map_of(machine, owner);

		code = map ? range_map_get(jit_log_coverage(map), addr) : NULL;
		if (code)
			adopt(machine, process, map, code, addr);
	}
	return code;
}
