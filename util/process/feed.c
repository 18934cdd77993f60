// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/feed.h"

#include "format/base/heap.h"

void machine_map_code(struct machine *machine, struct process *process, const struct jit_code *code,
		      uint64_t start, uint64_t end)
{
	machine->effort += MAPPING_EFFORT;
	range_map_set(&process->jit, start, end, code);
	changes_note(&machine->changes, &process->space, start, end);
	if (machine->on_jit_mapping)
		machine->on_jit_mapping(machine->context,
					&(struct jit_mapping){ process, code, start, end });
}

static int compare_feeds(struct jit_feed *const *a, struct jit_feed *const *b)
{
	return compare_u64((*a)->next_time, (*b)->next_time)
		       ?: compare_u64((*a)->sequence, (*b)->sequence);
}

/* False if the dump has no more. */
static bool look_ahead(const struct machine *machine, struct jit_feed *feed)
{
	const struct jit_listing *listing = &feed->source->listing;

	if (feed->next == listing->codes.count)
		return false;
	feed->next_time = jit_clock_convert(machine->file, feed->clock,
					    listing->codes.items[feed->next].time);
	/* With many dumps in turn, the processor cannot guess that this one goes on. */
	__builtin_prefetch(&listing->codes.items[feed->next + 1].time);
	return true;
}

void jit_feed_attach(struct machine *machine, struct process *process, struct jit_log *source)
{
	machine->effort += process->feeds.count;
	vector_each(known, &process->feeds) {
		if ((*known)->source == source)
			return;
	}

	struct jit_feed *feed = arena_new(&machine->arena, struct jit_feed);

	feed->source = source;
	feed->clock = jit_clock_choose(machine->file, &source->listing, machine->now);
	feed->sequence = machine->feeds.count;
	feed->owner = process;
	jit_clock_diagnose(machine->file, &source->listing, feed->clock);
	if (feed->clock == JIT_CLOCK_NONE) {
		source->is_timeless = machine->catalog->any_timeless = true;
		jit_log_coverage(source);
	}
	vector_push(&machine->feeds, feed);
	vector_push(&process->feeds, feed);
	process->has_had_dump = true;
	/* The dump may tell under which pid the map was written. */
	process->looked_for_map = process->perf_map;
	if (look_ahead(machine, feed)) {
		heap_push(&machine->waiting, compare_feeds, feed);
		machine->next_jit_time = machine->waiting.items[0]->next_time;
	}
}

void jit_feeds_inherit(struct process *child, const struct process *parent)
{
	vector_each(feed, &parent->feeds) {
		child->has_had_dump = true;
		vector_push(&child->feeds, *feed);
		vector_push(&(*feed)->heirs, child);
	}
}

void jit_feeds_leave(struct machine *machine, struct process *process)
{
	vector_each(entry, &process->feeds) {
		struct jit_feed *feed = *entry;

		if (feed->owner == process)
			feed->owner = NULL;
		machine->effort += feed->heirs.count;
		for (size_t i = feed->heirs.count; i--;) {
			if (feed->heirs.items[i] == process)
				feed->heirs.items[i] = feed->heirs.items[--feed->heirs.count];
		}
	}
	vector_free(&process->feeds);
}

/* A dump belongs to the process that mapped it, whatever pid it names, unless that is an heir's. */
static const struct process *writer_of(const struct jit_feed *feed, const struct jit_code *code)
{
	if (code->pid != feed->source->listing.pid) {
		vector_each(heir, &feed->heirs) {
			if ((*heir)->pid == code->pid)
				return *heir;
		}
	}
	return feed->owner;
}

static bool shares_memory_at(const struct process *process, uint64_t addr)
{
	const struct region *region = range_map_get(&process->regions, addr);

	return region && region->is_shared && !process->has_exited;
}

/* In a pid namespace, a child's pid in the dump is not the recording's: it could be any heir. */
static bool is_from_unknown_heir(const struct jit_feed *feed, const struct jit_code *code)
{
	const struct jit_log *source = feed->source;

	return code->pid != source->listing.pid && code->pid != source->owner_pid &&
	       source->listing.pid != source->owner_pid;
}

bool jit_feed_serves(const struct jit_feed *feed, const struct jit_code *code,
		     const struct process *process)
{
	if (!feed->heirs.count)
		return process == feed->owner;
	if (shares_memory_at(process, code->addr))
		return true;
	if (is_from_unknown_heir(feed, code))
		return process != feed->owner && !process->has_exited;
	/* Asking for the writer on behalf of each heir would square their number. */
	return (process == feed->owner || process->pid == code->pid) &&
	       process == writer_of(feed, code);
}

static void offer(struct machine *machine, const struct jit_feed *feed, const struct jit_code *code,
		  struct process *process)
{
	if (jit_feed_serves(feed, code, process))
		machine_map_code(machine, process, code, code->addr, jit_code_end(code));
}

void jit_feeds_deliver(struct machine *machine, uint64_t time)
{
	while (machine->waiting.count && machine->waiting.items[0]->next_time <= time &&
	       !machine_is_overworked(machine)) {
		struct jit_feed *feed = machine->waiting.items[0];
		const struct jit_code *code = &feed->source->listing.codes.items[feed->next++];

		machine->now = max_u64(machine->now, feed->next_time);
		machine->effort += feed->heirs.count;
		if (feed->owner)
			offer(machine, feed, code, feed->owner);
		vector_each(heir, &feed->heirs)
			offer(machine, feed, code, *heir);
		if (!look_ahead(machine, feed))
			machine->waiting.items[0] =
				machine->waiting.items[--machine->waiting.count];
		heap_sink_first(&machine->waiting, compare_feeds);
	}
	machine->next_jit_time =
		machine->waiting.count ? machine->waiting.items[0]->next_time : UINT64_MAX;
}
