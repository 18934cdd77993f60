// SPDX-License-Identifier: GPL-2.0-only
/* Hands a dump's loads to the processes that they belong to. */
#include "format/base/heap.h"
#include "util/replay/process/private.h"

static int compare_feeds(struct jit_feed *const *a, struct jit_feed *const *b)
{
	return compare_u64((*a)->next_time, (*b)->next_time)
		       ?: compare_u64((*a)->sequence, (*b)->sequence);
}

/* False if the dump has no more. */
static bool look_ahead(const struct machine *machine, struct jit_feed *feed)
{
	const struct jit_listing *listing = &feed->log->listing;

	if (feed->next == listing->codes.count)
		return false;

	const struct jit_code *code = &listing->codes.items[feed->next];

	/* The load's record is read later, if a sample falls in the loaded code. */
	window_touch(&feed->window, &listing->input, code->record, 0);
	feed->next_time = jit_clock_convert(machine->file, feed->clock, code->time);
	return true;
}

void jit_feed_attach(struct machine *machine, struct process *process, struct jit_log *log)
{
	struct space *space = &process->space;

	machine->effort += process->feeds.count;
	vector_each(known, &process->feeds) {
		if ((*known)->log == log)
			return;
	}

	struct jit_feed *feed = arena_new(&machine->arena, struct jit_feed);

	feed->log = log;
	feed->clock = jit_clock_choose(machine->file, &log->listing, machine->now);
	feed->sequence = machine->feeds.count;
	feed->owner = process;
	if (!machine->mutes_findings)
		jit_clock_diagnose(machine->file, &log->listing, feed->clock);
	if (feed->clock == JIT_CLOCK_NONE) {
		jit_log_coverage(log);
		log->lacks_load_times = true;
	}
	vector_push(&machine->feeds, feed);
	vector_push(&process->feeds, feed);
	vector_push(&space->dumps,
		    (struct dump_layer){ log, feed->clock, &feed->shared, .is_own = true });
	space->layout = space->version = changes_new_version(&machine->changes);
	process->has_had_dump = true;
	/* The dump may tell under which pid the map was written. */
	machine_reset_perf_map(machine, space, log, space->map->inherited);
	if (look_ahead(machine, feed))
		heap_push(&machine->waiting, compare_feeds, feed);
}

void jit_feeds_inherit(struct machine *machine, struct process *child, struct process *parent)
{
	for (size_t i = 0; i < parent->feeds.count; i++) {
		struct jit_feed *feed = parent->feeds.items[i];

		/* Until now every coming load was the parent's, and may be cached as such. */
		if (!parent->space.dumps.items[i].has_heirs)
			parent->space.layout = parent->space.version =
				changes_new_version(&machine->changes);
		child->has_had_dump = true;
		child->space.dumps.items[i].is_own = false;

		child->space.dumps.items[i].has_heirs = parent->space.dumps.items[i].has_heirs =
			true;
		vector_push(&child->feeds, feed);
		vector_push(&feed->heirs, child);
	}
}

void jit_feeds_leave(struct machine *machine, struct process *process)
{
	vector_each(entry, &process->feeds) {
		struct jit_feed *feed = *entry;

		if (feed->owner == process)
			feed->owner = NULL;
		machine->effort += feed->heirs.count;
		vector_each(heir, &feed->heirs) {
			if (*heir == process)
				*heir = feed->heirs.items[--feed->heirs.count];
		}
	}
	vector_free(&process->feeds);
}

/*
 * A load belongs to the process that mapped the dump, whatever pid the load names, unless that pid
 * is of a forked process that inherited the dump (an heir).
 */
static struct process *writer_of(const struct machine *machine, const struct jit_feed *feed,
				 const struct jit_code *code)
{
	const struct process_slot *slot = feed->heirs.count && code->pid != feed->log->listing.pid
						  ? table_find(&machine->by_pid, code->pid)
						  : NULL;

	for (size_t i = 0; slot && slot->process && i < slot->process->feeds.count; i++) {
		if (slot->process->feeds.items[i] == feed)
			return slot->process;
	}
	return feed->owner;
}

static void give(struct machine *machine, const struct jit_code *code, struct process *process)
{
	struct jit_mapping mapping = { process, code, code->addr, jit_code_end(code) };

	machine->effort += MAPPING_EFFORT;
	range_map_set(&process->space.loaded, mapping.start, mapping.end, code);
	changes_note(&machine->changes, &process->space.version, mapping.start, mapping.end);
	if (machine->listener)
		machine->listener(machine->context, &mapping);
}

static void share(struct machine *machine, struct jit_feed *feed, const struct jit_code *code)
{
	/* From now on, lookups in the memory that the dump's writers share may go stale. */
	if (!feed->shared.branches.count) {
		if (feed->owner)
			feed->owner->space.layout = changes_new_version(&machine->changes);
		vector_each(heir, &feed->heirs)
			(*heir)->space.layout = changes_new_version(&machine->changes);
	}
	range_map_set(&feed->shared, code->addr, jit_code_end(code), code);
	changes_note_shared(&machine->changes, code->addr, jit_code_end(code));
}

static void deliver(struct machine *machine, struct jit_feed *feed, const struct jit_code *code)
{
	struct process *writer = writer_of(machine, feed, code);
	bool is_unknown = feed->heirs.count && is_from_unknown_heir(feed->log, code);

	if (feed->heirs.count &&
	    space_shares_memory_at(&(writer ?: feed->heirs.items[0])->space, code->addr)) {
		share(machine, feed, code);
	} else if (is_unknown) {
		machine->effort += feed->heirs.count;
		vector_each(heir, &feed->heirs) {
			if (!(*heir)->has_exited)
				give(machine, code, *heir);
		}
	} else if (writer) {
		give(machine, code, writer);
	}
}

/*
 * Delivering a load reads its struct jit_code and the next load's time. A third struct is fetched
 * for the delivery after that.
 */
static void prefetch_codes(const struct jit_feed *feed)
{
	const struct jit_listing *listing = &feed->log->listing;
	size_t size = sizeof(*listing->codes.items);

	cursor_prefetch(cursor_over(listing->codes.items, listing->codes.count * size, false),
			feed->next * size, 3 * size);
}

void machine_advance(struct machine *machine, uint64_t time)
{
	while (machine->waiting.count && machine->waiting.items[0]->next_time <= time &&
	       !machine_is_over_limit(machine)) {
		struct jit_feed *feed = machine->waiting.items[0];
		const struct jit_code *code = &feed->log->listing.codes.items[feed->next++];

		machine->now = max_u64(machine->now, feed->next_time);
		deliver(machine, feed, code);
		if (!look_ahead(machine, feed))
			machine->waiting.items[0] =
				machine->waiting.items[--machine->waiting.count];
		heap_sink_first(&machine->waiting, compare_feeds);
		if (machine->waiting.count)
			prefetch_codes(machine->waiting.items[0]);
	}
	machine_free_exited(machine, time);
	machine->now = time;
}
