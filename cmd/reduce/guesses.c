// SPDX-License-Identifier: GPL-2.0-only
/*
 * Guesses at what a test does not need. Each costs one try, and saves the many that halving would
 * take. The caller tries the candidate, and goes back if it fails.
 */
#include "cmd/reduce/case.h"

#include "util/system/arch/arch.h"

/* How far past the copy's end a saved frame pointer may point. */
#define STACK_REACH MIB

static bool has_sampled_address(const struct sampled *sampled, const struct perf_mmap *map)
{
	size_t count = vector_count_up_to(&sampled->addresses, key, perf_mmap_end(map));

	return count && sampled->addresses.items[count - 1].key >= map->start;
}

void case_drop_unsampled_mappings(struct reduce_case *c)
{
	SCOPED(sampled) sampled = { .high = UINT64_MAX };
	SCOPED(pool) paths = { 0 };
	struct perf_mmap map;

	case_find_sampled(c, &sampled);
	for (size_t i = c->first_record; i < c->end_of_records; i++) {
		if (case_mmap(c, i, &map) && map.prot & MMAP_PROT_EXEC &&
		    has_sampled_address(&sampled, &map))
			pool_intern_string(&paths, map.path);
	}

	size_t sampled_paths = paths.entries.count;

	for (size_t i = c->first_record; i < c->end_of_records; i++) {
		struct item *item = &c->items.items[i];

		if (!case_mmap(c, i, &map) || item->parent != NO_ITEM)
			continue;
		/* All anonymous memory has one name, so there the address decides. */
		item->is_dropped = starts_with(map.path, "//")
					   ? !has_sampled_address(&sampled, &map)
					   : pool_intern_string(&paths, map.path) >= sampled_paths;
	}
}

/* Whether an unwinder could take a word for a return address or a frame pointer. */
static bool may_lead_to_caller(const struct reduce_case *c, struct cursor piece,
			       const struct perf_sample *sample, uint64_t sp)
{
	size_t word_size =
		sample->regs_user.abi == REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);

	while (piece.left >= word_size) {
		uint64_t word = cursor_uint(&piece, word_size);

		if (case_maps_address(c, word) || word - sp < sample->stack.left + STACK_REACH)
			return true;
	}
	return false;
}

static void drop_stack_data(struct reduce_case *c, const struct perf_record *record,
			    const struct arch *recorded)
{
	const struct perf_event *event = perf_file_event_of(c->file, record);
	struct perf_sample sample;
	uint64_t sp;

	if (!event || !perf_sample_parse(event, record, &sample))
		return;

	const struct arch *arch = arch_of_task(recorded, sample.regs_user.abi) ?: recorded;

	if (!perf_regs_get(&sample.regs_user, arch->perf_numbers[arch->sp], &sp))
		return;
	vector_each(item, &c->items) {
		if (case_is_stack_word(c, item) &&
		    (size_t)(item->bytes - record->bytes) < record->size)
			item->is_dropped |= !may_lead_to_caller(
				c, cursor_over(item->bytes, item->size, c->file->swap), &sample,
				sp);
	}
}

bool case_is_stack_word(const struct reduce_case *c, const struct item *item)
{
	return item->kind == SECRET_PIECE && c->items.items[item->parent].kind == SECRET_STACK;
}

bool case_drop_stack_data(struct reduce_case *c)
{
	const struct arch *recorded = arch_of_recording(c->file);
	bool any = false;

	for (size_t i = c->first_record; recorded && i < c->end_of_records; i++) {
		struct perf_record record = case_record(c, &c->items.items[i]);

		if (c->items.items[i].kind == ITEM_SAMPLE && case_has(c, i))
			drop_stack_data(c, &record, recorded);
	}
	vector_each(item, &c->items)
		any |= case_is_stack_word(c, item) && item->is_dropped;
	return any;
}
